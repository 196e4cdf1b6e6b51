#pragma once

#include "ui/render/view_request.h"

namespace loupe {

/// All that decides what the canvas shows of an experiment, as a pin keeps it.
struct Viewpoint {
    ViewRequest view;
    Camera camera;
    /// The part of each pane that shows, as fractions of its extent.
    QRectF crop{0, 0, 1, 1};
    Pick pick;

    /// Whatever is missing or out of range takes its default.
    static Viewpoint fromJson(std::string_view json);
    std::string json() const;
};

} // namespace loupe
