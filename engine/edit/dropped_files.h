#pragma once

#include "engine/runtime/run_result.h"

// These build steps for dropped files, and are cheap enough for the UI thread.
namespace loupe {

struct DroppedFile {
    Source source;
    std::shared_ptr<const LoadedFile> contents;
};

/// Adds an input for each file, and an nms step for the first boxes. Returns the name worth showing.
std::string addFiles(Experiment& experiment, std::vector<DroppedFile> files, const RunResult& known = {});

/// Returns the nms step for an input that is a file of boxes.
Step nmsOf(const std::string& input, const LoadedFile& file);
/// Returns whether an array has the dtype and shape to be these boxes' scores.
bool areScoresOf(const Tensor& boxes, const Tensor& scores);

} // namespace loupe
