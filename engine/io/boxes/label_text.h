#pragma once

#include "engine/io/boxes/box_list.h"
#include "engine/io/text/table.h"

// These text formats have no header, so they are known by their numbers or by the option "format".
namespace loupe::io {

/// Reads YOLO's boxes, polygons or poses. Returns nothing if the table is something else.
std::optional<BoxList> readYoloText(const Table& table, Source& source);

/// Reads the MOT challenge's detections, tracks or ground truth. Returns nothing if the table is something
/// else.
std::optional<BoxList> readMotText(const Table& table, Source& source);

/// These read the labels or results of those benchmarks, and return nothing if the table is something else.
std::optional<BoxList> readKittiText(const Table& table, Source& source);
std::optional<BoxList> readVisDroneText(const Table& table, Source& source);

} // namespace loupe::io
