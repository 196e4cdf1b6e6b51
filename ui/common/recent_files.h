#pragma once

#include <QSettings>

namespace loupe {

/// Returns the paths with the newest first.
inline QStringList recentFiles() {
    return QSettings().value("recentFiles").toStringList();
}

inline void rememberFile(const QString& path) {
    QStringList paths = recentFiles();
    paths.removeAll(path);
    paths.prepend(path);
    QSettings().setValue("recentFiles", paths.mid(0, 8));
}

} // namespace loupe
