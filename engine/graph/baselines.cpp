#include "engine/graph/baselines.h"

#include <algorithm>

#include "kernels/error.h"

namespace loupe {

bool isBaseline(const Source& source) {
    return source.baselineOf.has_value();
}

const Input* baselineOf(const Experiment& experiment, const Reference& of) {
    const auto found = std::ranges::find_if(
        experiment.inputs, [&](const Input& input) { return input.source.baselineOf == of; });
    return found == experiment.inputs.end() ? nullptr : &*found;
}

std::string setBaseline(Experiment& experiment, const Reference& of, Source frozen) {
    frozen.baselineOf = of;
    if (const Input* former = baselineOf(experiment, of)) {
        experiment.findInput(former->name)->source = std::move(frozen);
        return former->name;
    }
    std::string name = "baseline";
    for (int number = 2; experiment.findInput(name) || experiment.findStep(name); ++number)
        name = fmt::format("baseline{}", number);
    experiment.inputs.push_back({name, std::move(frozen)});
    return name;
}

} // namespace loupe
