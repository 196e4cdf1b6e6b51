#include "engine/analysis/diagnose/rule_search.h"

#include <algorithm>
#include <cmath>

#include "engine/analysis/diagnose/decodings.h"
#include "engine/analysis/diagnose/hypotheses.h"
#include "engine/analysis/diagnose/trial_runner.h"
#include "engine/analysis/diagnose/wording.h"
#include "engine/edit/arrangement.h"

namespace loupe {
namespace {

constexpr std::size_t mostMatches = 12;
/// Pairs are tried until this many elements have been worked on, within the bounds on trials below.
constexpr Index workBudget = 100'000'000;
/// Running a step costs about this many elements, however small it is.
constexpr Index workOfAnyStep = 1000;
constexpr Index fewestTrials = 100, mostTrials = 20'000;

/// Returns both lists as one, or nothing if they set the same target.
std::optional<SettingChanges> joined(SettingChanges changes, const SettingChanges& more) {
    for (const SettingChange& change : more) {
        if (std::ranges::count(changes, change.target, &SettingChange::target) > 0) return std::nullopt;
        changes.push_back(change);
    }
    return changes;
}

/// Chooses what to try next, and gathers the matches.
class Search {
public:
    Search(const Executor& executor, const DiagnoseRequest& request, const JobControl& control)
        : runner_(executor, request, control) {}

    Diagnosis run() {
        const Trial plain = alignCoordinates();
        if (!plain.exact) trySingles();
        if (found_.empty()) tryPairs();
        if (found_.empty()) tryLeavingStepsOut();

        keepLikeliest();

        result_.notes = runner_.notes();
        for (const Trial& match : found_)
            result_.matches.push_back({match.changes, reasonFor(runner_, base_, match)});
        if (found_.empty()) describeNearest();
        if (found_.empty() && skippedSome_)
            result_.notes.emplace_back(
                "In a long run of alike steps, those in the middle were not changed one by one. To look "
                "there, "
                "diagnose your result of an earlier step.");
        if (!found_.empty() && !found_[0].exact)
            result_.notes.emplace_back("Order, padding and extra columns were left out of the comparison.");
        result_.trials = runner_.attempts();
        return result_;
    }

private:
    void keepLikeliest() {
        // The same boxes in the same order is the stronger evidence.
        if (std::ranges::count(found_, true, &Trial::exact) > 0)
            std::erase_if(found_, [](const Trial& trial) { return !trial.exact; });
        if (!found_.empty() && found_[0].changes == base_) found_.resize(1);
        if (std::ranges::count(found_, false, &Trial::lacksDType) > 0)
            std::erase_if(found_, [](const Trial& trial) { return trial.lacksDType; });
        // Among equals, a number that had to be fitted to many digits is the less likely.
        std::ranges::stable_sort(found_, {}, [](const Trial& trial) {
            const auto isFitted = [](const SettingChange& change) {
                return change.value.size() > 4 && change.value.starts_with("0.");
            };
            return std::pair(trial.changes.size(), std::ranges::count_if(trial.changes, isFitted));
        });
        found_.resize(std::min(found_.size(), mostMatches));
    }

    void record(const Trial& trial) {
        if (!trial.matches()) return;
        const Trial match = runner_.minimised(trial);
        // Two numbers for one attribute are one idea.
        const auto isAlike = [](const SettingChange& a, const SettingChange& b) {
            const auto isNumber = [](const std::string& text) {
                return text.find_first_not_of("0123456789.e-+") == text.npos;
            };
            return a.target == b.target && (a.value == b.value || (isNumber(a.value) && isNumber(b.value)));
        };
        const auto isKnown = [&](const Trial& known) {
            return known.exact >= match.exact &&
                   std::ranges::is_permutation(known.changes, match.changes, isAlike);
        };
        if (std::ranges::none_of(found_, isKnown)) found_.push_back(match);
    }

    Trial test(const SettingChanges& first, const SettingChanges& second) {
        const std::optional<SettingChanges> changes = joined(first, second);
        Trial trial = changes ? runner_.attempt(*changes) : Trial{};
        record(trial);
        return trial;
    }

