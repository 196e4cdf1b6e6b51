#pragma once

#include "engine/io/source.h"

namespace loupe::io {

/// Decodes the file, and reads it as a table or hands it to one of the readers below.
LoadedFile readTextFile(Source& source);

LoadedFile readJson(const std::string& text, Source& source);
LoadedFile readVoc(const std::string& text, Source& source);

/// The same doubt with one more way out, unless the options already ask for boxes.
[[noreturn]] void throwWithTableReading(const AmbiguousFile& doubt, const FileOptions& options);

} // namespace loupe::io
