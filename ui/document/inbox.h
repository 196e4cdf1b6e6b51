#pragma once

#include <QFile>
#include <QFileSystemWatcher>

#include "ui/document/document.h"

namespace loupe {

/// Puts what programs show into the document. Only one window watches the inbox, and another takes over when
/// that closes.
class Inbox : public QObject {
public:
    /// With `takesRecent`, what was shown just before the window came up counts too.
    Inbox(Document& document, bool takesRecent);

private:
    /// This is what one look at the folder found.
    struct Arrivals {
        /// It has each file's stamp.
        std::map<std::filesystem::path, std::string> present;
        /// These load, and no input reads them yet. The oldest comes first.
        std::vector<std::filesystem::path> fresh;
        bool changesAnInput = false;
        Words problems;
    };

    void look();
    bool claimFolder();
    Arrivals arrivalsFor(const Experiment& experiment, std::map<std::filesystem::path, std::string> known,
                         const std::stop_token& stop);
    void deliver(Arrivals arrivals);
    void reloadOnceIdle();

    Document& document_;
    const std::filesystem::path folder_;
    /// Only the worker uses these four. Files from before `since_` are left over from earlier runs.
    std::filesystem::file_time_type since_;
    QFile lock_;
    bool isClaimed_ = false;
    int refusals_ = 0;

    std::map<std::filesystem::path, std::string> known_;
    bool looksAgain_ = false, reloads_ = false;
    QFileSystemWatcher watcher_;
    QTimer timer_;
    BackgroundWorker background_{document_.session()};
};

} // namespace loupe
