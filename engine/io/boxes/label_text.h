#pragma once

#include "engine/io/boxes/box_list.h"
#include "engine/io/text/table.h"

// The text formats that have no header, and are known by their numbers or by the option "format".
namespace loupe::io {

/// YOLO's boxes, polygons or poses. Nothing if the table is something else.
std::optional<BoxList> readYoloText(const Table& table, Source& source);

/// The MOT challenge's detections, tracks or ground truth. Nothing if the table is something else.
std::optional<BoxList> readMotText(const Table& table, Source& source);

} // namespace loupe::io
