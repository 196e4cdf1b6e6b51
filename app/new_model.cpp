#include "app/new_model.h"

#include <algorithm>

#include "app/cause_options.h"
#include "app/run_options.h"
#include "engine/analysis/setting_changes.h"
#include "engine/boxes/resolve.h"
#include "engine/edit/overrides.h"
#include "engine/graph/experiment_file.h"
#include "engine/io/paths.h"
#include "engine/model/open_model.h"
#include "engine/runtime/session.h"

namespace loupe {
namespace {

Source sourceNamed(const std::string& name) {
    return {tidyPath(name)};
}

void printAssumptions(const OpenedModel& model) {
    constexpr std::size_t mostRunnersUp = 3;
    if (!model.recipes.empty()) {
        printOut("head     {} (--option head={})\n", model.headTitle, model.head);
        printOut("photo    {}: {}\n         {}\n", model.recipes.front().label,
                 model.recipes.front().evidence, model.reason);
    }
    for (const std::string& assumption : model.assumptions) printOut("assumed  {}\n", assumption);
    for (std::size_t i = 1; i < std::min(mostRunnersUp + 1, model.recipes.size()); ++i) {
        SettingChanges changes;
        for (const auto& [target, value] : model.recipes[i].settings) {
            if (model.recipes.front().settings.at(target) != value) changes.push_back({target, value});
        }
        printOut("{:<9}{}: {}\n           {}\n", i == 1 ? "else" : "", model.recipes[i].label,
                 model.recipes[i].evidence, changesAsFlags(changes));
    }
}

void printDetections(const BoxSet& set) {
    constexpr Index mostDetections = 5;
    printOut("\n{}\n", counted(set.size(), "detection"));
    for (Index i = 0; i < std::min(mostDetections, set.size()); ++i) {
        const Corners& box = set.boxes[i].corners;
        printOut("  {:<14} {:.2f}  {:.0f} {:.0f} {:.0f} {:.0f}\n", set.className(i), set.boxes[i].score,
                 box[0], box[1], box[2], box[3]);
    }
    if (set.size() > mostDetections) printOut("  and {} more\n", grouped(set.size() - mostDetections));
}

void printTopClasses(const Step& step, const RunResult& result) {
    const Tensor &chances = *result.find({step.name}), &classes = *result.find({step.name, "indices"});
    printOut("\n");
    for (Index i = 0; i < classes.size(); ++i) {
        const auto id = static_cast<Index>(classes.number(i));
        printOut("  {:<14} {:.2f}\n",
                 step.classNames.contains(id) ? step.classNames.at(id) : fmt::format("class {}", id),
                 chances.number(i));
    }
}

} // namespace

ExitStatus newModel(const Words& files, const Words& feeds, const Words& options, const std::string& output) {
    if (files.size() > 2) fail("give a model and at most one photo; 'run --each photo=FOLDER' takes many");
    const Executor executor;
    ModelRequest request{sourceNamed(files.front()), {}, {}, parseFileOptions(options)};
    if (files.size() == 2) {
        request.photo = sourceNamed(files.back());
        if (executor.session().files().load(request.photo->file, {}).file->model)
            std::swap(request.model, *request.photo);
    }
    for (const std::string& text : feeds) {
        const auto [name, file] = within("--input", [&] { return splitAssignment(text, "NAME=FILE"); });
        request.feeds.push_back({name, sourceNamed(file)});
    }

    RunRequest run{openModel(executor, request, {}, ProgressLine("trying recipes").control()),
                   {},
                   {},
                   AlsoReport::Everything};
    const Experiment& experiment = run.experiment;
    const Reference last = experiment.view.subject;
    run.wanted = boxReferences(experiment, last);
    const bool classifies = experiment.model->head == "classifier";
    if (classifies) run.wanted.push_back({last.name, "indices"});
    const RunResult result = executor.run(run);
    if (printFailures(experiment, result)) return Failed;
    saveKeepingBackup(experiment, output);
    printAssumptions(*experiment.model);
    if (request.photo && boxSourceOf(experiment, result, last) == BoxSource::Listed)
        printDetections(resolveBoxes(experiment, result, last)->set);
    if (request.photo && classifies) printTopClasses(experiment.steps.back(), result);
    return Fine;
}

} // namespace loupe
