#pragma once

#include "engine/io/source.h"

namespace loupe::io {

/// Reads a Pascal VOC annotation, or CVAT's XML for images or for a video.
LoadedFile readXmlBoxes(const std::string& text, Source& source);

} // namespace loupe::io
