#include "app/run_options.h"
#include "app/verbs.h"
#include "engine/export/bundle.h"
#include "engine/export/frozen_result.h"
#include "engine/export/open_experiment.h"
#include "engine/graph/baselines.h"
#include "engine/graph/experiment_file.h"
#include "engine/io/json.h"

namespace loupe {

ExitStatus baselineVerb(Command& command) {
    std::string path, reference;
    Source frozen;
    bool asJson = false;
    {
        // Its guard ends here, since this verb is meant to change the experiment's file.
        const RunOptions options(command);
        command.positional("REF", reference, "The step, or the output, to freeze. Default: the last step.",
                           false);
        command.parse();
        path = options.path();
        asJson = options.json;
        if (isZipFile(path)) fail("{} is a bundle, which cannot be changed; unzip it first", path);
        const RunRequest run = options.request();
        if (run.experiment.steps.empty()) fail("the experiment has no steps");
        if (reference.empty()) reference = run.experiment.steps.back().name;
        frozen = frozenResult(Executor(), run, Reference::parse(reference), baselineFolderOf(path));
    }
    // --set and --input decide what is frozen, and are not saved.
    Experiment experiment = loadExperiment(path);
    setBaseline(experiment, Reference::parse(reference), frozen);
    saveExperiment(experiment, path);
    if (asJson) printOut("{{\"file\": {}, \"froze\": {}}}\n", jsonString(path), jsonString(reference));
    printMessage(fmt::format("froze {} in {}; 'compare --with baseline' says what has changed since",
                             printable(reference), path));
    return Fine;
}

} // namespace loupe
