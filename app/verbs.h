#pragma once

#include "app/command.h"

// Each verb declares its arguments, parses them and does its work. An Error ends the program with status 2.
namespace loupe {

/// Opens the window, which is what happens with no verb.
ExitStatus windowVerb(Command& command);
ExitStatus newVerb(Command& command);
ExitStatus runVerb(Command& command);
ExitStatus explainVerb(Command& command);
ExitStatus compareVerb(Command& command);
ExitStatus evaluateVerb(Command& command);
ExitStatus diagnoseVerb(Command& command);
ExitStatus captureVerb(Command& command);
ExitStatus shrinkVerb(Command& command);
ExitStatus baselineVerb(Command& command);
ExitStatus typesVerb(Command& command);
ExitStatus infoVerb(Command& command);
ExitStatus exportVerb(Command& command);
ExitStatus opsVerb(Command& command);
ExitStatus devicesVerb(Command& command);

} // namespace loupe
