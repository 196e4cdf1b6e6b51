#pragma once

#include "engine/ops/op.h"
#include "engine/runtime/run_result.h"

// What dropping files and clicking an op builds. All of it is cheap enough for the UI thread.
namespace loupe {

struct DroppedFile {
    Source source;
    std::shared_ptr<const LoadedFile> contents;
};

/// Adds an input for each file, and an nms step for the first boxes. Returns the name worth showing.
std::string addFiles(Experiment& experiment, std::vector<DroppedFile> files, const RunResult& known = {});

/// Adds a step that reads `selected`, with settings that show something and the cast or threshold that it
/// needs. `known` is the latest run, which may lack anything. Returns the step's name. Throws Error.
std::string addStarter(Experiment& experiment, const Op& op, const std::string& selected,
                       const RunResult& known);

/// Gives a step's filter port a preset. Weights get a cast before the step if it reads integers.
void usePreset(Experiment& experiment, const std::string& step, const std::string& port,
               std::string_view preset, Index size, const RunResult& known);

/// What a reference holds: a literal as it is now, anything else as of `known`. Null if unknown.
const Tensor* knownTensor(const Experiment& experiment, const Reference& reference, const RunResult& known);

/// Why the step cannot run on the tensors known, or nothing if it may.
std::optional<std::string> objectionTo(const Experiment& experiment, const Step& step,
                                       const RunResult& known);

} // namespace loupe
