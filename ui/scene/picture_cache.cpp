#include "ui/scene/picture_cache.h"

#include <algorithm>

namespace loupe {
namespace {

constexpr std::size_t picturesKept = 6;
/// A picture keeps its tensor alive outside the session's cache, so large ones go sooner, down to those of
/// one scene.
constexpr std::size_t pictureBytesKept = std::size_t{256} << 20;
constexpr std::size_t picturesInAScene = 3;

/// The colours of codes and of a stencil follow from the tensor, so it is enough that there are some.
std::string styleKey(const PictureStyle& style) {
    const auto [lowest, highest] = style.colours.range.value_or(std::pair(0.0, 0.0));
    return fmt::format("{} {} {} {} {} {} {} {}", keyOf(style.slice), static_cast<int>(style.tone),
                       style.colours.map.has_value(),
                       static_cast<int>(style.colours.map.value_or(ColourMap::Grey)), lowest, highest,
                       style.codes.has_value(), style.stencil.has_value());
}

} // namespace

std::shared_ptr<const Picture> PictureCache::pictureOf(const RunResult& result, const Reference& reference,
                                                       PictureStyle style, const std::stop_token& stop) {
    const Tensor* tensor = result.find(reference);
    if (!tensor || tensor->size() == 0) return nullptr;
    const Report& report = result.reports.at(reference.name);
    const std::string key = fmt::format("{} {} {}", report.fingerprint, reference.output, styleKey(style));
    const auto found =
        std::ranges::find_if(newestFirst_, [&](const auto& entry) { return entry.first == key; });
    if (found != newestFirst_.end()) {
        newestFirst_.splice(newestFirst_.begin(), newestFirst_, found);
    } else {
        style.longestSide = longestSide_;
        style.file = report.file;
        newestFirst_.emplace_front(key, makePicture(*tensor, style, stop));
        const auto bytes = [this] {
            std::size_t sum = 0;
            for (const auto& entry : newestFirst_) sum += entry.second->tensor.buffer().bytes();
            return sum;
        };
        while (newestFirst_.size() > (bytes() > pictureBytesKept ? picturesInAScene : picturesKept))
            newestFirst_.pop_back();
    }
    return newestFirst_.front().second;
}

} // namespace loupe
