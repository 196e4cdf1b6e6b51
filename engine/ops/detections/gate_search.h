#pragma once

#include "engine/analysis/explain/why_context.h"
#include "engine/analysis/setting_changes.h"
#include "engine/boxes/box_set.h"
#include "engine/op_api/gate.h"

namespace loupe::ops::detections {

/// Finds what keeps a box out of a step's detections, by running the pipeline with its gates moved. So it
/// needs to know nothing of the steps in between, and whatever it says has been seen to work.
class GateSearch {
public:
    explicit GateSearch(WhyContext& context);

    /// Returns nothing if the pipeline fails under these changes.
    std::optional<std::vector<BoxRecord>> detectionsUnder(const SettingChanges& changes);
    /// Returns every box that the pipeline gives with all its gates open, best first.
    const std::vector<BoxRecord>& candidates() const { return candidates_; }

    /// These are the same setting of several steps, such as one NMS for each class, which move as one.
    struct Gates {
        /// It is the first of them, and belongs to `step`.
        Gate gate;
        std::string step;
        Words targets;
        /// A remedy moves them here.
        double moved = 0;

        SettingChanges at(double value) const;
    };
    /// Returns the gates that a candidate needs moved, in the order of the steps, each moved no further than
    /// it must be. There are none if no such move was seen to bring it back.
    std::vector<Gates> gatesHolding(const BoxRecord& candidate);

private:
    bool gives(const BoxRecord& candidate, const std::vector<Gates>& moved);
    void narrow(const BoxRecord& candidate, std::vector<Gates>& moved, Gates& one);

    WhyContext& context_;
    std::vector<Gates> gates_;
    std::vector<BoxRecord> candidates_;
};

SettingChanges changesOf(const std::vector<GateSearch::Gates>& moved);

} // namespace loupe::ops::detections