    /// Sets `base_`, and returns its trial.
    Trial alignCoordinates() {
        Trial plain = test({}, {});
        const Step* step = evidence_.experiment.findStep(evidence_.reference.name);
        const auto align = step ? opOf(*step).diagnose.alignCoordinates : nullptr;
        const SettingChanges frame = plain.matches() || !align ? SettingChanges{} : align(*step, evidence_);
        if (frame.empty()) return plain;
        runner_.locateTheirBoxes(frame);
        Trial moved = test(frame, {});
        if (moved.distance < plain.distance) {
            base_ = moved.matches() ? found_[0].changes : frame;
            return moved;
        }
        runner_.locateTheirBoxes({});
        return plain;
    }

    /// The first decision that differs tells on which side the threshold lies.
    void bisect(const SettingChanges& start, const Threshold& threshold) {
        const std::string& target = threshold.target;
        double low = threshold.lowest, high = threshold.highest;
        // It ends where float32 could no longer tell the two apart.
        for (int round = 0; round < 40 && high - low > 3e-8 * std::max(std::fabs(low), 1e-3); ++round) {
            const double value = roundestBetween(low, high);
            const Trial trial = test(start, {{target, settingText(value)}});
            if (trial.excess == 0) return;
            ((trial.excess > 0) == (threshold.raising == Threshold::Raising::KeepsMore) ? high : low) = value;
        }
        if (low == threshold.lowest || high == threshold.highest)
            test(start, {{target, settingText(low == threshold.lowest ? low : high)}});
    }

    void bisectMainThresholds(const SettingChanges& start) {
        for (const Threshold& threshold : mainThresholds_) bisect(start, threshold);
    }

    void tryThresholdsOf(const Step& step) {
        const std::vector<Threshold> thresholds = opOf(step).diagnose.thresholds(step, evidence_);
        for (const Threshold& threshold : thresholds) bisect(base_, threshold);
        for (const Threshold& threshold : thresholds) {
            if (!threshold.isMain) continue;
            mainThresholds_.push_back(threshold);
            // Where only later steps are seen, there is no first decision to steer by.
            for (int percent = 5; evidence_.theirs.boxReadings().empty() && percent < 100; percent += 5) {
                const double value =
                    threshold.lowest + (threshold.highest - threshold.lowest) * percent / 100;
                test(base_, {{threshold.target, settingText(value)}});
            }
        }
    }

    void trySingles() {
        const auto tryEach = [&](Hypotheses hypotheses, double progressAfter) {
            skippedSome_ |= thinOutRepeats(hypotheses, evidence_.experiment);
            const double share =
                (progressAfter - runner_.progress) / static_cast<double>(hypotheses.size() + 1);
            for (const SettingChanges& hypothesis : hypotheses) {
                runner_.progress += share;
                singles_.emplace_back(test(base_, hypothesis).distance, hypothesis);
            }
        };
        tryEach(frameworkHypotheses(evidence_.experiment), 0.05);
        tryEach(ruleHypotheses(evidence_), 0.25);
        const bool baseMatches = !found_.empty() && found_[0].changes == base_;
        for (const Step& step : evidence_.experiment.steps) {
            if (opOf(step).diagnose.thresholds && !baseMatches) tryThresholdsOf(step);
        }
        tryEach(limitHypotheses(evidence_), 0.3);
    }

