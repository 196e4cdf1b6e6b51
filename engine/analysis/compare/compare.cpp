#include "engine/analysis/compare/compare.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/analysis/compare/box_changes.h"
#include "engine/analysis/compare/other_resize.h"
#include "engine/analysis/compare/user_result.h"
#include "engine/boxes/resolve.h"
#include "engine/graph/baselines.h"
#include "engine/graph/written_boxes.h"
#include "engine/io/literal.h"
#include "engine/op_api/op.h"

namespace loupe {
namespace {

struct Outcome {
    Side side;
    RunResult result;
};

/// This knows which tensors are compared, and which part of the experiment leads to them.
class Scope {
public:
    explicit Scope(const CompareRequest& request) : request_(request) {
        if (request.reference) validate(request.experiment, *request.reference);
        const Experiment part = trimmed(request.experiment);
        for (const Step& step : part.steps) references.push_back({step.name});
        if (request.reference && (references.empty() || references.back() != *request.reference))
            references.push_back(*request.reference);
        if (references.empty()) fail("the experiment has no step to compare");
    }

    Experiment trimmed(const Experiment& experiment) const {
        return request_.reference ? leadingTo(experiment, request_.reference->name) : experiment;
    }

    Outcome runHere(const Executor& executor, const std::stop_token& stop) const {
        return run(executor, {trimmed(request_.experiment), request_.settings}, stop);
    }

    Outcome runThere(const Executor& executor, const CompareTarget& against,
                     const std::stop_token& stop) const {
        // Settings may name steps that are out of scope.
        const bool trimsAfter =
            against.kind == CompareTarget::Kind::Changes || against.kind == CompareTarget::Kind::Model;
        Side side = sideOf(executor, trimsAfter ? request_.experiment : trimmed(request_.experiment),
                           request_.settings, against, stop);
        if (request_.reference && !isComparable(side, *request_.reference))
            fail(
                "{} lies inside our graph, and {} runs whole; compare an output, a later step, or a tensor "
                "that the network also shows",
                request_.reference->text(), against.title());
        if (trimsAfter && request_.reference)
            side.experiment = leadingTo(side.experiment, side.at(*request_.reference).name);
        return run(executor, std::move(side), stop);
    }

    /// Another model has none of the steps that were made from our graph.
    bool isComparable(const Side& side, const Reference& reference) const {
        if (request_.against.kind != CompareTarget::Kind::Model || side.experiment.model ||
            side.held.contains(reference))
            return true;
        const Step* step = side.experiment.findStep(reference.name);
        return step ? !hasRole(step, OpRole::RunsNetwork)
                    : side.experiment.findInput(reference.name) != nullptr;
    }

    std::vector<Reference> references;

private:
    Outcome run(const Executor& executor, Side side, const std::stop_token& stop) const {
        RunRequest request{side.experiment, side.settings, {}, AlsoReport::Everything};
        for (const Reference& reference : references) {
            if (!isComparable(side, reference)) continue;
            request.wanted.push_back(side.at(reference));
            const Step* step = side.experiment.findStep(reference.name);
            if (hasRole(step, OpRole::ListsBoxes))
                request.wanted.insert(
                    request.wanted.end(),
                    {{step->name, "scores"}, {step->name, "classes"}, {step->name, "turned"}});
            if (!hasRole(step, OpRole::KeepsBoxes)) continue;
            for (const Reference& more : keptBoxReferences(*step)) request.wanted.push_back(more);
            request.wanted.push_back({step->name, "scores"});
        }
        return {std::move(side), executor.run(request, stop)};
    }

