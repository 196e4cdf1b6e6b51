#pragma once

#include <QWidget>
#include <filesystem>

#include "engine/runtime/executor.h"
#include "ui/common/background_worker.h"

class QBoxLayout;
class QGridLayout;

namespace loupe {

/// Fills an empty window with a place to drop, the samples, and recent files.
class StartPage : public QWidget {
    Q_OBJECT

public:
    StartPage(const Executor& executor, QAction& open, const std::filesystem::path& sampleFolder);

signals:

    void openRequested(const QStringList& paths);

protected:
    void showEvent(QShowEvent*) override;

private:
    void loadSamples();
    void listRecentFiles();

    const Executor& executor_;
    std::filesystem::path sampleFolder_;
    /// A sample model stands beside the invitation to drop one.
    QBoxLayout* invitation_;
    QGridLayout* samples_;
    QBoxLayout* recent_;
    BackgroundWorker background_{executor_.session()};
};

} // namespace loupe
