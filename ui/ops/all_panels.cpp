#include "ui/ops/all_panels.h"

namespace loupe {

const std::vector<OpLine>& opTable() {
    // Suggestions are offered in this order.
    static const std::vector<OpLine> table{
        {"dilation2d", dilationPanels(), "Dilation"},
        {"erosion2d", dilationPanels()},
        {"cast", castPanels(), "Cast"},
        {"where", {}, "Where"},
        {"select", selectPanels(), "Select"},
        {"nms", nmsPanels(), "NMS"},
        {"gradient", gradientPanels()},
        {"top_k", topKPanels()},
    };
    return table;
}

} // namespace loupe
