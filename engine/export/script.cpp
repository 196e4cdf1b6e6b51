#include "engine/export/script.h"

#include <algorithm>

#include "engine/analysis/runs.h"
#include "engine/export/data.h"
#include "engine/export/file_names.h"
#include "engine/export/scripts/dialect.h"
#include "engine/graph/history.h"
#include "engine/io/write_file.h"
#include "engine/io/write_guard.h"

namespace loupe {
namespace {

using namespace scripts;

std::vector<const Step*> pathOf(const Experiment& experiment, const Step& step) {
    if (!opOf(step).readsHistory || !step.inputs.contains("of") || !step.inputs.contains("wrt")) return {};
    return stepsBetween(experiment, step.inputs.at("wrt"), step.inputs.at("of"));
}

/// A step with no `like` goes to the framework whose rules are nearest to the default.
std::string frameworkOf(const Experiment& experiment, const Step& step) {
    if (!step.like.empty()) return frameworkFamily(step.like);
    const auto nearest = opOf(step).script.defaultFramework;
    return nearest ? nearest(experiment, step) : "tensorflow";
}

bool namesFramework(const Experiment& experiment, const Step& step) {
    return !step.like.empty() || std::ranges::any_of(pathOf(experiment, step), [](const Step* each) {
        return hasDialect(frameworkFamily(each->like));
    });
}

RunResult runFor(const Executor& executor, const Experiment& experiment, const RunSettings& settings,
                 const Step& step, const JobControl& control) {
    RunRequest request{experiment, settings, {{step.name, ""}}};
    std::vector<const Step*> steps = pathOf(experiment, step);
    steps.push_back(&step);
    for (const Step* repeated : steps) {
        for (const auto& [port, source] : repeated->inputs) request.wanted.push_back(source);
    }
    return executor.run(request, control.stop);
}

void writeStep(Writer& writer, const Step& step) {
    const ScriptHooks& hooks = opOf(step).script;
    const bool isExpression = hasDialect(writer.framework) && (hooks.counterpart || hooks.expression);
    if (hooks.write && !isExpression) return hooks.write(writer, step);
    if (!hasDialect(writer.framework)) fail("a script cannot repeat {} in {}", step.op, writer.title());
    Dialect dialect(writer);
    Operands operands;
    for (const auto& [port, source] : step.inputs) {
        if (signatureOf(step).findPort(port)->role != PortRole::AttributeValue)
            operands[port] = dialect.load(port, writer.atPort(step, port));
    }
    dialect.deliver(dialect.apply(step, operands, writer.result.reports.at(step.name).spec.dtype));
}

} // namespace

std::string scriptExtension(const Experiment& experiment, const Step& step) {
    return frameworkOf(experiment, step) == "tfjs" ? ".js" : ".py";
}

ScriptReport exportScript(const Executor& executor, const Experiment& experiment, const RunSettings& settings,
                          const std::string& name, const std::filesystem::path& path,
                          const JobControl& control) {
    validate(experiment, Reference{name, ""});
    const Step* step = experiment.findStep(name);
    if (!step) fail("{} is an input, and a script repeats a step", name);
    const bool javaScript = extensionOf(path) == ".js";
    const std::string framework =
        javaScript && !namesFramework(experiment, *step) ? "tfjs" : frameworkOf(experiment, *step);
    if (javaScript != (framework == "tfjs")) {
        fail("{}: step \"{}\" is like {}, whose scripts are {}", path.string(), name,
             frameworkTitle(framework),
             javaScript ? "Python; end the name in .py" : "JavaScript; end the name in .js");
    }

    const RunResult result = runFor(executor, experiment, settings, *step, control);
    const Tensor& ours = requireTensor(experiment, result, {name, ""});
    Writer writer(experiment, result, framework);
    within(fmt::format("step \"{}\"", name), [&] { writeStep(writer, *step); });
    writer.data("ours", ours);

    WriteGuard::check(path);
    ScriptReport report{framework, {}, writer.notes};
    const std::string dataName =
        safeFileName(path.stem().string()) + (javaScript ? "-data.json" : "-data.npz");
    if (const std::string bytes = writer.dataFileBytes(control); !bytes.empty()) {
        report.dataFile = path.parent_path() / dataName;
        writeFileAtomically(report.dataFile, {bytes}, control.stop);
    }
    // With the data in place, a cancel now would leave a pair that does not match.
    writeFileAtomically(path, {writer.text(*step, dataName)},
                        report.dataFile.empty() ? control.stop : std::stop_token());
    return report;
}

} // namespace loupe
