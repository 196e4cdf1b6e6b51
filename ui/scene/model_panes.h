#pragma once

#include "ui/scene/pane_builder.h"

namespace loupe {

/// Returns whether the step gives a classifier's best classes, whose pane also reads its `.indices`.
bool listsTopClasses(const Experiment& experiment, const Reference& reference);

/// Returns nothing unless the reference is a model's file or a classifier's best classes.
std::optional<Pane> modelPane(PaneBuilder& builder, const Reference& reference);

} // namespace loupe
