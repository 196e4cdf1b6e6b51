#include "engine/analysis/diagnose/hypotheses.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "engine/analysis/compare/compare_target.h"
#include "engine/boxes/corners.h"
#include "engine/edit/filter_presets.h"
#include "engine/op_api/op.h"
#include "engine/tensor/statistics.h"

namespace loupe {
namespace {

void addRearrangements(Hypotheses& hypotheses, const Step& step, const Evidence& evidence) {
    const Shape& shape = evidence.ours.reports.at(step.name).spec.shape;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        if (shape[axis] > 1) addValues(hypotheses, step, "reverse_axis", {std::to_string(axis)});
    }
    if (shape.size() > 4 || step.attrs.contains("permute_axes")) return;
    Shape order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    // Orders that differ only in axes of extent 1 hold the same values, so the one with their shape is
    // preferred.
    std::map<Shape, Shape> byLongAxes;
    while (std::ranges::next_permutation(order).found) {
        Shape result, longAxes;
        for (const Index axis : order) {
            result.push_back(shape[axis]);
            if (shape[axis] != 1) longAxes.push_back(axis);
        }
        const Shape& wanted = evidence.theirs.tensor().shape();
        if (std::ranges::is_sorted(longAxes) ||
            (evidence.reference.name == step.name && squeezed(result) != squeezed(wanted)))
            continue;
        if (result == wanted || !byLongAxes.contains(longAxes)) byLongAxes[longAxes] = order;
    }
    for (const auto& [longAxes, chosen] : byLongAxes)
        addValues(hypotheses, step, "permute_axes", {fmt::format("[{}]", fmt::join(chosen, ", "))});
}

void addFileOptions(Hypotheses& hypotheses, const Input& input, const LoadedFile* file) {
    // A preset is only where the user started, so theirs may well be another.
    if (const auto preset = presetOf(input.source); preset && input.source.literal->dtype() == DType::Bool) {
        for (const Index size : std::set<Index>{2, 3, 4, 5, 7, 9, preset->size}) {
            for (const char* shape : {"square", "cross", "disk"}) {
                if ((size != preset->size || shape != preset->name) &&
                    (size > 2 || shape == std::string_view("square")))
                    hypotheses.push_back({{input.name + ".preset", fmt::format("{}:{}", shape, size)}});
            }
        }
    }
    if (!file || input.source.literal) return;
    if (file->kind == FileKind::Image && file->format == "JPEG" && !input.source.options.contains("exif"))
        hypotheses.push_back({{input.name + ".exif", "false"}});
    const auto given = input.source.options.find("box_format");
    if (given == input.source.options.end()) return;
    for (const char* format : usualBoxFormats) {
        if (given->second != Setting(format)) hypotheses.push_back({{input.name + ".box_format", format}});
    }
}

} // namespace

SettingChange changeOf(const Step& step, std::string_view attribute, std::string value) {
    return {fmt::format("{}.{}", step.name, attribute), std::move(value)};
}

void addValues(Hypotheses& hypotheses, const Step& step, std::string_view attribute, const Words& values) {
    const Attributes attrs = attributesOf(step);
    for (const std::string& value : values) {
        const bool isNew = value == "null"
                               ? step.attrs.contains(attribute)
                               : !attrs.has(attribute) || settingText(attrs.at(attribute)) != value;
        if (isNew) hypotheses.push_back({changeOf(step, attribute, value)});
    }
}

void addDeclaredRules(Hypotheses& hypotheses, const Step& step) {
    const Words& notRules = opOf(step).diagnose.notRules;
    for (const Attribute& attribute : opOf(step).attributes) {
        if (std::ranges::count(notRules, attribute.name) > 0) continue;
        Words values = attribute.type == AttributeType::Flag ? Words{"true", "false"} : Words{};
        for (const Choice& choice : attribute.choices) values.push_back(choice.word);
        if (const auto likely = opOf(step).diagnose.likelyValues.find(attribute.name);
            likely != opOf(step).diagnose.likelyValues.end())
            values = likely->second;
        if (!attribute.whenUnset.empty()) values.emplace_back("null");
        addValues(hypotheses, step, attribute.name, values);
    }
}

double roundestBetween(double low, double high) {
    const double middle = std::midpoint(low, high);
    const double largest = std::max({std::fabs(low), std::fabs(high), 1e-300});
    if (low < 0 && high > 0) return 0;
    for (int digits = 0; digits < 17 && std::isfinite(largest); ++digits) {
        const int decimals = digits - static_cast<int>(std::floor(std::log10(largest)));
        const double unit = std::pow(10.0, std::abs(decimals));
        const double rounded =
            decimals > 0 ? std::round(middle * unit) / unit : std::round(middle / unit) * unit;
        if (rounded > low && rounded < high) return rounded;
    }
    return middle;
}

