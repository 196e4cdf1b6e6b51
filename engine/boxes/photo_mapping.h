#pragma once

#include <algorithm>

#include "engine/boxes/frame.h"
#include "engine/op_api/attribute.h"

namespace loupe {

/// Takes a box from the numbers given to a step whose role is ListsBoxes, to the photo's pixels.
class PhotoMapping {
public:
    PhotoMapping(const Attributes& attrs, const std::optional<PhotoPlacement>& placement)
        : format_(attrs.word("box_format")),
          normalised_(attrs.is("units", "fractions")),
          clips_(placement && attrs.flag("clip")),
          placement_(placement.value_or(PhotoPlacement{})) {
        if (!attrs.flag("subtract_padding")) placement_.padding = {0, 0};
        if (!attrs.flag("undo_scale")) placement_.scale = {1, 1};
    }

    Corners unclipped(const BoxNumbers& numbers) const {
        return placement_.toPhoto(cornersOf(numbers, format_), normalised_);
    }
    Corners operator()(const BoxNumbers& numbers) const {
        Corners corners = unclipped(numbers);
        for (std::size_t i = 0; clips_ && i < corners.size(); ++i)
            corners[i] = std::max(std::min(corners[i], placement_.photoSize[i % 2]), 0.0);
        return corners;
    }
    TurnedBox turned(const TurnedBox& box) const {
        const BoxFrame frame{.normalised = normalised_, .placement = placement_};
        return TurnedBox::along(frame.outlineInPixels(box.outline()));
    }

private:
    std::string format_;
    bool normalised_, clips_;
    PhotoPlacement placement_;
};

} // namespace loupe
