#include "engine/analysis/diagnose/diagnose.h"

#include <algorithm>

#include "engine/analysis/diagnose/because.h"
#include "engine/analysis/diagnose/suspects.h"
#include "engine/analysis/inexactness.h"
#include "engine/analysis/statistics.h"
#include "engine/ops/op.h"

namespace loupe {
namespace {

constexpr std::size_t mostMatches = 12;
/// Pairs are tried until this many elements have been worked on, within the bounds on trials below.
constexpr Index workBudget = 100'000'000;
constexpr Index fewestTrials = 100, mostTrials = 20'000;

struct Trial {
    SettingChanges changes;
    /// Infinite if it did not run.
    double distance = INFINITY;
    bool exact = false;
    int excess = 0;
    /// It is like a framework that has no such dtype.
    bool farFetched = false;

    bool matches() const { return distance == 0; }
};

/// Nothing if both set one target.
std::optional<SettingChanges> joined(SettingChanges changes, const SettingChanges& more) {
    for (const SettingChange& change : more) {
        if (std::ranges::count(changes, change.target, &SettingChange::target) > 0) return std::nullopt;
        changes.push_back(change);
    }
    return changes;
}

class Search {
public:
    Search(const DiagnoseRequest& request, const WorkControl& control)
        : control_(control),
          reference_(request.reference),
          experiment_(leadingTo(request.experiment, reference_.name)),
          settings_(request.settings),
          wanted_(TheirResult::needs(experiment_, reference_)),
          ours_(firstRun()),
          theirs_(request.theirs, experiment_, reference_, ours_, request.tolerance, control.stop) {}

    Diagnosis run() {
        result_.notes = theirs_.notes();
        allowForRounding();
        const Trial plain = alignCoordinates();
        if (!plain.exact) trySingles();
        if (found_.empty()) tryPairs();

        // The same boxes in the same order is the stronger evidence.
        if (std::ranges::count(found_, true, &Trial::exact) > 0)
            std::erase_if(found_, [](const Trial& trial) { return !trial.exact; });
        if (!found_.empty() && found_[0].changes == base_) found_.resize(1);
        if (std::ranges::count(found_, false, &Trial::farFetched) > 0)
            std::erase_if(found_, [](const Trial& trial) { return trial.farFetched; });
        // Among equals, a number that had to be fitted to many digits is the less likely.
        std::ranges::stable_sort(found_, {}, [](const Trial& trial) {
            const auto isFitted = [](const SettingChange& change) {
                return change.value.size() > 4 && change.value.starts_with("0.");
            };
            return std::pair(trial.changes.size(), std::ranges::count_if(trial.changes, isFitted));
        });
        found_.resize(std::min(found_.size(), mostMatches));
        for (const Trial& match : found_) result_.matches.push_back({match.changes, because(match)});
        if (found_.empty()) describeNearest();
        if (!found_.empty() && !found_[0].exact)
            result_.notes.emplace_back("Order, padding and extra columns were left out of the comparison.");
        return result_;
    }

private:
    Evidence evidence() const { return {experiment_, reference_, ours_, theirs_}; }

    RunResult firstRun() {
        std::vector<Reference> wanted = wanted_;
        for (const Step& step : experiment_.steps) {
            for (const auto& [port, source] : step.inputs) {
                if (step.op == "nms") wanted.push_back(source);
            }
        }
        return executor_.run({experiment_, settings_, wanted}, control_.stop);
    }

    void allowForRounding() {
        Tolerance& tolerance = theirs_.tolerance;
        const Tensor& values = theirs_.tensor();
        const DType ours = theirs_.judge(ours_).here.dtype();
        if (tolerance.atol != 0 || tolerance.rtol != 0 || !theirs_.boxReadings().empty() || !isFloat(ours) ||
            !isFloat(values.dtype()))
            return;
        const Step* last = experiment_.findStep(reference_.name);
        const auto isInexact = [](const Step& step) { return inexactnessOf(step).betweenFrameworks; };
        if (std::ranges::any_of(experiment_.steps, isInexact)) {
            const Statistics range = statisticsOf(values, control_.stop);
            tolerance.rtol = 1e-4;
            tolerance.atol = 1e-7 * std::min(1.0, std::max(range.highest, -range.lowest));
        }
        if (sizeOf(values.dtype()) < sizeOf(ours) && !(last && last->op == "cast"))
            tolerance.rtol = std::max(tolerance.rtol, std::ldexp(0.5, -infoOf(values.dtype()).fractionBits));
        if (tolerance.rtol > 0)
            result_.notes.push_back(
                fmt::format("Values were compared within a relative {:.2g}, for rounding.", tolerance.rtol));
    }

