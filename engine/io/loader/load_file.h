#pragma once

#include "engine/io/load.h"

namespace loupe {

/// Recognises a file by its content. Throws Error, with the file's name, the place and the cause.
LoadedFile loadFile(const std::filesystem::path& path, const Settings& options,
                    const LoadControl& control = {});

} // namespace loupe
