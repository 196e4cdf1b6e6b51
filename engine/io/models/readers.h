#pragma once

#include "engine/io/source.h"

namespace loupe::io {

/// A ModelProto has no signature, so this goes by its first two fields.
bool looksLikeOnnxModel(std::string_view head);
LoadedFile readOnnxModel(Source& source);

/// Reads the text of a `model.json`, and the weight shards beside it.
LoadedFile readTfjsModel(const std::string& text, Source& source);

} // namespace loupe::io
