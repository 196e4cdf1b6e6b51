#pragma once

#include "engine/io/boxes/box_list.h"

namespace loupe::io {

/// Reads an array as boxes if the options ask for that, and otherwise lists the ways in which it could be.
LoadedFile finishArray(LoadedFile array, Source& source);

/// Boxes from arrays with such names as "boxes", "scores" and "classes". Nothing if there are none.
std::optional<BoxList> boxesInArrays(const Words& names, const std::function<Tensor(std::size_t)>& read,
                                     Source& source);

/// The output of a YOLOv5 or YOLOv8 model before NMS, as the option "format" says.
BoxList readYoloHead(const Tensor& head, Source& source);
/// The heads that this array's shape and values would fit.
std::vector<Reading> yoloHeadReadings(const Tensor& head, const FileOptions& options);

/// Where the option "image" points in a batch of that size. Notes the choice, if there was one.
Index chooseInBatch(Index batch, Words& notes, FileOptions& options);

} // namespace loupe::io
