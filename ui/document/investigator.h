#pragma once

#include "engine/analysis/diagnose/diagnose.h"
#include "ui/document/presenter.h"

namespace loupe {

/// The long searches behind the Difference view. It diagnoses the user's result whenever that differs, and
/// shrinks a disagreement on request.
class Investigator : public QObject {
    Q_OBJECT

public:
    Investigator(Document& document, Presenter& presenter);

    /// Of the result in view, or null.
    const std::shared_ptr<const Diagnosis>& diagnosis() const { return diagnosis_; }
    /// Why the last search gave nothing.
    const QString& problem() const { return problem_; }
    /// "Diagnosing", "Shrinking", or empty.
    const QString& activity() const { return activity_; }
    double progress() const { return progress_; }
    bool wasCancelled() const { return cancelled_; }

    bool canShrink() const;
    /// Saves the least input that still shows the difference in view.
    void shrinkInto(const std::filesystem::path& path);
    void diagnoseAgain();
    void cancel();

signals:
    void changed();
    void shrunk(const QString& path, const QString& headline);

private:
    void followScene();
    void setActivity(const QString& activity);
    WorkControl controlFor(const std::stop_token& stop);

    Document& document_;
    Presenter& presenter_;
    /// What the present search or diagnosis is about.
    std::string subject_;
    std::shared_ptr<const Diagnosis> diagnosis_;
    QString problem_;
    QString activity_;
    double progress_ = 0;
    bool cancelled_ = false;
    Background background_;
};

} // namespace loupe
