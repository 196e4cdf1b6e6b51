#include "engine/edit/edits.h"
#include "engine/edit/starters.h"
#include "engine/ops/select/hooks.h"

namespace loupe::ops::select {
namespace {

/// Returns the latest mask that fits and that nothing reads yet, or else a new one.
Reference maskFor(Starter& starter, const Reference& source) {
    const std::optional<TensorSpec> spec = starter.specAt(source);
    for (auto step = starter.experiment.steps.rbegin();
         spec && spec->dtype != DType::Bool && step != starter.experiment.steps.rend(); ++step) {
        if (starter.specAt({step->name}) == TensorSpec{DType::Bool, spec->shape} &&
            readersOf(starter.experiment, step->name).empty())
            return {step->name};
    }
    return starter.maskOf(source);
}

/// Returns what a mask was made from.
Reference unmasked(const Starter& starter, Reference source) {
    while (starter.specAt(source).value_or(TensorSpec{}).dtype == DType::Bool) {
        const Step* step = starter.experiment.findStep(source.name);
        if (!step || !mainSource(*step)) break;
        source = *mainSource(*step);
    }
    return source;
}

Source zero(const std::optional<TensorSpec>& x) {
    return numberLike(x, 0);
}

void prepare(Starter& starter, Step& step, const Reference& source) {
    step.inputs["condition"] = maskFor(starter, source);
    step.inputs["x"] = unmasked(starter, source);
}

} // namespace

StarterHooks starterHooks() {
    return {.stepName = "chosen", .prepare = prepare, .literal = zero};
}

} // namespace loupe::ops::select
