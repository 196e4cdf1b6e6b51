#include "engine/analysis/explain/object_list.h"

#include <nlohmann/json.hpp>

#include "engine/analysis/explain/facts_json.h"
#include "engine/analysis/runs.h"
#include "engine/boxes/resolve.h"
#include "engine/graph/steps.h"
#include "engine/io/json.h"

namespace loupe {

Words ObjectList::sentences() const {
    Words lines{""};
    Index candidates = 0;
    for (const Part& part : parts) {
        candidates += part.set.size();
        const std::string group = parts.size() > 1 ? fmt::format(", in group {}", &part - parts.data()) : "";
        for (const BoxObject& object : part.removedWhole)
            lines.push_back(removedObjectText(part.set, part.decisions, object) + group + '.');
    }
    lines[0] = fmt::format(
        "{} {}, of which NMS removed {} whole.", counted(candidates, "candidate makes", "candidates make"),
        counted(objects, "object"), lines.size() == 1 ? "none" : grouped(std::ssize(lines) - 1));
    return lines;
}

std::string ObjectList::json() const {
    Json removed = Json::array();
    for (const Part& part : parts) {
        for (const auto& [best, candidates] : part.removedWhole) {
            const BoxDecision& decision = part.decisions.boxes[best];
            removed.push_back({{"box", best},
                               {"group", &part - parts.data()},
                               {"candidates", candidates},
                               {"score", jsonNumber(part.set.boxes[best].score)},
                               {"removed_by", decision.suppressor ? Json(*decision.suppressor) : Json()},
                               {"iou", jsonNumber(decision.overlap)}});
        }
    }
    return jsonText({{"objects", objects}, {"removed_whole", removed}}) + '\n';
}

ObjectList listObjects(const Executor& executor, const Experiment& experiment, const RunSettings& settings,
                       const std::string& step, const std::stop_token& stop) {
    validate(experiment, Reference{step});
    if (!hasRole(experiment.findStep(step), OpRole::KeepsBoxes)) fail("{} is not an nms step", step);
    const RunResult result =
        executor.run({experiment, settings, boxReferences(experiment, {step}), AlsoReport::EveryInput}, stop);
    requireTensor(experiment, result, {step});
    ObjectList list;
    for (Index group = 0, groups = 1; group < groups; ++group) {
        throwIfCancelled(stop);
        ResolvedBoxes boxes = resolveBoxes(experiment, result, {step}, group).value();
        groups = boxes.groups;
        const std::optional<BoxObjects> found = groupIntoObjects(boxes.set);
        if (!found)
            fail("objects are found only among upright boxes, of which at most {} are not faint",
                 grouped(mostBoxesGrouped));
        list.objects += std::ssize(found->objects);
        std::vector<BoxObject> removed = found->removedWhole(boxes.decisions.value());
        list.parts.push_back({std::move(boxes.set), std::move(boxes.decisions.value()), std::move(removed)});
    }
    return list;
}

} // namespace loupe
