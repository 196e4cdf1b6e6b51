#pragma once

#include "engine/io/models/model_graph.h"
#include "engine/model/graph/tracer.h"

// These add the steps and values that feed each kind of input. Each throws Error.
namespace loupe {

struct ImageForm {
    bool channelsFirst = true;
    Index channels = 3;
    /// An open side is −1.
    Index width = -1, height = -1;
};
/// Returns nothing unless the input has the shape of an image.
std::optional<ImageForm> imageFormOf(const DeclaredTensor& input);

/// Adds `rgb`, `fitted` and `fed` after the input `photo`, and returns the last.
Traced addPreparation(Tracer& tracer, const ModelGraph& model, const DeclaredTensor& input,
                      const Settings& options, Words& assumptions);

/// Returns whether the input's name and shape show it to be a size, a threshold or a mask.
bool isSideInput(const DeclaredTensor& input);
/// Sizes are those of the fitted picture, so that boxes come out in its pixels.
Traced feedSideInput(Tracer& tracer, const DeclaredTensor& input, const Settings& options,
                     Words& assumptions);

/// Adds an input for a file that is fed to the tensor of this name.
Traced feedFile(Tracer& tracer, const ModelGraph& model, const Input& feed);

} // namespace loupe
