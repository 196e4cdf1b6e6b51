#pragma once

#include "engine/io/boxes/box_list.h"
#include "engine/io/text/json_document.h"

namespace loupe::io {

/// Reads the JSON of Create ML, LabelMe or Label Studio. Returns nothing for any other.
std::optional<BoxList> readLabellingToolJson(JsonValue root, Source& source);

} // namespace loupe::io
