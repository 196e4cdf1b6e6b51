#include <algorithm>

#include "app/cause_options.h"
#include "app/child_process.h"
#include "app/verbs.h"
#include "engine/analysis/compare/expectations.h"
#include "engine/analysis/diagnose/feeding_story.h"
#include "engine/analysis/findings/findings.h"
#include "engine/analysis/quoting.h"
#include "engine/export/capture_folder.h"
#include "engine/graph/experiment_file.h"

namespace loupe {
namespace {

/// Returns the folder whose sitecustomize.py starts the recorder: as installed, or else in the checkout.
std::filesystem::path startupFolder() {
    const std::filesystem::path programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    for (const auto& packages :
         {programs / LOUPE_PYTHON_FROM_PROGRAM, programs.parent_path() / "app/python"}) {
        if (const auto folder = packages / "tensorloupe/recording/startup";
            std::filesystem::is_directory(folder))
            return folder.lexically_normal();
    }
    fail("the Python package that records calls is not installed beside this program");
}

/// Says of each call whether its step gives what the program got.
std::string callsText(const Experiment& experiment, const RunResult& result) {
    std::string text;
    for (const Step& step : experiment.steps) {
        std::string verdict;
        for (const Expectation& expectation : experiment.expectations) {
            if (expectation.of.name != step.name || verdict.starts_with("differs")) continue;
            const std::string problem = checkExpectation(expectation, result);
            verdict = !problem.empty()       ? "differs: " + problem
                      : expectation.rtol > 0 ? "reproduced, but for rounding"
                                             : "reproduced";
        }
        if (!verdict.empty())
            text += fmt::format("  {:<20} {:<20} {}\n", printable(step.calledAt.value_or("")), step.name,
                                verdict);
    }
    return text;
}

void finishCapture(CaptureFolder& folder, const Words& words, const std::string& output, int status) {
    Experiment experiment = folder.finish();
    const auto printNote = [](const std::string& note) {
        printAside("{}{}", note, note.empty() ? "" : "\n");
    };
    if (experiment.inputs.empty()) {
        printMessage(fmt::format(
            "no call was recorded, so nothing is written.{}",
            status == 0 ? " Nothing is seen in a Python that is started with -I, -E or -S." : ""));
        return printNote(experiment.note);
    }
    experiment.title = fmt::format("{}", fmt::join(words, " "));
    saveExperiment(experiment, output);

    const Executor executor;
    const RunResult result =
        executor.run({experiment, {}, expectedReferences(experiment), AlsoReport::Everything});
    printMessage("recorded these calls");
    printAside("{}", callsText(experiment, result));
    printNote(experiment.note);
    for (const DetailedFinding& finding : findingsOf(executor, experiment, {}, result)) {
        const Step* step = experiment.findStep(finding.step);
        printAside("finding: {} at {}: {} [{}]\n", finding.step,
                   printable(step ? step->calledAt.value_or("") : ""), finding.message, finding.code);
    }
    const FeedingStory story =
        feedingStoryOf(executor.forTrials(), experiment, ProgressLine("relating").control());
    for (const std::string& sentence : story.sentences) {
        printNote(printable(sentence));
        experiment.note += (experiment.note.empty() ? "" : "\n") + sentence;
    }
    saveExperiment(experiment, output);
    printAside("To look at the calls: tensorloupe {}\n", quotedForShell(output));
    if (!story.wholePipeline) return;
    const std::filesystem::path whole = std::filesystem::proximate(folder.wholePipeline());
    saveExperiment(*story.wholePipeline, whole);
    printAside("To look at the model, prepared your way: tensorloupe {}\n", quotedForShell(whole.string()));
}

} // namespace

ExitStatus captureVerb(Command& command) {
    std::string output = "capture.loupe.json";
    Words words;
    command.option(
        "-o,--output", "EXPERIMENT", output,
        "The experiment to write; capture.loupe.json by default. Its tensors go in a folder beside it.");
    command.positionals("COMMAND", words,
                        "After --, what starts your program, such as: python detect.py photo.jpg");
    command.parse();

    const char* searched = std::getenv("PYTHONPATH");
    const std::string pythonPath =
        startupFolder().string() + (searched && *searched ? fmt::format(":{}", searched) : "");
    CaptureFolder folder(output);
    const int status = runToTheEnd(
        words, {{"PYTHONPATH", pythonPath}, {"TENSORLOUPE_RECORDING", folder.recording().string()}});
    try {
        finishCapture(folder, words, output, status);
    } catch (const std::exception& error) {
        printMessage(error.what());
        if (status == 0) return Failed;
    }
    return static_cast<ExitStatus>(status);
}

} // namespace loupe
