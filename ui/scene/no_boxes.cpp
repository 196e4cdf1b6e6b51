#include "ui/scene/no_boxes.h"

#include "engine/graph/written_boxes.h"

namespace loupe {

void markAsNoBoxes(Source& source, const std::filesystem::path& image) {
    source.noBoxesFor = image.filename().string();
}

std::map<std::string, std::string> noBoxNotices(const Experiment& experiment, const RunResult& result) {
    std::map<std::string, std::string> notices;
    for (const auto& [name, source] : experiment.inputs) {
        const LoadedFile* file = result.fileOf(name);
        if (source.noBoxesFor && file && file->format == absentBoxesFormat)
            notices[name] = *source.noBoxesFor + " has no boxes.";
    }
    if (notices.empty()) return notices;
    for (const Step& step : experiment.steps) {
        for (const auto& [port, source] : step.inputs) {
            if (notices.contains(source.name)) notices[step.name] = notices.at(source.name);
        }
    }
    return notices;
}

} // namespace loupe
