#include "engine/runtime/run.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/graph/written_boxes.h"
#include "kernels/device_fault.h"

namespace loupe {
namespace {

/// An input of a step has failed.
struct Blocked : Error {
    explicit Blocked(const std::string& first)
        : Error(fmt::format("needs {}, which failed", first)), cause(first) {}
    std::string cause;
};

std::vector<const Step*> historyOf(const Experiment& experiment, const Step& step) {
    if (!opOf(step).readsHistory || !step.inputs.contains("of") || !step.inputs.contains("wrt")) return {};
    return stepsBetween(experiment, step.inputs.at("wrt"), step.inputs.at("of"));
}

void noteLackingDTypes(Launcher& launcher, const StepRun& run, DType result) {
    const Likeness* likeness = run.op->findLikeness(run.step->like);
    if (!likeness) return;
    const DType source = run.inputs.at(signatureOf(*run.step).ports.front().name).dtype();
    const bool lacksSource = likeness->lacksInput(source);
    if (!lacksSource && !likeness->lacksResult(result)) return;
    launcher.raise(
        "framework-lacks-dtype",
        fmt::format("{} has no {} {} {}, so its nearest rule is used.", frameworkTitle(likeness->framework),
                    run.op->name, lacksSource ? "of" : "to", nameOf(lacksSource ? source : result)));
}

void noteMissingScores(const Step& step, RunResult& result) {
    for (const auto& [port, source] : step.inputs) {
        const LoadedFile* file = result.fileOf(source.name);
        if (!file || source.output != "scores" || file->hasScores || file->scores.size() < 2) continue;
        result.findings.push_back(
            {"boxes-without-scores", step.name,
             fmt::format(
                 "No scores were found in the file of {}, so all are 1 and the order of the boxes decides. "
                 "If a column holds them, name it with the option columns.",
                 source.name)});
    }
}

void describePlace(Report& report, const Placement& placement, const Launcher::Record& record) {
    const bool handedOver = !record.handovers.empty();
    report.backend = (handedOver && !record.usedPlaced ? placement.host : placement.backend).name();
    report.note = handedOver ? fmt::format("{}{}", record.usedPlaced ? "partly on cpu: " : "",
                                           fmt::join(record.handovers, "; "))
                             : placement.note;
}

} // namespace

RunResult Run::execute() {
    planOutputs();
    for (const Input& input : request_.experiment.inputs) attempt(input.name, [&] { load(input); });
    for (const Step& step : request_.experiment.steps) attempt(step.name, [&] { runStep(step); });
    for (const Reference& reference : request_.wanted) deliver(reference);
    return std::move(result_);
}

void Run::planOutputs() {
    for (const Reference& reference : request_.wanted)
        wantedOutputs_[reference.name].insert(reference.output);
    for (const Step& step : request_.experiment.steps) {
        for (const auto& [port, reference] : step.inputs)
            wantedOutputs_[reference.name].insert(reference.output);
        for (const Step* passed : historyOf(request_.experiment, step)) {
            for (const ExtraOutput& output : signatureOf(*passed).extraOutputs) {
                if (output.neededForGradient) wantedOutputs_[passed->name].insert(output.name);
            }
        }
    }
    for (const Step& step : request_.experiment.steps) {
        std::erase_if(wantedOutputs_[step.name],
                      [&](const std::string& output) { return !signatureOf(step).hasOutput(output); });
    }
}

void Run::attempt(const std::string& name, const std::function<void()>& work) {
    throwIfCancelled(stop_);
    if (request_.onStart) request_.onStart(name);
    try {
        work();
    } catch (const DeviceFault&) {
        throw;
    } catch (const std::exception& error) {
        const auto* blocked = dynamic_cast<const Blocked*>(&error);
        causes_[name] = blocked ? blocked->cause : name;
        result_.reports[name].error =
            dynamic_cast<const std::bad_alloc*>(&error) ? "out of memory" : error.what();
    }
}

void Run::load(const Input& input) {
    const Clock::time_point start = Clock::now();
    ResultCache::Entry entry{.isInput = true};
    Fingerprint fingerprint;
    if (holdsWrittenBoxes(input.source)) {
        fingerprint.add("boxes").add(*input.source.literal);
        entry.report.file = std::make_shared<const LoadedFile>(readWrittenBoxes(*input.source.literal));
    } else if (input.source.literal) {
        fingerprint.add(*input.source.literal);
        entry.outputs[""] = input.source.literal->detached();
    } else {
        const FileCache::Entry loaded =
            files_.load(input.source.file, input.source.options, {stop_, request_.onProgress});
        fingerprint.add(loaded.stamp);
        entry.report.file = loaded.file;
    }
    if (const auto& file = entry.report.file) {
        entry.outputs[""] = file->tensor.detached();
        if (file->kind == FileKind::Boxes) {
            entry.outputs["scores"] = file->scores.detached();
            entry.outputs["classes"] = file->classes.detached();
        }
    }
    // The cached tensors are the same values, but may already have copies on the device.
    const std::string key = fingerprint.finish();
    if (const ResultCache::Entry* known = cache_.find(key)) return publish(input.name, key, *known, true);
    const TraceSpan span{SpanKind::Load, input.name, input.name, false, start, Clock::now()};
    if (entry.report.file) result_.trace.push_back(span);
    entry.report.milliseconds = span.milliseconds();
    publish(input.name, key, cache_.store(key, std::move(entry)), false);
}

void Run::runStep(const Step& step) {
    StepRun run{&step, findOp(step.op)};
    run.attrs = run.op->resolve(step.attrs, step.like);
    for (const Port& port : signatureOf(*run.step).ports) {
        const auto wired = step.inputs.find(port.name);
        if (wired != step.inputs.end()) run.inputs[port.name] = tensorAt(wired->second);
        if (wired == step.inputs.end() && !port.optional) fail("input {} is not connected", port.name);
    }
    const TensorSpec result = run.op->infer(run.attrs, specsOf(run.inputs));
    Shape least = result.shape;
    std::ranges::replace(least, unknownExtent, 0);
    const std::size_t bytes = checkedBytes(result.dtype, least);

    const Placement placement = backends_.place(request_.settings, step, run.inputs);
    const std::vector<const Step*> path = historyOf(request_.experiment, step);
    const std::string key = fingerprintOf(run, placement, path);
    const ResultCache::Entry* entry = cache_.find(key);
    const bool cached = entry && std::ranges::all_of(wantedOutputs_[step.name], [&](const auto& name) {
                            return entry->outputs.contains(name);
                        });
    if (!cached) {
        requireRoomFor(bytes);
        ResultCache::Entry fresh = computeAnywhere(run, result, placement, path);
        if (entry) fresh.outputs.insert(entry->outputs.begin(), entry->outputs.end());
        fresh.maker = step.name;
        entry = &cache_.store(key, std::move(fresh));
    }
    done_[step.name] = std::move(run);
    publish(step.name, key, *entry, cached);
    noteMissingScores(step, result_);
}

void Run::requireRoomFor(std::size_t bytes) const {
    // A small result is let through, since it may be what a large one was made for.
    if (bytes < (1 << 20) || heldBytes_ + bytes <= memoryBudget()) return;
    fail(
        "its result takes {} MiB, which with the {} MiB of those before it is over the memory budget of {} "
        "MiB",
        bytes >> 20, heldBytes_ >> 20, memoryBudget() >> 20);
}

std::string Run::fingerprintOf(const StepRun& run, const Placement& placement,
                               const std::vector<const Step*>& path) const {
    Fingerprint fingerprint;
    fingerprint.add(run.op->name).add(run.step->like).add(placement.backend.name()).add(placement.note);
    if (placement.backend.isDevice()) fingerprint.add(std::to_string(request_.settings.device));
    for (const auto& [name, value] : run.attrs.all()) fingerprint.add(name).add(settingText(value));
    for (const auto& [port, reference] : run.step->inputs) {
        fingerprint.add(port).add(result_.reports.at(reference.name).fingerprint).add(reference.output);
        if (run.op->readsHistory) fingerprint.add(reference.name);
    }
    // Two inputs may hold equal values, so a gradient depends on the wiring as well.
    for (const Step* passed : path) {
        fingerprint.add(passed->name);
        for (const auto& [port, reference] : passed->inputs) fingerprint.add(reference.name);
    }
    return fingerprint.finish();
}

ResultCache::Entry Run::computeAnywhere(const StepRun& run, const TensorSpec& result,
                                        const Placement& placement, const std::vector<const Step*>& path) {
    try {
        return compute(run, result, placement, path);
    } catch (const DeviceFault& fault) {
        if (!placement.backend.isDevice()) throw;
        return compute(run, result, {placement.host, placement.host, fault.what()}, path);
    }
}

ResultCache::Entry Run::compute(const StepRun& run, const TensorSpec& result, const Placement& placement,
                                const std::vector<const Step*>& path) {
    const Step& step = *run.step;
    Launcher launcher({placement.backend, placement.host, step.name, stop_, request_.onKernel});
    const auto nameInputsOf = [&](const StepRun& reader) {
        for (const auto& [port, tensor] : reader.inputs)
            launcher.setName(tensor, reader.step->inputs.at(port).text());
    };
    nameInputsOf(run);
    std::vector<const StepRun*> passed;
    for (const Step* earlier : path) nameInputsOf(*passed.emplace_back(&done_.at(earlier->name)));
    std::optional<History> history;
    if (run.op->readsHistory)
        history.emplace(request_.experiment, step.inputs.at("wrt"), step.inputs.at("of"), passed);

    const Clock::time_point start = Clock::now();
    Call call({launcher, run.attrs, run.inputs}, result, wantedOutputs_[step.name],
              history ? &*history : nullptr);
    run.op->run(call);
    const TraceSpan span{SpanKind::Step, step.name, step.name, false, start, Clock::now()};
    noteLackingDTypes(launcher, run, result.dtype);

    Launcher::Record& record = launcher.record();
    ResultCache::Entry entry{
        std::move(call.outputs), {.milliseconds = span.milliseconds()}, std::move(record.findings)};
    describePlace(entry.report, placement, record);
    for (const TraceSpan& part : record.trace) {
        if (part.kind == SpanKind::Build) entry.report.milliseconds -= part.milliseconds();
    }
    result_.trace.push_back(span);
    collect(record, step.name);
    return entry;
}

void Run::publish(const std::string& name, const std::string& fingerprint, const ResultCache::Entry& entry,
                  bool cached) {
    done_[name].outputs = entry.outputs;
    for (const auto& [output, tensor] : entry.outputs) {
        if (held_.insert(tensor.buffer().data()).second) heldBytes_ += tensor.buffer().bytes();
    }
    Report& report = result_.reports[name] = entry.report;
    report.spec = entry.outputs.at("").spec();
    report.fingerprint = fingerprint;
    report.cached = cached;
    for (const Finding& finding : entry.findings)
        result_.findings.push_back({finding.code, name, finding.message});
}

void Run::collect(Launcher::Record& record, const std::string& step) {
    result_.transfers.insert(result_.transfers.end(), record.transfers.begin(), record.transfers.end());
    for (TraceSpan& span : record.trace) {
        span.step = step;
        result_.trace.push_back(std::move(span));
    }
}

void Run::deliver(const Reference& reference) {
    throwIfCancelled(stop_);
    Backend& host = backends_.cpu(request_.settings);
    Launcher launcher({host, host});
    try {
        const Tensor& tensor = tensorAt(reference);
        launcher.setName(tensor, reference.text());
        result_.tensors.insert_or_assign(reference, launcher.onHost(tensor).detached());
    } catch (const DeviceFault&) {
        throw;
    } catch (const Blocked&) {
        result_.missing[reference] = result_.reports.at(reference.name).error;
    } catch (const Error& error) {
        result_.missing[reference] = error.what();
    }
    collect(launcher.record(), {});
}

const Tensor& Run::tensorAt(const Reference& reference) const {
    if (causes_.contains(reference.name)) throw Blocked(causes_.at(reference.name));
    const auto found = done_.find(reference.name);
    if (found == done_.end()) throw Error(unknownWord("name", reference.name, request_.experiment.names()));

    const Tensors& outputs = found->second.outputs;
    const LoadedFile* file = result_.reports.at(reference.name).file.get();
    if (file && file->kind == FileKind::Boxes && reference.output == "boxes") return outputs.at("");
    if (outputs.contains(reference.output)) return outputs.at(reference.output);
    if (!file) fail("{} has no output \"{}\"", reference.name, reference.output);
    fail("{} has no .{}: its file was read as {} {}, not as boxes{}", reference.name, reference.output,
         file->kind == FileKind::Image ? "an image," : "an array,", specText(file->tensor.spec()),
         file->alternatives.empty() ? "" : "; set the input's box_format or format to read it as boxes");
}

} // namespace loupe
