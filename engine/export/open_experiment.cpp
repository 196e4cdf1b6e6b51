#include "engine/export/open_experiment.h"

#include "engine/export/bundle.h"
#include "engine/graph/experiment_file.h"
#include "engine/io/json.h"
#include "engine/io/read_file.h"

namespace loupe {

Experiment loadExperiment(const std::filesystem::path& path) {
    if (isZipFile(path)) return openBundle(path);
    const std::string text = readWholeFile(path);
    if (text.empty()) fail("{}: the file is empty", path.string());
    if (text.find('\0') != std::string::npos) {
        fail(
            "{}: this is not an experiment, which is JSON text; 'tensorloupe new' starts one from data files",
            path.string());
    }
    return within(path.string(), [&] { return parseExperiment(text, experimentFolder(path)); });
}

bool isExperimentFile(const std::filesystem::path& path) {
    if (path.filename().string().ends_with(".loupe.json")) return true;
    if (isZipFile(path)) return isBundle(path);
    try {
        const std::string head = InputFile(path).head(std::size_t{64} << 10);
        const auto mentions = [&](std::string_view key) {
            return head.find(jsonString(key)) != std::string::npos;
        };
        return head.find('{') < 64 && mentions("version") && mentions("inputs");
    } catch (const Error&) {
        return false;
    }
}

} // namespace loupe
