#pragma once

#include <list>

#include "ui/render/view_request.h"

namespace loupe {

class DifferenceBuilder;

/// Turns results into scenes, and keeps the last few pictures. Heavy, and for one thread at a time.
class SceneBuilder {
public:
    explicit SceneBuilder(Index longestSide = PictureStyle{}.longestSide) : longestSide_(longestSide) {}

    /// For a snapshot that was run by `requestFor` the same view. Throws Cancelled.
    Scene build(const Snapshot& snapshot, const ViewRequest& view, const std::stop_token& stop = {},
                const std::function<void(double)>& progress = {});

private:
    class Job;
    Index longestSide_;
    std::shared_ptr<DifferenceBuilder> differences_;
    std::list<std::pair<std::string, std::shared_ptr<const Picture>>> newestFirst_;
};

/// Runs an experiment and builds one view of it. Heavy; throws Cancelled.
Scene stage(Executor& executor, const RunSettings& settings, const Experiment& experiment,
            const ViewRequest& view, const std::stop_token& stop = {});

} // namespace loupe
