#pragma once

#include "engine/io/boxes/box_list.h"

namespace loupe::io {

/// Reads an array as boxes if the options ask for that, and otherwise lists the ways in which it could be.
LoadedFile finishArray(LoadedFile array, Source& source);

/// Returns the boxes in arrays with such names as "boxes", "scores" and "classes", if there are any.
std::optional<BoxList> boxesInArrays(const Words& names, const std::function<Tensor(std::size_t)>& read,
                                     Source& source);

bool namesYoloHead(const FileOptions& options);
/// Reads the output of a YOLOv5 or YOLOv8 model before NMS. The option "format" says which.
BoxList readYoloHead(const Tensor& head, Source& source);
/// Returns a reading for each kind of YOLO head that the array's shape and values fit.
std::vector<Reading> yoloHeadReadings(const Tensor& head, const FileOptions& options);

/// Returns the index that the option "image" picks from a batch of that size, and notes it if there was a
/// choice.
Index chooseInBatch(Index batch, Words& notes, FileOptions& options);

} // namespace loupe::io
