#pragma once

#include <map>

#include "engine/words.h"

namespace loupe {

/// Runs a command on this program's own streams, with more variables in its environment, and waits for it.
/// Returns its status as a shell would. Ctrl+C ends only the command. Throws Error if it cannot be started.
int runToTheEnd(const Words& command, const std::map<std::string, std::string>& variables);

} // namespace loupe
