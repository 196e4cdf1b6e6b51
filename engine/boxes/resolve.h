#pragma once

#include <optional>
#include <vector>

#include "engine/boxes/decisions.h"

// This is the one way from a reference in an experiment to its boxes.
namespace loupe {

/// This says why a reference holds boxes.
enum class BoxSource {
    /// It is a file of boxes, or boxes written out in the experiment.
    File,
    /// It is a typed array that a step reads as its boxes, so it has that step's format, scores and classes.
    TypedCandidates,
    /// It is a step that keeps boxes. The set has every candidate, as the step read it.
    Step,
    /// It is such a step's `.boxes`. The set has the kept ones in the order chosen, with their final scores.
    KeptBoxes,
    /// It is a step that lists a detector's answer, in the pixels of its photo.
    Listed,
    /// It is any other N×4 tensor, which holds corners only if the user says so.
    Tensor,
};

struct ResolvedBoxes {
    BoxSource source = BoxSource::Tensor;
    BoxSet set;
    /// A Step and its KeptBoxes have these.
    std::optional<Decisions> decisions;
    /// KeptBoxes have the number of each box among the candidates.
    std::vector<Index> candidateNumbers;
    /// Batched boxes come in a group for each image and class. The set is one group, from image `image`.
    Index groups = 1;
    Index images = 1;
    Index image = 0;
};

/// Returns whether a step that keeps or lists boxes takes them as turned. Its attributes may be invalid.
bool listsTurnedBoxes(const Step& step);

/// Returns Tensor for anything that is not known to hold boxes. It reads no values, so it is cheap.
BoxSource boxSourceOf(const Experiment& experiment, const RunResult& result, const Reference& reference);

/// Returns what a run must be asked for before `resolveBoxes` can read it. The run must also report every
/// input, or the boxes will have no image.
std::vector<Reference> boxReferences(const Experiment& experiment, const Reference& reference);

/// Returns nothing if the reference failed or cannot be boxes. `group` is clamped to those that there are.
/// The time is linear in the number of boxes.
std::optional<ResolvedBoxes> resolveBoxes(const Experiment& experiment, const RunResult& result,
                                          const Reference& reference, Index group = 0);

} // namespace loupe
