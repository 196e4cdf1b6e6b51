#include "engine/analysis/diagnose/detection_search.h"

#include <algorithm>

#include "engine/analysis/diagnose/candidates.h"
#include "engine/analysis/diagnose/preparations.h"
#include "engine/analysis/diagnose/selection_search.h"

namespace loupe {
namespace {

constexpr Index mostNetworkRuns = 400;
/// Of the mappings that place as many boxes, only the simplest few are run through NMS.
constexpr std::size_t mostMappingsRun = 3;
/// Distances are steered by the mappings that change at most one setting.
constexpr std::size_t steeringMappings = 8;

/// For each preparation the network runs once. Scores, then boxes, then NMS are settled on its candidates in
/// turn, and most preparations fail at the scores.
class DetectionSearch {
public:
    DetectionSearch(const Executor& executor, const Experiment& experiment, const RunSettings& settings,
                    const RunResult& ours, const RelatedBoxes& theirs, const JobControl& control)
        : executor_(executor),
          steps_(experiment),
          settings_(settings),
          ours_(ours),
          theirs_(theirs),
          control_(control) {}

    Diagnosis run() {
        const std::optional<BoxComparison> plain = selection_.compare({});
        if (plain && plain->faults() == 0) addMatch(result_.matches, {});
        // Any change to what the network is fed moves the boxes.
        sharesBoxes_ = plain && plain->isNear() &&
                       std::ssize(plain->both) - plain->moved >= std::max<Index>(3, 4 * plain->moved);
        PreparationChoices choices = valueChoices(steps_.experiment, ours_);
        std::ranges::copy(placingChoices(steps_.experiment, ours_), std::back_inserter(choices));
        PreparationQueue queue(choices);
        Index runs = 0;
        // Any preparation that blinds the network gives no boxes, so an empty result points to none.
        for (bool goesOn = result_.matches.empty() && !theirs_.set.boxes.empty(); goesOn;) {
            const std::optional<Suspects> preparation = queue.next();
            if (!preparation) break;
            reportFraction(control_, static_cast<double>(runs++) / mostNetworkRuns);
            queue.report(tryPreparation(*preparation));
            // One other single change may give the same boxes, which the user should know.
            const bool isInputKnown =
                (sharesBoxes_ && queue.isPastSingles()) ||
                (scoresAgreeUnder_ && (boxesAgreeUnder_ || scoresAgreeUnder_->empty()) &&
                 queue.isPastSingles());
            goesOn = result_.matches.empty() ? runs < mostNetworkRuns && !isInputKnown
                                             : runs > 1 && !queue.isPastSingles();
        }
        result_.triedAllPairs = !result_.matches.empty() || runs < mostNetworkRuns;
        if (result_.matches.empty()) describeWhatIsKnown(queue.best());
        result_.trials += selection_.trials;
        return result_;
    }

private:
    std::optional<Candidates> candidatesUnder(const Suspects& suspects) {
        ++result_.trials;
        return candidatesOf(executor_, amended(steps_.experiment, amendmentOf(suspects)), settings_,
                            steps_.gate->name, control_.stop);
    }

    /// Returns how far its candidates are from their boxes.
    double tryPreparation(const Suspects& preparation) {
        double distance = INFINITY;
        const std::size_t matchesBefore = result_.matches.size();
        for (const Suspects& scoring : scoreDecodings_) {
            if ((!scoring.empty() && !theirs_.set.hasScores) || result_.matches.size() > matchesBefore) break;
            const std::optional<Candidates> candidates = candidatesUnder(preparation + scoring);
            if (!candidates) continue;
            const std::vector<Mapping> mappings = mappings_.bySettings(candidates->placement);
            distance = std::min(
                distance, distanceOf(theirs_, *candidates,
                                     std::span(mappings).first(std::min(mappings.size(), steeringMappings))));
            tryClasses(preparation + scoring, *candidates);
        }
        if (preparation.empty()) plainDistance_ = distance;
        leastDistance_ = std::min(leastDistance_, distance);
        return distance;
    }

