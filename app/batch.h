#pragma once

#include "app/command.h"
#include "engine/export/batch.h"

namespace loupe {

/// Runs `run --each`, and prints progress and then the summary.
ExitStatus runEach(const BatchRequest& request, bool json);

} // namespace loupe
