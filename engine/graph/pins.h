#pragma once

#include <functional>

#include "engine/graph/experiment.h"

// Pinned views, and the figures that are made of them. Whatever reads them throws Error if they were
// unreadable.

namespace loupe {

/// A view kept for figures and reports, with the inputs and steps as they were.
struct Pin {
    /// No two pins share a name.
    std::string name;
    std::string caption;
    ViewState view;
    Experiment experiment;
    Annotations annotations;
    /// Each input that is a file has a digest here of what it held.
    std::map<std::string, std::string> digests;
};

std::vector<Pin> pinsOf(const Experiment& experiment);
void setPins(Experiment& experiment, std::vector<Pin> pins);
/// Pins the experiment as it is now, and returns the name given.
std::string addPin(Experiment& experiment, std::string caption, ViewState view,
                   std::map<std::string, std::string> digests = {});
/// Gives the inputs and steps their pinned values. Whatever was added since stays, if it still can.
void restorePin(Experiment& experiment, const Pin& pin);

/// Lists the saved figures by name.
std::vector<Figure> figuresOf(const Experiment& experiment);
/// Returns "figure1", or the first such name that no figure has, readable or not.
std::string unusedFigureName(const Experiment& experiment);
/// Takes the place of any figure with its name.
void keepFigure(Experiment& experiment, const Figure& figure);
/// Returns a saved figure, or else one of the pin with that name by itself.
Figure figureNamed(const Experiment& experiment, const std::string& name);

} // namespace loupe
