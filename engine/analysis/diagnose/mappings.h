#pragma once

#include "engine/analysis/diagnose/suspects.h"
#include "engine/analysis/relations/box_placings.h"

// These list the other ways to take boxes back to the photo. Each can be tried without running a step.
namespace loupe {

struct Mapping {
    Suspects suspects;
    std::function<Corners(const BoxNumbers&)> apply;
};

class Mappings {
public:
    /// `listing` has the role ListsBoxes.
    Mappings(const Experiment& experiment, const Step& listing);

    /// Returns those that the step's attributes express, the fewest changes first. The first is the present
    /// one.
    std::vector<Mapping> bySettings(const std::optional<PhotoPlacement>& placement) const;
    /// Returns the usual ways to undo another fit than the one that was made.
    std::vector<Mapping> byMistakenFits(const PhotoPlacement& placement) const;
    /// Returns the mapping that takes corners in the fed picture along these lines, with and without
    /// clipping.
    std::vector<Mapping> byLines(const std::array<relations::Line, 2>& lines,
                                 const std::optional<PhotoPlacement>& placement,
                                 const std::string& clause) const;
    /// Returns the mapping followed by each way to write its result other than as corners in pixels.
    std::vector<Mapping> rewritten(const Mapping& mapping,
                                   const std::optional<PhotoPlacement>& placement) const;
    /// Returns the corners in the fed picture.
    Corners fedCorners(const BoxNumbers& numbers, const std::optional<PhotoPlacement>& placement) const;

private:
    const Step& listing_;
    const Attributes attrs_;
    std::vector<std::pair<Suspects, Attributes>> settings_;
};

} // namespace loupe
