#pragma once

#include "ui/render/scene.h"

namespace loupe {

/// Paints the scene as the window does, at `scale` pixels to a point of `size`. Heavy; throws Error.
void savePng(const std::filesystem::path& path, const Scene& scene, QSize size, const Camera& camera = {},
             const Pick& pick = {}, double scale = 1);

} // namespace loupe
