#pragma once

#include <optional>

#include "engine/runtime/executor.h"

// The window and its renderer for the command line, which needs no Qt of its own.
namespace loupe {

/// Runs until the window closes, and gives the exit status. Throws Error if there is no display.
int showWindow(const Words& files, const RunSettings& settings, bool backendChosen);

struct PictureRequest {
    Reference subject;
    /// One of `viewNames()`.
    std::string view;
    int width = 1600;
    /// Just what the picture needs, if not given.
    std::optional<int> height;
};

const Words& viewNames();

/// Saves what the window would show, with no display. Throws Error, also if the subject's step fails.
void exportPicture(const Experiment& experiment, const RunSettings& settings, const PictureRequest& request,
                   const std::filesystem::path& path);

} // namespace loupe
