#pragma once

#include <QElapsedTimer>

#include "engine/evaluation/evaluator.h"
#include "ui/document/document.h"

namespace loupe {

/// Keeps an evaluation in step with the document while the Dataset view shows. Work that has begun goes on
/// behind other views, until an edit outdates it.
class DatasetScorer : public QObject {
    Q_OBJECT

public:
    explicit DatasetScorer(Document& document);

    struct Progress {
        Index done = 0, total = 0;
        std::optional<double> secondsLeft;
    };

    /// Returns the newest, which may be of only some images, or null.
    const std::shared_ptr<const evaluation::Evaluation>& evaluation() const { return evaluation_; }
    bool isBusy() const { return background_.isBusy(); }
    /// Returns whether the evaluation is whole, and of the experiment as it is now.
    bool isCurrent() const { return state_ == State::Current; }
    bool isScoring() const { return state_ == State::Working; }
    bool isCancelled() const { return state_ == State::Cancelled; }
    const Progress& progress() const { return progress_; }
    /// Returns why nothing could be scored.
    const QString& problem() const { return problem_; }

    void cancel();
    /// Goes on from where it was cancelled.
    void resume() { start(); }
    /// Reads every file again.
    void scoreAfresh();

signals:
    void evaluationChanged();
    void stateChanged();

private:
    enum class State { Idle, Working, Current, Cancelled, Failed };

    void follow();
    void start();
    void show(std::shared_ptr<const evaluation::Evaluation> evaluation);
    void showProgress(Index done, Index total);

    Document& document_;
    std::shared_ptr<const evaluation::Evaluation> evaluation_;
    State state_ = State::Idle;
    QString problem_;
    /// These describe the last request, and the files as they were for it.
    std::string key_, stamp_;
    /// What a worker reports of an earlier request is dropped.
    quint64 request_ = 0;
    Progress progress_;
    /// The pace is measured from this image on, since the first wait for the network to load.
    std::optional<Index> pacedFrom_;
    QElapsedTimer pace_;
    std::atomic<bool> startsAfresh_ = false;
    /// Only the worker touches it.
    std::unique_ptr<evaluation::Evaluator> evaluator_;
    BackgroundWorker background_{document_.session()};
};

} // namespace loupe
