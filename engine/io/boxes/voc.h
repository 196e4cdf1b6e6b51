#pragma once

#include "engine/io/source.h"

namespace loupe::io {

/// Reads a Pascal VOC annotation.
LoadedFile readVoc(const std::string& text, Source& source);

} // namespace loupe::io
