#include "engine/model/recipe_search.h"

#include <algorithm>
#include <cmath>

#include "engine/analysis/runs.h"
#include "engine/boxes/box_set.h"
#include "engine/edit/edits.h"

namespace loupe {
namespace {

/// Only so many of the best detections count, so that a flood of them earns nothing.
constexpr std::size_t mostCounted = 12;
/// One photo is thin evidence, so another recipe must beat the family's own by this factor, and then by this
/// lead, which is what one steady box with a score of 0.55 gives.
constexpr double habitBonus = 1.6, habitLead = 0.3;
/// This is what one steady box with a score of 0.05 gives.
constexpr double leastEvidence = 0.0025;

using Detections = std::vector<BoxRecord>;

struct Trial {
    DecodedPipeline pipeline;
    double bonus = 1;
    Detections found;
    /// These are unset where the moved photo was not tried.
    std::optional<Index> survivors;
    double evidence = 0;

    double merit() const { return evidence * bonus + (bonus >= habitBonus ? habitLead : 0); }
};

/// Sums the squared scores of those that count, with the best counting most.
template <class ScoreOf>
double weightOf(const Detections& detections, ScoreOf scoreOf) {
    double sum = 0;
    for (std::size_t rank = 0; rank < std::min(mostCounted, detections.size()); ++rank)
        sum += std::pow(std::clamp(scoreOf(detections[rank]), 0.0, 1.0), 2) / static_cast<double>(rank + 1);
    return sum;
}

double weightOf(const Detections& detections) {
    return weightOf(detections, [](const BoxRecord& box) { return box.score; });
}

/// Returns the lower of the two scores of a detection and its like among the others, or 0 if it has none.
double sharedScore(const BoxRecord& box, const Detections& others) {
    for (std::size_t i = 0; i < std::min(2 * mostCounted, others.size()); ++i) {
        if (others[i].classId == box.classId && overlapOf(box.corners, others[i].corners) >= 0.65)
            return std::min(box.score, others[i].score);
    }
    return 0;
}

class Searcher {
public:
    Searcher(const OpenGraph& graph, const RecipeSearch& search) : graph_(graph), search_(search) {}

    /// A recipe that was tried before only has its bonus raised.
    void attempt(const PhotoRecipe& wish, double bonus) {
        const PhotoRecipe recipe = constrained(wish, graph_.options, search_.dtype, search_.channels);
        const auto isSame = [&](const Trial& trial) {
            return recipeText(trial.pipeline.recipe) == recipeText(recipe) && trial.bonus >= bonus;
        };
        if (std::ranges::any_of(trials, isSame)) return;
        reportFraction(search_.control, std::min(0.95, static_cast<double>(trials.size()) / 10));
        Trial trial{decodedUnder(graph_, recipe), bonus};
        const heads::Decoding& decoding = trial.pipeline.decoding;
        if (search_.hasPhoto && decoding.axesAreOpen) {
            Trial swapped = trial;
            swapped.pipeline.decoding.boxFormat = decoding.boxFormat == "xyxy" ? "yxyx" : "xyxy";
            swapped.pipeline.experiment =
                withAssignments(trial.pipeline.experiment,
                                trial.pipeline.formatSettings(swapped.pipeline.decoding.boxFormat));
            weigh(trial);
            weigh(swapped);
            if (swapped.evidence > habitBonus * trial.evidence + habitLead / 3) trial = std::move(swapped);
        } else if (search_.hasPhoto) {
            weigh(trial);
        }
        trials.push_back(std::move(trial));
    }

    /// The earliest of equals wins.
    const Trial& best() const {
        return *std::ranges::max_element(trials, {}, [](const Trial& trial) {
            return std::pair(trial.merit(), trial.pipeline.head != nullptr);
        });
    }

    Shape shapeOf(const std::string& step) const { return graph_.tracer.fetch({{step}}).front().shape(); }

