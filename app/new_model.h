#pragma once

#include "app/command.h"

namespace loupe {

/// Serves `tensorloupe new model`. `files` are the model and perhaps a photo.
ExitStatus newModel(const Words& files, const Words& feeds, const Words& options, const std::string& output);

} // namespace loupe
