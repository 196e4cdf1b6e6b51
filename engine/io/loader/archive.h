#pragma once

#include "engine/io/arrays/arrays.h"

namespace loupe::io {

/// Returns the array that "key" names, the only array, or the boxes that several arrays make up.
LoadedFile readArchive(const Archive& archive, Source& source);

} // namespace loupe::io
