#pragma once

#include "engine/analysis/compare/compare.h"
#include "ui/scene/view_request.h"

namespace loupe {

/// Returns the one other side to compare with. Throws Error, also for all frameworks, which are several.
CompareTarget targetIn(const Experiment& experiment, const ComparedWith& with);
/// Returns the name to show for the other side, and never throws.
QString targetTitle(const Experiment& experiment, const ComparedWith& with);
Tolerance toleranceOf(const DifferenceState& difference);

/// Changes whenever the comparison may have.
std::string comparisonKey(const Snapshot& snapshot, const ViewRequest& view);

/// Builds the Difference view, and keeps its last comparison. It blocks, and serves one thread at a time.
class DifferenceBuilder {
public:
    /// `own` is the subject as the Output view shows it. Throws Cancelled.
    void build(Scene& scene, const Pane& own, const Snapshot& snapshot, const ViewRequest& view,
               const JobControl& control);

private:
    void compareAgain(const Snapshot& snapshot, const ViewRequest& view, const JobControl& control);

    std::string comparedFor_;
    std::shared_ptr<const Comparison> comparison_;
    std::shared_ptr<const FrameworkTable> table_;
    /// The panes of here, there and the map are kept under this key, so that a wipe colours nothing again.
    std::string drawnFor_;
    std::vector<Pane> panes_;
};

} // namespace loupe