Hypotheses frameworkHypotheses(const Experiment& experiment) {
    Hypotheses hypotheses, together;
    Words frameworks = allFrameworks();
    frameworks.emplace_back();
    for (const std::string& framework : frameworks) {
        SettingChanges all;
        for (const Step& step : experiment.steps) {
            const Op& op = opOf(step);
            if (!framework.empty() && !op.findFramework(framework)) continue;
            if (op.resolve(step.attrs, framework).all() == attributesOf(step).all()) continue;
            hypotheses.push_back(
                {all.emplace_back(changeOf(step, "like", framework.empty() ? "null" : framework))});
        }
        if (all.size() > 1) together.push_back(all);
    }
    hypotheses.insert(hypotheses.end(), together.begin(), together.end());
    return hypotheses;
}

Hypotheses ruleHypotheses(const Evidence& evidence) {
    Hypotheses hypotheses;
    const std::vector<Step>& steps = evidence.experiment.steps;
    std::vector<const Step*> rearrangeable;
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
        const Op& op = opOf(*step);
        addDeclaredRules(hypotheses, *step);
        if (op.diagnose.addHypotheses) op.diagnose.addHypotheses(hypotheses, *step, evidence);
        if (op.findAttribute("reverse_axis")) rearrangeable.push_back(&*step);
    }
    // Layouts are mixed up where a pipeline is saved and where it is loaded.
    if (!rearrangeable.empty()) addRearrangements(hypotheses, *rearrangeable.front(), evidence);
    if (rearrangeable.size() > 1) addRearrangements(hypotheses, *rearrangeable.back(), evidence);
    for (const Input& input : evidence.experiment.inputs)
        addFileOptions(hypotheses, input, evidence.ours.fileOf(input.name));
    return hypotheses;
}

Hypotheses repairsFor(const Executor& executor, const Experiment& experiment, const RunSettings& settings,
                      const Reference& reference, const std::stop_token& stop) {
    const RunResult result = executor.run({experiment, settings, {}, AlsoReport::Everything}, stop);
    const auto failed = std::ranges::find_if(
        experiment.steps, [&](const Step& step) { return !result.reports.at(step.name).error.empty(); });
    if (failed == experiment.steps.end()) return {};
    Hypotheses repairs;
    within(fmt::format("step \"{}\"", failed->name), [&] { addDeclaredRules(repairs, *failed); });
    std::erase_if(repairs, [&](const SettingChanges& repair) {
        return !executor.run({withSettings(experiment, repair), settings, {reference}}, stop).missing.empty();
    });
    return repairs;
}

bool thinOutRepeats(Hypotheses& hypotheses, const Experiment& experiment) {
    constexpr std::size_t keptAtEachEnd = 13;
    std::map<std::string, std::string> ops;
    for (const Step& step : experiment.steps) ops[step.name] = step.op;
    std::map<Words, std::vector<std::size_t>> alike;
    for (std::size_t i = 0; i < hypotheses.size(); ++i) {
        Words idea;
        std::set<std::string> names;
        for (const auto& [target, value] : hypotheses[i]) {
            const auto [name, attribute] = Reference::parse(target);
            names.insert(name);
            idea.insert(idea.end(), {ops[name], attribute, value});
        }
        if (names.size() == 1) alike[idea].push_back(i);
    }
    for (const auto& [idea, places] : alike) {
        if (places.size() <= 2 * keptAtEachEnd) continue;
        SettingChanges together;
        for (std::size_t k = 0; k < places.size(); ++k) {
            std::ranges::copy(hypotheses[places[k]], std::back_inserter(together));
            if (k >= keptAtEachEnd && k + keptAtEachEnd < places.size()) hypotheses[places[k]].clear();
        }
        if (idea[1] != "bypassed" && idea[1] != "like") hypotheses.push_back(together);
    }
    return std::erase_if(hypotheses, [](const SettingChanges& changes) { return changes.empty(); }) > 0;
}

Hypotheses limitHypotheses(const Evidence& evidence) {
    Hypotheses hypotheses;
    for (const Step& step : evidence.experiment.steps) {
        if (const auto addLimits = opOf(step).diagnose.addLimits) addLimits(hypotheses, step, evidence);
    }
    return hypotheses;
}

} // namespace loupe
