#include <set>

#include "engine/analysis/diagnose/hypotheses.h"
#include "engine/ops/cast/hooks.h"

namespace loupe::ops::cast {
namespace {

void addCastTargets(Hypotheses& hypotheses, const Step& step, const Evidence& evidence) {
    const DType ours = evidence.ours.reports.at(step.name).spec.dtype;
    std::set<std::string> targets;
    if (isFloat(ours)) targets = {"float16", "bfloat16", "float32"};
    if (evidence.reference == Reference{step.name}) targets.emplace(nameOf(evidence.theirs.tensor().dtype()));
    addValues(hypotheses, step, "to", {targets.begin(), targets.end()});
}

} // namespace

DiagnoseHooks diagnoseHooks() {
    return {
        .notRules = {"to", "type_numbers"},
        .clauses =
            {
                {"to", "casts to {}"},
                {"rounding=nearest_even", "rounds to nearest even"},
                {"rounding=toward_zero", "rounds toward zero"},
                {"overflow=wrap", "wraps values that are out of range"},
                {"overflow=saturate", "saturates values that are out of range"},
                {"overflow=infinity", "lets values overflow to infinity"},
                {"float_to_integer=wrap", "wraps floats that are out of range"},
                {"float_to_integer=saturate", "saturates floats that are out of range"},
                {"float_to_integer=via_int32",
                 "casts floats through a signed integer, which is its minimum for NaN or out of range"},
                {"integer_to_integer=wrap", "wraps integers that are out of range"},
                {"integer_to_integer=saturate", "saturates integers that are out of range"},
                {"uint8_via_int64=true", "reaches uint8 through int64"},
                {"via_float32=true", "rounds twice, through float32"},
                {"saturate_float8_e4m3fn=true", "saturates float8_e4m3fn"},
                {"saturate_float8_e5m2=true", "saturates float8_e5m2"},
                {"complex_to_bool=real_part", "reads only the real part for a bool"},
                {"float_text", "prints floats as {}"},
                {"straight_through=true", "lets the gradient pass an integer"},
            },
        .addHypotheses = addCastTargets,
    };
}

} // namespace loupe::ops::cast