    void tryClasses(const Suspects& start, const Candidates& candidates) {
        const Sightings plain(theirs_, candidates, nullptr);
        if (plain.areMostFound() && tryBoxes(start, plain, candidates)) return;
        if (!theirs_.set.hasClasses || !steps_.listing.inputs.contains("classes")) return;
        for (const ClassMap& classes : usualClassMaps()) {
            const Sightings renumbered(theirs_, candidates, &classes);
            if (!renumbered.areMostFound() || renumbered.found() < plain.found()) continue;
            const Insertion insertion{steps_.listing.name, "classes", "boxes " + classes.relation.phrase,
                                      classes.relation.write};
            if (tryBoxes(start + Suspects{{{{}, {insertion}}, classes.clause}}, renumbered, candidates))
                return;
        }
    }

    /// Returns whether it found a match.
    bool tryBoxes(const Suspects& start, const Sightings& sightings, const Candidates& plain) {
        const bool isCertain = theirs_.set.hasScores && sightings.found() == sightings.sought();
        // Among thousands of candidates, a few scores recur by chance, but hardly the best one as well.
        const bool sharesBest = std::abs(plain.scores[plain.likeliest.front()] -
                                         theirs_.set.boxes.front().score) <= theirs_.scoreSlack;
        if (isCertain && sharesBest && sightings.found() >= 3 && !scoresAgreeUnder_ &&
            theirs_.set.boxes[2].score < theirs_.set.boxes.front().score)
            scoresAgreeUnder_ = start;
        for (const Suspects& decoding : boxDecodings_) {
            const std::optional<Candidates> candidates =
                decoding.empty() ? plain : candidatesUnder(start + decoding);
            if (candidates &&
                tryMappings(start + decoding, sightings, *candidates, usualMappings(*candidates)))
                return true;
            if (!isCertain) return false;
        }
        const auto lines =
            relations::linesThrough(sightings.certainPairs(mappings_, plain), 1e-3, theirs_.boxSlack * 0.6);
        return lines && tryMappings(start, sightings, plain,
                                    mappings_.byLines(*lines, plain.placement,
                                                      "takes boxes from the fed picture to the photo " +
                                                          relations::linesRelation(*lines).phrase));
    }

    std::vector<Mapping> usualMappings(const Candidates& candidates) const {
        std::vector<Mapping> all = mappings_.bySettings(candidates.placement);
        if (candidates.placement)
            std::ranges::move(mappings_.byMistakenFits(*candidates.placement), std::back_inserter(all));
        for (std::size_t i = 0; i < steeringMappings; ++i)
            std::ranges::move(mappings_.rewritten(all[i], candidates.placement), std::back_inserter(all));
        return all;
    }

    bool tryMappings(const Suspects& start, const Sightings& sightings, const Candidates& candidates,
                     const std::vector<Mapping>& mappings) {
        std::vector<std::pair<const Mapping*, Sightings>> placing;
        for (const Mapping& mapping : mappings) {
            if (Sightings placed = sightings.placedBy(mapping, candidates); placed.areMostFound())
                placing.emplace_back(&mapping, std::move(placed));
        }
        std::ranges::stable_sort(placing, std::greater{},
                                 [](const auto& each) { return each.second.found(); });
        for (const auto& [mapping, placed] :
             std::span(placing).first(std::min(placing.size(), mostMappingsRun))) {
            const Suspects decoded = start + mapping->suspects;
            const bool isWhole = placed.found() == placed.sought();
            if (isWhole && !boxesAgreeUnder_) boxesAgreeUnder_ = decoded;
            const std::vector<Suspects> found = selection_.complete(
                decoded, placed.lowestScore(candidates), isWhole && mapping == placing.front().first);
            for (const Suspects& match : found)
                addMatch(result_.matches, withoutNeedless(match, [&](const Suspects& fewer) {
                             return selection_.matches(fewer);
                         }));
            if (!found.empty()) return true;
            if (!isWhole) break;
        }
        return false;
    }

