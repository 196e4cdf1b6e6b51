#include "ui/scene/view_needs.h"

#include <algorithm>
#include <set>

#include "engine/graph/steps.h"
#include "ui/scene/gradient_steps.h"
#include "ui/scene/model_panes.h"
#include "ui/scene/op_panels.h"

namespace loupe {
namespace {

bool isAnswered(const RunResult& result, const Reference& reference) {
    return result.find(reference) || result.missing.contains(reference);
}

/// Walks back through main sources for as long as `passes(tensor, its spec, its source's spec)`.
template <class Passes>
Reference walkBack(const Experiment& experiment, const RunResult& result, Reference tensor, Passes passes) {
    while (const Step* step = experiment.findStep(tensor.name)) {
        const std::optional<Reference> source = mainSource(*step);
        const auto spec = specOf(result, tensor);
        if (!source || !spec) break;
        // A source of unknown dtype may do, so it is offered and then has to be fetched.
        const auto sourceSpec = specOf(result, *source);
        if (!passes(tensor, *spec, sourceSpec.value_or(*spec))) break;
        tensor = *source;
    }
    return tensor;
}

/// Returns the tensors that the view's panes are of. `experiment` has none of the view's own steps.
std::vector<Reference> shownReferences(const Experiment& experiment, const ViewState& view) {
    const Step* step = experiment.findStep(view.subject.name);
    if (!step && !experiment.findInput(view.subject.name)) return {};
    std::vector<Reference> shown{view.subject};
    if (view.kind == ViewKind::BeforeAfter && view.before) shown.push_back({*view.before});
    if (!step) return shown;
    if (view.kind == ViewKind::BeforeAfter || view.kind == ViewKind::Why) {
        for (const auto& [port, source] : step->inputs) shown.push_back(source);
    }
    if (view.kind == ViewKind::Why) {
        shown.push_back({step->name});
        for (const std::string& output : panelsOf(step->op).whyOutputs) shown.push_back({step->name, output});
    }
    if (view.kind == ViewKind::Gradient) {
        for (const Step& gradient : gradientSteps(experiment, step->name)) {
            shown.insert(shown.end(), {{gradient.name}, gradient.inputs.at("of")});
            if (gradient.inputs.contains("seed")) shown.push_back(gradient.inputs.at("seed"));
        }
    }
    return shown;
}

/// Adds what the pane of a tensor reads, as far as the results so far can tell.
void addPaneNeeds(std::set<Reference>& needs, const Experiment& experiment, const RunResult& result,
                  const ViewState& view, const Reference& tensor) {
    needs.insert(tensor);
    if (listsTopClasses(experiment, tensor)) needs.insert({tensor.name, "indices"});
    const Step* step = tensor.output.empty() ? experiment.findStep(tensor.name) : nullptr;
    if (tensor.output.empty()) {
        for (const Reference& each : boxReferences(experiment, tensor)) needs.insert(each);
    }
    if (const auto mask = hasRole(step, OpRole::ListsIndices) ? mainSource(*step) : std::nullopt)
        needs.insert({*mask, imageBehindMask(experiment, result, *mask)});
    if (const Reference source = colourScaleSource(experiment, result, view, tensor); source != tensor)
        addPaneNeeds(needs, experiment, result, view, source);
}

std::set<Reference> needsOf(const Experiment& experiment, const RunResult& result, const ViewState& view) {
    std::set<Reference> needs;
    for (const Reference& tensor : shownReferences(experiment, view))
        addPaneNeeds(needs, experiment, result, view, tensor);
    // Any input may be the image beneath boxes, and its report holds it in memory anyway.
    for (const Input& input : experiment.inputs) needs.insert({input.name});
    return needs;
}

} // namespace

std::vector<Reference> unmetNeeds(const Experiment& experiment, const RunResult& result,
                                  const ViewState& view) {
    std::vector<Reference> unmet;
    for (const Reference& need : needsOf(experiment, result, view)) {
        if (!isAnswered(result, need)) unmet.push_back(need);
    }
    return unmet;
}

std::optional<TensorSpec> specOf(const RunResult& result, const Reference& reference) {
    if (const Tensor* tensor = result.find(reference)) return tensor->spec();
    const auto report = result.reports.find(reference.name);
    if (!reference.output.empty() || report == result.reports.end() || !report->second.error.empty())
        return std::nullopt;
    return report->second.spec;
}

Reference imageBehindMask(const Experiment& experiment, const RunResult& result, Reference mask) {
    return walkBack(experiment, result, std::move(mask),
                    [](const Reference&, const TensorSpec& own, const TensorSpec& source) {
                        return own.dtype == DType::Bool && source.shape == own.shape;
                    });
}

Reference colourScaleSource(const Experiment& experiment, const RunResult& result, const ViewState& view,
                            Reference tensor) {
    if (view.kind != ViewKind::BeforeAfter) return tensor;
    return walkBack(experiment, result, tensor,
                    [&](const Reference& at, const TensorSpec& own, const TensorSpec& source) {
                        return at.output.empty() && hasRole(experiment.findStep(at.name), OpRole::Converts) &&
                               isFloat(own.dtype) && isFloat(source.dtype) &&
                               (at == tensor || !view.ranges.contains(at));
                    });
}

RunRequest requestFor(const Experiment& experiment, const ViewState& view, const RunSettings& settings) {
    const std::set<Reference> needs = needsOf(experiment, {}, view);
    return {experimentFor(experiment, view), settings, {needs.begin(), needs.end()}, AlsoReport::EveryInput};
}

RunRequest requestForWindow(const Experiment& experiment, const ViewState& view,
                            const RunSettings& settings) {
    RunRequest request = requestFor(experiment, view, settings);
    request.alsoReport = AlsoReport::Everything;
    request.timesOpsApart = true;
    std::set<Reference> wanted(request.wanted.begin(), request.wanted.end());
    for (const Step& step : experiment.steps) {
        if (step.name == view.subject.name) {
            wanted.insert({step.name, ""});
            for (const auto& [port, source] : step.inputs) wanted.insert(source);
        }
        if (hasRole(&step, OpRole::LabelsObjects)) wanted.insert({step.name, "count"});
        // Its card counts the boxes, which are small.
        if (keepsBoxes(step)) {
            for (const Reference& each : boxReferences(experiment, {step.name})) wanted.insert(each);
        }
    }
    request.wanted.assign(wanted.begin(), wanted.end());
    return request;
}

RunResult runForView(const Executor& executor, const Experiment& experiment, RunRequest request,
                     const ViewState& view, const std::stop_token& stop) {
    RunResult result = executor.run(request, stop);
    request.alsoReport = AlsoReport::Nothing;
    while (!(request.wanted = unmetNeeds(experiment, result, view)).empty()) {
        RunResult more = executor.run(request, stop);
        result.tensors.merge(more.tensors);
        result.missing.merge(more.missing);
        result.reports.merge(more.reports);
    }
    return result;
}

Snapshot snapshotFor(const Executor& executor, const RunSettings& settings, const Experiment& experiment,
                     const ViewState& view, const std::stop_token& stop) {
    return {experiment, runForView(executor, experiment, requestFor(experiment, view, settings), view, stop),
            settings, executor};
}

bool canShow(const Snapshot& snapshot, const ViewState& view) {
    const Experiment& experiment = snapshot.experiment;
    const bool isThere = experiment.findStep(view.subject.name) || experiment.findInput(view.subject.name);
    return isThere && unmetNeeds(experiment, snapshot.result, view).empty();
}

} // namespace loupe