    void tryPairs() {
        Index work = 1 + workOfAnyStep * std::ssize(evidence_.experiment.steps);
        for (const Step& step : evidence_.experiment.steps) {
            const auto workOf = opOf(step).diagnose.workOf;
            work += workOf ? workOf(step, evidence_)
                           : elementCount(evidence_.ours.reports.at(step.name).spec.shape) / 32;
        }
        const Index first = runner_.attempts();
        const Index budget = std::clamp(workBudget / work, fewestTrials, mostTrials);
        const auto goesOn = [&](Index share) {
            runner_.progress =
                0.3 + 0.7 * static_cast<double>(runner_.attempts() - first) / static_cast<double>(budget);
            if (runner_.attempts() - first >= share) result_.triedAllPairs = false;
            return runner_.attempts() - first < share && found_.size() < mostMatches;
        };
        // Those that came nearest alone go first, so that a large input still tries the likely pairs.
        std::ranges::stable_sort(singles_, {}, [](const auto& single) { return single.first; });
        for (std::size_t i = 0; i < singles_.size() && goesOn(budget / 2); ++i) {
            const std::optional<SettingChanges> start = joined(base_, singles_[i].second);
            for (std::size_t j = i + 1; start && j < singles_.size() && goesOn(budget / 2); ++j)
                test(*start, singles_[j].second);
        }
        for (std::size_t i = 0; i < singles_.size() && goesOn(budget); ++i) {
            if (const auto start = joined(base_, singles_[i].second)) bisectMainThresholds(*start);
        }
        // A third change is tried only on the nearest pair.
        if (!found_.empty() || runner_.nearest().changes.size() != base_.size() + 2) return;
        const SettingChanges start = runner_.nearest().changes;
        for (const auto& single : singles_) test(start, single.second);
        bisectMainThresholds(start);
    }

    /// A step that is left out changes which boxes pass, so the thresholds are searched again beside it.
    void tryLeavingStepsOut() {
        Hypotheses omissions;
        for (const Step& step : evidence_.experiment.steps) {
            if (canBeLeftOut(step, evidence_.ours) && step.name != evidence_.reference.name)
                omissions.push_back({changeOf(step, "bypassed", isBypassed(step) ? "false" : "true")});
        }
        skippedSome_ |= thinOutRepeats(omissions, evidence_.experiment);
        for (const SettingChanges& without : omissions) {
            if (test(base_, without).distance < INFINITY && found_.empty())
                bisectMainThresholds(joined(base_, without).value());
        }
    }

    void describeNearest() {
        const SettingChanges& changes = runner_.nearest().changes;
        const UserResult::Verdict verdict = runner_.verdictOn(changes);
        if (verdict.isNear()) result_.nearest = {changes, verdict.summary()};
        if (!verdict.boxes && verdict.values.comparable && verdict.values.largestRelative < 1e-2)
            result_.notes.emplace_back(
                "What remains is small enough to be rounding, which a tolerance would let pass.");
    }

    TrialRunner runner_;
    const Evidence evidence_ = runner_.evidence();
    /// These changes bring our boxes into their coordinates, and every trial starts from them.
    SettingChanges base_;
    /// These hypotheses were tried alone, and each has the distance that it left.
    std::vector<std::pair<double, SettingChanges>> singles_;
    std::vector<Threshold> mainThresholds_;
    std::vector<Trial> found_;
    bool skippedSome_ = false;
    Diagnosis result_;
};

} // namespace

Diagnosis diagnoseRules(const Executor& trials, const DiagnoseRequest& request, const JobControl& control) {
    std::optional<Diagnosis> nearest;
    for (const SettingChanges& repair :
         repairsFor(trials, leadingTo(request.experiment, request.reference.name), request.settings,
                    request.reference, control.stop)) {
        DiagnoseRequest repaired = request;
        repaired.experiment = withSettings(request.experiment, repair);
        Diagnosis result = Search(trials, repaired, control).run();
        const std::string sentence =
            fmt::format("Your code {}, without which {} fails.", ruleClause(repaired.experiment, repair[0]),
                        Reference::parse(repair[0].target).name);
        for (DiagnosisMatch& match : result.matches) {
            match.because = match.settings.empty() ? sentence : sentence + ' ' + match.because;
            match.settings.insert(match.settings.begin(), repair[0]);
        }
        if (!result.matches.empty()) return result;
        if (result.nearest) result.nearest->settings.insert(result.nearest->settings.begin(), repair[0]);
        if (!nearest) nearest = std::move(result);
    }
    return nearest ? *nearest : Search(trials, request, control).run();
}

} // namespace loupe
