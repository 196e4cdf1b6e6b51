#include "app/run_options.h"
#include "app/verbs.h"
#include "engine/analysis/explain/explanation.h"
#include "engine/analysis/explain/object_list.h"
#include "engine/graph/steps.h"

namespace loupe {

ExitStatus explainVerb(Command& command) {
    RunOptions options(command);
    std::string reference;
    std::string at;
    command.positional("REF", reference, "An input or a step.");
    command.option("--at", "I,J,K", at, "The element's index; for an nms step, the box's.");
    bool listsObjects = false;
    command.flag("--objects", listsObjects, "For an nms step, list the objects that it removed whole.");
    command.parse();

    const RunRequest request = options.request();
    if (listsObjects) {
        const ObjectList list = listObjects(Executor(), request.experiment, request.settings, reference);
        if (options.json) printText(list.json());
        for (const std::string& line : options.json ? Words{} : list.sentences())
            printOut("{}\n", printable(line));
        return Fine;
    }
    const Step* step = request.experiment.findStep(reference);
    if (at.empty() && hasRole(step, OpRole::KeepsBoxes))
        fail("give the number of the box to explain with --at, or ask for --objects");
    Executor executor;
    const Explanation explanation = explain(executor, request.experiment, request.settings,
                                            {Reference::parse(reference), parseIndex(at)});
    printOut("{}", options.json ? explanationJson(explanation) : explanationText(explanation));
    return Fine;
}

} // namespace loupe
