#include "engine/analysis/result_words.h"

#include <algorithm>
#include <cmath>

#include "engine/boxes/resolve.h"
#include "engine/graph/steps.h"
#include "engine/io/literal.h"
#include "engine/tensor/statistics.h"

namespace loupe {
namespace {

ResultWords boxesInWords(const Experiment& experiment, const RunResult& result, const std::string& name) {
    constexpr std::size_t mostClasses = 8;
    std::map<std::string, Index> byClass;
    Index total = 0;
    for (Index group = 0, groups = 1; group < groups; ++group) {
        const ResolvedBoxes boxes = resolveBoxes(experiment, result, {name}, group).value();
        groups = boxes.groups;
        for (Index box = 0; box < boxes.set.size(); ++box) {
            if (boxes.decisions && boxes.decisions->boxes[box].fate != Fate::Kept) continue;
            ++total;
            const bool isNamed = boxes.set.classNames.contains(boxes.set.boxes[box].classId);
            if (boxes.set.hasClasses) ++byClass[(isNamed ? "" : "of class ") + boxes.set.className(box)];
        }
    }
    std::vector<std::pair<std::string, Index>> commonest(byClass.begin(), byClass.end());
    std::ranges::stable_sort(commonest, std::greater{}, [](const auto& each) { return each.second; });
    ResultWords words{counted(total, "box", "boxes"), counted(total, "box", "boxes")};
    for (std::size_t i = 0; i < std::min(commonest.size(), mostClasses); ++i)
        words.whole += fmt::format("{} {} {}", i == 0 ? ':' : ',', commonest[i].second, commonest[i].first);
    if (commonest.size() > mostClasses) words.whole += " and others";
    return words;
}

} // namespace

ResultWords resultInWords(const Experiment& experiment, const RunResult& result, const std::string& name) {
    const Tensor* tensor = result.find({name});
    if (!tensor) return {};
    if (boxSourceOf(experiment, result, {name}) != BoxSource::Tensor)
        return boxesInWords(experiment, result, name);
    const Step* step = experiment.findStep(name);
    const auto countOnly = [](const std::string& count) { return ResultWords{count, count}; };
    if (hasRole(step, OpRole::ListsIndices)) return countOnly(counted(tensor->shape()[0], "place"));
    if (tensor->size() == 1) return {.whole = elementText(*tensor, 0)};
    const Statistics values = statisticsOf(*tensor);
    if (hasRole(step, OpRole::LabelsObjects))
        return countOnly(counted(std::llround(values.highest), "object"));
    std::string whole = specText(tensor->spec());
    if (tensor->dtype() == DType::Bool) {
        whole +=
            fmt::format(", {} true", grouped(std::llround(values.mean * static_cast<double>(values.finite))));
    } else if (isReal(tensor->dtype()) && values.finite > 0) {
        whole += fmt::format(", {:.4g} to {:.4g}, mean {:.4g}", values.lowest, values.highest, values.mean);
    }
    if (values.finite < tensor->size())
        whole += fmt::format(", {} not finite", grouped(tensor->size() - values.finite));
    return {.whole = whole};
}

} // namespace loupe