    void describeWhatIsKnown(const Suspects& closest) {
        const auto provided = [](const Suspects& suspects) {
            Words clauses;
            for (const Suspect& suspect : suspects) clauses.push_back(suspect.clause);
            return suspects.empty() ? "" : fmt::format(", if your code {}", listed(clauses, "and"));
        };
        std::optional<Suspects> nearest;
        if (theirs_.set.boxes.empty()) {
            result_.notes.emplace_back(
                "Your result has no boxes, which many mistakes bring about. Diagnose the tensor that your "
                "code "
                "feeds the network, or lower its score threshold until it gives some.");
        } else if (boxesAgreeUnder_) {
            result_.notes.push_back(
                fmt::format("Your best boxes and scores are among the candidates that {} reads{}. So the "
                            "difference lies in which of them are kept.",
                            steps_.gate->name, provided(*boxesAgreeUnder_)));
            nearest = boxesAgreeUnder_;
        } else if (sharesBoxes_) {
            result_.notes.emplace_back(
                "Most of your boxes lie just where ours do. So the photo is prepared alike, and the "
                "difference lies in scores or classes.");
        } else if (scoresAgreeUnder_) {
            result_.notes.push_back(fmt::format(
                "Your best scores are among those that {} reads{}, but not your boxes. So the network "
                "is fed alike, and the difference lies in decoding boxes or taking them back to the photo.",
                steps_.gate->name, provided(*scoresAgreeUnder_)));
        } else if (const Step* feed = lastStepOfRole(steps_.experiment, OpRole::Normalises)) {
            result_.notes.push_back(fmt::format(
                "No preparation that was tried gives your boxes. The first step that could agree is {0}: "
                "save what your code feeds the network, and diagnose {0}.",
                feed->name));
        }
        // Any change moves the scores a little, so only one that removes most of the difference is a lead.
        if (!nearest) nearest = leastDistance_ < plainDistance_ / 4 ? closest : Suspects{};
        const std::optional<BoxComparison> comparison = selection_.compare(*nearest);
        if (!comparison || !comparison->isNear()) return;
        result_.nearest = matchOf(*nearest);
        result_.nearest->because = comparison->summary();
        if (comparison->sameBoxes() && comparison->moved > 0)
            result_.notes.emplace_back(
                "Both find the same objects. Float16, another runtime or another JPEG decoder moves boxes "
                "and scores a "
                "little; --atol and --box-tolerance let that pass.");
    }

    const Executor& executor_;
    const DetectorSteps steps_;
    const RunSettings& settings_;
    const RunResult& ours_;
    const RelatedBoxes& theirs_;
    const JobControl& control_;
    const std::vector<Suspects> scoreDecodings_ = scoreDecodings(steps_, ours_),
                                boxDecodings_ = boxDecodings(steps_, ours_);
    const Mappings mappings_{steps_.experiment, steps_.listing};
    SelectionSearch selection_{executor_, steps_, settings_, theirs_, control_.stop};

    std::optional<Suspects> scoresAgreeUnder_, boxesAgreeUnder_;
    bool sharesBoxes_ = false;
    double plainDistance_ = INFINITY, leastDistance_ = INFINITY;
    Diagnosis result_;
};

} // namespace

std::optional<Diagnosis> diagnoseDetections(const Executor& executor, const DiagnoseRequest& request,
                                            const JobControl& control) {
    const Experiment experiment = leadingTo(request.experiment, request.reference.name);
    const Step* listing = listingStep(experiment, request.reference);
    if (!listing) return std::nullopt;
    const RunResult ours = executor.run(
        {experiment, request.settings, detectionReferences(*listing), AlsoReport::Everything}, control.stop);
    requireTensor(experiment, ours, request.reference);
    Words notes;
    const std::optional<RelatedBoxes> theirs =
        readDetections(request.theirs, *listing, ours, request.tolerance, notes, control.stop);
    if (!theirs) return std::nullopt;
    Diagnosis diagnosis =
        DetectionSearch(executor, experiment, request.settings, ours, *theirs, control).run();
    diagnosis.notes.insert(diagnosis.notes.begin(), notes.begin(), notes.end());
    if (!diagnosis.matches.empty() && !theirs->set.boxes.empty())
        diagnosis.notes.push_back(fmt::format(
            "{} compared within {:.2g} pixels{}.", counted(theirs->set.size(), "box was", "boxes were"),
            theirs->boxSlack,
            theirs->set.hasScores ? fmt::format(", and scores within {:.1g}", theirs->scoreSlack) : ""));
    return diagnosis;
}

} // namespace loupe
