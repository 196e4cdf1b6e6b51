#pragma once

#include <list>

#include "engine/runtime/run_result.h"
#include "ui/render/picture.h"

namespace loupe {

/// Keeps the last few pictures, so that a change of view colours only what is new. It serves one thread at a
/// time.
class PictureCache {
public:
    explicit PictureCache(Index longestSide) : longestSide_(longestSide) {}

    /// Returns null for a tensor that is missing or empty. It blocks, and throws Cancelled.
    std::shared_ptr<const Picture> pictureOf(const RunResult& result, const Reference& reference,
                                             PictureStyle style, const std::stop_token& stop);

private:
    Index longestSide_;
    std::list<std::pair<std::string, std::shared_ptr<const Picture>>> newestFirst_;
};

} // namespace loupe
