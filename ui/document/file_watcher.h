#pragma once

#include "ui/document/runner.h"

namespace loupe {

/// Reruns an experiment when one of its files changes. It polls, since a watch is lost when a file is
/// replaced, cannot be set on one that is missing, and sees nothing on a network drive.
class FileWatcher : public QObject {
public:
    FileWatcher(Runner& runner, Session& session);

private:
    void look();

    Runner& runner_;
    QTimer timer_;
    BackgroundWorker background_;
};

} // namespace loupe
