#include <algorithm>
#include <sstream>

#include "app/batch.h"
#include "app/run_options.h"
#include "app/run_output.h"
#include "app/verbs.h"
#include "engine/analysis/compare/expectations.h"
#include "engine/edit/overrides.h"
#include "engine/io/write_file.h"
#include "engine/runtime/chrome_trace.h"

namespace loupe {
namespace {

std::vector<Reference> referencesIn(const Words& lists) {
    std::vector<Reference> references;
    for (const std::string& list : lists) {
        std::istringstream stream(list);
        for (std::string text; std::getline(stream, text, ',');) {
            const Reference reference = Reference::parse(text);
            if (std::ranges::count(references, reference) == 0) references.push_back(reference);
        }
    }
    return references;
}

std::vector<BatchFolder> foldersIn(const Words& assignments) {
    std::vector<BatchFolder> folders;
    for (const std::string& text : assignments) {
        const auto [input, folder] = within("--each", [&] { return splitAssignment(text, "NAME=FOLDER"); });
        folders.push_back({input, folder});
    }
    return folders;
}

/// Returns the first run's result, with each step's median time and every run's trace.
RunResult runRepeatedly(Executor& executor, const RunRequest& request, int repeats) {
    RunResult result = executor.run(request);
    std::map<std::string, std::vector<double>> times;
    for (const auto& [name, report] : result.reports) times[name].push_back(report.milliseconds);
    for (int repeat = 1; repeat < repeats; ++repeat) {
        executor.forgetResults();
        const RunResult again = executor.run(request);
        for (const auto& [name, report] : again.reports) times[name].push_back(report.milliseconds);
        result.trace.insert(result.trace.end(), again.trace.begin(), again.trace.end());
    }
    for (auto& [name, samples] : times) {
        std::ranges::sort(samples);
        result.reports[name].milliseconds =
            (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
    }
    return result;
}

} // namespace

ExitStatus runVerb(Command& command) {
    RunOptions options(command);
    Words printLists, saveAssignments, eachAssignments;
    std::string traceFile, outFolder;
    int repeats = 1;
    command.repeated("--print", "REF,REF", printLists, "Print these tensors.");
    command.repeated("--save", "REF=FILE", saveAssignments,
                     "Save data, in the format that the name ends in.");
    command.number("--repeat", repeats, 1, 1000000, "Run every step N times, and report the median.");
    command.option("--trace", "FILE", traceFile, "Write Chrome trace events.");
    command.repeated("--each", "NAME=FOLDER", eachAssignments,
                     "Run with each file of a folder as that input.");
    command.option("--out", "FOLDER", outFolder, "Where --each puts its results and summary.csv.");
    command.parse();
    if (eachAssignments.empty() != outFolder.empty()) fail("--each NAME=FOLDER and --out FOLDER go together");
    if (!outFolder.empty() && (repeats > 1 || !traceFile.empty()))
        fail("--repeat and --trace are for a single run, and do not go with --each");

    RunRequest request = options.request();
    const Experiment& experiment = request.experiment;
    within("--trace", [&] { WriteGuard::check(traceFile); });
    const std::vector<Reference> printed = referencesIn(printLists);
    within("--print", [&] { validate(experiment, printed); });
    request.alsoReport = AlsoReport::Everything;
    request.timesOpsApart = true;
    request.wanted = expectedReferences(experiment);
    request.wanted.insert(request.wanted.end(), printed.begin(), printed.end());

    std::vector<DataRequest> saves;
    for (const std::string& text : saveAssignments) {
        within("--save " + text, [&] {
            const auto [reference, file] = splitAssignment(text, "REF=FILE");
            if (eachAssignments.empty()) {
                options.guard().allowFeedingBack(file);
                WriteGuard::check(file);
            }
            saves.push_back({Reference::parse(reference), file});
            std::ranges::copy(dataReferences(experiment, saves.back()), std::back_inserter(request.wanted));
        });
    }
    if (!outFolder.empty()) {
        return runEach({experiment, request.settings, foldersIn(eachAssignments), outFolder, saves, printed},
                       options.json);
    }

    Executor executor;
    const RunResult result = runRepeatedly(executor, request, repeats);
    RunOutput output{experiment, result, printed, findingsOf(executor, experiment, request.settings, result)};
    for (const Expectation& expectation : experiment.expectations)
        output.verdicts.push_back(checkExpectation(expectation, result));
    if (options.json)
        output.writeJson(printText);
    else
        output.writeText(printText);
    std::fflush(stdout); // So that messages follow it on a terminal.
    const bool failed = printFailures(experiment, result);

    for (const DataRequest& save : saves) {
        if (!result.missing.contains(save.subject)) saveData(experiment, result, save);
    }
    if (!traceFile.empty()) writeFileAtomically(traceFile, {chromeTrace(result.trace)});
    if (failed) return Failed;
    return std::ranges::all_of(output.verdicts, &std::string::empty) ? Fine : Differs;
}

} // namespace loupe
