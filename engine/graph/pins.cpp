#include "engine/graph/pins.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/graph/experiment_file.h"
#include "engine/io/json.h"
#include "engine/op_api/op.h"
#include "kernels/error.h"

namespace loupe {
namespace {

Json listIn(const Annotations& annotations) {
    const auto found = annotations.find(pinsKey);
    return found == annotations.end() ? Json::array() : parseJson(found->second);
}

constexpr std::string_view fileMark = "file:";

/// For a comparison with a file, and not with a backend, a setting or an input.
std::optional<std::string> comparedFile(const Json& against) {
    const std::string text = against.is_string() ? against.get<std::string>() : "";
    if (text.starts_with(fileMark)) return text.substr(fileMark.size());
    const bool isPath =
        !text.starts_with("input:") && text.find('=') == text.npos && text.find_first_of("./") != text.npos;
    return isPath ? std::optional(text) : std::nullopt;
}

template <class Named>
void addMissing(std::vector<Named>& restored, const std::vector<Named>& present, const Words& pinned) {
    std::ranges::copy_if(present, std::back_inserter(restored),
                         [&](const Named& each) { return std::ranges::count(pinned, each.name) == 0; });
}

} // namespace

std::vector<Pin> pinsOf(const Experiment& experiment) {
    std::vector<Pin> pins;
    const Json list = listIn(experiment.annotations);
    if (!list.is_array()) fail("{} must be a list, got {}", pinsKey, list.type_name());
    for (const Json& entry : list) {
        within(fmt::format("{}, entry {}", pinsKey, pins.size() + 1), [&] {
            try {
                pins.push_back({entry.at("name").get<std::string>(), entry.value("caption", ""),
                                jsonText(entry.value("view", Json::object())),
                                parseExperiment(jsonText(entry.at("experiment")), "/")});
            } catch (const Json::exception&) {
                fail("expected a \"name\" and a \"caption\" as text, a \"view\" and an \"experiment\"");
            }
        });
    }
    return pins;
}

void setPins(Experiment& experiment, const std::vector<Pin>& pins) {
    Json list = Json::array();
    for (const Pin& pin : pins) {
        list.push_back({{"name", pin.name},
                        {"caption", pin.caption},
                        {"view", parseJson(pin.view)},
                        {"experiment", parseJson(experimentText(pin.experiment, "/"))}});
    }
    experiment.annotations.erase(pinsKey);
    if (pins.empty()) return;
    experiment.annotations[pinsKey] = jsonText(list);
    experiment.annotations = withPinnedPaths(std::move(experiment.annotations),
                                             [](const std::filesystem::path& path) { return "/" / path; });
}

std::string addPin(Experiment& experiment, std::string caption, std::string view) {
    std::vector<Pin> pins = pinsOf(experiment);
    std::string name = "pin1";
    for (int number = 2; std::ranges::count(pins, name, &Pin::name) > 0; ++number)
        name = fmt::format("pin{}", number);
    pins.push_back({name, std::move(caption), std::move(view), {{}, experiment.inputs, experiment.steps}});
    setPins(experiment, pins);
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

Annotations withPinnedPaths(
    Annotations annotations,
    const std::function<std::filesystem::path(const std::filesystem::path&)>& change) {
    const auto changeTarget = [&](Json& view) {
        const auto file = view.contains("with") ? comparedFile(view["with"]) : std::nullopt;
        if (file) view["with"] = std::string(fileMark) + change(*file).generic_string();
        return file.has_value();
    };
    if (const auto opening = annotations.find("view"); opening != annotations.end()) {
        if (Json view = parseJson(opening->second); changeTarget(view)) opening->second = jsonText(view);
    }
    if (!annotations.contains(pinsKey)) return annotations;
    Json list = listIn(annotations);
    const Json::json_pointer inputs("/experiment/inputs");
    if (!list.is_array()) return annotations;
    for (Json& entry : list) {
        if (entry.contains("view")) changeTarget(entry["view"]);
        if (!entry.contains(inputs)) continue;
        for (Json& input : entry[inputs]) {
            if (input.is_object() && input.contains("file") && input["file"].is_string())
                input["file"] = change(input["file"].get<std::string>()).generic_string();
        }
    }
    annotations[pinsKey] = jsonText(list);
    return annotations;
}

} // namespace loupe
