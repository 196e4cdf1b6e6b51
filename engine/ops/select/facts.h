#pragma once

#include "engine/analysis/explain/explanation.h"

namespace loupe::ops::select {

struct BranchFacts : OpFacts {
    bool tookX = false;
    Link condition, x, y;

    nlohmann::ordered_json json() const override;
};

} // namespace loupe::ops::select
