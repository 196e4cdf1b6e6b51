#include "engine/analysis/diagnose/suspects.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "engine/analysis/box_facts.h"
#include "engine/analysis/compare/compare_target.h"
#include "engine/edit/filter_presets.h"
#include "engine/op_api/op.h"
#include "engine/tensor/statistics.h"

namespace loupe {
namespace {

constexpr std::array boxFormats{"xyxy", "xywh", "cxcywh", "yxyx"};

SettingChange change(const Step& step, std::string_view attribute, std::string value) {
    return {fmt::format("{}.{}", step.name, attribute), std::move(value)};
}

/// Adds each value that the step does not already have.
void addValues(Suspects& suspects, const Step& step, std::string_view attribute, const Words& values) {
    const Attributes attrs = attributesOf(step);
    for (const std::string& value : values) {
        const bool isNew = value == "null"
                               ? step.attrs.contains(attribute)
                               : !attrs.has(attribute) || settingText(attrs.at(attribute)) != value;
        if (isNew) suspects.push_back({change(step, attribute, value)});
    }
}

/// Every flag and choice that the op declares, so that a new rule is searched without a word here.
void addDeclaredRules(Suspects& suspects, const Step& step) {
    static const Words notRules{"to", "type_numbers", "pad_to_max_output_size", "kept_box_format"};
    for (const Attribute& attribute : opOf(step).attributes) {
        if (std::ranges::count(notRules, attribute.name) > 0) continue;
        Words values = attribute.type == AttributeType::Flag ? Words{"true", "false"} : Words{};
        for (const Choice& choice : attribute.choices) values.push_back(choice.word);
        if (!attribute.whenUnset.empty() && step.op != "gradient") values.emplace_back("null");
        addValues(suspects, step, attribute.name, values);
    }
}

void addWindowRules(Suspects& suspects, const Step& step) {
    addValues(suspects, step, "window_shift",
              {"0", "1", "-1", "[1, 0]", "[0, 1]", "[-1, 0]", "[0, -1]", "[1, -1]", "[-1, 1]", "2", "-2"});
    addValues(suspects, step, "strides", {"1", "2", "3"});
    addValues(suspects, step, "dilations", {"1", "2", "3"});
    addValues(suspects, step, "start", {"-inf", "0"});
    const Attributes attrs = attributesOf(step);
    for (const char* name : {"strides", "dilations"}) {
        const std::vector<Index> pair = attrs.integers(name);
        if (pair.front() != pair.back())
            addValues(suspects, step, name, {fmt::format("[{}, {}]", pair.back(), pair.front())});
    }
}

void addBoxRules(Suspects& suspects, const Step& step, const Evidence& evidence) {
    if (step.inputs.contains("classes")) addValues(suspects, step, "class_offset", {"7680", "4096"});
    const Tensor* boxes = evidence.ours.find(step.inputs.at("boxes"));
    if (!boxes) return;
    addValues(suspects, step, "soft_nms_sigma",
              boxes->size() > 4 * mostSoftBoxes ? Words{"0"} : Words{"0", "0.5", "0.25", "0.1", "1"});
    // Code that reads boxes in another format may well give them back converted.
    const bool hasCoordinates =
        std::ranges::count(evidence.theirs.boxReadings(), true, &TheirResult::BoxReading::byCoordinates) > 0;
    for (const char* format : boxFormats) {
        if (hasCoordinates && step.name == evidence.reference.name &&
            !attributesOf(step).is("box_format", format))
            suspects.push_back({change(step, "box_format", format),
                                change(step, "kept_box_format", evidence.theirs.boxFormat())});
    }
    // An IoU feels these only through rounding, sizes that are +1, or a class offset.
    const double extent = statisticsOf(*boxes).highest;
    addValues(suspects, step, "coordinate_scale",
              extent <= 2 ? Words{"640", "1000"} : Words{fmt::format("{:.3g}", 1 / extent), "2", "0.5"});
}

void addRearrangements(Suspects& suspects, const Step& step, const Evidence& evidence) {
    const Shape& shape = evidence.ours.reports.at(step.name).spec.shape;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        if (shape[axis] > 1) addValues(suspects, step, "reverse_axis", {std::to_string(axis)});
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
        addValues(suspects, step, "permute_axes", {fmt::format("[{}]", fmt::join(chosen, ", "))});
}

void addCastTargets(Suspects& suspects, const Step& step, const Evidence& evidence) {
    const DType ours = evidence.ours.reports.at(step.name).spec.dtype;
    std::set<std::string> targets;
    if (isFloat(ours)) targets = {"float16", "bfloat16", "float32"};
    if (evidence.reference == Reference{step.name}) targets.emplace(nameOf(evidence.theirs.tensor().dtype()));
    addValues(suspects, step, "to", {targets.begin(), targets.end()});
}

void addFileOptions(Suspects& suspects, const Input& input, const LoadedFile* file) {
    // A preset is only where the user started, so theirs may well be another.
    if (const auto preset = presetOf(input.source); preset && input.source.literal->dtype() == DType::Bool) {
        for (const Index size : std::set<Index>{2, 3, 4, 5, 7, 9, preset->size}) {
            for (const char* shape : {"square", "cross", "disk"}) {
                if ((size != preset->size || shape != preset->name) &&
                    (size > 2 || shape == std::string_view("square")))
                    suspects.push_back({{input.name + ".preset", fmt::format("{}:{}", shape, size)}});
            }
        }
    }
    if (!file || input.source.literal) return;
    if (file->kind == FileKind::Image && file->format == "JPEG" && !input.source.options.contains("exif"))
        suspects.push_back({{input.name + ".exif", "false"}});
    const auto given = input.source.options.find("box_format");
    if (given == input.source.options.end()) return;
    for (const char* format : boxFormats) {
        if (given->second != Setting(format)) suspects.push_back({{input.name + ".box_format", format}});
    }
}

} // namespace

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

Suspects frameworkSuspects(const Experiment& experiment) {
    Suspects suspects, together;
    Words frameworks = allFrameworks();
    frameworks.emplace_back();
    for (const std::string& framework : frameworks) {
        SettingChanges all;
        for (const Step& step : experiment.steps) {
            const Op& op = opOf(step);
            if (!framework.empty() && !op.findLikeness(framework)) continue;
            if (op.resolve(step.attrs, framework).all() == attributesOf(step).all()) continue;
            suspects.push_back(
                {all.emplace_back(change(step, "like", framework.empty() ? "null" : framework))});
        }
        if (all.size() > 1) together.push_back(all);
    }
    suspects.insert(suspects.end(), together.begin(), together.end());
    return suspects;
}

Suspects ruleSuspects(const Evidence& evidence) {
    Suspects suspects;
    const std::vector<Step>& steps = evidence.experiment.steps;
    std::vector<const Step*> rearrangeable;
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
        const Op& op = opOf(*step);
        addDeclaredRules(suspects, *step);
        if (op.findAttribute("window_shift")) addWindowRules(suspects, *step);
        if (step->op == "nms") addBoxRules(suspects, *step, evidence);
        if (step->op == "cast") addCastTargets(suspects, *step, evidence);
        if (op.findAttribute("reverse_axis")) rearrangeable.push_back(&*step);
    }
    // Layouts are mixed up where a pipeline is saved and where it is loaded.
    if (!rearrangeable.empty()) addRearrangements(suspects, *rearrangeable.front(), evidence);
    if (rearrangeable.size() > 1) addRearrangements(suspects, *rearrangeable.back(), evidence);
    for (const Input& input : evidence.experiment.inputs)
        addFileOptions(suspects, input, evidence.ours.fileOf(input.name));
    return suspects;
}

