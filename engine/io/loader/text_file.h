#pragma once

#include "engine/io/source.h"

namespace loupe::io {

/// Decodes the file, and reads it as a tensor's CSV, JSON, Pascal VOC or a table.
LoadedFile readTextFile(Source& source);

LoadedFile readJson(const std::string& text, Source& source);

/// Throws `ambiguity` again. If it is about boxes that the options did not ask for, reading the file as a
/// table of numbers is offered too.
[[noreturn]] void throwWithTableReading(const AmbiguousFile& ambiguity, const FileOptions& options);

} // namespace loupe::io