    std::vector<Trial> trials;

private:
    /// A classifier's answer counts as one box over everything.
    Detections detectionsOf(const Experiment& experiment, const heads::Decoding& decoding) const {
        std::vector<Reference> wanted{
            {"detections", "scores"}, {"detections", "classes"}, {"detections", "boxes"}};
        if (!decoding.boxes) wanted = {*decoding.result->at, *decoding.classes->at};
        const RunResult result =
            search_.executor.run({experiment, search_.settings, wanted}, search_.control.stop);
        if (!result.missing.empty()) return {};
        const Tensor &scores = *result.find(wanted[0]), &classes = *result.find(wanted[1]);
        Detections detections;
        for (Index i = 0; i < (decoding.boxes ? scores.size() : 1); ++i) {
            const Corners corners =
                decoding.boxes ? boxNumbersIn(*result.find(wanted[2]), i, 1).front() : Corners{0, 0, 1, 1};
            detections.push_back({corners, scores.number(i), static_cast<Index>(classes.number(i))});
        }
        return detections;
    }

    void weigh(Trial& trial) const {
        const heads::Decoding& decoding = trial.pipeline.decoding;
        if (!decoding.boxes && !decoding.classes) return;
        trial.found = detectionsOf(trial.pipeline.experiment, decoding);
        // The network is the costly part, so a recipe that cannot win is not run again.
        if (weightOf(trial.found) * trial.bonus <= (trials.empty() ? 0 : best().merit())) return;

        // The shifts are no multiple of a usual stride, so that a pattern which follows the grid does not
        // survive.
        const Shape photo = shapeOf("rgb");
        const Index last = photo[1] - 1 - photo[1] / 27, top = photo[0] / 23;
        Experiment moved = trial.pipeline.experiment;
        const std::string mirror =
            addStep(moved,
                    {"mirrored",
                     "slice",
                     {{"x", {"rgb"}}},
                     {{"begin", std::vector{static_cast<double>(top), static_cast<double>(last)}},
                      {"step", std::vector{1.0, -1.0}}}},
                    "fitted");
        moved.findStep("fitted")->inputs["x"] = {mirror};
        Detections others = detectionsOf(moved, decoding);
        for (BoxRecord& box : others) {
            const auto edge = static_cast<double>(last + 1), lost = static_cast<double>(top);
            if (decoding.boxes)
                box.corners = {edge - box.corners[2], box.corners[1] + lost, edge - box.corners[0],
                               box.corners[3] + lost};
        }

        const auto sharedWith = [](const Detections& those) {
            return [&those](const BoxRecord& box) { return sharedScore(box, those); };
        };
        const double stable = weightOf(trial.found, sharedWith(others)),
                     all = weightOf(trial.found) + weightOf(others);
        trial.evidence = stable * std::pow((stable + weightOf(others, sharedWith(trial.found))) / all, 2);
        trial.survivors = std::ranges::count_if(trial.found, [&](const BoxRecord& box) {
            return std::ranges::any_of(others,
                                       [&](const BoxRecord& other) { return sharedScore(box, {other}) > 0; });
        });
        if (trial.bonus < habitBonus && 2 * *trial.survivors < std::ssize(trial.found)) trial.evidence = 0;
    }

