#include "engine/analysis/diagnose/diagnose.h"

#include <algorithm>

#include "engine/analysis/compare/other_resize.h"
#include "engine/analysis/diagnose/detection_search.h"
#include "engine/analysis/diagnose/fed_search.h"
#include "engine/analysis/diagnose/rule_search.h"
#include "engine/analysis/findings/findings.h"
#include "engine/tensor/statistics.h"

namespace loupe {
namespace {

/// This is the experiment as it is, beside the user's result.
class Starting {
public:
    Starting(const Executor& executor, const DiagnoseRequest& request, const std::stop_token& stop)
        : executor_(executor), request_(request), stop_(stop), ours_(resultOf(experiment_)) {
        if (ours_.missing.empty())
            theirs_.emplace(request.theirs, experiment_, request.reference, ours_, request.tolerance, stop);
    }

    RelationChain relations() const {
        if (!theirs_ || theirs_->judge(ours_).matches()) return {};
        const RelationChain chain = theirs_->relate(executor_, ours_);
        return chain.empty() ? relateByOtherResize(executor_, experiment_, request_.settings,
                                                   request_.reference, *theirs_, stop_)
                             : chain;
    }

    /// Returns the relation's own mend as a match, if it reproduces their tensor up to float32's rounding.
    std::optional<DiagnosisMatch> matchBy(const RelationChain& chain) const {
        const Amendment mend = chain.mendAt(request_.reference);
        if (mend.empty()) return std::nullopt;
        const RunResult result =
            executor_.run({amended(experiment_, mend), request_.settings, {request_.reference}}, stop_);
        const Statistics range = statisticsOf(theirs_->tensor(), stop_);
        Tolerance allowed = theirs_->tolerance;
        if (request_.tolerance.atol == 0 && request_.tolerance.rtol == 0) {
            allowed.atol += 2e-6 * std::max(range.highest, -range.lowest);
            allowed.rtol += 1e-5;
        }
        const Tensor* made = result.find(request_.reference);
        if (!made || differenceOf(*made, theirs_->tensor(), allowed, stop_).differs()) return std::nullopt;
        return DiagnosisMatch{mend.settings, chain.sentenceAbout(request_.reference) + ' ' + chain.reasons(),
                              mend.insertions};
    }

    /// A fault on our own side explains why nothing comes near.
    Words suspiciousFindings() const {
        Words notes;
        if (!theirs_) return notes;
        const RunResult whole =
            executor_.run({experiment_, request_.settings, {}, AlsoReport::Everything}, stop_);
        for (const DetailedFinding& finding :
             findingsOf(executor_, experiment_, request_.settings, whole, stop_)) {
            if (finding.spoilsResult)
                notes.push_back(fmt::format("The experiment itself may be wrong at {}. {}", finding.step,
                                            finding.message));
        }
        return notes;
    }

private:
    RunResult resultOf(const Experiment& experiment) const {
        return executor_.run(
            {experiment, request_.settings, UserResult::needs(experiment, request_.reference)}, stop_);
    }

    const Executor& executor_;
    const DiagnoseRequest& request_;
    const std::stop_token stop_;
    const Experiment experiment_ = leadingTo(request_.experiment, request_.reference.name);
    const RunResult ours_;
    std::optional<UserResult> theirs_;
};

/// Renumbered classes and rescaled scores are steps before the last, after which other rules may still
/// differ.
std::optional<Diagnosis> diagnoseRelabelled(const Executor& trials, DiagnoseRequest request,
                                            const RelationChain& chain, const JobControl& control) {
    const Step* step = request.experiment.findStep(request.reference.name);
    Amendment relabelling;
    for (const Relation& link : chain.links) {
        const char* port = link.kind == "rescored" ? "scores" : "classes";
        if (link.write && (hasRole(step, OpRole::KeepsBoxes) || hasRole(step, OpRole::ListsBoxes)) &&
            (link.kind == "rescored" || link.kind == "class-offset") && step->inputs.contains(port))
            relabelling.insertions.push_back({step->name, port, "boxes " + link.phrase, link.write});
    }
    if (relabelling.empty()) return std::nullopt;
    request.experiment = amended(request.experiment, relabelling);
    const std::optional<Diagnosis> ofAnswer = diagnoseDetections(trials, request, control);
    Diagnosis diagnosis = ofAnswer ? *ofAnswer : diagnoseRules(trials, request, control);
    for (DiagnosisMatch& match : diagnosis.matches) {
        match.because = chain.sentenceAbout(request.reference) + ' ' +
                        (match.settings.empty() ? chain.reasons() : match.because);
        match.insertions.insert(match.insertions.begin(), relabelling.insertions.begin(),
                                relabelling.insertions.end());
    }
    return diagnosis.matches.empty() ? std::nullopt : std::optional(diagnosis);
}

Diagnosis search(const Executor& trials, const DiagnoseRequest& request, const RelationChain& relations,
                 const JobControl& control) {
    if (auto ofBoxes = diagnoseDetections(trials, request, control)) return *ofBoxes;
    const auto part = [&](double from, double to) {
        return JobControl{control.stop,
                          [=, &control](double done) { reportFraction(control, from + (to - from) * done); }};
    };
    const std::optional<Diagnosis> prepared = diagnosePreparation(trials, request, relations, part(0, 0.5));
    if (!prepared) return diagnoseRules(trials, request, control);
    if (!prepared->matches.empty()) return *prepared;
    Diagnosis diagnosis = diagnoseRules(trials, request, part(0.5, 1));
    diagnosis.trials += prepared->trials;
    if (diagnosis.matches.empty() && prepared->nearest) diagnosis.nearest = prepared->nearest;
    return diagnosis;
}

} // namespace

Diagnosis diagnose(const Executor& executor, const DiagnoseRequest& request, const JobControl& control) {
    validate(request.experiment, request.reference);
    const Executor trials = executor.forTrials();
    const Starting starting(trials, request, control.stop);
    const RelationChain relations = starting.relations();
    Diagnosis diagnosis = search(trials, request, relations, control);
    if (diagnosis.matches.empty()) {
        if (const auto match = starting.matchBy(relations))
            diagnosis = {.matches = {*match}, .trials = diagnosis.trials + 1};
        if (const auto relabelled = diagnoseRelabelled(trials, request, relations, control))
            diagnosis = *relabelled;
    }
    if (diagnosis.matches.empty())
        std::ranges::copy(starting.suspiciousFindings(), std::back_inserter(diagnosis.notes));
    diagnosis.relations = relations;
    diagnosis.subject = request.reference;
    return diagnosis;
}

} // namespace loupe
