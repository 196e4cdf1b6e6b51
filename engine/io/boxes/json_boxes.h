#pragma once

#include "engine/io/boxes/box_list.h"
#include "engine/io/text/json_document.h"

namespace loupe::io {

/// Reads COCO, a list of objects that each have a box, or lists called "boxes", "scores" and so on. These may
/// stand under other keys, or once for each image.
BoxList readJsonBoxes(JsonValue root, Source& source);

} // namespace loupe::io
