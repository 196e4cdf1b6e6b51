#include "engine/graph/groups.h"

#include <algorithm>

namespace loupe {
namespace {

StepGroup namedGroupAround(const Experiment& experiment, std::string_view step) {
    StepGroup group = groupAround(experiment, step);
    if (group.name.empty()) fail("{} is not in a group", step);
    return group;
}

bool hasGroup(const Experiment& experiment, const std::string& name) {
    return std::ranges::count(experiment.steps, name, &Step::group) > 0;
}

void assignGroup(Experiment& experiment, const StepGroup& group) {
    for (std::size_t place = group.begin; place < group.end; ++place)
        experiment.steps[place].group = group.name;
}

} // namespace

std::vector<StepGroup> groupsOf(const Experiment& experiment) {
    std::vector<StepGroup> groups;
    for (std::size_t place = 0; place < experiment.steps.size(); ++place) {
        const std::string& name = experiment.steps[place].group;
        if (name.empty() || groups.empty() || groups.back().name != name) groups.push_back({name, place});
        groups.back().end = place + 1;
    }
    return groups;
}

StepGroup groupAround(const Experiment& experiment, std::string_view step) {
    const Step* found = experiment.findStep(step);
    if (!found) fail("only steps come in groups, and {} is not one", step);
    const std::size_t place = found - experiment.steps.data();
    const std::vector<StepGroup> groups = groupsOf(experiment);
    return *std::ranges::find_if(groups, [&](const StepGroup& group) { return place < group.end; });
}

void groupWithPrevious(Experiment& experiment, std::string_view step) {
    const StepGroup lower = groupAround(experiment, step);
    if (lower.begin == 0) fail("there is no step above {}", lower.name.empty() ? step : lower.name);
    const StepGroup upper = groupAround(experiment, experiment.steps[lower.begin - 1].name);
    std::string name = upper.name.empty() ? lower.name : upper.name;
    for (int number = 1; name.empty(); ++number) {
        if (const std::string free = fmt::format("Group {}", number); !hasGroup(experiment, free))
            name = free;
    }
    assignGroup(experiment, {name, upper.begin, lower.end});
}

void renameGroup(Experiment& experiment, std::string_view step, const std::string& name) {
    const StepGroup group = namedGroupAround(experiment, step);
    if (name.empty()) fail("a name cannot be empty");
    if (name != group.name && hasGroup(experiment, name)) fail("the name \"{}\" is taken", name);
    assignGroup(experiment, {name, group.begin, group.end});
}

void ungroup(Experiment& experiment, std::string_view step) {
    const StepGroup group = namedGroupAround(experiment, step);
    assignGroup(experiment, {{}, group.begin, group.end});
}

} // namespace loupe
