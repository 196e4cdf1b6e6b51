#include "engine/runtime/run.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/graph/steps.h"
#include "engine/graph/written_boxes.h"
#include "engine/runtime/computation.h"
#include "engine/runtime/fingerprint.h"
#include "kernels/device_fault.h"

namespace loupe {
namespace {

/// An input of a step has failed.
struct Blocked : Error {
    explicit Blocked(const std::string& first)
        : Error(fmt::format("needs {}, which failed", first)), cause(first) {}
    std::string cause;
};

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

FileCache::Entry loadSource(FileCache& files, const Source& source, const JobControl& control) {
    std::error_code absent;
    try {
        const bool isBlank = source.noBoxesFor && (file_size(source.file, absent) == 0 || absent);
        if (!isBlank) return files.load(source.file, source.options, control);
    } catch (const AbsentImage&) {
        if (!source.noBoxesFor) throw;
    }
    LoadedFile none = readWrittenBoxes({.literal = Tensor::zeros(DType::Float32, {0, 6})});
    none.format = absentBoxesFormat;
    none.notes = {*source.noBoxesFor + " has no boxes"};
    none.turned = Tensor::zeros(DType::Float32, {0, 5});
    return {none.notes.front(), std::make_shared<const LoadedFile>(std::move(none))};
}

std::shared_ptr<const ResultSummary> summarised(ResultSummary summary, const Tensors& tensors) {
    for (const auto& [name, tensor] : tensors) summary.outputs[name] = {tensor.spec(), tensor.onHost()};
    summary.report.spec = tensors.at("").spec();
    return std::make_shared<const ResultSummary>(std::move(summary));
}

/// An extent that depends on the values counts as 0. Throws Error past the limits on a tensor.
std::size_t leastBytesOf(TensorSpec inferred) {
    std::ranges::replace(inferred.shape, unknownExtent, 0);
    return checkedBytes(inferred.dtype, inferred.shape);
}

bool anyOnDevice(const Tensors& tensors) {
    return std::ranges::any_of(tensors, [](const auto& named) { return !named.second.onHost(); });
}

} // namespace

Run::Run(const RunRequest& request, std::stop_token stop, Session& session, Retention retention)
    : request_(request),
      stop_(std::move(stop)),
      session_(session),
      retention_(retention),
      cpu_(session.backends().lendCpu(request.settings)),
      plan_(request),
      states_(plan_.nodes.size()) {}

RunResult Run::execute() {
    for (; current_ < plan_.nodes.size(); ++current_) {
        visit(current_);
        for (const std::size_t source : plan_.nodes[current_].sources) releaseIfUnread(source);
        releaseIfUnread(current_);
    }
    for (const Reference& reference : request_.wanted) deliver(reference);
    addDeviceTimes();
    return std::move(result_);
}

void Run::addDeviceTimes() {
    if (device_) {
        const auto turn = session_.backends().takeDeviceTurn(stop_);
        Context{*device_, {}, &result_.trace}.waitForDevice("the end of the run");
    }
    for (std::size_t place = 0; place < states_.size(); ++place) {
        if (!states_[place].summary) continue;
        const std::string& name = plan_.nodes[place].name();
        const auto addTimes = [&](const std::vector<QueuedKernel>& kernels, double Report::*total) {
            for (const QueuedKernel& kernel : kernels) {
                TraceSpan span = kernel.work->span();
                span.name = kernel.name;
                span.step = name;
                Report& report = result_.reports.at(name);
                report.*total += span.milliseconds();
                if (!report.cached) result_.trace.push_back(std::move(span));
            }
        };
        addTimes(states_[place].summary->queued, &Report::milliseconds);
        addTimes(states_[place].summary->queuedForExplaining, &Report::explainingMilliseconds);
    }
}

void Run::visit(std::size_t place) {
    const PlannedNode& node = plan_.nodes[place];
    State& state = states_[place];
    throwIfCancelled(stop_);
    if (request_.onStart) request_.onStart(node.name());
    try {
        if (node.input) return load(place);
        prepareStep(place);
        takeFromCache(place);
        if (!state.summary || (node.wanted && state.tensors.empty())) {
            computeWithSources(place);
        } else {
            publish(place, true);
        }
        for (const Finding& finding : state.summary->findings)
            result_.findings.push_back({finding.code, node.name(), finding.message});
        noteMissingScores(*node.step, result_);
    } catch (const DeviceFault&) {
        throw;
    } catch (const std::exception& error) {
        const auto* blocked = dynamic_cast<const Blocked*>(&error);
        state.failedAt = blocked ? blocked->cause : node.name();
        Report& report = result_.reports[node.name()];
        report.isBlocked = blocked != nullptr;
        report.error = dynamic_cast<const std::bad_alloc*>(&error) ? "out of memory" : error.what();
    }
}

void Run::load(std::size_t place) {
    const auto& [name, source] = *plan_.nodes[place].input;
    const Clock::time_point start = Clock::now();
    Fingerprint fingerprint;
    Tensors tensors;
    std::shared_ptr<const LoadedFile> file;
    if (holdsWrittenBoxes(source)) {
        fingerprint.add(holdsTurnedBoxes(source) ? "turned" : "boxes").add(*source.literal);
        file = std::make_shared<const LoadedFile>(readWrittenBoxes(source));
    } else if (source.literal) {
        fingerprint.add(*source.literal);
        tensors[""] = source.literal->detached();
    } else {
        const FileCache::Entry loaded = loadSource(session_.files(), source, {stop_, request_.onProgress});
        fingerprint.add(loaded.stamp);
        file = loaded.file;
    }
    if (file) tensors[""] = file->tensor.detached();
    if (file && file->kind == FileKind::Boxes) {
        tensors["scores"] = file->scores.detached();
        tensors["classes"] = file->classes.detached();
        if (file->turned) tensors["turned"] = file->turned->detached();
    }

    State& state = states_[place];
    state.fingerprint = fingerprint.finish();
    // The cached tensors are the same values, but may already have copies on the device.
    ResultCache::Entry entry = session_.results().find(state.fingerprint, retention_);
    const bool cached = entry.summary != nullptr;
    if (!cached) {
        const TraceSpan span{SpanKind::Load, name, name, false, start, Clock::now()};
        if (file) result_.trace.push_back(span);
        const Report report{.milliseconds = span.milliseconds(), .file = file};
        entry = {summarised({.report = report, .maker = name, .isInput = true}, tensors), tensors};
        session_.results().store(state.fingerprint, entry, retention_);
    }
    state.summary = entry.summary;
    hold(place, std::move(entry.tensors));
    publish(place, cached);
}

void Run::prepareStep(std::size_t place) {
    const Step& step = *plan_.nodes[place].step;
    State& state = states_[place];
    state.attrs = attributesOf(step, [this](const Reference& source) { return valuesAt(source); });
    InputSpecs specs;
    bool smallOnHost = true;
    for (const Port& port : signatureOf(step).ports) {
        const auto wired = step.inputs.find(port.name);
        if (wired == step.inputs.end()) {
            if (port.optional) continue;
            fail("input {} is not connected", port.name);
        }
        const auto [source, output] = resolve(wired->second);
        const ResultSummary::Output& input = states_[source].summary->outputs.at(output);
        specs[port.name] = input.spec;
        smallOnHost &= input.onHost && elementCount(input.spec.shape) <= request_.settings.forward;
    }
    state.inferred = opOf(step).infer(state.attrs, specs);
    leastBytesOf(state.inferred);
    state.placement.emplace(session_.backends().choosePlacement(request_.settings, step, *cpu_, smallOnHost));
    state.fingerprint = fingerprintOf(place);
}

Tensor Run::valuesAt(const Reference& reference) {
    const auto [place, output] = resolve(reference);
    if (states_[place].tensors.empty()) takeFromCache(place);
    if (states_[place].tensors.empty()) computeWithSources(place);
    return toHost(place, output, reference);
}

Tensor Run::toHost(std::size_t place, const std::string& output, const Reference& reference) {
    const Tensor& tensor = states_[place].tensors.at(output);
    if (tensor.onHost()) return tensor;
    Launcher launcher({*cpu_, *cpu_});
    const auto turn = session_.backends().takeDeviceTurn(stop_);
    launcher.setName(tensor, reference.text());
    Tensor values = launcher.onHost(tensor);
    session_.results().countMirrors(states_[place].fingerprint);
    collect(launcher.record(), {});
    return values;
}

std::string Run::fingerprintOf(std::size_t place) const {
    const Step& step = *plan_.nodes[place].step;
    const Placement& placement = *states_[place].placement;
    Fingerprint fingerprint;
    fingerprint.add(step.op).add(step.like).add(placement.backend.name()).add(placement.note);
    if (placement.backend.isDevice()) fingerprint.add(std::to_string(request_.settings.device));
    if (hasRole(&step, OpRole::RunsNetwork)) fingerprint.add(runtimeLibrary().string());
    for (const auto& [name, value] : states_[place].attrs.all())
        fingerprint.add(name).add(settingText(value));
    for (const auto& [port, reference] : step.inputs) {
        fingerprint.add(port).add(states_[plan_.places.at(reference.name)].fingerprint).add(reference.output);
        if (opOf(step).readsHistory) fingerprint.add(reference.name);
    }
    // Two inputs may hold equal values, so a gradient depends on the wiring as well.
    for (const Step* passed : plan_.nodes[place].path) {
        fingerprint.add(passed->name);
        for (const auto& [port, reference] : passed->inputs) fingerprint.add(reference.name);
    }
    return fingerprint.finish();
}

void Run::takeFromCache(std::size_t place) {
    State& state = states_[place];
    ResultCache::Entry entry = session_.results().find(state.fingerprint, retentionOf(place));
    const auto isThere = [&](const std::string& output) { return entry.summary->outputs.contains(output); };
    if (!entry.summary || !std::ranges::all_of(plan_.nodes[place].outputs, isThere)) return;
    state.summary = entry.summary;
    hold(place, std::move(entry.tensors));
}

void Run::computeWithSources(std::size_t goal) {
    // A chain may be thousands of steps long, which is too deep to follow by recursion.
    std::vector<std::size_t> missing{goal};
    std::map<std::size_t, int> readsLeft;
    for (std::size_t i = 0; i < missing.size(); ++i) {
        for (const std::size_t source : plan_.nodes[missing[i]].sources) {
            if (++readsLeft[source] > 1 || !states_[source].tensors.empty()) continue;
            takeFromCache(source);
            if (states_[source].tensors.empty()) missing.push_back(source);
        }
    }
    std::ranges::sort(missing);
    for (const std::size_t place : missing) {
        throwIfCancelled(stop_);
        if (missing.size() > 1 && request_.onStart) request_.onStart(plan_.nodes[place].name());
        computeOne(place);
        for (const std::size_t source : plan_.nodes[place].sources) {
            if (--readsLeft[source] == 0) releaseIfUnread(source);
        }
    }
}

void Run::computeOne(std::size_t place) {
    const PlannedNode& node = plan_.nodes[place];
    // A network's other outputs are its work, and cost nothing more.
    if (node.outputs == node.workingOutputs || hasRole(node.step, OpRole::RunsNetwork))
        return compute(place, node.outputs, nullptr);
    auto timed = session_.results().find(states_[place].fingerprint, Retention::SummaryOnly).summary;
    if (timed && !timed->isTimedAlone) timed.reset();
    if (!timed && request_.timesOpsApart) {
        compute(place, node.workingOutputs, nullptr);
        timed = states_[place].summary;
    }
    compute(place, node.outputs, timed.get());
}

void Run::compute(std::size_t place, const std::set<std::string>& outputs, const ResultSummary* timed) {
    const PlannedNode& node = plan_.nodes[place];
    State& state = states_[place];
    requireRoomFor(leastBytesOf(state.inferred));
    Computation computation{request_,
                            stop_,
                            runOf(place),
                            {},
                            state.inferred,
                            outputs,
                            {{}, &session_.networks(), &request_.settings}};
    for (const auto& [port, reference] : node.step->inputs) {
        if (const auto& file = states_[plan_.places.at(reference.name)].summary->report.file)
            computation.around.files[port] = file;
    }
    for (const Step* passed : node.path) computation.path.push_back(runOf(plan_.places.at(passed->name)));

    const bool usesDevice =
        state.placement->backend.isDevice() || std::ranges::any_of(node.sources, [&](std::size_t source) {
            return anyOnDevice(states_[source].tensors);
        });
    const auto turn = usesDevice ? session_.backends().takeDeviceTurn(stop_) : std::unique_lock<std::mutex>();
    Computation::Outcome outcome = computation.runOn(*state.placement);
    if (timed) outcome.record.trace.front().name += ", for its Why";
    collect(outcome.record, node.name());

    ResultCache& cache = session_.results();
    if (usesDevice) {
        for (const std::size_t source : node.sources) cache.countMirrors(states_[source].fingerprint);
    }
    // Extra outputs that an earlier run asked for stay with the new ones.
    outcome.outputs.merge(cache.find(state.fingerprint, Retention::SummaryOnly).tensors);
    ResultSummary summary{.report = outcome.report,
                          .findings = std::move(outcome.record.findings),
                          .maker = node.name(),
                          .queued = outcome.record.queued,
                          .isTimedAlone = timed || outputs == node.workingOutputs};
    if (timed) {
        summary.report.explainingMilliseconds =
            std::exchange(summary.report.milliseconds, timed->report.milliseconds);
        summary.queuedForExplaining = std::exchange(summary.queued, timed->queued);
    }
    state.summary = summarised(std::move(summary), outcome.outputs);
    if (!outcome.record.queued.empty()) device_ = &state.placement->backend;
    cache.store(state.fingerprint, {state.summary, outcome.outputs}, retentionOf(place));
    hold(place, std::move(outcome.outputs));
    publish(place, false);
}

StepRun Run::runOf(std::size_t place) const {
    const Step& step = *plan_.nodes[place].step;
    StepRun run{&step, &opOf(step), states_[place].attrs, {}, states_[place].tensors};
    for (const auto& [port, reference] : step.inputs) {
        const auto [source, output] = resolve(reference);
        run.inputs[port] = states_[source].tensors.at(output);
    }
    return run;
}

Retention Run::retentionOf(std::size_t place) const {
    return plan_.nodes[place].wanted ? retention_ : Retention::Intermediate;
}

void Run::hold(std::size_t place, Tensors tensors) {
    for (const auto& [output, tensor] : tensors) {
        if (++holders_[tensor.buffer().data()] == 1) heldBytes_ += tensor.buffer().bytes();
    }
    for (const auto& [output, tensor] : std::exchange(states_[place].tensors, std::move(tensors))) {
        if (--holders_[tensor.buffer().data()] == 0) heldBytes_ -= tensor.buffer().bytes();
    }
}

void Run::releaseIfUnread(std::size_t place) {
    // An input's report holds its file, so letting go of its tensors would free nothing.
    const PlannedNode& node = plan_.nodes[place];
    if (node.step && !node.wanted && node.lastReader <= current_) hold(place, {});
}

void Run::requireRoomFor(std::size_t bytes) const {
    // A small result is let through, since it may be what a large one was made for.
    if (bytes < (1 << 20) || heldBytes_ + bytes <= memoryBudget()) return;
    fail(
        "its result takes {} MiB, which with the {} MiB of those before it is over the memory budget of {} "
        "MiB",
        bytes >> 20, heldBytes_ >> 20, memoryBudget() >> 20);
}

void Run::publish(std::size_t place, bool cached) {
    Report& report = result_.reports[plan_.nodes[place].name()] = states_[place].summary->report;
    report.fingerprint = states_[place].fingerprint;
    report.cached = cached;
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
    try {
        const auto [place, output] = resolve(reference);
        result_.tensors.insert_or_assign(reference, toHost(place, output, reference).detached());
    } catch (const DeviceFault&) {
        throw;
    } catch (const Blocked&) {
        result_.missing[reference] = result_.reports.at(reference.name).error;
    } catch (const Error& error) {
        result_.missing[reference] = error.what();
    }
}

std::pair<std::size_t, std::string> Run::resolve(const Reference& reference) const {
    const auto found = plan_.places.find(reference.name);
    if (found == plan_.places.end())
        throw Error(unknownWord("name", reference.name, request_.experiment.names()));
    const State& state = states_[found->second];
    if (state.failedAt) throw Blocked(*state.failedAt);
    const LoadedFile* file = state.summary->report.file.get();
    if (file && file->kind == FileKind::Boxes && reference.output == "boxes") return {found->second, ""};
    if (state.summary->outputs.contains(reference.output)) return {found->second, reference.output};
    if (!file) fail("{} has no output \"{}\"", reference.name, reference.output);
    if (file->kind == FileKind::Boxes && file->outlines.empty())
        fail("{} has no .{}: its boxes are upright", reference.name, reference.output);
    if (file->kind == FileKind::Boxes)
        fail("{} has no .{}: its boxes are normalised, so set its option \"size\"", reference.name,
             reference.output);
    fail("{} has no .{}: its file was read as {} {}, not as boxes{}", reference.name, reference.output,
         file->kind == FileKind::Image ? "an image,"
         : file->model                 ? "a model,"
                                       : "an array,",
         specText(file->tensor.spec()),
         file->alternatives.empty() ? "" : "; set the input's box_format or format to read it as boxes");
}

} // namespace loupe
