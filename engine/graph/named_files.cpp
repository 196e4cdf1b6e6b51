#include "engine/graph/named_files.h"

#include "engine/graph/pins.h"

namespace loupe {

std::vector<GuardedFile> filesNamedBy(const Experiment& experiment) {
    std::vector<GuardedFile> files;
    const auto addCompared = [&](const std::optional<ComparedWith>& with) {
        if (const auto* file = with ? std::get_if<WithFile>(&*with) : nullptr)
            files.push_back({file->path, "the file that the experiment is compared with"});
    };
    for (const auto& [name, source] : experiment.inputs)
        files.push_back({source.file, "the file of input " + name, true});
    for (const Expectation& expectation : experiment.expectations)
        files.push_back({expectation.answer.file, "what is expected of " + expectation.of.text()});
    addCompared(experiment.view.difference.with);
    for (const Pin& pin : experiment.pins ? *experiment.pins : std::vector<Pin>{}) {
        for (const Input& input : pin.experiment.inputs)
            files.push_back({input.source.file, "read by the pinned view " + pin.name, true});
        addCompared(pin.view.difference.with);
    }
    if (const auto& dataset = experiment.dataset) {
        files.push_back({dataset->truth, "the file of labels"});
        files.push_back({dataset->classList, "the list of classes"});
        addCompared(parseComparedWith(dataset->with));
    }
    std::erase_if(files, [](const GuardedFile& file) { return file.path.empty(); });
    return files;
}

} // namespace loupe
