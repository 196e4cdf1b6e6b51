#pragma once

#include "engine/graph/experiment.h"
#include "engine/io/load.h"

// A literal with `"format": "boxes"`, which stands in for a file of boxes and has the same outputs.
// Its rows are x1 y1 x2 y2, then perhaps a score, then perhaps a class. With `"box_format": "cxcywha"` they
// start with the five numbers of a TurnedBox instead.
namespace loupe {

/// An input reads as this format when its image has no file of boxes.
inline constexpr std::string_view absentBoxesFormat = "no boxes";

bool holdsWrittenBoxes(const Source& source);
bool holdsTurnedBoxes(const Source& source);
/// Throws Error for any other shape or dtype.
LoadedFile readWrittenBoxes(const Source& source);
Source writtenBoxes(const LoadedFile& file);

} // namespace loupe
