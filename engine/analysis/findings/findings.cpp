#include <algorithm>
#include <cfloat>
#include <cmath>
#include <set>
#include <utility>

#include "engine/analysis/findings/fed_range.h"
#include "engine/analysis/findings/inspection.h"
#include "engine/model/whole_model.h"

namespace loupe {
namespace {

bool needsInspection(const Step& step, const RunResult& run) {
    const FindingHooks& hooks = opOf(step).findings;
    return hooks.inspect && run.reports.at(step.name).error.empty() &&
           !(hooks.isHarmless && hooks.isHarmless(step, run));
}

/// Pins the small steps that make a tensor to cpu, so that it never leaves the host.
std::optional<FindingFix> fixForReadBack(const Experiment& experiment, const std::string& name,
                                         const RunResult& run) {
    FindingFix fix{"Work it out on cpu"};
    std::set<std::string> needed{name};
    for (auto step = experiment.steps.rbegin(); step != experiment.steps.rend(); ++step) {
        if (!needed.contains(step->name) || hasRole(&*step, OpRole::ReadsShape)) continue;
        if (elementCount(run.reports.at(step->name).spec.shape) > RunSettings{}.forward) return std::nullopt;
        fix.settings.push_back({step->name + ".backend", "cpu"});
        for (const auto& [port, source] : step->inputs) needed.insert(source.name);
    }
    return fix.settings.empty() ? std::nullopt : std::optional(fix);
}

void addReadBacks(std::vector<DetailedFinding>& findings, const Experiment& experiment,
                  const RunResult& run) {
    for (const Step& step : experiment.steps) {
        if (!run.reports.at(step.name).readBack) continue;
        const Transfer& transfer = *run.reports.at(step.name).readBack;
        const Reference tensor = Reference::parse(transfer.tensor);
        findings.push_back(
            {{"read-back", step.name,
              fmt::format("It needed {} on the host ({}), so the device had to stop in mid-pipeline.",
                          transfer.tensor, counted(transfer.bytes, "byte"))},
             1,
             tensor,
             {},
             fixForReadBack(experiment, tensor.name, run)});
    }
}

/// Runs the step again on cpu, and looks for the elements that a subnormal number explains.
void inspectFlushing(const Inspection& in) {
    const auto isSubnormal = [](double value) { return value != 0 && std::fabs(value) < FLT_MIN; };
    bool readsSubnormals = false;
    for (const auto& [port, source] : in.step.inputs) {
        if (isFloat(in.input(port).dtype()))
            in.forEach(in.input(port), [&](Index, double value) { readsSubnormals |= isSubnormal(value); });
    }
    if (!isReal(in.output().dtype()) || opOf(in.step).readsHistory) return;
    const Tensor exact = in.rerun("");
    Hits flushed;
    if (exact.shape() != in.output().shape()) {
        flushed.count = readsSubnormals;
    } else {
        const bool isExactOtherwise = !opOf(in.step).variesByDevice;
        in.forEach(in.output(), exact, [&](Index i, double ours, double right) {
            if (ours != right && !std::isnan(ours - right) &&
                ((ours == 0 && isSubnormal(right)) || (readsSubnormals && isExactOtherwise)))
                flushed.add(i);
        });
    }
    if (flushed)
        in.raise("subnormal-flushed", flushed,
                 fmt::format("The OpenCL device takes floats below 1.2e-38 for 0, so {} from cpu's.",
                             flushed.first.empty()
                                 ? "the result differs"
                                 : counted(flushed.count, "element differs", "elements differ")))
            .fix = in.fix("Run it on cpu", "backend", "cpu");
}

/// Each photo is named once, at the first step that follows TensorFlow.
void addJpegDecoders(std::vector<DetailedFinding>& findings, const Experiment& experiment,
                     const RunResult& run) {
    std::map<std::string, std::string> photoBehind;
    for (const Input& input : experiment.inputs) {
        const LoadedFile* file = run.fileOf(input.name);
        if (file && file->format == "JPEG") photoBehind[input.name] = input.name;
    }
    std::set<std::string> named;
    for (const Step& step : experiment.steps) {
        for (const auto& [port, source] : step.inputs) {
            if (photoBehind.contains(source.name))
                photoBehind.emplace(step.name, photoBehind.at(source.name));
        }
        if (frameworkFamily(step.like) != "tensorflow" || !photoBehind.contains(step.name) ||
            !named.insert(photoBehind.at(step.name)).second)
            continue;
        findings.push_back(
            {{"tensorflow-jpeg-differs", step.name,
              fmt::format("{} is decoded as Pillow and OpenCV decode a JPEG. TensorFlow's decoder gives "
                          "other pixels, unless it is given dct_method=\"INTEGER_ACCURATE\".",
                          photoBehind.at(step.name))},
             1,
             {photoBehind.at(step.name)}});
    }
}

} // namespace

Tensor Inspection::rerun(const std::string& output, const Settings& changes) const {
    RunRequest request{.settings = {.threads = settings.threads}, .wanted = {{"step", output}}};
    Step& alone = request.experiment.steps.emplace_back(Step{"step", step.op, {}, changes, step.like});
    alone.attrs.insert(step.attrs.begin(), step.attrs.end());
    for (const auto& [port, source] : step.inputs) {
        request.experiment.inputs.push_back({port, {.literal = input(port)}});
        alone.inputs[port] = {port};
    }
    return requireTensor(request.experiment, executor.run(request, stop), request.wanted[0]);
}

DetailedFinding& Inspection::raise(std::string code, const Hits& hits, std::string message) const {
    return findings.emplace_back(DetailedFinding{
        {std::move(code), step.name, std::move(message)}, hits.count, {step.name}, hits.first});
}

FindingFix Inspection::fix(std::string label, std::string_view attribute, std::string value) const {
    return {std::move(label), {{fmt::format("{}.{}", step.name, attribute), std::move(value)}}};
}

std::vector<DetailedFinding> findingsOf(const Executor& executor, const Experiment& experiment,
                                        const RunSettings& settings, const RunResult& run,
                                        const std::stop_token& stop) {
    std::vector<DetailedFinding> findings;
    for (const Finding& finding : run.findings) {
        findings.push_back({finding, 1, {finding.step}});
        const Step* step = experiment.findStep(finding.step);
        if (const auto fixFor = step ? opOf(*step).findings.fixFor : nullptr)
            findings.back().fix = fixFor(finding, experiment, run);
    }
    addReadBacks(findings, experiment, run);
    addJpegDecoders(findings, experiment, run);
    if (auto range = fedRangeFinding(executor.forTrials(), experiment, settings, stop))
        findings.push_back(std::move(*range));
    for (const Finding& finding : differencesFromRuntime(executor.forTrials(), experiment, settings, stop))
        findings.push_back({finding, 1, {finding.step}});

    // A long chain's tensors do not all fit in memory, so its steps are inspected a few at a time.
    constexpr double batchBytes = 64 << 20;
    const Executor trials = executor.forTrials();
    RunRequest request{experiment, settings, {}, AlsoReport::EveryInput};
    std::vector<const Step*> inspected;
    double bytes = 0;
    const auto inspectBatch = [&] {
        const RunResult tensors = trials.run(request, stop);
        for (const Step* step : std::exchange(inspected, {})) {
            // A file may have changed since the run, or memory run out: the run's own errors say so next
            // time.
            const auto isThere = [&](const auto& input) { return tensors.find(input.second) != nullptr; };
            if (!tensors.find({step->name}) || !std::ranges::all_of(step->inputs, isThere)) continue;
            try {
                const Attributes attrs =
                    attributesOf(*step, [&](const Reference& source) { return *tensors.find(source); });
                const Inspection inspection{trials, experiment, settings, tensors,
                                            stop,   *step,      attrs,    findings};
                if (needsInspection(*step, run)) opOf(*step).findings.inspect(inspection);
                if (run.reports.at(step->name).mayHaveFlushed) inspectFlushing(inspection);
            } catch (const Error&) {
                continue;
            }
        }
        request.wanted.clear();
        bytes = 0;
    };
    for (const Step& step : experiment.steps) {
        if (!needsInspection(step, run) && !run.reports.at(step.name).mayHaveFlushed) continue;
        inspected.push_back(&step);
        request.wanted.push_back({step.name});
        for (const auto& [port, source] : step.inputs) request.wanted.push_back(source);
        const TensorSpec& spec = run.reports.at(step.name).spec;
        bytes += static_cast<double>(elementCount(spec.shape)) * sizeOf(spec.dtype);
        if (bytes > batchBytes) inspectBatch();
    }
    if (!inspected.empty()) inspectBatch();

    std::map<std::string, std::size_t> places;
    for (const Step& step : experiment.steps) places.emplace(step.name, places.size());
    std::ranges::stable_sort(findings, {},
                             [&](const DetailedFinding& finding) { return places[finding.step]; });
    return findings;
}

} // namespace loupe
