#pragma once

#include <optional>

#include "engine/runtime/executor.h"

// The window and its renderer for the command line, which needs no Qt of its own.
namespace loupe {

/// Runs until the window closes, and gives the exit status. Throws Error if there is no display.
int showWindow(const Words& files, const RunSettings& settings, bool backendChosen);

/// What is not given is as the saved figure has it, or else the default.
struct FigureRequest {
    /// A saved figure or a pin. If empty, the figure is of `subject`.
    std::string name;
    Reference subject;
    /// One of `viewNames()`.
    std::string view;
    /// What the difference view compares with.
    std::string against;
    /// In pixels; 0 if not given.
    int width = 0;
    int height = 0;
    /// These are as the user typed them.
    std::string title, millimetres, points, scale, theme;
};

const Words& viewNames();

/// These need no display, and throw Error. A figure fails if its step does.
void exportFigure(const Experiment& experiment, const RunSettings& settings, const FigureRequest& request,
                  const std::filesystem::path& path);
/// `arguments` load the experiment again. Gives a sentence for each step or pin that failed.
Words exportReport(const Experiment& experiment, const RunSettings& settings, const Words& arguments,
                   const std::filesystem::path& path);

} // namespace loupe
