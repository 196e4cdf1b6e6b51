#include "engine/export/capture_folder.h"

#include <cstring>

#include "engine/export/open_experiment.h"
#include "kernels/error.h"

namespace loupe {
namespace {

constexpr const char* recordedName = "recorded.loupe.json";

std::filesystem::path folderFor(const std::filesystem::path& experiment) {
    const bool isUsual = experiment.string().ends_with(".loupe.json");
    return std::filesystem::absolute(experiment)
        .replace_filename((isUsual ? experiment.stem().stem() : experiment.filename()).string() +
                          "-captured");
}

/// Returns the files in `folder` that the experiment reads.
std::vector<std::filesystem::path> filesWithin(const std::filesystem::path& folder,
                                               const std::filesystem::path& experiment) {
    if (!std::filesystem::exists(experiment) || !isExperimentFile(experiment)) return {};
    const Experiment loaded = loadExperiment(experiment);
    std::vector<std::filesystem::path> files;
    for (const Input& input : loaded.inputs) files.push_back(input.source.file);
    for (const Expectation& expectation : loaded.expectations) files.push_back(expectation.answer.file);
    const std::string start = (std::filesystem::weakly_canonical(folder) / "").string();
    std::erase_if(files, [&](const std::filesystem::path& file) {
        return !std::filesystem::weakly_canonical(file).string().starts_with(start);
    });
    return files;
}

} // namespace

CaptureFolder::CaptureFolder(const std::filesystem::path& experiment) : kept_(folderFor(experiment)) {
    const auto refuseIfThere = [](const std::filesystem::path& taken) {
        if (std::filesystem::exists(taken))
            fail("{} is in the way, and is no earlier capture; choose another name with -o", taken.string());
    };
    if (filesWithin(kept_, experiment).empty()) refuseIfThere(experiment);
    if (!std::filesystem::exists(kept_ / recordedName)) refuseIfThere(kept_);
    std::string pattern = kept_.string() + "-XXXXXX";
    if (!mkdtemp(pattern.data())) fail("{}: {}", kept_.parent_path().string(), std::strerror(errno));
    recording_ = pattern;
}

CaptureFolder::~CaptureFolder() {
    std::error_code alreadyMoved;
    std::filesystem::remove_all(recording_, alreadyMoved);
}

Experiment CaptureFolder::finish() {
    if (!std::filesystem::exists(recording_ / recordedName)) return {};
    if (Experiment recorded = loadExperiment(recording_ / recordedName); recorded.inputs.empty())
        return recorded;
    // Whatever the user has put in the folder stays.
    for (const std::filesystem::path& file : filesWithin(kept_, kept_ / recordedName))
        std::filesystem::remove(file);
    std::filesystem::remove(kept_ / wholePipelineName);
    std::filesystem::remove(recording_ / "claimed");
    const bool missesProcesses = std::filesystem::remove(recording_ / "other-processes");
    const std::vector<std::filesystem::directory_entry> entries(
        std::filesystem::recursive_directory_iterator(recording_), {});
    for (const std::filesystem::directory_entry& entry : entries) {
        const std::filesystem::path target = kept_ / entry.path().lexically_relative(recording_);
        std::filesystem::create_directories(target.parent_path());
        if (entry.is_regular_file()) std::filesystem::rename(entry, target);
    }
    Experiment recorded = loadExperiment(kept_ / recordedName);
    if (missesProcesses)
        recorded.note += std::string(recorded.note.empty() ? "" : "\n") +
                         "Other processes made calls too. Only the first to make one was recorded.";
    return recorded;
}

} // namespace loupe
