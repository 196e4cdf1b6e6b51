#include "ui/render/view_request.h"

#include "engine/edit/edits.h"
#include "engine/io/json.h"
#include "engine/op_api/op.h"

namespace loupe {

std::vector<Step> gradientProbes(const Experiment& experiment, const std::string& name) {
    const Step* step = experiment.findStep(name);
    if (!step) return {};
    Step probe{.op = "gradient", .inputs = {{"of", {name, ""}}}};
    std::vector<Step> probes;
    const auto add = [&](const Reference source) {
        const auto repeats = [&](const Step& other) { return other.inputs.at("wrt") == source; };
        if (probes.size() == 2 || std::ranges::any_of(probes, repeats)) return;
        probe.name = unusedName(experiment, fmt::format("gradient {} of {}", probes.size() + 1, name));
        probe.inputs["wrt"] = source;
        probes.push_back(probe);
    };
    const bool ofItself = step->op != "gradient";
    if (!ofItself) {
        if (!step->inputs.contains("of") || !step->inputs.contains("wrt")) return {};
        probe = *step;
        add(step->inputs.at("wrt"));
        step = experiment.findStep(step->inputs.at("of").name);
    }
    if (!step || !opOf(*step).gradient) return probes;
    const Signature signature = signatureOf(*step);
    std::vector<Reference> numbers;
    for (const Port& port : signature.ports) {
        const auto wire = step->inputs.find(port.name);
        if (wire == step->inputs.end() || port.role == PortRole::Condition) continue;
        // Indices have no gradient, but the boxes and scores that they pick do.
        if (ofItself) probe.inputs["of"].output = signature.hasOutput(port.name) ? port.name : "";
        const Input* input = experiment.findInput(wire->second.name);
        const bool isNumber = input && input->source.literal && input->source.literal->rank() == 0;
        isNumber ? numbers.push_back(wire->second) : add(wire->second);
    }
    // Where a pane is free, the gradient that reaches the input tells more than that of a typed number.
    if (ofItself && !probes.empty())
        add(originOf(experiment, probes.front().inputs.at("wrt"), [](const Step&) { return true; }));
    std::ranges::for_each(numbers, add);
    return probes;
}

std::string openingSubject(const Experiment& experiment) {
    const Words names = experiment.names();
    const auto view = experiment.annotations.find("view");
    const std::string named =
        view == experiment.annotations.end() ? "" : jsonMemberText(view->second, "step");
    return std::ranges::count(names, named) > 0 ? named : names.empty() ? "" : names.back();
}

RunRequest requestFor(const Experiment& experiment, const ViewRequest& view) {
    RunRequest request{.experiment = experiment};
    std::vector<Reference>& wanted = request.wanted;
    if (view.kind == ViewKind::Gradient) {
        for (const Step& probe : gradientProbes(experiment, view.subject.name)) {
            request.experiment.steps.push_back(probe);
            wanted.push_back(probe.inputs.at("of"));
        }
    }
    for (const std::string& name : request.experiment.names()) wanted.push_back({name, ""});
    if (!view.subject.output.empty()) wanted.push_back(view.subject);
    for (const Step& step : experiment.steps) {
        for (const auto& [port, source] : step.inputs) wanted.push_back(source);
        if (step.op == "nms") std::ranges::copy(boxFactReferences(step), std::back_inserter(wanted));
        if (view.kind == ViewKind::Why && step.name == view.subject.name)
            std::ranges::copy(whyMapReferences(step), std::back_inserter(wanted));
    }
    std::ranges::sort(wanted);
    wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
    return request;
}

bool canShow(const Snapshot& snapshot, const ViewRequest& view) {
    const auto answered = [&](const Reference& each) {
        return snapshot.result.find(each) || snapshot.result.missing.contains(each);
    };
    if (!answered(view.subject)) return false;
    const Step* step = snapshot.experiment.findStep(view.subject.name);
    if (view.kind == ViewKind::Why && step) return std::ranges::all_of(whyMapReferences(*step), answered);
    return view.kind != ViewKind::Gradient ||
           std::ranges::all_of(gradientProbes(snapshot.experiment, view.subject.name),
                               [&](const Step& probe) {
                                   return answered({probe.name, ""});
                               });
}

const Input* backdropFor(const Snapshot& snapshot, std::string_view boxInput) {
    const Input* chosen = nullptr;
    bool passed = !snapshot.experiment.findInput(boxInput);
    for (const Input& input : snapshot.experiment.inputs) {
        passed |= input.name == boxInput;
        const LoadedFile* file = snapshot.result.fileOf(input.name);
        if (!file || file->kind == FileKind::Boxes) continue;
        const Plane plane(file->tensor.shape(), {});
        const bool image =
            file->kind == FileKind::Image ||
            (file->tensor.rank() >= 2 && std::min(plane.rows, plane.columns) > 16 && file->tensor.size() > 0);
        if (image && input.name != boxInput && (!chosen || !passed)) chosen = &input;
    }
    return chosen;
}

ViewRequest ViewRequest::turnedTo(const std::string& name) const {
    return {.subject = {name},
            .kind = kind,
            .slice = slice,
            .colourMap = colourMap,
            .seeding = seeding,
            .difference = difference};
}

QStringList viewTitles() {
    return {"Before | After", "Output", "Why", "Gradient", "Difference"};
}

const Words& viewNames() {
    static const Words inTheOrderOfViewKind{"before-after", "output", "why", "gradient", "difference"};
    return inTheOrderOfViewKind;
}

} // namespace loupe
