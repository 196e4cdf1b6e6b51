#include "ui/document/runner.h"

#include "ui/scene/no_boxes.h"

namespace loupe {
namespace {

constexpr int reloadTries = 6;
constexpr int retryMilliseconds = 300;
constexpr int pauseMilliseconds = 150;

bool lostAnInput(const Snapshot& before, const Snapshot& after) {
    return std::ranges::any_of(after.experiment.inputs, [&](const Input& input) {
        return before.result.find({input.name, ""}) && !after.result.find({input.name, ""});
    });
}

} // namespace

std::string stampOfFiles(const Experiment& experiment) {
    std::string stamp;
    for (const Input& input : experiment.inputs) {
        if (!input.source.literal) stamp += FileCache::stampOf(input.source.file, {});
    }
    return stamp;
}

Runner::Runner(Executor executor, RunnerOptions options)
    : executor_(std::move(executor)), options_(std::move(options)) {
    inspectionDelay_.setSingleShot(true);
    inspectionDelay_.setInterval(pauseMilliseconds);
    connect(&inspectionDelay_, &QTimer::timeout, this, &Runner::inspect);
    connect(&inspection_, &BackgroundWorker::failed, this, &Runner::failed);
    retry_.setSingleShot(true);
    connect(&retry_, &QTimer::timeout, this, &Runner::runAgain);
    connect(&background_, &BackgroundWorker::failed, this, [this](const QString& message) {
        stopped_ = !isBusy();
        emit failed(message);
        emit stateChanged();
    });
    discovery_.submit([](const std::stop_token&) { return findDevices(); },
                      [this](DeviceList list) {
                          devices_ = std::move(list);
                          if (!options_.backendChosen)
                              useBackend(devices_->defaultBackend(), settings().device);
                          emit devicesFound();
                      });
}

const RunResult& Runner::known() const {
    static const RunResult nothing;
    return snapshot_ ? snapshot_->result : nothing;
}

std::map<std::string, std::string> Runner::noBoxes() const {
    if (!snapshot_) return {};
    return noBoxNotices(snapshot_->experiment, snapshot_->result);
}

void Runner::run(Experiment experiment, const ViewState& view) {
    experiment_ = std::move(experiment);
    view_ = view;
    triesLeft_ = 0;
    runAgain();
}

void Runner::follow(const ViewState& view) {
    view_ = view;
    const bool lacksSome =
        isCurrent() && snapshot_ && !unmetNeeds(snapshot_->experiment, known(), view_).empty();
    if (lacksSome || requestForWindow(experiment_, view_, settings()).wanted != wanted_) start();
}

void Runner::reload() {
    triesLeft_ = reloadTries;
    runAgain();
}

void Runner::runAgain() {
    ++generation_;
    toInspect_.reset();
    inspectionDelay_.stop();
    inspection_.cancel();
    start();
}

void Runner::start() {
    RunRequest request = requestForWindow(experiment_, view_, settings());
    wanted_ = request.wanted;
    request.onKernel = options_.onKernel;
    request.onStart = [this](const std::string& name) { report(name, std::nullopt); };
    request.onProgress = [this](double fraction) { report(std::nullopt, fraction); };
    stopped_ = false;
    retry_.stop();
    background_.submit(
        [this, request, experiment = experiment_, view = view_](const std::stop_token& stop) {
            const std::string stamp = stampOfFiles(experiment);
            if (forgetsResults_.exchange(false)) executor_.forgetResults();
            return std::make_shared<const Snapshot>(
                Snapshot{experiment, runForView(executor_, experiment, request, view, stop), request.settings,
                         executor_, stamp});
        },
        [this, generation = generation_](std::shared_ptr<const Snapshot> snapshot) {
            accept(std::move(snapshot), generation);
        });
    emit stateChanged();
}

void Runner::runAfresh() {
    forgetsResults_ = true;
    runAgain();
}

void Runner::setForwarding(Index elements) {
    options_.settings.forward = elements;
    runAfresh();
}

void Runner::report(std::optional<std::string> name, std::optional<double> progress) {
    const auto show = [this, name, progress] {
        if (!isBusy()) return;
        if (name) activeName_ = *name;
        progress_ = progress;
        emit stateChanged();
    };
    QMetaObject::invokeMethod(this, show, Qt::QueuedConnection);
}

void Runner::accept(std::shared_ptr<const Snapshot> snapshot, quint64 generation) {
    progress_.reset();
    activeName_.clear();
    if (triesLeft_ > 0 && snapshot_ && lostAnInput(*snapshot_, *snapshot)) {
        --triesLeft_;
        if (!isBusy()) retry_.start(retryMilliseconds);
        return;
    }
    const bool filesChanged = snapshot_ && snapshot_->stamp != snapshot->stamp;
    snapshot_ = std::move(snapshot);
    if (generation == generation_ &&
        (std::exchange(inspectedGeneration_, generation) != generation || filesChanged)) {
        toInspect_ = snapshot_;
        inspectionDelay_.start();
    }
    // The view may have changed during the run, in a way that only its results show to need more.
    if (!isBusy() && !unmetNeeds(snapshot_->experiment, known(), view_).empty()) start();
    emit snapshotChanged();
    emit stateChanged();
}

void Runner::inspect() {
    if (!toInspect_) return;
    inspection_.submit(
        [snapshot = std::exchange(toInspect_, nullptr)](const std::stop_token& stop) {
            const Experiment& experiment = snapshot->experiment;
            std::vector<DetailedFinding> findings =
                findingsOf(snapshot->executor, experiment, snapshot->settings, snapshot->result, stop);
            // The rest are about the Gradient view's own steps, and show beneath its pictures.
            std::erase_if(findings, [&](const Finding& each) {
                return !experiment.findStep(each.step) && !experiment.findInput(each.step);
            });
            return findings;
        },
        [this, generation = generation_](std::vector<DetailedFinding> findings) {
            findingsGeneration_ = generation;
            findings_ = std::move(findings);
            emit findingsChanged();
        });
}

void Runner::cancel() {
    if (!isBusy()) return;
    background_.cancel();
    retry_.stop();
    stopped_ = true;
    activeName_.clear();
    emit stateChanged();
}

void Runner::forget() {
    cancel();
    inspection_.cancel();
    toInspect_.reset();
    snapshot_.reset();
    // The start page has drawn the samples in the same session, and the Timeline would have no work to show.
    forgetsResults_ = true;
    findings_.clear();
    emit snapshotChanged();
    emit findingsChanged();
}

void Runner::useBackend(const std::string& backend, int device) {
    options_.backendChosen = true;
    if (backend == settings().backend && device == settings().device) return;
    options_.settings.backend = backend;
    options_.settings.device = device;
    // A comparison may have cached this backend's results already, which would leave the Timeline out of
    // date.
    runAfresh();
}

} // namespace loupe
