#pragma once

#include <optional>

#include "engine/graph/experiment.h"

// These functions ask a step's op about the step.
namespace loupe {

/// Returns the attributes in force. Throws Error.
Attributes attributesOf(const Step& step);
/// The same, with the values of those that are wired to a tensor. `tensorAt` returns such a tensor, on the
/// host.
Attributes attributesOf(const Step& step, const std::function<Tensor(const Reference&)>& tensorAt);

/// Returns false for a null step, which is what looking up an input's name gives.
bool hasRole(const Step* step, OpRole role);
inline bool keepsBoxes(const Step& step) {
    return hasRole(&step, OpRole::KeepsBoxes);
}
/// Returns whether the result is a list of indices, whose mean or picture would tell nothing.
bool givesIndices(const Step& step);
/// Returns whether the result holds the values of the main source, in another dtype or shape.
bool passesValuesThrough(const Step& step);
/// Returns whether the step keeps boxes and lowers their scores, as Soft-NMS does.
bool lowersScores(const Step& step);

/// Returns whether the last bits of the step's floats may differ in a framework although nothing is wrong.
bool variesByFramework(const Step& step);

/// Returns what a step reads first, by the order of its ports.
std::optional<Reference> mainSource(const Step& step);

} // namespace loupe