    const OpenGraph& graph_;
    const RecipeSearch& search_;
};

std::string evidenceText(const Trial& trial) {
    if (!trial.pipeline.head) return "not decoded";
    if (!trial.pipeline.detects() && !trial.pipeline.decoding.classes) return "not judged";
    if (trial.found.empty()) return "nothing found";
    const double best = trial.found.front().score;
    if (!trial.pipeline.detects())
        return fmt::format("class {} at {:.2f}{}", trial.found.front().classId, best,
                           !trial.survivors       ? ""
                           : *trial.survivors > 0 ? ", steady"
                                                  : ", unsteady");
    return fmt::format("{}{}, best {:.2f}", counted(std::ssize(trial.found), "box", "boxes"),
                       trial.survivors ? fmt::format(", {} steady", grouped(*trial.survivors)) : "", best);
}

/// Says how well a runner-up did. One that was not tried on the moved photo is taken at its word, unless it
/// floods the photo with far more boxes than the chosen one.
double promiseOf(const Trial& trial, const Trial& chosen) {
    if (trial.survivors) return trial.evidence;
    const double plausible = 2 * static_cast<double>(chosen.found.size()) + 2;
    return weightOf(trial.found) * plausible / std::max(plausible, static_cast<double>(trial.found.size()));
}

std::string reasonFor(const std::vector<Trial>& ranked, const PhotoRecipe& habit, bool hasPhoto) {
    const Trial& chosen = ranked.front();
    const bool isHabit = chosen.pipeline.head && chosen.pipeline.recipe == habit;
    const std::string usual =
        isHabit ? "This recipe is the usual one for the head" : "This recipe is a common one";
    if (!hasPhoto) return usual + ", and there was no photo to try it on.";
    if (ranked.size() == 1) return "The options and the model's dtype left no other to try.";
    if (!chosen.pipeline.detects() && !chosen.pipeline.decoding.classes)
        return usual + ". Without boxes or classes, nothing could judge it.";
    // It is named, since the reason is still shown once the photo has been replaced.
    const std::filesystem::path& file = chosen.pipeline.experiment.findInput("photo")->source.file;
    const std::string photo = file.empty() ? "the first photo" : file.filename().string();
    if (chosen.evidence < leastEvidence)
        return fmt::format("{}. None of {} tried found anything steady in {}.", usual, ranked.size(), photo);
    const auto rivals = std::ranges::count_if(
        ranked, [&](const Trial& trial) { return promiseOf(trial, chosen) > 0.85 * chosen.evidence; });
    const std::string steady = !chosen.pipeline.detects() ? "its class"
                               : chosen.found.size() == 1
                                   ? "its box"
                                   : fmt::format("{} of its {} boxes", grouped(*chosen.survivors),
                                                 grouped(std::ssize(chosen.found)));
    return fmt::format("{}, and {} came back when {} was mirrored and shifted.{}",
                       isHabit ? usual : fmt::format("This recipe did best of {}", ranked.size()), steady,
                       photo,
                       rivals > 1 ? " Another scores about as well, so check it against your code." : "");
}

} // namespace

FoundRecipe findRecipe(const OpenGraph& graph, const RecipeSearch& search) {
    const auto fitting = [&](const PhotoRecipe& recipe) {
        return constrained(recipe, graph.options, search.dtype, search.channels);
    };
    std::vector<heads::Habit> habits =
        decodedUnder(graph, fitting(recipeOf(heads::Habit::Ultralytics))).decoding.habits;
    if (habits.empty()) habits = {heads::Habit::Unit};
    const PhotoRecipe habit = fitting(recipeOf(habits.front()));

    Searcher searcher(graph, search);
    searcher.attempt(habit, habitBonus);
    if (search.hasPhoto) {
        for (const heads::Habit other : habits) searcher.attempt(recipeOf(other), 1.1);
        for (const PhotoRecipe& recipe : usualRecipes(habit)) searcher.attempt(recipe, 1);
        searcher.attempt(withOtherChannels(searcher.best().pipeline.recipe),
                         searcher.best().bonus / habitBonus);
        // A photo of the network's own shape is the same under every fit.
        const Shape photo = searcher.shapeOf("rgb"), picture = searcher.shapeOf("fitted");
        PhotoRecipe refitted = searcher.best().pipeline.recipe;
        refitted["fit"] = refitted["fit"] == Setting("stretch") ? "letterbox" : "stretch";
        if (photo[0] * picture[1] != photo[1] * picture[0])
            searcher.attempt(refitted, searcher.best().bonus / (2 * habitBonus));
    }

    std::vector<Trial>& ranked = searcher.trials;
    const auto chosen = ranked.begin() + (&searcher.best() - ranked.data());
    std::rotate(ranked.begin(), chosen, chosen + 1);
    std::stable_sort(ranked.begin() + 1, ranked.end(), [&](const Trial& a, const Trial& b) {
        return promiseOf(a, ranked.front()) > promiseOf(b, ranked.front());
    });
    FoundRecipe found{ranked.front().pipeline, {}, reasonFor(ranked, habit, search.hasPhoto)};
    // A recipe that finds something steady is right, whatever the family's habit.
    const Trial& first = ranked.front();
    if (first.evidence >= leastEvidence) {
        found.expectedValues = valueSettingsOf(first.pipeline.recipe);
    } else if (first.pipeline.head) {
        found.expectedValues =
            valueSettingsOf(constrained(recipeOf(habits.front()), {}, search.dtype, search.channels));
    }
    for (const Trial& trial : ranked)
        found.tried.push_back({recipeText(trial.pipeline.recipe),
                               search.hasPhoto ? evidenceText(trial) : "not tried",
                               settingsOf(trial.pipeline.recipe)});
    return found;
}

} // namespace loupe
