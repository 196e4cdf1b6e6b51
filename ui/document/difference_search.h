#pragma once

#include "engine/analysis/diagnose/diagnose.h"
#include "ui/document/presenter.h"

namespace loupe {

/// Runs the long searches behind the Difference view. It diagnoses the user's result whenever that differs,
/// and shrinks a disagreement on request.
class DifferenceSearch : public QObject {
    Q_OBJECT

public:
    enum class Activity { Idle, Diagnosing, Shrinking };
    DifferenceSearch(Document& document, Presenter& presenter);

    /// Returns the diagnosis of the result in view, or null.
    const std::shared_ptr<const Diagnosis>& diagnosis() const { return diagnosis_; }
    /// Returns why the last search gave nothing.
    const QString& problem() const { return problem_; }
    Activity activity() const { return activity_; }
    double progress() const { return progress_; }
    bool wasCancelled() const { return cancelled_; }

    bool canShrink() const;
    /// Saves the smallest input that still shows the difference in view.
    void shrinkInto(const std::filesystem::path& path);
    void diagnoseAgain();
    void cancel();

signals:
    void changed();
    void shrunk(const QString& path, const QString& headline);

private:
    void followScene();
    void setActivity(Activity activity);
    JobControl controlFor(const std::stop_token& stop);

    Document& document_;
    Presenter& presenter_;
    /// This is the key of the comparison that the present search or diagnosis is about.
    std::optional<std::string> subject_;
    std::shared_ptr<const Diagnosis> diagnosis_;
    QString problem_;
    Activity activity_ = Activity::Idle;
    double progress_ = 0;
    bool cancelled_ = false;
    BackgroundWorker background_{document_.session()};
};

} // namespace loupe
