#pragma once

#include "engine/boxes/box_set.h"
#include "engine/io/models/model_graph.h"

namespace loupe {

/// Returns the names in a model's metadata, which may be none.
ClassNames classNamesIn(const ModelGraph& model);

} // namespace loupe
