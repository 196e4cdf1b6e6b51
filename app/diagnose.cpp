#include "engine/analysis/diagnose/diagnose.h"

#include "app/cause_options.h"
#include "app/run_options.h"
#include "app/verbs.h"

namespace loupe {

ExitStatus diagnoseVerb(Command& command) {
    RunOptions options(command);
    std::string reference, theirs;
    command.positional("REF", reference, "The step, or the output, that your result stands for.");
    command.positional("THEIRS", theirs, "A file with what your own code gave.");
    const ToleranceOptions tolerances(command);
    command.parse();

    const RunRequest run = options.requestBesideFile();
    if (theirs.empty()) fail("the name of THEIRS is empty");
    const Diagnosis diagnosis = diagnose(Executor(),
                                         {run.experiment,
                                          run.settings,
                                          Reference::parse(reference),
                                          {std::filesystem::absolute(theirs), options.fileOptions()},
                                          tolerances.tolerance()},
                                         ProgressLine("searching").control());
    fmt::print("{}", options.json ? diagnosisJson(diagnosis) : diagnosisText(diagnosis));
    return diagnosis.matches.empty() ? Differs : Fine;
}

} // namespace loupe
