#include "ui/document/result_step.h"

#include "engine/analysis/relations/layouts.h"

namespace loupe {

std::string stepForResult(const Experiment& experiment, const RunResult& known, const std::string& selected,
                          const std::optional<Shape>& shape) {
    if (!shape || !experiment.model || selected != experiment.model->result) return selected;
    const auto isOfThatSize = [&](const Reference& tensor) {
        const auto report = known.reports.find(tensor.name);
        return tensor.output.empty() && report != known.reports.end() &&
               elementCount(report->second.spec.shape) == elementCount(*shape);
    };
    const Shape extents = squeezed(*shape);
    if (isOfThatSize({selected})) return selected;
    if (experiment.findStep("fed") &&
        (isOfThatSize({"fed"}) || (extents.size() == 3 && relations::rowAxisOf(extents))))
        return "fed";
    // A few columns are finished boxes, even where the model's own output has as many.
    for (const auto& [name, output] : experiment.model->outputs) {
        if (isOfThatSize(output) && !(extents.size() == 2 && extents[1] <= 7 && extents[0] <= 1000))
            return output.name;
    }
    return selected;
}

} // namespace loupe
