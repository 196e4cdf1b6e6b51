#pragma once

#include "engine/analysis/compare/compare.h"
#include "ui/render/view_request.h"

namespace loupe {

/// As `DifferenceRequest::against`: the table of all frameworks, and the mark before an input's name.
inline constexpr std::string_view allFrameworksTarget = "all";
inline constexpr std::string_view inputTargetMark = "input:";

/// What follows `--with`, or an input of the experiment that holds the user's own result. Throws Error.
CompareTarget targetIn(const Experiment& experiment, const std::string& text);
/// For people. Never throws.
QString targetTitle(const Experiment& experiment, const std::string& text);

/// Changes whenever the comparison may have.
std::string comparisonKey(const Snapshot& snapshot, const ViewRequest& view);

/// Builds the Difference view, and keeps its last comparison. Heavy, and for one thread at a time.
class DifferenceBuilder {
public:
    /// `own` is the subject as the Output view shows it. Throws Cancelled.
    void build(Scene& scene, const Pane& own, const Snapshot& snapshot, const ViewRequest& view,
               const WorkControl& control);

private:
    void compareAgain(const Snapshot& snapshot, const ViewRequest& view, const WorkControl& control);

    std::optional<Executor> executor_;
    std::string comparedFor_;
    std::shared_ptr<const Comparison> comparison_;
    std::shared_ptr<const FrameworkTable> table_;
    /// Here, there and the map, kept so that a wipe colours nothing again.
    std::string drawnFor_;
    std::vector<Pane> panes_;
};

} // namespace loupe
