#pragma once

#include "engine/analysis/box_facts.h"
#include "engine/op_api/op.h"

// Where the last bits of a step's floats may differ although nothing is wrong.
namespace loupe {

inline bool variesByDevice(const Step& step) {
    const Op* op = findOp(step.op);
    return op && op->variesByDevice;
}

inline bool variesByFramework(const Step& step) {
    const Op* op = findOp(step.op);
    return op && (op->variesByFramework || isSoftNms(step));
}

} // namespace loupe
