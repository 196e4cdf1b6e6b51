#pragma once

#include "engine/boxes/objects.h"
#include "engine/runtime/executor.h"

namespace loupe {

/// This is what a step that keeps boxes did to the objects among its candidates.
struct ObjectList {
    /// One of a batch's images and classes has a part.
    struct Part {
        BoxSet set;
        Decisions decisions;
        std::vector<BoxObject> removedWhole;
    };
    std::vector<Part> parts;
    Index objects = 0;

    /// The first sentence has the counts, and one follows for each object that was removed whole.
    Words sentences() const;
    std::string json() const;
};

/// Throws Error for another kind of step, and for boxes that cannot be grouped. Throws Cancelled.
ObjectList listObjects(const Executor& executor, const Experiment& experiment, const RunSettings& settings,
                       const std::string& step, const std::stop_token& stop = {});

} // namespace loupe
