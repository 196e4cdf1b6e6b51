#include "engine/analysis/shrink/shrink.h"

#include "app/cause_options.h"
#include "app/run_options.h"
#include "app/verbs.h"

namespace loupe {

ExitStatus shrinkVerb(Command& command) {
    RunOptions options(command);
    std::string reference, output;
    Words withs;
    command.positional("REF", reference, "The step, or the output, that differs.");
    command.repeated(
        "--with", "WHAT", withs,
        "A backend; a framework or default; float16, bfloat16 or int8; or STEP.ATTR=VALUE, which repeats.");
    command.option("-o,--output", "SMALL", output, "The experiment to write.", true);
    const ToleranceOptions tolerances(command);
    command.parse();

    const RunRequest run = options.request();
    WriteGuard::check(output);
    const Shrunk shrunk = shrink(Executor(),
                                 {run.experiment, run.settings, Reference::parse(reference),
                                  targetFrom(withs), tolerances.tolerance()},
                                 ProgressLine("shrinking").control());
    saveKeepingBackup(shrunk.experiment, output);
    if (options.json) {
        printOut("{}", shrunkJson(shrunk, output));
    } else {
        printOut("{}\n{}\nWrote {} after {}.\n", shrunk.headline(), shrunk.summary, output,
                 counted(shrunk.trials, "trial"));
    }
    return Fine;
}

} // namespace loupe
