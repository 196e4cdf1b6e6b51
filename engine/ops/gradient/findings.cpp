#include <algorithm>
#include <cmath>

#include "engine/analysis/findings/inspection.h"
#include "engine/edit/edits.h"
#include "engine/graph/history.h"
#include "engine/ops/gradient/hooks.h"

namespace loupe::ops::gradient {
namespace {

bool passesNarrowFloats(const Experiment& experiment, const Step& gradient, const RunResult& run) {
    const auto isNarrow = [&](const Step* step) {
        return isNarrowFloat(run.reports.at(step->name).spec.dtype);
    };
    return isNarrow(&gradient) ||
           std::ranges::any_of(stepsBetween(experiment, gradient.inputs.at("wrt"), gradient.inputs.at("of")),
                               isNarrow);
}

void findNans(const Inspection& gradient) {
    Hits nans;
    gradient.forEach(gradient.output(), [&](Index i, double value) {
        if (std::isnan(value)) nans.add(i);
    });
    if (nans)
        gradient.raise(
            "gradient-nan", nans,
            counted(nans.count, "element of the gradient is", "elements of the gradient are") + " NaN.");
}

/// Scaling the seed by a power of two changes nothing but range, so a zero that it brings back had
/// underflowed.
void findUnderflows(const Inspection& in) {
    const Tensor& gradient = in.output();
    bool hasZero = false;
    in.forEach(gradient, [&](Index, double value) { hasZero |= value == 0; });
    Hits lost;
    for (const int exponent : {14, 30, 46}) {
        if (!hasZero) return;
        Experiment scaled = leadingTo(in.experiment, in.step.name);
        Reference seed{
            addInput(scaled, "scale", {.literal = Tensor::scalar(DType::Float32, std::ldexp(1, exponent))})};
        if (in.step.inputs.contains("seed")) {
            const std::string wide =
                addStep(scaled, {"wide", "cast", {{"x", in.step.inputs.at("seed")}}, {{"to", "float32"}}},
                        in.step.name);
            seed = {addStep(scaled, {"scaled", "multiply", {{"x", {wide}}, {"y", seed}}}, in.step.name)};
        }
        scaled.findStep(in.step.name)->inputs["seed"] = seed;
        const RunResult result = in.executor.run({scaled, in.settings, {{in.step.name}}}, in.stop);
        Hits found;
        bool overflows = false;
        in.forEach(gradient, requireTensor(scaled, result, {in.step.name}),
                   [&](Index i, double plain, double raised) {
                       if (plain == 0 && raised != 0 && std::isfinite(raised)) found.add(i);
                       overflows |= !std::isfinite(raised);
                   });
        if (found.count > lost.count) lost = found;
        if (overflows) break;
    }
    if (lost) {
        in.raise("gradient-underflow", lost,
                 fmt::format("{} of the gradient underflowed to zero in a float narrower than float32. A "
                             "larger seed keeps {}, as loss scaling does.",
                             counted(lost.count, "element"), lost.count == 1 ? "it" : "them"));
    }
}

void inspectGradient(const Inspection& in) {
    findNans(in);
    if (passesNarrowFloats(in.experiment, in.step, in.run)) findUnderflows(in);
}

std::optional<FindingFix> fixForStoppedGradient(const Finding& finding, const Experiment& experiment,
                                                const RunResult& run) {
    if (finding.code != "gradient-stopped") return std::nullopt;
    const Step& gradient = *experiment.findStep(finding.step);
    FindingFix fix{"Let the gradient pass straight through"};
    for (const Step* step : stepsBetween(experiment, gradient.inputs.at("wrt"), gradient.inputs.at("of"))) {
        const DType dtype = run.reports.at(step->name).spec.dtype;
        const Attributes attrs = attributesOf(*step);
        if (attrs.has("straight_through") && !attrs.flag("straight_through") && isReal(dtype) &&
            !isFloat(dtype))
            fix.settings.push_back({step->name + ".straight_through", "true"});
    }
    return fix.settings.empty() ? std::nullopt : std::optional(fix);
}

} // namespace

FindingHooks findingHooks() {
    return {.inspect = inspectGradient, .fixFor = fixForStoppedGradient};
}

} // namespace loupe::ops::gradient