Suspects mendsFor(const Experiment& experiment, const RunSettings& settings, const Reference& reference,
                  const std::stop_token& stop) {
    Executor executor;
    const RunResult result = executor.run({experiment, settings, {}, AlsoReport::Everything}, stop);
    const auto failed = std::ranges::find_if(
        experiment.steps, [&](const Step& step) { return !result.reports.at(step.name).error.empty(); });
    if (failed == experiment.steps.end()) return {};
    Suspects mends;
    within(fmt::format("step \"{}\"", failed->name), [&] { addDeclaredRules(mends, *failed); });
    std::erase_if(mends, [&](const SettingChanges& mend) {
        return !executor.run({withSettings(experiment, mend), settings, {reference}}, stop).missing.empty();
    });
    return mends;
}

Suspects limitSuspects(const Evidence& evidence) {
    Suspects suspects;
    const Shape& shape = evidence.theirs.tensor().shape();
    for (const Step& step : evidence.experiment.steps) {
        if (step.op != "nms") continue;
        const Tensor& scores = evidence.ours.tensors.at(step.inputs.at("scores"));
        if (evidence.theirs.boxReadings().empty() && !shape.empty())
            addValues(suspects, step, "max_output_size", {std::to_string(shape[0])});
        if (step.name != evidence.reference.name || scores.size() == 0) continue;

        std::set<Index> counts;
        std::set<double> lowestScores;
        for (const TheirResult::BoxReading& reading : evidence.theirs.boxReadings()) {
            std::map<Index, Index> perGroup{{0, 0}};
            double lowest = INFINITY;
            for (const KeptBox& box : reading.boxes) {
                if (box.place < 0) continue;
                ++perGroup[box.place / scores.shape().back()];
                lowest = std::fmin(lowest, box.score);
            }
            if (!reading.boxes.empty() && lowest == INFINITY) continue;
            counts.insert(std::ranges::max_element(perGroup, {}, [](const auto& group) {
                              return group.second;
                          })->second);
            if (std::isfinite(lowest)) lowestScores.insert(lowest);
        }
        std::vector<double> all(scores.size());
        readNumbers(scores, 0, 1, all);
        for (const double lowest : lowestScores) {
            double next = -INFINITY;
            for (const double score : all) next = score < lowest ? std::max(next, score) : next;
            // The margin keeps it below the lowest score once it is rounded to float32.
            const double margin = 1.2e-7 * std::fabs(lowest);
            if (std::isfinite(next))
                addValues(
                    suspects, step, "score_threshold",
                    {settingText(next < lowest - margin ? roundestBetween(next, lowest - margin) : next)});
        }
        for (const Index count : counts)
            addValues(suspects, step, "max_output_size", {std::to_string(count)});
    }
    return suspects;
}

} // namespace loupe
