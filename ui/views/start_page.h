#pragma once

#include <QWidget>
#include <filesystem>

#include "ui/document/background.h"

class QBoxLayout;
class QGridLayout;

namespace loupe {

/// What an empty window shows: where to drop, the samples, and recent files.
class StartPage : public QWidget {
    Q_OBJECT

public:
    explicit StartPage(const std::filesystem::path& sampleFolder);

signals:
    void browseRequested();
    void openRequested(const QStringList& paths);

protected:
    void showEvent(QShowEvent*) override;

private:
    void loadSamples();
    void listRecentFiles();

    std::filesystem::path sampleFolder_;
    QGridLayout* samples_;
    QBoxLayout* recent_;
    Background background_;
};

} // namespace loupe
