#pragma once

#include "app/command.h"
#include "engine/export/batch.h"

namespace loupe {

/// `run --each`: prints progress, and then the summary.
ExitStatus runEach(const BatchRequest& request, bool json);

} // namespace loupe
