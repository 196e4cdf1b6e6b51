#include "engine/export/script.h"

#include <algorithm>

#include "engine/analysis/trials.h"
#include "engine/export/data.h"
#include "engine/export/file_names.h"
#include "engine/export/scripts/writer.h"
#include "engine/graph/history.h"
#include "engine/io/write_file.h"

namespace loupe {
namespace {

using namespace scripts;

bool isMorphology(const Step& step) {
    return step.op == "dilation2d" || step.op == "erosion2d";
}

bool hasGradients(std::string_view framework) {
    return framework == "tensorflow" || framework == "torch" || framework == "tfjs";
}

std::vector<const Step*> pathOf(const Experiment& experiment, const Step& step) {
    if (step.op != "gradient" || !step.inputs.contains("of") || !step.inputs.contains("wrt")) return {};
    return stepsBetween(experiment, step.inputs.at("wrt"), step.inputs.at("of"));
}

/// A step with no `like` goes to the framework whose rules are nearest to the default.
std::string frameworkOf(const Experiment& experiment, const Step& step) {
    if (!step.like.empty()) return step.like;
    if (step.op == "cast") return "numpy";
    if (step.op != "gradient") return "tensorflow";
    const std::vector<const Step*> path = pathOf(experiment, step);
    const bool torchLacksIt = std::ranges::any_of(
        path, [](const Step* passed) { return isMorphology(*passed) || passed->op == "resize_bilinear"; });
    for (const Step* passed : path) {
        if (hasGradients(passed->like) && !(torchLacksIt && passed->like == "torch")) return passed->like;
    }
    return torchLacksIt ? "tensorflow" : "torch";
}

bool namesFramework(const Experiment& experiment, const Step& step) {
    return !step.like.empty() || std::ranges::any_of(pathOf(experiment, step), hasGradients, &Step::like);
}

RunResult runFor(const Experiment& experiment, const RunSettings& settings, const Step& step,
                 const ExportControl& control) {
    RunRequest request{experiment, settings, {{step.name, ""}}};
    std::vector<const Step*> steps = pathOf(experiment, step);
    steps.push_back(&step);
    for (const Step* repeated : steps) {
        for (const auto& [port, source] : repeated->inputs) request.wanted.push_back(source);
    }
    return runNeededSteps(request, control.stop);
}

} // namespace

std::string scriptExtension(const Experiment& experiment, const Step& step) {
    return frameworkOf(experiment, step) == "tfjs" ? ".js" : ".py";
}

ScriptReport exportScript(const Experiment& experiment, const RunSettings& settings, const std::string& name,
                          const std::filesystem::path& path, const ExportControl& control) {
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

    const RunResult result = runFor(experiment, settings, *step, control);
    const Tensor& ours = requireTensor(experiment, result, {name, ""});
    Writer writer(experiment, result, framework);
    within(fmt::format("step \"{}\"", name), [&] {
        const auto write = step->op == "nms"         ? writeNms
                           : hasGradients(framework) ? writeTensorStep
                           : isMorphology(*step)     ? writeArrayMorphology
                                                     : writeArrayCast;
        write(writer, *step);
    });
    writer.data("ours", ours);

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