    Trial attempt(const SettingChanges& changes) {
        control_.advance(progress_);
        // The cache is searched through after every run, so thousands of small results would slow it.
        if (++result_.trials % 256 == 0) executor_.forgetResults();
        Trial trial{changes};
        try {
            const RunResult result =
                executor_.run({withSettings(experiment_, changes), settings_, wanted_}, control_.stop);
            if (!result.missing.empty()) return trial;
            const TheirResult::Verdict verdict = theirs_.judge(result);
            const auto lacksDType = [](const RunResult& run) {
                return std::ranges::count(run.findings, "framework-lacks-dtype", &Finding::code);
            };
            trial = {changes, verdict.distance, verdict.exact, verdict.excess,
                     lacksDType(result) > lacksDType(ours_)};
        } catch (const Error&) {
            return trial;
        }
        if (trial.distance < nearest_.distance) nearest_ = trial;
        return trial;
    }

    /// Without each change that the match does not need.
    Trial pared(Trial match) {
        for (std::size_t i = match.changes.size(); match.changes.size() > 1 && i-- > 0;) {
            SettingChanges fewer = match.changes;
            fewer.erase(fewer.begin() + i);
            if (const Trial trial = attempt(fewer); trial.matches() && trial.exact >= match.exact)
                match = trial;
        }
        return match;
    }

    void record(const Trial& trial) {
        if (!trial.matches()) return;
        const Trial match = pared(trial);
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
        Trial trial = changes ? attempt(*changes) : Trial{};
        record(trial);
        return trial;
    }

    /// Every later trial starts from the coordinates that their boxes are in.
    Trial alignCoordinates() {
        Trial plain = test({}, {});
        const std::optional<SettingChanges> frame =
            plain.matches() ? std::nullopt : fitCoordinates(evidence());
        if (!frame || frame->empty()) return plain;
        theirs_.locateBoxes(*withSettings(experiment_, *frame).findStep(reference_.name), ours_);
        Trial moved = test(*frame, {});
        if (moved.distance < plain.distance) {
            base_ = moved.matches() ? found_[0].changes : *frame;
            return moved;
        }
        theirs_.locateBoxes(*experiment_.findStep(reference_.name), ours_);
        return plain;
    }

    /// The first decision that differs tells on which side the threshold lies. `keepsMore` is 1 if raising it
    /// keeps more.
    void bisect(const SettingChanges& start, const std::string& target, double low, double high,
                int keepsMore, bool isCount = false) {
        const std::array ends{low, high};
        for (int round = 0; round < 40 && high - low > (isCount ? 1 : 3e-8 * std::max(std::fabs(low), 1e-3));
             ++round) {
            const double value =
                isCount ? std::round(roundestBetween(low, high)) : roundestBetween(low, high);
            const Trial trial = test(start, {{target, settingText(value)}});
            if (trial.excess == 0) return;
            (trial.excess * keepsMore > 0 ? high : low) = value;
        }
        if (low == ends[0] || high == ends[1])
            test(start, {{target, settingText(low == ends[0] ? low : high)}});
    }

    void searchThresholds(const SettingChanges& start, bool everyKind) {
        for (const Step& step : experiment_.steps) {
            if (step.op != "nms") continue;
            bisect(start, step.name + ".iou_threshold", 0, 1, 1);
            if (!everyKind) continue;
            const Statistics scores = statisticsOf(ours_.tensors.at(step.inputs.at("scores")), control_.stop);
            bisect(start, step.name + ".score_threshold", std::ceil(scores.lowest) - 1,
                   std::floor(scores.highest) + 1, -1);
            // Where only later steps are seen, there is no first decision to steer by.
            for (int hundredths = 5; theirs_.boxReadings().empty() && hundredths < 100; hundredths += 5)
                test(start, {{step.name + ".iou_threshold", settingText(hundredths / 100.0)}});
        }
    }

    void trySingles() {
        const auto tryEach = [&](const Suspects& suspects, double progressAfter) {
            const double share = (progressAfter - progress_) / static_cast<double>(suspects.size() + 1);
            for (const SettingChanges& suspect : suspects) {
                progress_ += share;
                singles_.emplace_back(test(base_, suspect).distance, suspect);
            }
        };
        tryEach(frameworkSuspects(experiment_), 0.05);
        tryEach(ruleSuspects(evidence()), 0.25);
        if (found_.empty() || found_[0].changes != base_) searchThresholds(base_, true);
        tryEach(limitSuspects(evidence()), 0.3);
    }

    void tryPairs() {
        Index work = 1;
        for (const Step& step : experiment_.steps) {
            constexpr Index elementsPerBox = 4;
            work += step.op == "nms" ? elementsPerBox * ours_.tensors.at(step.inputs.at("scores")).size()
                                     : elementCount(ours_.reports.at(step.name).spec.shape) / 32;
        }
        const Index first = result_.trials;
        const Index budget = std::clamp(workBudget / work, fewestTrials, mostTrials);
        const auto goesOn = [&](Index share) {
            progress_ = 0.3 + 0.7 * static_cast<double>(result_.trials - first) / static_cast<double>(budget);
            if (result_.trials - first >= share) result_.triedAllPairs = false;
            return result_.trials - first < share && found_.size() < mostMatches;
        };
        // Those that came nearest alone go first, so that a large input still tries the likely pairs.
        std::ranges::stable_sort(singles_, {}, [](const auto& single) { return single.first; });
        for (std::size_t i = 0; i < singles_.size() && goesOn(budget / 2); ++i) {
            const std::optional<SettingChanges> start = joined(base_, singles_[i].second);
            for (std::size_t j = i + 1; start && j < singles_.size() && goesOn(budget / 2); ++j)
                test(*start, singles_[j].second);
        }
        for (std::size_t i = 0; i < singles_.size() && goesOn(budget); ++i) {
            if (const auto start = joined(base_, singles_[i].second)) searchThresholds(*start, false);
        }
        // A third change is tried only on the nearest pair.
        if (!found_.empty() || nearest_.changes.size() != base_.size() + 2) return;
        const SettingChanges start = nearest_.changes;
        for (const auto& single : singles_) test(start, single.second);
        searchThresholds(start, false);
    }

