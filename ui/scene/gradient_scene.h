#pragma once

#include "ui/scene/pane_builder.h"

namespace loupe {

/// Builds the Gradient view: a pane for each gradient, after the seed if one is chosen or being painted.
Scene gradientScene(PaneBuilder& builder);

} // namespace loupe
