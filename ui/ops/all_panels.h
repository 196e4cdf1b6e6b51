#pragma once

#include "ui/scene/op_panels.h"

// Each of these is defined in the file of the same name.
namespace loupe {

OpPanels castPanels();
OpPanels dilationPanels();
OpPanels gradientPanels();
OpPanels nmsPanels();
OpPanels selectPanels();
OpPanels topKPanels();

} // namespace loupe