    /// The rules of a framework that this match needs.
    SettingChanges rulesBehind(const Trial& match, std::size_t place) {
        const std::string name = Reference::parse(match.changes[place].target).name;
        Trial spelledOut = match;
        spelledOut.changes.erase(spelledOut.changes.begin() + place);
        const Settings before =
            attributesOf(*withSettings(experiment_, spelledOut.changes).findStep(name)).all();
        const Settings after = attributesOf(*withSettings(experiment_, match.changes).findStep(name)).all();
        for (const auto& [key, value] : after) {
            if (!before.contains(key) || before.at(key) != value)
                spelledOut.changes.push_back({name + '.' + key, settingText(value)});
        }
        SettingChanges rules = pared(spelledOut).changes;
        std::erase_if(rules,
                      [&](const SettingChange& rule) { return std::ranges::count(match.changes, rule) > 0; });
        return rules;
    }

    std::string because(const Trial& match) {
        if (match.changes.empty()) return "The experiment gives this result as it is.";
        const Experiment changed = withSettings(experiment_, match.changes);
        Words parts, own;
        for (std::size_t i = 0; i < match.changes.size(); ++i) {
            const SettingChange& change = match.changes[i];
            if (!change.target.ends_with(".like")) {
                own.push_back(ruleClause(changed, change));
                continue;
            }
            Words rules;
            for (const SettingChange& rule : rulesBehind(match, i))
                rules.push_back(ruleClause(changed, rule));
            parts.push_back(
                fmt::format("{} {}", change.value == "null" ? "The default" : frameworkTitle(change.value),
                            rules.empty() ? "has other rules for " + Reference::parse(change.target).name
                                          : listed(rules, "and")));
        }
        if (!own.empty())
            parts.push_back(fmt::format("{} code {}", parts.empty() ? "Your" : "your", listed(own, "and")));
        std::string sentence = parts[0];
        for (std::size_t i = 1; i < parts.size(); ++i) sentence += "; " + parts[i];
        const std::string witness = witnessClause(executor_, withSettings(experiment_, base_), changed,
                                                  settings_, reference_, control_.stop);
        return sentence + (witness.empty() ? "" : ", and " + witness) + '.';
    }

    void describeNearest() {
        const RunResult result =
            executor_.run({withSettings(experiment_, nearest_.changes), settings_, wanted_}, control_.stop);
        const TheirResult::Verdict verdict = theirs_.judge(result);
        result_.nearest = {nearest_.changes, verdict.summary()};
        if (!verdict.boxes && verdict.values.comparable && verdict.values.largestRelative < 1e-2)
            result_.notes.emplace_back(
                "What remains is small enough to be rounding, which a tolerance would let pass.");
    }

    const WorkControl& control_;
    Executor executor_;
    const Reference reference_;
    const Experiment experiment_;
    const RunSettings settings_;
    const std::vector<Reference> wanted_;
    const RunResult ours_;
    TheirResult theirs_;

    SettingChanges base_;
    /// Each with its distance.
    std::vector<std::pair<double, SettingChanges>> singles_;
    std::vector<Trial> found_;
    Trial nearest_;
    double progress_ = 0;
    Diagnosis result_;
};

} // namespace

Diagnosis diagnose(const DiagnoseRequest& request, const WorkControl& control) {
    validate(request.experiment, request.reference);
    std::optional<Diagnosis> nearest;
    for (const SettingChanges& mend : mendsFor(leadingTo(request.experiment, request.reference.name),
                                               request.settings, request.reference, control.stop)) {
        DiagnoseRequest mended = request;
        mended.experiment = withSettings(request.experiment, mend);
        Diagnosis result = Search(mended, control).run();
        const std::string sentence =
            fmt::format("Your code {}, without which {} fails.", ruleClause(mended.experiment, mend[0]),
                        Reference::parse(mend[0].target).name);
        for (DiagnosisMatch& match : result.matches) {
            match.because = match.settings.empty() ? sentence : sentence + ' ' + match.because;
            match.settings.insert(match.settings.begin(), mend[0]);
        }
        if (!result.matches.empty()) return result;
        result.nearest->settings.insert(result.nearest->settings.begin(), mend[0]);
        if (!nearest) nearest = std::move(result);
    }
    return nearest ? *nearest : Search(request, control).run();
}

} // namespace loupe
