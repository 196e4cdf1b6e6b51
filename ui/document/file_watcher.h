#pragma once

#include "ui/document/document.h"

namespace loupe {

/// Reruns a document when one of its files changes. It polls, since a watch is lost when a file is
/// replaced, cannot be set on one that is missing, and sees nothing on a network drive.
class FileWatcher : public QObject {
public:
    explicit FileWatcher(Document& document);

private:
    using Stamps = std::map<std::filesystem::path, std::string>;
    void look();

    Document& document_;
    Stamps stamps_;
    QTimer timer_;
    Background background_;
};

} // namespace loupe
