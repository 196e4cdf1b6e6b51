#include "ui/render/no_boxes.h"

#include "engine/graph/input_notes.h"
#include "engine/io/json.h"

namespace loupe {

void markAsNoBoxes(Source& source, const std::filesystem::path& image) {
    source.annotations[noBoxesKey] = jsonString(image.filename().string());
}

std::map<std::string, std::string> noBoxNotices(const Experiment& experiment, const RunResult& result) {
    const auto failed = [&](const std::string& name) { return result.missing.contains({name}); };
    std::map<std::string, std::string> notices;
    for (const auto& [name, source] : experiment.inputs) {
        const auto image = source.annotations.find(noBoxesKey);
        if (image != source.annotations.end() && image->second.starts_with('"') && failed(name))
            notices[name] = settingText(parseSetting(image->second)) + " has no boxes.";
    }
    if (notices.empty()) return notices;
    for (const Step& step : experiment.steps) {
        for (const auto& [port, source] : step.inputs) {
            if (notices.contains(source.name) && failed(step.name))
                notices[step.name] = notices.at(source.name);
        }
    }
    return notices;
}

} // namespace loupe