    const CompareRequest& request_;
};

void compareAnswers(StepComparison& step, const Outcome& here, const Outcome& there,
                    const Tolerance& tolerance, const SideWords& sides, const std::stop_token& stop) {
    const auto outputOf = [&](const Outcome& side, const char* output) {
        return side.result.tensors.at({step.reference.name, output});
    };
    step.boxes =
        matchByOverlap(listedBoxes(step.here, outputOf(here, "scores"), outputOf(here, "classes")),
                       listedBoxes(step.there, outputOf(there, "scores"), outputOf(there, "classes")));
    const TensorDifference scores =
        differenceOf(outputOf(here, "scores"), outputOf(there, "scores"), tolerance, stop);
    if (!step.boxes->sameBoxes()) {
        step.summary = step.boxes->summary(sides);
    } else if (!step.boxes->sameOrder) {
        step.summary = fmt::format("Both find the same {}, but their scores rank them in another order.",
                                   counted(std::ssize(step.boxes->both), "object"));
        if (scores.differs()) step.summary += " Scores: " + scores.summary(sides);
    } else if (step.differs || scores.differs()) {
        step.summary = fmt::format(
            "Both find the same {}. {}: {}", counted(std::ssize(step.boxes->both), "object"),
            step.differs ? "Corners" : "Scores", step.differs ? step.summary : scores.summary(sides));
    }
    step.differs |= scores.differs() || !step.boxes->sameBoxes();
    if (step.differs || !listsTurnedBoxes(*here.side.experiment.findStep(step.reference.name))) return;
    const TensorDifference turned =
        differenceOf(outputOf(here, "turned"), outputOf(there, "turned"), tolerance, stop);
    step.differs = turned.differs();
    if (step.differs)
        step.summary =
            "The boxes have the same upright bounds, but are turned otherwise: " + turned.summary(sides);
}

StepComparison compareAt(const Reference& reference, const Outcome& here, const Outcome& there,
                         const CompareRequest& request, const std::stop_token& stop) {
    const Tolerance& tolerance = request.tolerance;
    const SideWords& sides = request.sides;
    StepComparison step{reference};
    try {
        step.here = within(sides.here, [&] {
            return requireTensor(here.side.experiment, here.result, here.side.at(reference));
        });
        step.there = within(sides.there, [&] {
            return requireTensor(there.side.experiment, there.result, there.side.at(reference));
        });
    } catch (const Error& error) {
        step.error = error.what();
        step.summary = "It failed " + step.error;
        return step;
    }
    step.hereBackend = here.result.reports.at(reference.name).backend;
    step.thereBackend = there.result.reports.at(reference.name).backend;
    const Step* ours = here.side.experiment.findStep(reference.name);
    const bool listsBoxes = hasRole(ours, OpRole::KeepsBoxes) && reference.output.empty();
    // A tolerance is for values, and would let box 3 pass for box 4.
    step.values = differenceOf(step.here, step.there, listsBoxes ? Tolerance{} : tolerance, stop);
    step.differs = step.values.differs();
    step.summary = step.values.summary(sides);
    if (hasRole(ours, OpRole::ListsBoxes) && reference.output.empty())
        compareAnswers(step, here, there, tolerance, sides, stop);
    if (!listsBoxes) return step;

    const Step& theirs = *there.side.experiment.findStep(reference.name);
    step.boxes = matchByIndex(keptBoxesOf(*ours, here.result, transformOf(*ours).keptFormat),
                              keptBoxesOf(theirs, there.result, transformOf(theirs).keptFormat));
    if (step.differs && step.boxes->sameOrder) return step;
    step.differs = !step.boxes->sameOrder;
    step.summary = step.boxes->summary(sides);
    return step;
}

std::vector<StepComparison> compareAll(const Scope& scope, const Outcome& here, const Outcome& there,
                                       const CompareRequest& request, const std::stop_token& stop) {
    std::vector<StepComparison> steps;
    for (const Reference& reference : scope.references) {
        if (!scope.isComparable(there.side, reference)) continue;
        const StepComparison& step = steps.emplace_back(compareAt(reference, here, there, request, stop));
        if (!request.reference && step.boxes && !step.differs &&
            lowersScores(*here.side.experiment.findStep(reference.name)))
            steps.push_back(compareAt({reference.name, "scores"}, here, there, request, stop));
    }
    return steps;
}

/// What was never rounded agrees with itself, which shows nothing.
void markUntested(Comparison& comparison, const Side& there) {
    Words names;
    for (const Reference& reference : there.leftAlone) names.push_back(reference.text());
    if (there.held.empty() && names.empty()) comparison.untested = "no tensor is a float that it would round";
    if (!names.empty()) comparison.untested = fmt::format("{} could not be rounded", listed(names, "and"));
    for (StepComparison& step : comparison.steps) {
        if (step.differs || !step.error.empty()) continue;
        const Experiment needed = leadingTo(there.experiment, step.reference.name);
        const auto feedsIt = [&](const Reference& each) {
            return needed.findStep(each.name) || needed.findInput(each.name);
        };
        const auto alone = std::ranges::find_if(there.leftAlone, feedsIt);
        if (alone != there.leftAlone.end()) {
            step.summary = fmt::format("Not tested, since {} was left alone.", alone->text());
        } else if (std::ranges::none_of(there.held, [&](const auto& held) { return feedsIt(held.first); })) {
            step.summary = "Not tested, since nothing up to here is rounded.";
        }
    }
}

/// A step that kept its own rules, or ran in the same place, was only compared with itself.
void markUnchanged(Comparison& comparison, const Side& there, const CompareTarget& against) {
    const bool isBackend = against.kind == CompareTarget::Kind::Backend;
    Words names;
    for (StepComparison& step : comparison.steps) {
        const bool isSame = isBackend
                                ? step.hereBackend == step.thereBackend
                                : std::ranges::count(there.leftAlone, Reference{step.reference.name}) > 0;
        if (!isSame || step.differs || !step.error.empty()) continue;
        names.push_back(step.reference.text());
        step.summary = !isBackend ? fmt::format("Not tested, since {} has no rules for it.", comparison.with)
                                  : fmt::format("Not tested, since both sides ran on {}.", step.hereBackend);
    }
    if (names.size() == comparison.steps.size()) {
        comparison.untested = "both sides ran in the same way";
    } else if (!names.empty()) {
        comparison.leftOut = names.size() > 4 ? counted(std::ssize(names), "step") : listed(names, "and");
    }
}

std::optional<Explanation> explainIfThere(const Executor& executor, const Side& side, const Element& element,
                                          const std::stop_token& stop) {
    try {
        return explain(executor, side.experiment, side.settings, element, stop);
    } catch (const Error&) {
        return std::nullopt;
    }
}

Shape scoresShapeOf(const StepComparison& step, const Outcome& here) {
    if (!step.boxes || step.boxes->byOverlap) return {};
    return here.result.tensors.at(here.side.experiment.findStep(step.reference.name)->inputs.at("scores"))
        .shape();
}

RelationChain relateOutcomes(const Executor& executor, const StepComparison& step, const Outcome& here,
                             const Outcome& there, const Tolerance& tolerance, const std::stop_token& stop) {
    const Step* ours = here.side.experiment.findStep(step.reference.name);
    if (!step.differs || (ours && givesIndices(*ours) && step.reference.output.empty())) return {};
    if (!step.boxes)
        return relateTensors(executor, {step.here}, {step.there, {tolerance.atol, tolerance.rtol}}, stop);
    const auto answerOf = [&](const Tensor& boxes, const Outcome& side) {
        const auto outputOf = [&](const char* output) {
            return side.result.tensors.at({step.reference.name, output});
        };
        return asRounded({listedBoxes(boxes, outputOf("scores"), outputOf("classes")), true, true});
    };
    return relateBoxes(answerOf(step.here, here), answerOf(step.there, there));
}

Comparison compareWithFrozenBoxes(const CompareTarget& baseline, const Outcome& here,
                                  const Reference& reference) {
    const Step& step = *here.side.experiment.findStep(reference.name);
    const Tensor& own = requireTensor(here.side.experiment, here.result, reference);
    const BoxComparison changes = changesSince(baseline.file, step, here.result);
    const bool differs = changes.faults() > 0;
    return {.with = baseline.title(),
            .steps = {{.reference = reference,
                       .differs = differs,
                       .summary = changesInWords(changes),
                       .hereBackend = here.result.reports.at(reference.name).backend,
                       .here = own,
                       .there = baseline.file.literal.value(),
                       .boxes = changes}},
            .firstStep = differs ? std::optional<std::size_t>(0) : std::nullopt,
            .notes = listsTurnedBoxes(step)
                         ? Words{"Turned boxes were compared by the upright boxes around them."}
                         : Words{},
            .differs = differs,
            .isOfBaseline = true};
}

Comparison compareWithFile(const Executor& executor, const CompareRequest& request,
                           const JobControl& control) {
    const Reference reference = Scope(request).references.back();
    Outcome here{{leadingTo(request.experiment, reference.name), request.settings}};
    const Experiment& experiment = here.side.experiment;
    here.result =
        executor.run({experiment, request.settings, UserResult::needs(experiment, reference)}, control.stop);
    reportFraction(control, 0.4);
    const bool isOfBaseline = isBaseline(request.against.file);
    if (isOfBaseline && holdsWrittenBoxes(request.against.file) && isAnswerOfBoxes(experiment, reference))
        return compareWithFrozenBoxes(request.against, here, reference);
    const UserResult theirs(request.against.file, experiment, reference, here.result, request.tolerance,
                            control.stop);
    const UserResult::Verdict verdict = theirs.judge(here.result);
    const bool onlyOrderDiffers = verdict.matches() && !verdict.boxes && !verdict.exact;
    const StepComparison step{.reference = reference,
                              .differs = !verdict.matches(),
                              .summary = onlyOrderDiffers ? "The scores are the same, in another order."
                                                          : verdict.summary(request.sides),
                              .hereBackend = here.result.reports.at(reference.name).backend,
                              .here = verdict.here,
                              .there = verdict.there,
                              .values = verdict.values,
                              .boxes = verdict.boxes};
    Comparison result{.with = request.against.title(), .steps = {step}, .differs = step.differs};
    result.notes = theirs.notes();
    result.isOfBaseline = isOfBaseline;
    if (!step.differs) return result;
    reportFraction(control, 0.6);
    if (request.explains && !isOfBaseline) result.relations = theirs.relate(executor, here.result);
    if (request.explains && !isOfBaseline && result.relations.empty())
        result.relations =
            relateByOtherResize(executor, experiment, request.settings, reference, theirs, control.stop);
    reportFraction(control, 0.8);
    result.firstStep = 0;
    result.first = divergenceIn(step, scoresShapeOf(step, here), request.sides);
    if (result.first && request.explains)
        result.first->here = explainIfThere(executor, here.side, result.first->element, control.stop);
    return result;
}

/// The runtime runs all of the other model, and rounds otherwise than our steps do. That is no difference
/// between the models.
Comparison compareBeyondRounding(const Executor& executor, CompareRequest request,
                                 const JobControl& control) {
    request.tolerance = {.atol = 1e-4, .rtol = 1e-5};
    Comparison result = compare(executor, request, control);
    if (!result.firstStep && !result.failed())
        result.notes.emplace_back(
            "That is to within 0.0001 plus 0.001%, since our steps and the runtime round differently.");
    return result;
}

} // namespace

std::optional<Divergence> divergenceIn(const StepComparison& step, const Shape& scoresShape,
                                       const SideWords& sides) {
    if (step.boxes && step.boxes->byOverlap) {
        if (step.boxes->sameBoxes()) return std::nullopt;
        // The two lists number their boxes apart, so each side is asked about the area.
        Shape area;
        for (const double corner : step.boxes->first->corners)
            area.push_back(std::llround(std::fmin(std::fmax(corner, -maxElements), maxElements)));
        return Divergence{
            {step.reference, area},
            fmt::format("The object at x {}, y {} is found only {}.", (area[0] + area[2]) / 2,
                        (area[1] + area[3]) / 2, step.boxes->firstIsHere ? sides.here : sides.there)};
    }
    if (step.boxes && step.boxes->sameOrder && step.boxes->faults() > 0) return std::nullopt;
    if (step.boxes && step.boxes->first) {
        const KeptBox& box = *step.boxes->first;
        const bool isKnown = box.place >= 0 && !scoresShape.empty();
        const Shape at = isKnown ? indexOf(scoresShape, box.place) : Shape{};
        const std::string name = !isKnown ? fmt::format("The box ({:.6g})", fmt::join(box.corners, ", "))
                                 : at.size() == 1
                                     ? fmt::format("Box {}", at[0])
                                     : fmt::format("Box {} of image {}, class {},", at[2], at[0], at[1]);
        const std::string fate =
            step.boxes->sameBoxes()   ? fmt::format("is chosen earlier {} than {}", sides.here, sides.there)
            : step.boxes->firstIsHere ? fmt::format("is kept {}, and not {}", sides.here, sides.there)
                                      : fmt::format("is kept {}, and not {}", sides.there, sides.here);
        const bool isStray = box.place < 0 && !step.boxes->tolerance;
        return Divergence{{{step.reference.name}, at},
                          isStray ? fmt::format("An index {} is out of range.", sides.there)
                                  : fmt::format("{} {}.", name, fate)};
    }
    const Index first = step.values.first;
    if (first < 0) return std::nullopt;
    const Element element{step.reference,
                          indexOf((first < step.here.size() ? step.here : step.there).shape(), first)};
    const auto valueIn = [&](const Tensor& tensor) {
        return first < tensor.size() ? elementText(tensor, first) : "missing";
    };
    return Divergence{element, fmt::format("{} is {} {} and {} {}.", element.text(), valueIn(step.here),
                                           sides.here, valueIn(step.there), sides.there)};
}

bool Comparison::failed() const {
    return std::ranges::any_of(steps, [](const StepComparison& step) { return !step.error.empty(); });
}

bool Comparison::repeatsFailure(const StepComparison& step) const {
    return !step.error.empty() && &*std::ranges::find(steps, step.error, &StepComparison::error) != &step;
}

std::string Comparison::headline() const {
    if (failed() && !firstStep) return fmt::format("Not every step could be compared with {}.", with);
    if (!firstStep && !untested.empty()) return fmt::format("This does not test {}: {}.", with, untested);
    if (!firstStep && !leftOut.empty())
        return fmt::format("Nothing differs from {} where it was tested, which leaves out {}.", with,
                           leftOut);
    if (!firstStep) return fmt::format("Nothing differs from {}.", with);
    const std::string name = steps[*firstStep].reference.text();
    if (steps.size() == 1 || (skipsLayers && differs)) return fmt::format("{} differs from {}.", name, with);
    if (skipsLayers)
        return fmt::format("{} differs from {}, but {} agrees.", name, with, steps[chosen].reference.text());
    return fmt::format("{} is the first step that differs from {}{}.", name, with,
                       differs ? "" : fmt::format(", but {} agrees", steps[chosen].reference.text()));
}

std::string Comparison::relationSentence() const {
    const Reference& ours = steps[chosen].reference;
    return isOfTwoFiles ? relations.sentence(ours.text(), with) : relations.sentenceAbout(ours, with);
}

Comparison compare(const Executor& executor, const CompareRequest& request, const JobControl& control) {
    if (request.against.kind == CompareTarget::Kind::File) return compareWithFile(executor, request, control);
    if (request.against.kind == CompareTarget::Kind::Model && request.tolerance == Tolerance{})
        return compareBeyondRounding(executor, request, control);
    const Scope scope(request);
    const Outcome here = scope.runHere(executor, control.stop);
    reportFraction(control, 0.3);
    const Outcome there = scope.runThere(executor, request.against, control.stop);
    reportFraction(control, 0.6);

    Comparison result{request.against.title(), compareAll(scope, here, there, request, control.stop)};
    result.notes = there.side.notes;
    if (request.against.kind == CompareTarget::Kind::Precision) markUntested(result, there.side);
    if (request.against.kind == CompareTarget::Kind::Framework ||
        request.against.kind == CompareTarget::Kind::Backend)
        markUnchanged(result, there.side, request.against);
    result.skipsLayers = request.against.kind == CompareTarget::Kind::Model;
    if (request.comparesLayers && result.skipsLayers && !result.failed()) {
        result.layers =
            compareLayers(executor, request.experiment, request.settings, request.against.file, control);
        std::ranges::copy(result.layers->notes, std::back_inserter(result.notes));
    }
    for (const Step& step : there.side.experiment.steps) {
        const std::string& note = there.result.reports.at(step.name).note;
        if (!note.empty() && request.against.kind == CompareTarget::Kind::Backend)
            result.notes.push_back(
                fmt::format("{} did not run wholly on {}: {}.", step.name, request.against.name, note));
    }
    const auto first = std::ranges::find(result.steps, true, &StepComparison::differs);
    result.chosen = result.steps.size() - 1;
    if (first == result.steps.end()) return result;
    result.firstStep = first - result.steps.begin();
    if (!request.reference) result.chosen = *result.firstStep;
    result.differs = result.steps[result.chosen].differs;
    if (request.alwaysRelates)
        result.relations = relateOutcomes(executor, result.steps[result.chosen], here, there,
                                          request.tolerance, control.stop);
    result.first = divergenceIn(*first, scoresShapeOf(*first, here), request.sides);
    if (!result.first || !request.explains) return result;

    reportFraction(control, 0.7);
    const Element& element = result.first->element;
    result.first->here = explainIfThere(executor, here.side, element, control.stop);
    reportFraction(control, 0.85);
    const Reference counterpart =
        request.against.kind == CompareTarget::Kind::Model ? there.side.at(element.tensor) : element.tensor;
    result.first->there = explainIfThere(executor, there.side, {counterpart, element.at}, control.stop);
    if (result.first->there && request.against.kind == CompareTarget::Kind::Precision &&
        there.side.held.contains(element.tensor)) {
        result.first->there->sentences.push_back(
            fmt::format("Held in {}, it becomes {}.", request.against.name,
                        elementText(first->there, flatIndex(first->there.shape(), element.at))));
    }
    return result;
}

FrameworkTable compareFrameworks(const Executor& executor, const CompareRequest& request,
                                 const JobControl& control) {
    const Scope scope(request);
    // One run of each group is enough to place the others.
    std::vector<Outcome> leaders{scope.runHere(executor, control.stop)};
    for (const Reference& reference : scope.references)
        requireTensor(leaders[0].side.experiment, leaders[0].result, reference);
    Words frameworks{"default"};
    for (const std::string& framework : allFrameworks()) {
        const auto hasRules = [&](const Step& step) {
            return opOf(step).findFramework(framework) != nullptr;
        };
        if (std::ranges::any_of(leaders[0].side.experiment.steps, hasRules)) frameworks.push_back(framework);
    }

    if (frameworks.size() == 1) fail("cannot compare frameworks: none has rules of its own for these steps");
    FrameworkTable table{{{.title = "As it is"}}};
    for (const std::string& framework : frameworks) {
        reportFraction(control,
                       static_cast<double>(table.rows.size()) / static_cast<double>(frameworks.size() + 1));
        Outcome outcome = scope.runThere(executor, {CompareTarget::Kind::Framework, framework}, control.stop);
        FrameworkTable::Row row{
            .framework = framework, .title = frameworkTitle(framework), .notes = outcome.side.notes};
        for (const Finding& finding : outcome.result.findings) {
            if (finding.code == "framework-lacks-dtype") row.notes.push_back(finding.message);
        }
        for (; row.group < std::ssize(leaders); ++row.group) {
            const std::vector<StepComparison> steps =
                compareAll(scope, leaders[row.group], outcome, request, control.stop);
            const auto isApart = [](const StepComparison& step) {
                return step.differs || !step.error.empty();
            };
            const auto first = std::ranges::find_if(steps, isApart);
            if (first == steps.end() || (request.reference && !isApart(steps.back()))) break;
            if (row.group > 0) continue;
            row.firstStep = first->reference.text();
            row.summary = first->summary;
        }
        if (row.group == std::ssize(leaders)) leaders.push_back(std::move(outcome));
        table.rows.push_back(std::move(row));
    }
    table.groups = static_cast<int>(leaders.size());
    return table;
}

} // namespace loupe
