#pragma once

#include "engine/io/boxes/box_list.h"
#include "engine/io/text/json_document.h"

namespace loupe::io {

/// Reads COCO, a list of objects that each have a box, or lists called "boxes", "scores" and so on. These may
/// stand under other keys, or once for each image.
BoxList readJsonBoxes(JsonValue root, Source& source);

/// Reads a long, plain list of boxes a piece at a time, since parsing it whole takes several times its size
/// in memory. Returns nothing for any other text, which is then to be parsed whole.
std::optional<BoxList> readLongJsonList(std::string_view text, Source& source);

} // namespace loupe::io
