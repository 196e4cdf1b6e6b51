#include "ui/document/dataset_scorer.h"

#include "engine/graph/experiment_file.h"

namespace loupe {
namespace {

using evaluation::Evaluation;

/// Returns text that stays the same while the user only goes from one image to another.
std::string scoringKey(const Experiment& whole, const RunSettings& settings) try {
    Experiment experiment{.inputs = whole.inputs, .steps = whole.steps, .dataset = whole.dataset};
    const Input* photo = evaluation::photoInputOf(whole);
    for (auto& [name, source] : experiment.inputs) {
        source.options.erase("image");
        source.noBoxesFor.reset();
        if (photo && name == photo->name) source.file = source.file.parent_path();
    }
    return fmt::format("{} {} {}\n", settings.backend, settings.device, settings.forward) +
           experimentText(experiment, "/");
} catch (const Error& error) {
    return error.what();
}

} // namespace

DatasetScorer::DatasetScorer(Document& document) : document_(document) {
    connect(&document, &Document::viewChanged, this, &DatasetScorer::follow);
    connect(&document.runner(), &Runner::snapshotChanged, this, &DatasetScorer::follow);
    connect(&background_, &BackgroundWorker::failed, this, [this](const QString& message) {
        if (isBusy()) return;
        state_ = State::Failed;
        problem_ = message;
        show(nullptr);
        emit stateChanged();
    });
}

void DatasetScorer::follow() {
    const std::optional<DatasetSource>& dataset = document_.experiment().dataset;
    if (evaluation_ && (!dataset || dataset->truth != evaluation_->dataset.truth)) show(nullptr);
    const std::string key = dataset ? scoringKey(document_.experiment(), document_.runner().settings()) : "";
    const bool isShown = dataset && document_.view().showsDataset;
    if (key != key_) {
        key_ = key;
        state_ = State::Idle;
        problem_.clear();
        if (!isShown) cancel();
        // Its networks and candidates take memory, and take a while to let go of.
        const auto release = [this](const std::stop_token&) {
            return std::exchange(evaluator_, nullptr) != nullptr;
        };
        if (!dataset) background_.submit(release, [this](bool) { emit stateChanged(); });
    }
    const auto& snapshot = document_.runner().snapshot();
    const bool filesChanged =
        snapshot && state_ != State::Working && state_ != State::Cancelled && snapshot->stamp != stamp_;
    if (isShown && (state_ == State::Idle || filesChanged)) start();
}

void DatasetScorer::start() {
    const Experiment& experiment = document_.experiment();
    if (!experiment.dataset) return;
    if (const auto& snapshot = document_.runner().snapshot()) stamp_ = snapshot->stamp;
    state_ = State::Working;
    problem_.clear();
    progress_ = {};
    pacedFrom_.reset();
    const auto ifFresh = [this, request = ++request_](std::function<void()> deliver) {
        QMetaObject::invokeMethod(this, [this, request, deliver = std::move(deliver)] {
            if (request == request_ && isBusy()) deliver();
        });
    };
    const evaluation::EvaluationRequest request{
        .dataset = *experiment.dataset, .experiment = experiment, .settings = document_.runner().settings()};
    background_.submit(
        [this, request, ifFresh](const std::stop_token& stop) {
            if (startsAfresh_.exchange(false) || !evaluator_)
                evaluator_ = std::make_unique<evaluation::Evaluator>(evaluation::Evaluator::Use::Interactive);
            Clock::time_point nextReport;
            const auto onProgress = [&](Index done, Index total) {
                if (Clock::now() < nextReport) return;
                nextReport = Clock::now() + std::chrono::milliseconds(50);
                ifFresh([this, done, total] { showProgress(done, total); });
            };
            const auto onPartial = [&](const std::shared_ptr<const Evaluation>& partial) {
                ifFresh([this, partial] { show(partial); });
            };
            return evaluator_->evaluate(request, {stop, onProgress, onPartial});
        },
        [this](std::shared_ptr<const Evaluation> evaluation) {
            if (!isBusy()) state_ = State::Current;
            show(std::move(evaluation));
            emit stateChanged();
        });
    emit stateChanged();
}

void DatasetScorer::show(std::shared_ptr<const Evaluation> evaluation) {
    evaluation_ = std::move(evaluation);
    emit evaluationChanged();
}

void DatasetScorer::showProgress(Index done, Index total) {
    progress_ = {done, total};
    if (!pacedFrom_) {
        pacedFrom_ = done;
        pace_.start();
    } else if (pace_.elapsed() > 700 && done > *pacedFrom_) {
        progress_.secondsLeft = static_cast<double>(pace_.elapsed() * (total - done)) /
                                static_cast<double>(1000 * (done - *pacedFrom_));
    }
    emit stateChanged();
}

void DatasetScorer::cancel() {
    background_.cancel();
    if (state_ == State::Working) state_ = State::Cancelled;
    emit stateChanged();
}

void DatasetScorer::scoreAfresh() {
    startsAfresh_ = true;
    start();
}

} // namespace loupe
