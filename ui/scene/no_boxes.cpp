#include "ui/scene/no_boxes.h"

namespace loupe {

void markAsNoBoxes(Source& source, const std::filesystem::path& image) {
    source.noBoxesFor = image.filename().string();
}

std::map<std::string, std::string> noBoxNotices(const Experiment& experiment, const RunResult& result) {
    const auto failed = [&](const std::string& name) {
        const auto report = result.reports.find(name);
        return report != result.reports.end() && !report->second.error.empty();
    };
    std::map<std::string, std::string> notices;
    for (const auto& [name, source] : experiment.inputs) {
        if (source.noBoxesFor && failed(name)) notices[name] = *source.noBoxesFor + " has no boxes.";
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
