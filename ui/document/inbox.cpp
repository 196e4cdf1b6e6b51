#include "ui/document/inbox.h"

#include <sys/file.h>

#include "engine/edit/shown_files.h"
#include "ui/common/text.h"
#include "ui/scene/view_request.h"

namespace loupe {

using namespace std::chrono_literals;

Inbox::Inbox(Document& document, bool takesRecent)
    : document_(document),
      folder_(inboxFolder()),
      since_(std::filesystem::file_time_type::clock::now() - (takesRecent ? 60s : 1s)),
      lock_(folder_ / ".window") {
    connect(&watcher_, &QFileSystemWatcher::directoryChanged, this, &Inbox::look);
    // A watch sees nothing of what another machine writes.
    connect(&timer_, &QTimer::timeout, this, &Inbox::look);
    connect(&document.runner(), &Runner::stateChanged, this, &Inbox::reloadOnceIdle, Qt::QueuedConnection);
    connect(&background_, &BackgroundWorker::failed, this, [this](const QString& message) {
        timer_.stop();
        emit document_.refused("Programs cannot show tensors in this window: " + message);
    });
    timer_.start(500ms);
    look();
}

void Inbox::look() {
    looksAgain_ = background_.isBusy();
    if (looksAgain_) return;
    background_.submit(
        [this, experiment = document_.experiment(), known = known_](const std::stop_token& stop) {
            return claimFolder() ? std::optional(arrivalsFor(experiment, known, stop)) : std::nullopt;
        },
        [this](std::optional<Arrivals> arrivals) {
            if (arrivals && watcher_.directories().isEmpty()) watcher_.addPath(qt(folder_.string()));
            if (arrivals) deliver(std::move(*arrivals));
            if (looksAgain_) look();
        });
}

bool Inbox::claimFolder() {
    // The folder may have been cleared away since.
    if (isClaimed_ && QFile::exists(lock_.fileName())) return true;
    preparePrivateFolder(folder_);
    lock_.close();
    if (!lock_.open(QFile::Append)) fail("{}: {}", folder_.string(), lock_.errorString().toStdString());
    isClaimed_ = flock(lock_.handle(), LOCK_EX | LOCK_NB) == 0;
    // Another window has shown all that has come so far. A script holds the lock only for a moment.
    if (!isClaimed_ && ++refusals_ > 2) since_ = std::filesystem::file_time_type::clock::now();
    return isClaimed_;
}

Inbox::Arrivals Inbox::arrivalsFor(const Experiment& experiment,
                                   std::map<std::filesystem::path, std::string> known,
                                   const std::stop_token& stop) {
    Arrivals arrivals;
    std::multimap<std::filesystem::file_time_type, std::filesystem::path> unread;
    std::error_code gone;
    for (const auto& entry : std::filesystem::directory_iterator(folder_, gone)) {
        if (!isShownFile(entry)) continue;
        const std::string& stamp = arrivals.present[entry] = FileCache::stampOf(entry, {});
        if (stamp == known[entry]) continue;
        const auto written = entry.last_write_time(gone);
        if (readsFile(experiment, entry)) {
            arrivals.changesAnInput = true;
        } else if (written >= since_) {
            unread.emplace(written, entry);
        }
    }
    while (unread.size() > mostShownNames) unread.erase(unread.begin());
    for (const auto& [written, path] : unread) {
        try {
            checkShownFile(path, document_.session().files(), {stop});
            arrivals.fresh.push_back(path);
        } catch (const Error& error) {
            if (std::filesystem::exists(path, gone)) arrivals.problems.emplace_back(error.what());
        }
    }
    return arrivals;
}

void Inbox::deliver(Arrivals arrivals) {
    known_ = std::move(arrivals.present);
    reloads_ |= arrivals.changesAnInput;
    if (!arrivals.fresh.empty()) {
        // Looking at a program's tensors is no work that closing the window could lose.
        const bool staysClean = !document_.isModified() && document_.path().empty();
        document_.command("Show " + fileNameOf(arrivals.fresh.back()),
                          [&](Experiment& experiment, std::string& selected) {
                              for (const std::filesystem::path& path : arrivals.fresh)
                                  selected = adoptShownFile(experiment, path);
                          });
        if (staysClean) document_.history().setClean();
        if (document_.view().showsDataset || !showsSubject(document_.view().kind))
            document_.setView(ViewState{document_.view().subject});
    }
    if (!arrivals.problems.empty()) emit document_.refused("Not shown: " + qt(arrivals.problems.back()));
    reloadOnceIdle();
}

/// A run is left to finish, or none would while a loop goes on. The next then reads the newest file.
void Inbox::reloadOnceIdle() {
    if (reloads_ && !document_.runner().isBusy()) {
        reloads_ = false;
        document_.runner().runAgain();
    }
}

} // namespace loupe
