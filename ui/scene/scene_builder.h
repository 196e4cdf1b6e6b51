#pragma once

#include "ui/scene/picture_cache.h"
#include "ui/scene/view_request.h"

namespace loupe {

class DifferenceBuilder;

/// Turns results into scenes, and keeps the last few pictures. It blocks, and serves one thread at a time.
class SceneBuilder {
public:
    explicit SceneBuilder(Index longestSide = PictureStyle{}.longestSide) : pictures_(longestSide) {}

    /// The snapshot must be one that `canShow` the view. Throws Cancelled.
    Scene build(const Snapshot& snapshot, const ViewRequest& view, const std::stop_token& stop = {},
                const std::function<void(double)>& progress = {});

private:
    PictureCache pictures_;
    std::shared_ptr<DifferenceBuilder> differences_;
};

/// Runs an experiment and builds one view of it. It blocks, and throws Cancelled.
Scene runAndBuildScene(const Executor& executor, const RunSettings& settings, const Experiment& experiment,
                       const ViewRequest& view, const std::stop_token& stop = {});

} // namespace loupe
