#pragma once

#include "engine/analysis/setting_changes.h"
#include "engine/evaluation/image_inputs.h"
#include "engine/evaluation/score.h"

namespace loupe::evaluation {

struct Sweep {
    /// It is spelled as `--set` takes it.
    std::string target;
    std::vector<double> values;

    /// Reads STEP.ATTR=FROM:TO:COUNT. Throws Error.
    static Sweep parse(std::string_view text);
};

struct SweepPoint {
    double value = 0;
    CocoNumbers coco;
    Counts counts;
    Index failed = 0;
};

/// This is how a detector did on a labelled set.
struct Evaluation {
    DatasetSource dataset;
    /// It names the model, or else the step or the file of results.
    std::string subject;
    std::shared_ptr<const PairedFiles> photos;
    /// Only an experiment has these.
    std::shared_ptr<const ImageInputs> inputs;
    Reference result;
    SettingChanges thresholds;
    /// Saved results do not show what a threshold or an NMS removed.
    bool hasCandidates = false;
    Index networkRuns = 0;

    Score here;
    Remarks remarks;

    /// A comparison has these. `lost` are places among the misses there, and `gained` among those here.
    std::optional<Score> there;
    std::string thereTitle;
    std::vector<std::size_t> lost, gained;

    std::string sweptSetting;
    std::vector<SweepPoint> sweep;

    const Truth& truth() const { return *here.truth; }
    bool isComplete() const { return here.images == static_cast<Index>(truth().size()); }
    bool hasFailures() const;
    /// Fills in `lost` and `gained`, from the images that both sides ran.
    void findDifferences();
    /// These return null if no value was scored.
    const SweepPoint* bestByAp() const;
    const SweepPoint* bestByF1() const;
};

} // namespace loupe::evaluation
