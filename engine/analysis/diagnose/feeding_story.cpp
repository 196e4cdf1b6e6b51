#include "engine/analysis/diagnose/feeding_story.h"

#include <algorithm>

#include "engine/analysis/diagnose/fed_search.h"
#include "engine/analysis/relations/tensor_relations.h"
#include "engine/model/open_model.h"
#include "engine/model/recipes.h"

namespace loupe {
namespace {

/// A script may read a logo or a mask before its photo.
constexpr std::size_t mostPhotosTried = 3;

struct Feeding {
    Source model, photo;
    Tensor fed, pixels;
    /// It reads like "The tensor fed at detect.py:21".
    std::string subject;

    std::string photoName() const { return photo.file.filename().string(); }
};

std::optional<FeedingStory> storyByRecipe(const Executor& executor, const Feeding& feeding,
                                          const JobControl& control) try {
    const Experiment opened = openModel(executor, {feeding.model, feeding.photo}, {}, control);
    const std::optional<Diagnosis> diagnosis =
        diagnosePreparation(executor, {opened, {}, {"fed"}, {.literal = feeding.fed}}, {}, control);
    if (!diagnosis || diagnosis->matches.empty()) return std::nullopt;
    const DiagnosisMatch& match = diagnosis->matches.front();
    FeedingStory story{.wholePipeline = amended(opened, match.amendment())};
    const std::string theirs = recipeText(recipeIn(withSettings(opened, match.settings)).value());
    const OpenedModel& model = *opened.model;
    story.sentences.push_back(fmt::format("{} is {} as {}.", feeding.subject, feeding.photoName(), theirs));
    if (match.amendment().empty()) {
        story.sentences.emplace_back(
            "That is, value for value, the recipe that TensorLoupe chooses for this model.");
    } else {
        story.sentences.push_back(fmt::format("Opened as an experiment, the model gets another recipe: {}.",
                                              model.recipes.front().label));
        story.sentences.push_back(model.reason);
        story.sentences.push_back(match.because);
    }
    return story;
} catch (const Error&) {
    return std::nullopt;
}

} // namespace

FeedingStory feedingStoryOf(const Executor& executor, const Experiment& recorded, const JobControl& control) {
    const auto network = std::ranges::find_if(
        recorded.steps, [](const Step& step) { return hasRole(&step, OpRole::RunsNetwork); });
    if (network == recorded.steps.end()) return {};
    RunRequest request{recorded};
    for (const auto& [port, source] : network->inputs) request.wanted.push_back(source);
    request.alsoReport = AlsoReport::EveryInput;
    const RunResult run = executor.run(request, control.stop);
    if (!run.missing.empty()) return {};
    const Reference largest = std::ranges::max(
        request.wanted, {}, [&](const Reference& each) { return run.tensors.at(each).size(); });

    std::vector<Feeding> feedings;
    for (const Input& input : recorded.inputs) {
        const LoadedFile* file = run.fileOf(input.name);
        if (file && file->kind == FileKind::Image && feedings.size() < mostPhotosTried)
            feedings.push_back({recorded.findInput(network->inputs.at("model").name)->source, input.source,
                                run.tensors.at(largest), file->tensor,
                                "The tensor fed at " + network->calledAt.value_or(network->name)});
    }
    for (const Feeding& feeding : feedings) {
        if (auto story = storyByRecipe(executor, feeding, control)) return std::move(*story);
        if (const RelationChain chain =
                relateTensors(executor, {feeding.pixels}, {feeding.fed}, control.stop);
            !chain.empty())
            return {{chain.sentence(feeding.photoName(), feeding.subject)}};
    }
    if (feedings.empty()) return {};
    return {{fmt::format("{} is not made from {} in any way that is known here.", feedings.front().subject,
                         feedings.front().photoName())}};
}

} // namespace loupe
