#pragma once

#include "engine/analysis/explain/explanation.h"

namespace loupe::ops::gradient {

struct GradientFacts : OpFacts {
    /// These elements of `of` sent it gradient, and the value of each is how much.
    std::vector<Link> fedBy;

    /// These are finite differences on either side. They part where a tie or a jump lies within `step`.
    struct Slopes {
        double step = 0;
        double gradient = 0;
        double left = 0;
        double right = 0;
        bool agrees = false;
        bool atTie = false;
    };
    std::optional<Slopes> slopes;
    /// For a NaN, this names the step whose gradient made it.
    std::string nanStep;

    nlohmann::ordered_json json() const override;
};

} // namespace loupe::ops::gradient
