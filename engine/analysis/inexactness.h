#pragma once

#include <map>
#include <string_view>

#include "engine/analysis/box_facts.h"

namespace loupe {

/// Where the last bits of a step's floats may differ although nothing is wrong.
struct Inexactness {
    /// OpenCL need not round every function correctly.
    bool betweenDevices = false;
    /// Frameworks sum, interpolate and exponentiate in orders of their own.
    bool betweenFrameworks = false;
};

inline Inexactness inexactnessOf(const Step& step) {
    constexpr Inexactness devices{.betweenDevices = true}, frameworks{.betweenFrameworks = true},
        both{true, true};
    static const std::map<std::string_view, Inexactness> byOp{{"sqrt", devices},
                                                              {"divide", devices},
                                                              {"log", both},
                                                              {"exp", both},
                                                              {"sigmoid", both},
                                                              {"sum", frameworks},
                                                              {"grayscale", frameworks},
                                                              {"resize_bilinear", frameworks},
                                                              {"gradient", frameworks}};
    if (isSoftNms(step)) return frameworks;
    const auto found = byOp.find(step.op);
    return found == byOp.end() ? Inexactness{} : found->second;
}

} // namespace loupe
