#include "ui/scene/op_panels.h"

// This is the window's one list of ops. A line gives the op, the function beside this file that returns its
// panels, and its label among the suggestions, which are offered in this order.
#define LOUPE_PANELS(ENTRY)                         \
    ENTRY("dilation2d", dilationPanels, "Dilation") \
    ENTRY("erosion2d", dilationPanels, {})          \
    ENTRY("cast", castPanels, "Cast")               \
    ENTRY("where", noPanels, "Where")               \
    ENTRY("select", selectPanels, "Select")         \
    ENTRY("nms", nmsPanels, "NMS")                  \
    ENTRY("gradient", gradientPanels, {})           \
    ENTRY("top_k", topKPanels, {})                  \
    ENTRY("detections", detectionsPanels, {})

namespace loupe {

#define LOUPE_DECLARE_PANELS(op, panels, suggestion) OpPanels panels();
LOUPE_PANELS(LOUPE_DECLARE_PANELS)

OpPanels noPanels() {
    return {};
}

const std::vector<OpLine>& opTable() {
#define LOUPE_PANELS_LINE(op, panels, suggestion) {op, panels(), suggestion},
    static const std::vector<OpLine> table{LOUPE_PANELS(LOUPE_PANELS_LINE)};
    return table;
}

} // namespace loupe
