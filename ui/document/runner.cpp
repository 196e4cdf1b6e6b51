#include "ui/document/runner.h"

namespace loupe {
namespace {

constexpr int reloadTries = 6;
constexpr int retryMilliseconds = 300;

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

Runner::Runner(RunnerOptions options) : options_(std::move(options)) {
    retry_.setSingleShot(true);
    connect(&retry_, &QTimer::timeout, this, &Runner::runAgain);
    connect(&background_, &Background::failed, this, [this](const QString& message) {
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

void Runner::run(Experiment experiment, const ViewRequest& view) {
    experiment_ = std::move(experiment);
    request_ = requestFor(experiment_, view);
    triesLeft_ = 0;
    runAgain();
}

void Runner::reload() {
    triesLeft_ = reloadTries;
    runAgain();
}

void Runner::runAgain() {
    RunRequest request = request_;
    request.settings = options_.settings;
    request.onKernel = options_.onKernel;
    request.onStart = [this](const std::string& name) { report(name, -1); };
    request.onProgress = [this](double fraction) { report(std::nullopt, fraction); };
    stopped_ = false;
    retry_.stop();
    background_.submit(
        [this, request, experiment = experiment_](const std::stop_token& stop) {
            const std::string stamp = stampOfFiles(experiment);
            if (forgetsResults_.exchange(false)) executor_.forgetResults();
            return std::make_shared<const Snapshot>(
                Snapshot{experiment, executor_.run(request, stop), stamp});
        },
        [this](std::shared_ptr<const Snapshot> snapshot) { accept(std::move(snapshot)); });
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

void Runner::report(std::optional<std::string> name, double progress) {
    const auto show = [this, name, progress] {
        if (!isBusy()) return;
        if (name) activeName_ = *name;
        progress_ = progress;
        emit stateChanged();
    };
    QMetaObject::invokeMethod(this, show, Qt::QueuedConnection);
}

void Runner::accept(std::shared_ptr<const Snapshot> snapshot) {
    progress_ = -1;
    activeName_.clear();
    if (triesLeft_ > 0 && snapshot_ && lostAnInput(*snapshot_, *snapshot)) {
        --triesLeft_;
        if (!isBusy()) retry_.start(retryMilliseconds);
        return;
    }
    snapshot_ = std::move(snapshot);
    emit snapshotChanged();
    emit stateChanged();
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
    snapshot_.reset();
    emit snapshotChanged();
}

void Runner::useBackend(const std::string& backend, int device) {
    options_.backendChosen = true;
    if (backend == settings().backend && device == settings().device) return;
    options_.settings.backend = backend;
    options_.settings.device = device;
    runAgain();
}

} // namespace loupe
