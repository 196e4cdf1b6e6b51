#include "ui/document/file_watcher.h"

namespace loupe {

FileWatcher::FileWatcher(Document& document) : document_(document) {
    connect(&timer_, &QTimer::timeout, this, &FileWatcher::look);
    connect(&document, &Document::experimentChanged, this, &FileWatcher::look);
    timer_.start(250);
}

void FileWatcher::look() {
    Stamps stamps;
    for (const Input& input : document_.experiment().inputs) {
        if (!input.source.literal) stamps[input.source.file];
    }
    if (stamps.empty()) return stamps_.clear();
    background_.submit(
        [stamps](const std::stop_token&) {
            Stamps now = stamps;
            for (auto& [path, stamp] : now) stamp = FileCache::stampOf(path, {});
            return now;
        },
        [this](Stamps now) {
            // Restarting a run for each write would never finish one while a script keeps writing.
            const bool waits = document_.runner().isBusy();
            bool changed = false;
            for (auto& [path, stamp] : now) {
                const auto before = stamps_.find(path);
                if (before == stamps_.end() || before->second == stamp) continue;
                changed = true;
                if (waits) stamp = before->second;
            }
            stamps_ = std::move(now);
            if (changed && !waits) document_.runner().reload();
        });
}

} // namespace loupe
