#include "engine/analysis/compare/compare_target.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/analysis/compare/narrowing.h"
#include "engine/edit/overrides.h"
#include "engine/io/text/cells.h"
#include "engine/model/layers/other_model.h"
#include "engine/op_api/op.h"
#include "engine/runtime/devices.h"

namespace loupe {
namespace {

constexpr std::string_view fileMark = "file:";

const std::map<std::string, CompareTarget::Kind, std::less<>>& namedTargets() {
    static const auto all = [] {
        std::map<std::string, CompareTarget::Kind, std::less<>> kinds{
            {"default", CompareTarget::Kind::Framework}};
        for (const auto& name : backendNames) kinds.emplace(name, CompareTarget::Kind::Backend);
        for (const std::string& name : allFrameworks()) kinds.emplace(name, CompareTarget::Kind::Framework);
        for (const std::string& name : targetPrecisions) kinds.emplace(name, CompareTarget::Kind::Precision);
        return kinds;
    }();
    return all;
}

/// Returns the name for a spelling that is common elsewhere, and too far from it to pass for a slip.
std::optional<std::string_view> usualNameOf(std::string_view text) {
    static const std::map<std::string_view, std::string_view> names{
        {"pytorch", "torch"},   {"torchvision", "torch"},  {"tf", "tensorflow"},     {"keras", "tensorflow"},
        {"tf.js", "tfjs"},      {"tensorflow.js", "tfjs"}, {"tensorflowjs", "tfjs"}, {"onnx", "onnxruntime"},
        {"ort", "onnxruntime"}, {"cv2", "opencv"},         {"np", "numpy"},          {"yolo", "ultralytics"},
        {"fp16", "float16"},    {"half", "float16"},       {"bf16", "bfloat16"},     {"gpu", "opencl"},
        {"cuda", "opencl"}};
    const auto found = names.find(lowered(text));
    return found == names.end() ? std::nullopt : std::optional(found->second);
}

/// A comma starts another setting only if TARGET= follows it, since values hold commas too.
SettingChanges settingsIn(std::string_view text) {
    SettingChanges changes;
    for (std::size_t begin = 0; begin <= text.size();) {
        const std::size_t end = std::min(text.find(',', begin), text.size());
        const std::string_view piece = text.substr(begin, end - begin);
        if (changes.empty() || (piece.find('=') != piece.npos && piece.find('.') < piece.find('='))) {
            const auto [target, value] = splitAssignment(piece, "STEP.ATTR=VALUE");
            changes.push_back({target, value});
        } else {
            changes.back().value += fmt::format(",{}", piece);
        }
        begin = end + 1;
    }
    return changes;
}

void moveToBackend(Side& side, const std::string& backend) {
    if (backend == "opencl") {
        if (const std::string problem = findDevices().unsupportedReason(side.settings.device);
            !problem.empty())
            fail("cannot run on opencl: {}", problem);
    }
    if (side.settings.backend == backend)
        side.notes.push_back(fmt::format("The experiment itself runs on {} too.", backend));
    // Forwarded or pinned steps would only be compared with themselves.
    side.settings.backend = backend;
    side.settings.forward = 0;
    for (Step& step : side.experiment.steps) step.backend.clear();
}

void makeLike(Side& side, const std::string& framework) {
    Words leftAlone;
    bool takesAny = framework == "default";
    for (Step& step : side.experiment.steps) {
        if (framework == "default") {
            step.like.clear();
        } else if (canBeLike(step, framework)) {
            step.like = opOf(step).findFramework(framework) ? framework : frameworkFamily(framework);
            takesAny = true;
        } else if (!opOf(step).frameworks.empty()) {
            leftAlone.push_back(step.name);
            side.leftAlone.push_back({step.name});
        }
    }
    const std::string names = leftAlone.empty()      ? "any of these steps"
                              : leftAlone.size() > 8 ? counted(std::ssize(leftAlone), "step")
                                                     : listed(leftAlone, "and");
    if (!takesAny) fail("cannot compare with {}: it has no rules for {}", frameworkTitle(framework), names);
    if (!leftAlone.empty())
        side.notes.push_back(
            fmt::format("There are no rules of {} for {}, left alone.", frameworkTitle(framework), names));
}

} // namespace

bool canBeLike(const Step& step, const std::string& framework) {
    return opOf(step).findFramework(framework) || opOf(step).findFramework(frameworkFamily(framework));
}

const Words& allFrameworks() {
    static const Words frameworks = [] {
        Words names;
        for (const Op& op : allOps()) {
            for (const FrameworkRules& rules : op.frameworks) {
                if (std::ranges::count(names, rules.framework) == 0) names.push_back(rules.framework);
            }
        }
        return names;
    }();
    return frameworks;
}

std::optional<std::filesystem::path> CompareTarget::fileIn(std::string_view text) {
    if (text.starts_with(fileMark) && text.size() > fileMark.size()) return text.substr(fileMark.size());
    std::error_code unreadable;
    const bool looksLikePath =
        text.find('=') == text.npos && text.find_first_of("./") != text.npos && !usualNameOf(text);
    const bool isFile = looksLikePath || std::filesystem::is_regular_file(text, unreadable);
    if (!isFile || namedTargets().contains(text)) return std::nullopt;
    return text;
}

bool CompareTarget::isModel(const std::filesystem::path& file) {
    return lowered(file.extension().string()) == ".onnx";
}

CompareTarget CompareTarget::parse(std::string_view text) {
    if (const auto named = namedTargets().find(text); named != namedTargets().end())
        return {named->second, named->first};
    if (const auto path = fileIn(text))
        return {
            isModel(*path) ? Kind::Model : Kind::File, {}, {}, {.file = std::filesystem::absolute(*path)}};
    if (text.find('=') != text.npos) return {Kind::Changes, {}, settingsIn(text)};
    constexpr std::string_view what = "backend, framework or precision";
    if (const auto meant = usualNameOf(text))
        fail("unknown {} \"{}\"; did you mean \"{}\"?", what, text, *meant);
    Words known;
    for (const auto& [name, kind] : namedTargets()) known.push_back(name);
    throw Error(unknownWord(what, text, known));
}

std::string CompareTarget::text() const {
    if (kind == Kind::File || kind == Kind::Model) return std::string(fileMark) + file.file.string();
    if (kind != Kind::Changes) return name;
    Words parts;
    for (const SettingChange& change : settings) parts.push_back(change.text());
    return fmt::format("{}", fmt::join(parts, ","));
}

std::string CompareTarget::title() const {
    if (kind == Kind::File || kind == Kind::Model)
        return file.baselineOf ? "the baseline"
               : file.literal  ? "your result"
                               : file.file.filename().string();
    return kind == Kind::Framework ? frameworkTitle(name) : text();
}

Side sideOf(const Executor& executor, const Experiment& experiment, const RunSettings& settings,
            const CompareTarget& against, const std::stop_token& stop) {
    Side side{experiment, settings};
    switch (against.kind) {
        case CompareTarget::Kind::Backend: moveToBackend(side, against.name); break;
        case CompareTarget::Kind::Framework: makeLike(side, against.name); break;
        case CompareTarget::Kind::Changes:
            side.experiment = withSettings(experiment, against.settings);
            break;
        case CompareTarget::Kind::Precision: holdInPrecision(side, against.name, executor, stop); break;
        case CompareTarget::Kind::Model: {
            SwappedModel swapped = withOtherModel(executor, experiment, against.file, stop);
            return {std::move(swapped.experiment), settings, swapped.counterparts, swapped.notes};
        }
        case CompareTarget::Kind::File:
            fail("{} is a result and cannot be run again; diagnose finds settings that can", against.title());
    }
    return side;
}

} // namespace loupe
