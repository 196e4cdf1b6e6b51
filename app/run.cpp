#include <algorithm>
#include <sstream>

#include "app/run_options.h"
#include "app/run_output.h"
#include "app/verbs.h"
#include "engine/analysis/expectations.h"
#include "engine/graph/overrides.h"
#include "engine/io/npy.h"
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

/// The first run's result, with each step's median time and every run's trace.
RunResult runRepeatedly(const RunRequest& request, int repeats) {
    Executor executor;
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
    Words printLists, saveAssignments;
    std::string traceFile;
    int repeats = 1;
    command.repeated("--print", "REF,REF", printLists, "Print these tensors.");
    command.repeated("--save", "REF=FILE", saveAssignments, "Save a tensor as .npy.");
    command.number("--repeat", repeats, 1, 1000000, "Run every step N times, and report the median.");
    command.option("--trace", "FILE", traceFile, "Write Chrome trace events.");
    command.parse();

    RunRequest request = options.request();
    const Experiment& experiment = request.experiment;
    const std::vector<Reference> printed = referencesIn(printLists);
    within("--print", [&] { validate(experiment, printed); });
    request.wanted = expectedReferences(experiment);
    request.wanted.insert(request.wanted.end(), printed.begin(), printed.end());

    std::vector<std::pair<Reference, std::string>> saves;
    for (const std::string& text : saveAssignments) {
        within("--save " + text, [&] {
            const auto [reference, file] = splitAssignment(text, "REF=FILE");
            validate(experiment, request.wanted.emplace_back(Reference::parse(reference)));
            if (!file.ends_with(".npy")) fail("the file's name must end in .npy");
            saves.emplace_back(request.wanted.back(), file);
        });
    }

    const RunResult result = runRepeatedly(request, repeats);
    RunOutput output{experiment, result, printed};
    for (const Expectation& expectation : experiment.expectations)
        output.verdicts.push_back(checkExpectation(expectation, result));
    fmt::print("{}", options.json ? output.json() : output.text());
    std::fflush(stdout); // So that messages follow it on a terminal.
    const bool failed = printFailures(experiment, result);

    for (const auto& [reference, file] : saves) {
        if (const Tensor* tensor = result.find(reference)) saveNpy(file, *tensor);
    }
    if (!traceFile.empty()) writeFileAtomically(traceFile, {chromeTrace(result.trace)});
    if (failed) return Failed;
    return std::ranges::all_of(output.verdicts, &std::string::empty) ? Fine : Differs;
}

} // namespace loupe
