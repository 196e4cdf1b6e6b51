#pragma once

#include "ui/scene/pane_builder.h"

namespace loupe {

/// Shows boxes on their image. Returns nothing for a tensor that is not known to hold boxes.
std::optional<Pane> boxPane(PaneBuilder& builder, const Reference& reference);
/// Shows the same boxes with no regard to what a step decided about them, under the name of their source.
Pane asCandidates(const Pane& pane, const std::string& name);
/// Shows the notice that an image has no boxes, beneath that image if boxes would have been drawn here.
Pane noBoxesPane(PaneBuilder& builder, const Reference& reference, const QString& notice);

/// Returns a text that changes with whatever moves boxes on their image and is in no fingerprint.
std::string boxPlacementKey(const Experiment& experiment);

} // namespace loupe
