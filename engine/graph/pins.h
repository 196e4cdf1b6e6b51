#pragma once

#include "engine/graph/experiment.h"

namespace loupe {

/// A view kept for figures and reports, with the inputs and steps as they were.
struct Pin {
    /// Unique.
    std::string name;
    std::string caption;
    /// A JSON object that the window reads: the step, the kind of view, the crop, the range and the pick.
    std::string view = "{}";
    Experiment experiment;
};

/// The annotation that holds them. In memory, the paths in it are absolute.
inline constexpr const char* pinsKey = "pinned_views";

/// Throws Error for a pin that cannot be read.
std::vector<Pin> pinsOf(const Experiment& experiment);
void setPins(Experiment& experiment, const std::vector<Pin>& pins);

/// Pins the experiment as it is now, and returns the name given.
std::string addPin(Experiment& experiment, std::string caption, std::string view);

/// Gives the inputs and steps their pinned values. Whatever was added since stays, if it still can.
void restorePin(Experiment& experiment, const Pin& pin);

/// The annotations with the path changed of each pinned input, and of each file that a view is compared with.
Annotations withPinnedPaths(Annotations annotations,
                            const std::function<std::filesystem::path(const std::filesystem::path&)>& change);

} // namespace loupe
