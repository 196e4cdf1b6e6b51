#include "engine/export/capture_folder.h"

#include <cstring>

#include "engine/export/open_experiment.h"
#include "kernels/error.h"

namespace loupe {
namespace {

constexpr const char* recordedName = "recorded.loupe.json";

} // namespace

CaptureFolder::CaptureFolder(const std::filesystem::path& experiment)
    : kept_(std::filesystem::absolute(experiment)
                .replace_filename(experiment.stem().stem().string() + "-captured")) {
    const bool isCapture = std::filesystem::exists(kept_ / recordedName);
    for (const std::filesystem::path& taken : {experiment, kept_}) {
        if (std::filesystem::exists(taken) &&
            (!isCapture || (taken == experiment && !isExperimentFile(taken))))
            fail("{} is in the way, and is no earlier capture; choose another name with -o", taken.string());
    }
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
    std::filesystem::remove_all(kept_);
    std::filesystem::rename(recording_, kept_);
    return loadExperiment(kept_ / recordedName);
}

} // namespace loupe
