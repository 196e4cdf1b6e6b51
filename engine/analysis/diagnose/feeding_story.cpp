#include "engine/analysis/diagnose/feeding_story.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "engine/analysis/diagnose/fed_search.h"
#include "engine/analysis/relations/tensor_relations.h"
#include "engine/model/open_model.h"
#include "engine/model/recipes.h"
#include "engine/tensor/statistics.h"

namespace loupe {
namespace {

/// A script may read a logo or a mask before its photo.
constexpr std::size_t mostPhotosTried = 3;
constexpr std::size_t mostCallsTold = 4;

struct Feeding {
    Source model, photo;
    Tensor fed;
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

FeedingStory storyOfCall(const Executor& executor, const Experiment& recorded, const RunResult& run,
                         const Step& network, const Reference& fed, const JobControl& control) {
    const std::string subject = "The tensor fed at " + network.calledAt.value_or(network.name);
    // Inputs are in the order recorded, so the likeliest photo is the last one before the tensor.
    const auto end = std::ranges::find(recorded.inputs, fed.name, &Input::name);
    Words tried;
    for (const Input& input : std::ranges::subrange(recorded.inputs.begin(), end) | std::views::reverse) {
        const LoadedFile* file = run.fileOf(input.name);
        if (!file || file->kind != FileKind::Image || tried.size() == mostPhotosTried) continue;
        const Feeding feeding{recorded.findInput(network.inputs.at("model").name)->source, input.source,
                              run.tensors.at(fed), subject};
        if (auto story = storyByRecipe(executor, feeding, control)) return std::move(*story);
        if (const RelationChain chain = relateTensors(executor, {file->tensor}, {feeding.fed}, control.stop);
            !chain.empty())
            return {{chain.sentence(feeding.photoName(), subject)}};
        tried.push_back(feeding.photoName());
    }
    if (tried.empty()) return {};
    return {{fmt::format("{} is not made in any known way from {}. It may come from another photo.", subject,
                         listed(tried, "or"))}};
}

} // namespace

FeedingStory feedingStoryOf(const Executor& executor, const Experiment& recorded, const JobControl& control) {
    FeedingStory all;
    std::set<Reference> told;
    for (const Step& network : recorded.steps) {
        if (!hasRole(&network, OpRole::RunsNetwork) || told.size() == mostCallsTold) continue;
        RunRequest request{recorded};
        for (const auto& [port, source] : network.inputs) request.wanted.push_back(source);
        request.alsoReport = AlsoReport::EveryInput;
        const RunResult run = executor.run(request, control.stop);
        if (!run.missing.empty()) continue;
        const Reference fed = std::ranges::max(
            request.wanted, {}, [&](const Reference& each) { return run.tensors.at(each).size(); });
        // A warm-up runs on a constant.
        const Statistics values = statisticsOf(run.tensors.at(fed));
        if (values.lowest == values.highest || !told.insert(fed).second) continue;
        FeedingStory story = storyOfCall(executor, recorded, run, network, fed, control);
        for (std::string& sentence : story.sentences) all.sentences.push_back(std::move(sentence));
        if (!all.wholePipeline) all.wholePipeline = std::move(story.wholePipeline);
    }
    return all;
}

} // namespace loupe
