#pragma once

#include <QTimer>
#include <atomic>

#include "engine/analysis/findings/findings.h"
#include "engine/runtime/devices.h"
#include "engine/runtime/file_cache.h"
#include "ui/document/background.h"
#include "ui/render/scene_builder.h"

namespace loupe {

/// Changes when any of the experiment's files does. It looks at the disk, so it is for a worker.
std::string stampOfFiles(const Experiment& experiment);

struct RunnerOptions {
    RunSettings settings;
    /// If not, a GPU is used once one is found.
    bool backendChosen = false;
    std::function<void(std::string_view kernel)> onKernel;
};

/// The executor, seen from the UI thread.
class Runner : public QObject {
    Q_OBJECT

public:
    explicit Runner(RunnerOptions options);

    /// Runs all that the view needs.
    void run(Experiment experiment, const ViewRequest& view);
    void runAgain();
    /// Without the cached results, so that every step is timed.
    void runAfresh();
    /// After a file changed. One that no longer loads may be half written, so it gets a few more tries.
    void reload();
    void cancel();
    /// Drops the snapshot, which is of another experiment.
    void forget();

    /// The newest finished run, or null.
    const std::shared_ptr<const Snapshot>& snapshot() const { return snapshot_; }
    /// Its results, or none.
    const RunResult& known() const;
    /// Its `noBoxNotices`.
    std::map<std::string, std::string> noBoxes() const;
    /// They follow a run once the edits pause, and until then are those of an earlier one.
    const std::vector<DetailedFinding>& findings() const { return findings_; }
    bool isInspecting() const { return inspectionDelay_.isActive() || inspection_.isBusy(); }
    const std::vector<Reference>& wanted() const { return request_.wanted; }
    bool isCurrent() const { return !isBusy() && !stopped_; }
    bool isBusy() const { return background_.isBusy() || retry_.isActive(); }
    /// The input or step being worked on, and the fraction of a file loaded, or -1.
    const std::string& activeName() const { return activeName_; }
    double progress() const { return progress_; }

    const RunSettings& settings() const { return options_.settings; }
    void useBackend(const std::string& backend, int device);
    void setForwarding(Index elements);
    /// Nothing until the drivers have loaded.
    const std::optional<DeviceList>& devices() const { return devices_; }
    const std::shared_ptr<FileCache>& files() const { return files_; }

signals:
    void snapshotChanged();
    void findingsChanged();
    void stateChanged();
    void devicesFound();
    void failed(const QString& message);

private:
    void accept(std::shared_ptr<const Snapshot> snapshot);
    void inspect();
    void report(std::optional<std::string> name, double progress);

    RunnerOptions options_;
    Experiment experiment_;
    RunRequest request_;
    std::shared_ptr<const Snapshot> snapshot_;
    std::optional<DeviceList> devices_;
    std::string activeName_;
    double progress_ = -1;
    bool stopped_ = false;
    std::atomic<bool> forgetsResults_ = false;
    int triesLeft_ = 0;
    QTimer retry_;
    std::shared_ptr<FileCache> files_ = std::make_shared<FileCache>();
    std::vector<DetailedFinding> findings_;
    QTimer inspectionDelay_;
    /// Runs and inspections take turns on it, since findings are cheap only beside its cache.
    Executor executor_{files_};
    std::mutex executorInUse_;
    Background inspection_;
    Background discovery_;
    Background background_;
};

} // namespace loupe
