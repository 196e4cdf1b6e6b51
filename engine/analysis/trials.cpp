#include "engine/analysis/trials.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "engine/graph/overrides.h"
#include "engine/io/json.h"
#include "engine/ops/op.h"

namespace loupe {
namespace {

std::string quotedForShell(const std::string& word) {
    const auto isPlain = [](unsigned char c) {
        return std::isalnum(c) != 0 ||
               std::string_view("._-=+,%").find(static_cast<char>(c)) != std::string_view::npos;
    };
    if (std::ranges::all_of(word, isPlain)) return word;
    std::string quoted = "'";
    for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
    return quoted + '\'';
}

} // namespace

void WorkControl::advance(double fraction) const {
    throwIfCancelled(stop);
    if (progress) progress(std::clamp(fraction, 0.0, 1.0));
}

Experiment withSettings(Experiment experiment, const SettingChanges& changes) {
    for (const SettingChange& change : changes)
        within(change.text(), [&] { applySetting(experiment, change.target, change.value); });
    return experiment;
}

std::string changesJson(const SettingChanges& changes) {
    Words members;
    for (const auto& [target, value] : changes) {
        members.push_back(
            fmt::format("{}: {}", jsonString(target),
                        value.empty() || value == "null" ? "null" : settingJson(parseSetting(value))));
    }
    return fmt::format("{{{}}}", fmt::join(members, ", "));
}

std::string changesAsFlags(const SettingChanges& changes) {
    Words flags;
    for (const SettingChange& change : changes) flags.push_back("--set " + quotedForShell(change.text()));
    return fmt::format("{}", fmt::join(flags, " "));
}

Experiment leadingTo(Experiment experiment, const std::string& name) {
    std::set<std::string> needed{name};
    for (auto step = experiment.steps.rbegin(); step != experiment.steps.rend(); ++step) {
        if (!needed.contains(step->name)) continue;
        for (const auto& [port, source] : step->inputs) needed.insert(source.name);
    }
    const auto isSpare = [&](const auto& node) { return !needed.contains(node.name); };
    std::erase_if(experiment.inputs, isSpare);
    std::erase_if(experiment.steps, isSpare);
    experiment.expectations.clear();
    return experiment;
}

Attributes attributesOf(const Step& step) {
    return findOp(step.op)->resolve(step.attrs, step.like);
}

const Tensor& requireTensor(const Experiment& experiment, const RunResult& result,
                            const Reference& reference) {
    if (const Tensor* tensor = result.find(reference)) return *tensor;
    for (const std::string& name : leadingTo(experiment, reference.name).names()) {
        const std::string& error = result.reports.at(name).error;
        if (!error.empty()) fail("{} \"{}\": {}", experiment.findInput(name) ? "input" : "step", name, error);
    }
    throw Error(result.missing.at(reference));
}

std::string numberAsJson(double value) {
    return std::isnan(value)   ? R"("nan")"
           : std::isinf(value) ? fmt::format(R"("{}")", value)
                               : fmt::format("{}", value);
}

} // namespace loupe
