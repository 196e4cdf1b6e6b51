#pragma once

#include "engine/analysis/explain/explanation.h"

namespace loupe::ops::morphology {

enum class TapState { Lost, Won, Tied, Outside, Masked };

struct TapFact {
    TapState state = TapState::Lost;
    /// The tap lies here on the image, which may be outside it.
    Index row = 0;
    Index column = 0;
    /// Each is empty where there is none: a mask has no weight, and a skipped tap has no sum.
    std::string pixel, weight, sum;
};

struct WindowFacts : OpFacts {
    bool erodes = false;
    Index rows = 0;
    Index columns = 0;
    /// They are in row-major order, as they lie on the image.
    std::vector<TapFact> taps;

    nlohmann::ordered_json json() const override;
    std::string picture() const override;
};

} // namespace loupe::ops::morphology
