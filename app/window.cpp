#include "app/run_options.h"
#include "app/verbs.h"
#include "ui/launch.h"

namespace loupe {

ExitStatus windowVerb(Command& command) {
    Words files;
    command.positionals("FILE", files,
                        "An experiment, or a model, images, arrays, box files and folders, for the window.",
                        false);
    const BackendOptions backend(command);
    command.parse();

    // Looking for devices takes a while, so the window does that itself once it is up.
    RunSettings settings = backend.asGiven();
    const bool chosen = !settings.backend.empty();
    if (!chosen) settings.backend = "cpu";
    return showWindow(files, settings, chosen) == 0 ? Fine : Failed;
}

} // namespace loupe
