#include "engine/analysis/diagnose/diagnose.h"

#include "app/cause_options.h"
#include "app/run_options.h"
#include "app/verbs.h"

namespace loupe {

ExitStatus diagnoseVerb(Command& command) {
    RunOptions options(command);
    std::string reference, theirs, output;
    command.positional("REF", reference, "The step, or the output, that your result stands for.");
    command.positional("THEIRS", theirs, "A file with what your own code gave.");
    command.option("-o,--output", "FIXED", output, "Write the experiment with the first match applied.");
    const ToleranceOptions tolerances(command);
    command.parse();

    const RunRequest run = options.requestBesideFile();
    if (theirs.empty()) fail("the name of THEIRS is empty");
    options.guard().add({{theirs, "the file of your result"}});
    WriteGuard::check(output);
    const Diagnosis diagnosis = diagnose(Executor(),
                                         {run.experiment,
                                          run.settings,
                                          Reference::parse(reference),
                                          {std::filesystem::absolute(theirs), options.fileOptions()},
                                          tolerances.tolerance()},
                                         ProgressLine("searching").control());
    printOut("{}", options.json ? diagnosisJson(diagnosis) : diagnosisText(diagnosis));
    std::fflush(stdout);
    if (!output.empty() && diagnosis.matches.empty())
        printMessage(fmt::format("{} was not written, since nothing matches", output));
    if (!output.empty() && !diagnosis.matches.empty())
        saveKeepingBackup(amended(run.experiment, diagnosis.matches.front().amendment()), output);
    return diagnosis.matches.empty() ? Differs : Fine;
}

} // namespace loupe
