#include "engine/graph/pins.h"

#include <fmt/format.h>

#include <algorithm>

namespace loupe {
namespace {

void requireReadable(const std::optional<Unreadable>& unreadable) {
    if (unreadable) throw Error(unreadable->problem);
}

template <class Named>
std::string firstUnusedName(std::string_view stem, const std::vector<Named>& taken) {
    for (int number = 1;; ++number) {
        std::string name = fmt::format("{}{}", stem, number);
        if (std::ranges::count(taken, name, &Named::name) == 0) return name;
    }
}

template <class Named>
void addMissing(std::vector<Named>& restored, const std::vector<Named>& present, const Words& pinned) {
    std::ranges::copy_if(present, std::back_inserter(restored),
                         [&](const Named& each) { return std::ranges::count(pinned, each.name) == 0; });
}

} // namespace

std::vector<Pin> pinsOf(const Experiment& experiment) {
    requireReadable(experiment.unreadablePins);
    return experiment.pins ? *experiment.pins : std::vector<Pin>{};
}

void setPins(Experiment& experiment, std::vector<Pin> pins) {
    experiment.unreadablePins.reset();
    experiment.pins = pins.empty() ? nullptr : std::make_shared<const std::vector<Pin>>(std::move(pins));
}

std::string addPin(Experiment& experiment, std::string caption, ViewState view,
                   std::map<std::string, std::string> digests) {
    std::vector<Pin> pins = pinsOf(experiment);
    const std::string name = firstUnusedName("pin", pins);
    pins.push_back({name,
                    std::move(caption),
                    std::move(view),
                    {{}, experiment.inputs, experiment.steps},
                    {},
                    std::move(digests)});
    setPins(experiment, std::move(pins));
    return name;
}

void restorePin(Experiment& experiment, const Pin& pin) {
    Experiment restored = experiment;
    restored.inputs = pin.experiment.inputs;
    restored.steps = pin.experiment.steps;
    addMissing(restored.inputs, experiment.inputs, pin.experiment.names());
    addMissing(restored.steps, experiment.steps, pin.experiment.names());
    within("the pinned steps no longer fit those added since", [&] { validate(restored); });
    experiment = std::move(restored);
}

std::vector<Figure> figuresOf(const Experiment& experiment) {
    requireReadable(experiment.unreadableFigures);
    std::map<std::string, const Figure*> byName;
    for (const Figure& figure : experiment.figures) byName[figure.name] = &figure;
    std::vector<Figure> figures;
    for (const auto& [name, figure] : byName) {
        requireReadable(figure->unreadable);
        figures.push_back(*figure);
    }
    return figures;
}

std::string unusedFigureName(const Experiment& experiment) {
    requireReadable(experiment.unreadableFigures);
    return firstUnusedName("figure", experiment.figures);
}

void keepFigure(Experiment& experiment, const Figure& figure) {
    requireReadable(experiment.unreadableFigures);
    std::erase_if(experiment.figures, [&](const Figure& saved) { return saved.name == figure.name; });
    experiment.figures.push_back(figure);
}

Figure figureNamed(const Experiment& experiment, const std::string& name) {
    requireReadable(experiment.unreadableFigures);
    const auto saved = std::ranges::find(experiment.figures, name, &Figure::name);
    if (saved != experiment.figures.end()) {
        requireReadable(saved->unreadable);
        return *saved;
    }
    Words names = namesOf(pinsOf(experiment));
    if (std::ranges::count(names, name) > 0) return {name, experiment.title, {name}};
    for (const Figure& other : experiment.figures) names.insert(names.begin(), other.name);
    if (names.empty())
        fail("there is no figure \"{}\": this experiment has no figures and no pinned views", name);
    throw Error(unknownWord("figure", name, names));
}

} // namespace loupe
