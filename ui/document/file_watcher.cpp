#include "ui/document/file_watcher.h"

namespace loupe {

FileWatcher::FileWatcher(Runner& runner, Session& session) : runner_(runner), background_(session) {
    connect(&timer_, &QTimer::timeout, this, &FileWatcher::look);
    timer_.start(250);
}

void FileWatcher::look() {
    const auto snapshot = runner_.snapshot();
    if (!snapshot || background_.isBusy()) return;
    background_.submit(
        [snapshot](const std::stop_token&) { return stampOfFiles(snapshot->experiment) != snapshot->stamp; },
        [this, snapshot](bool changed) {
            // A run is left to finish, or none would while a script keeps writing.
            if (changed && runner_.isCurrent() && runner_.snapshot() == snapshot) runner_.reload();
        });
}

} // namespace loupe
