#pragma once

#include <QTimer>
#include <atomic>

#include "engine/analysis/findings/findings.h"
#include "engine/runtime/devices.h"
#include "ui/common/background_worker.h"
#include "ui/scene/view_needs.h"

namespace loupe {

/// Changes when any of the experiment's files does. It looks at the disk, so it is for a worker.
std::string stampOfFiles(const Experiment& experiment);

struct RunnerOptions {
    RunSettings settings;
    /// Unless the user chose a backend, a GPU is used once one is found.
    bool backendChosen = false;
    std::function<void(std::string_view kernel)> onKernel;
};

/// Runs the experiment for the UI thread.
class Runner : public QObject {
    Q_OBJECT

public:
    Runner(Executor executor, RunnerOptions options);

    /// Runs all that the view needs.
    void run(Experiment experiment, const ViewState& view);
    /// Fetches what another view of the same experiment needs, and lets go of what the last one did.
    void follow(const ViewState& view);
    void runAgain();
    /// Forgets the cached results first, so that every step is timed.
    void runAfresh();
    /// Runs again after a file changed. One that no longer loads may be half written, so it gets a few more
    /// tries.
    void reload();
    void cancel();
    /// Drops the snapshot, which is of another experiment.
    void forget();

    /// Returns the newest finished run, or null.
    const std::shared_ptr<const Snapshot>& snapshot() const { return snapshot_; }
    /// Returns the results of the newest finished run, which are empty if there is none.
    const RunResult& known() const;
    /// Returns the `noBoxNotices` of the newest finished run.
    std::map<std::string, std::string> noBoxes() const;
    /// Findings follow a run once the edits pause, and until then are those of an earlier one.
    const std::vector<DetailedFinding>& findings() const { return findings_; }
    bool isInspecting() const { return inspectionDelay_.isActive() || inspection_.isBusy(); }
    /// Returns whether the findings are of the experiment as it is now.
    bool hasInspected() const { return findingsGeneration_ == generation_; }

    bool isCurrent() const { return !isBusy() && !stopped_; }
    bool isBusy() const { return background_.isBusy() || retry_.isActive(); }
    /// Returns the name of the input or step being worked on.
    const std::string& activeName() const { return activeName_; }
    std::optional<double> progress() const { return progress_; }

    const RunSettings& settings() const { return options_.settings; }
    void useBackend(const std::string& backend, int device);
    void setForwarding(Index elements);
    /// Returns nothing until the drivers have loaded.
    const std::optional<DeviceList>& devices() const { return devices_; }

signals:
    void snapshotChanged();
    void findingsChanged();
    void stateChanged();
    void devicesFound();
    void failed(const QString& message);

private:
    void start();
    void accept(std::shared_ptr<const Snapshot> snapshot, quint64 generation);
    void inspect();
    void report(std::optional<std::string> name, std::optional<double> progress);

    const Executor executor_;
    RunnerOptions options_;
    Experiment experiment_;
    ViewState view_;
    std::vector<Reference> wanted_;
    /// A generation lasts until the results may change. The runs within one differ only in their view.
    quint64 generation_ = 0;
    /// Findings come from the first run of a generation, since only that one did all the work.
    std::optional<quint64> inspectedGeneration_;
    std::optional<quint64> findingsGeneration_;
    std::shared_ptr<const Snapshot> toInspect_;
    std::shared_ptr<const Snapshot> snapshot_;
    std::optional<DeviceList> devices_;
    std::string activeName_;
    std::optional<double> progress_;
    bool stopped_ = false;
    std::atomic<bool> forgetsResults_ = false;
    int triesLeft_ = 0;
    QTimer retry_;

    std::vector<DetailedFinding> findings_;
    QTimer inspectionDelay_;
    BackgroundWorker inspection_{executor_.session()};
    BackgroundWorker discovery_{executor_.session()};
    BackgroundWorker background_{executor_.session()};
};

} // namespace loupe
