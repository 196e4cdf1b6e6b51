#include "engine/runtime/computation.h"

#include <fmt/format.h>

#include "kernels/device_fault.h"

namespace loupe {
namespace {

void noteLackingDTypes(Launcher& launcher, const StepRun& run, DType result) {
    const FrameworkRules* rules = run.op->findFramework(run.step->like);
    if (!rules) return;
    const DType source = run.inputs.at(signatureOf(*run.step).ports.front().name).dtype();
    const bool lacksSource = rules->lacksInput(source);
    if (!lacksSource && !rules->lacksResult(result)) return;
    launcher.raise(
        "framework-lacks-dtype",
        fmt::format("{} has no {} {} {}, so its nearest rule is used.", frameworkTitle(rules->framework),
                    run.op->name, lacksSource ? "of" : "to", nameOf(lacksSource ? source : result)));
}

void describePlace(Report& report, const Placement& placement, const Launcher::Record& record) {
    if (!record.runtime.empty()) {
        report.backend = record.runtime;
        report.note = record.runtimeNote;
        return;
    }
    const bool handedOver = !record.handovers.empty();
    report.backend = (handedOver && !record.usedPlaced ? placement.host : placement.backend).name();
    report.note = handedOver ? fmt::format("{}{}", record.usedPlaced ? "partly on cpu: " : "",
                                           fmt::join(record.handovers, "; "))
                             : placement.note;
}

} // namespace

Computation::Outcome Computation::runOn(const Placement& placement) const {
    try {
        return attemptOn(placement);
    } catch (const DeviceFault& fault) {
        if (!placement.backend.isDevice()) throw;
        return attemptOn({placement.host, placement.host, fault.what()});
    }
}

Computation::Outcome Computation::attemptOn(const Placement& placement) const {
    const Step& step = *run.step;
    Launcher launcher({placement.backend, placement.host, step.name, stop, request.onKernel});
    const auto nameInputsOf = [&](const StepRun& reader) {
        for (const auto& [port, tensor] : reader.inputs)
            launcher.setName(tensor, reader.step->inputs.at(port).text());
    };
    nameInputsOf(run);
    std::vector<const StepRun*> passed;
    for (const StepRun& earlier : path) nameInputsOf(*passed.emplace_back(&earlier));
    std::optional<History> history;
    if (run.op->readsHistory)
        history.emplace(request.experiment, step.inputs.at("wrt"), step.inputs.at("of"), passed);

    const Clock::time_point start = Clock::now();
    Call call({launcher, run.attrs, run.inputs}, inferred, wantedOutputs, history ? &*history : nullptr);
    call.around = around;
    run.op->run(call);
    const TraceSpan span{SpanKind::Step, step.name, step.name, false, start, Clock::now()};
    noteLackingDTypes(launcher, run, inferred.dtype);

    Outcome outcome{
        std::move(call.outputs), {.milliseconds = span.milliseconds()}, std::move(launcher.record())};
    describePlace(outcome.report, placement, outcome.record);
    outcome.report.mayHaveFlushed = outcome.record.mayHaveFlushed;
    for (const TraceSpan& part : outcome.record.trace) {
        // The run adds the time of the step's own kernels on the device, once they are done.
        if (part.kind == SpanKind::Build || part.kind == SpanKind::Wait)
            outcome.report.milliseconds -= part.milliseconds();
    }
    for (const Transfer& transfer : outcome.record.transfers) {
        // What a step reads back of its own making is part of running it.
        if (!outcome.report.readBack && transfer.toHost &&
            Reference::parse(transfer.tensor).name != step.name)
            outcome.report.readBack = transfer;
    }
    outcome.record.trace.insert(outcome.record.trace.begin(), span);
    return outcome;
}

} // namespace loupe
