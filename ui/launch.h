#pragma once

#include <optional>

#include "engine/runtime/executor.h"

// These functions give the window and its renderer to the command line, which needs no Qt of its own.
namespace loupe {

namespace evaluation {
struct Evaluation;
}

/// Runs until the window closes, and returns the exit status. Throws Error if there is no display.
int showWindow(const Words& files, const RunSettings& settings, bool backendChosen);

/// What is not given is as the saved figure has it, or else the default.
struct FigureRequest {
    /// This names a saved figure or a pin. If it is empty, the figure is of `subject`.
    std::string name;
    Reference subject;
    /// This is one of `viewNames()`.
    std::string view;
    /// The difference view compares with this.
    std::string with;
    /// This box, or this row and column, is picked and explained.
    Shape at;
    /// These are in pixels, and 0 if not given.
    int width = 0;
    int height = 0;
    /// These are as the user typed them.
    std::string title, millimetres, points, scale, theme;
};

/// Returns the view with that box, or that row and column, picked.
ViewState withPickAt(ViewState view, const Experiment& experiment, const Shape& at);

/// These need no display, and throw Error. A figure fails if its step does.
void exportFigure(const Experiment& experiment, const RunSettings& settings, const FigureRequest& request,
                  const std::filesystem::path& path);
/// `arguments` load the experiment again. Returns a sentence for each step or pin that failed.
Words exportReport(const Experiment& experiment, const RunSettings& settings, const Words& arguments,
                   const std::filesystem::path& path);
/// Writes the report and the other evidence into a folder that is there.
void exportEvaluation(const evaluation::Evaluation& evaluation, const std::filesystem::path& folder);

} // namespace loupe
