#include <climits>

#include "app/run_options.h"
#include "app/verbs.h"
#include "engine/analysis/runs.h"
#include "engine/analysis/scorecard.h"
#include "engine/export/open_experiment.h"

namespace loupe {

ExitStatus typesVerb(Command& command) {
    RunOptions options(command);
    std::string reference;
    int axis = INT_MAX, top = static_cast<int>(Ranking{}.top);
    command.positional("REF", reference,
                       "The tensor. Default: the last step. A tensor file may stand for both.", false);
    command.number("--axis", axis, -maxRank, maxRank,
                   "Choices are made along it. Default: the last that is longer than 1.");
    command.number("--top", top, 1, INT_MAX, "How many choices are the top ones. Default 5.");
    command.parse();

    const RunRequest run =
        isExperimentFile(options.path())
            ? options.request()
            : RunRequest{
                  {.inputs = {{"x", {std::filesystem::absolute(options.path()), options.fileOptions()}}}}};
    const Experiment& experiment = run.experiment;
    if (experiment.names().empty()) fail("the experiment is empty");
    const Reference subject = Reference::parse(reference.empty() ? experiment.names().back() : reference);
    validate(experiment, subject);
    const Executor executor;
    const Reference scored = scoredTensorOf(
        experiment, executor.run({experiment, run.settings, {}, AlsoReport::EveryInput}), subject);
    const Tensor tensor =
        requireTensor(experiment, executor.run({experiment, run.settings, {scored}}), scored);
    const Scorecard card =
        scorecardOf(executor, tensor, {axis == INT_MAX ? std::nullopt : std::optional<Index>(axis), top});
    if (options.json) {
        printText(card.json());
        return Fine;
    }
    const auto printRow = [](const Words& cells) {
        printOut("{:<14}{:>10}{:>10}{:>10}{:>9}{:>10}{:>10}{:>14}\n", cells[0], cells[1], cells[2], cells[3],
                 cells[4], cells[5], cells[6], fmt::join(cells.begin() + 7, cells.end(), ""));
    };
    printOut("{}  {}\n\n", printable(scored.text()), specText(tensor.spec()));
    printRow(card.headings());
    for (const TypeScore& score : card.scores) printRow(card.cellsOf(score));
    printOut("\n{}\n", card.note());
    return Fine;
}

} // namespace loupe
