#include "engine/analysis/compare/compare.h"

#include "app/cause_options.h"
#include "app/run_options.h"
#include "app/verbs.h"
#include "engine/export/open_experiment.h"
#include "engine/graph/baselines.h"
#include "engine/graph/experiment_file.h"
#include "engine/io/loader/load_file.h"

namespace loupe {
namespace {

ExitStatus report(const Comparison& comparison, bool json) {
    printOut("{}", json ? comparisonJson(comparison) : comparisonText(comparison));
    std::fflush(stdout);
    for (const StepComparison& step : comparison.steps) {
        if (!step.error.empty() && !comparison.repeatsFailure(step))
            printMessage(fmt::format("{} failed {}", step.reference.text(), step.error));
    }
    return comparison.failed() ? Failed : comparison.differs ? Differs : Fine;
}

/// Options that only one of the two files has a use for go to that one.
Source sourceAt(const std::string& path, const Settings& options, bool mayGoWithout) {
    Source source{std::filesystem::absolute(path), options};
    try {
        if (mayGoWithout && !options.empty()) loadFile(source.file, options);
    } catch (const Error&) {
        source.options.clear();
    }
    return source;
}

/// With no reference, it takes the one that was frozen last.
void turnToBaseline(CompareRequest& request) {
    const Input* baseline = nullptr;
    for (const Input& input : request.experiment.inputs) {
        if (isBaseline(input.source) && (!request.reference || input.source.baselineOf == request.reference))
            baseline = &input;
    }
    if (!baseline)
        fail("{} has no baseline; 'tensorloupe baseline' freezes one",
             request.reference ? request.reference->text() : "the experiment");
    request.against = {.kind = CompareTarget::Kind::File, .file = baseline->source};
    request.reference = baseline->source.baselineOf;
}

} // namespace

ExitStatus compareVerb(Command& command) {
    RunOptions options(command);
    std::string second;
    Words withs;
    command.positional(
        "REF", second,
        "Compare only this and what leads to it. Or two tensor files, in place of EXPERIMENT and REF.",
        false);
    command.repeated("--with", "WHAT", withs,
                     "A backend; a framework, default or all; float16, bfloat16 or int8; STEP.ATTR=VALUE, "
                     "which repeats; baseline; a file; or another .onnx model.");
    const ToleranceOptions tolerances(command);
    command.parse();

    if (withs.empty() && !second.empty() && !isExperimentFile(options.path())) {
        const Settings fileOptions = options.fileOptions();
        const Source here = sourceAt(options.path(), fileOptions, true);
        const Source there = sourceAt(second, fileOptions, !here.options.empty());
        return report(compareFiles(here, there, tolerances.tolerance()), options.json);
    }
    const bool wantsTable = withs == Words{"all"};
    const bool wantsBaseline = withs == Words{"baseline"} && !std::filesystem::is_regular_file(withs[0]);
    const CompareTarget against = wantsTable || wantsBaseline ? CompareTarget{} : targetFrom(withs);
    const bool isFile = against.kind == CompareTarget::Kind::File;
    const RunRequest run = isFile ? options.requestBesideFile() : options.request();
    CompareRequest request{run.experiment, run.settings, against, {}, tolerances.tolerance()};
    request.comparesLayers = true;
    request.alwaysRelates = true;
    if (isFile) request.against.file.options = options.fileOptions();
    if (!second.empty()) request.reference = Reference::parse(second);
    if (wantsBaseline) turnToBaseline(request);

    Executor executor;
    if (!wantsTable) {
        const Comparison comparison = compare(executor, request, ProgressLine("comparing").control());
        return report(comparison, options.json);
    }
    const FrameworkTable table = compareFrameworks(executor, request, ProgressLine("comparing").control());
    printOut("{}", options.json ? frameworkTableJson(table) : frameworkTableText(table));
    return table.groups > 1 ? Differs : Fine;
}

} // namespace loupe
