#pragma once

#include "engine/analysis/runs.h"

namespace loupe {

/// This says how the tensor that a recorded program fed its network was made from the photo that it read.
struct FeedingStory {
    Words sentences;
    /// It is the model opened on that photo and prepared as the program does, if that way was found.
    std::optional<Experiment> wholePipeline;
};

/// Tells of the first few runs of a network, and has no sentences if there is none or no photo. Throws
/// Cancelled.
FeedingStory feedingStoryOf(const Executor& executor, const Experiment& recorded,
                            const JobControl& control = {});

} // namespace loupe
