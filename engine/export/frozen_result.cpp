#include "engine/export/frozen_result.h"

#include "engine/analysis/compare/box_changes.h"
#include "engine/analysis/compare/user_result.h"
#include "engine/graph/baselines.h"
#include "engine/graph/experiment_file.h"
#include "engine/io/arrays/npy.h"
#include "engine/io/read_file.h"
#include "engine/io/write_file.h"
#include "engine/runtime/fingerprint.h"

namespace loupe {

Source frozenResult(const Executor& executor, const RunRequest& run, const Reference& reference,
                    const std::filesystem::path& folder, const std::stop_token& stop) {
    constexpr Index mostWrittenOut = 4096;
    const Experiment& experiment = run.experiment;
    validate(experiment, reference);
    const RunResult result =
        executor.run({experiment, run.settings, UserResult::needs(experiment, reference)}, stop);
    const Tensor& tensor = requireTensor(experiment, result, reference);
    if (isAnswerOfBoxes(experiment, reference))
        return frozenBoxes(*experiment.findStep(reference.name), result);
    if (tensor.size() <= mostWrittenOut || tensor.dtype() == DType::String) return {.literal = tensor};

    // It is named after its contents, so a baseline that a pin or another experiment reads is never replaced.
    const std::filesystem::path file = folder / (Fingerprint().add(tensor).finish().substr(0, 16) + ".npy");
    std::error_code seenOnWriting;
    create_directories(folder, seenOnWriting);
    if (!exists(file, seenOnWriting)) saveNpy(file, tensor, stop);
    return {file, isNarrowFloat(tensor.dtype()) && tensor.dtype() != DType::Float16
                      ? Settings{{"dtype", std::string(nameOf(tensor.dtype()))}}
                      : Settings{}};
}

std::filesystem::path baselineFolderOf(const std::filesystem::path& savedAs) {
    return experimentFolder(savedAs) / (savedAs.stem().stem().string() + "-baselines");
}

Experiment withBaselinesKept(Experiment experiment, const std::filesystem::path& savedAs) {
    for (auto& [name, source] : experiment.inputs) {
        std::error_code seenOnWriting;
        if (!isBaseline(source) || !exists(source.file, seenOnWriting)) continue;
        const std::filesystem::path copy = baselineFolderOf(savedAs) / source.file.filename();
        create_directories(copy.parent_path(), seenOnWriting);
        if (!exists(copy, seenOnWriting)) writeFileAtomically(copy, {readWholeFile(source.file)});
        source.file = copy;
    }
    return experiment;
}

} // namespace loupe
