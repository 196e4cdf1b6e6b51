#include <algorithm>

#include "app/new_model.h"
#include "app/run_options.h"
#include "app/verbs.h"
#include "engine/edit/dropped_files.h"
#include "engine/edit/starters.h"
#include "engine/graph/experiment_file.h"
#include "engine/io/paths.h"
#include "engine/model/open_model.h"
#include "engine/runtime/file_cache.h"
#include "engine/runtime/session.h"

namespace loupe {
namespace {

/// A file that reads with the options gets them. One that they do not suit is read without.
std::vector<DroppedFile> readFiles(const Words& names, const Settings& options, FileCache& cache) {
    std::vector<DroppedFile> files;
    std::string objection;
    for (const std::string& name : names) {
        Source source{tidyPath(name), options};
        try {
            files.push_back({source, cache.load(source.file, options).file});
        } catch (const AmbiguousFile&) {
            throw;
        } catch (const Error& error) {
            objection = error.what();
            source.options.clear();
            try {
                files.push_back({source, cache.load(source.file, {}).file});
            } catch (const AmbiguousFile&) {
                throw Error(objection);
            }
        }
    }
    if (!options.empty() &&
        std::ranges::all_of(files, [](const DroppedFile& file) { return file.source.options.empty(); })) {
        throw Error(objection);
    }
    return files;
}

} // namespace

ExitStatus newVerb(Command& command) {
    std::string opName, output;
    Words names, assignments, feeds;
    command.positional("OP", opName, "'model', or an op as 'ops' lists them.");
    command.positionals("FILE", names, "A model and a photo; or images, arrays and box files.");
    command.option("-o,--output", "EXPERIMENT", output, "The .loupe.json file to write.", true);
    command.repeated(
        "--option", "KEY=VALUE", assignments,
        "How to read the files that take this option. For a model: " + listed(modelOptionNames()) + ".");
    command.repeated("--input", "NAME=FILE", feeds,
                     "Feed a model's input, or cut its graph at an inner tensor and feed that.");
    addRuntimeOption(command);
    command.parse();
    const Op* op = findOp(opName);
    Words known = namesOf(allOps());
    known.emplace_back("model");
    if (!op && opName != known.back()) throw Error(unknownWord("op", opName, known));
    if (!output.ends_with(".json")) fail("{}: an experiment's name must end in .loupe.json", output);
    if (!op) return newModel(names, feeds, assignments, output);
    if (!feeds.empty()) fail("--input is for 'new model'");

    Executor executor;
    RunRequest request{.alsoReport = AlsoReport::Everything};
    Experiment& experiment = request.experiment;
    addFiles(experiment, readFiles(names, parseFileOptions(assignments), executor.session().files()));
    for (const Input& input : experiment.inputs) request.wanted.push_back({input.name, ""});

    // Boxes have brought their own nms step.
    if (op->role != OpRole::KeepsBoxes || experiment.steps.empty()) {
        addStarter(experiment, *op, experiment.inputs.front().name, executor.run(request));
    }
    if (printFailures(experiment, executor.run(request))) return Failed;
    saveKeepingBackup(experiment, output);
    return Fine;
}

} // namespace loupe
