#pragma once

#include "ui/charts/focus.h"
#include "ui/document/dataset_scorer.h"

namespace loupe {

/// Holds what was last clicked in the Dataset view, and the errors that this picks out.
class DatasetFocus : public QObject {
    Q_OBJECT

public:
    DatasetFocus(Session& session, DatasetScorer& scorer);

    /// The three belong together, and follow the scorer and the focus after a moment.
    struct Errors {
        std::shared_ptr<const charts::Evaluation> evaluation;
        charts::Focus focus;
        std::vector<std::size_t> places;
    };

    const charts::Focus& focus() const { return focus_; }
    void setFocus(const charts::Focus& focus);
    const Errors& errors() const { return errors_; }
    bool isBusy() const { return background_.isBusy(); }

signals:
    void focusChanged();
    void errorsChanged();

private:
    void followScorer();
    void listErrors();

    DatasetScorer& scorer_;
    charts::Focus focus_;
    Errors errors_;
    BackgroundWorker background_;
};

} // namespace loupe
