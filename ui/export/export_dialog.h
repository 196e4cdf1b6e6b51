#pragma once

#include <QDialog>

#include "ui/export/figure.h"
#include "ui/main_window.h"

class QBoxLayout;
class QFormLayout;
class QProgressBar;
class QPushButton;

namespace loupe {

/// Runs an export on a worker, with progress, Cancel and any error in place. It deletes itself once closed.
class ExportDialog : public QDialog {
public:
    /// Runs on the worker, and gives what to do on the UI thread afterwards.
    using Job = std::function<std::function<void()>(const ExportControl&)>;

    using Staging = std::function<std::vector<Panel>(const ExportControl&)>;

    ExportDialog(MainWindow& window, const QString& title);
    ~ExportDialog() override;

    /// A dialog that is not open yet opens only if the job is slow, or has something to say.
    void start(const QString& doing, Job job);
    /// `write` gives what the user should know about the file. With nothing to know, the dialog closes.
    void startWriting(const std::filesystem::path& path, std::function<Words(const ExportControl&)> write);
    /// As both PNG and SVG, so that a program can paste whichever it knows.
    void startCopying(const Staging& stage, const Figure& figure);
    /// Closes, leaving the message in the window's status line.
    void finish(const QString& message);
    void done(int result) override;

protected:
    /// To the right of the last one.
    QPushButton* addButton(const QString& text, const QString& name, std::function<void()> run);
    /// The same, as the one that Enter presses.
    void addMainButton(const QString& text, std::function<void()> run);
    QFormLayout* addForm(QBoxLayout& to);
    void say(const QString& message, const char* role);
    /// Goes out of use while a job runs.
    void addControl(QWidget* control) { controls_.push_back(control); }
    bool isExporting() const { return exporting_; }

    MainWindow& window_;
    /// As they were when the dialog opened.
    Experiment experiment_;
    const RunSettings settings_;
    /// Above the message and the buttons.
    QBoxLayout* body_;
    Background worker_;

private:
    void setExporting(bool exporting);

    QBoxLayout* buttons_;
    QLabel* message_;
    QProgressBar* progress_;
    QPushButton* close_;
    std::vector<QWidget*> controls_;
    std::stop_source stop_;
    bool exporting_ = false;
    bool closed_ = false;
};

/// Each opens its dialog without blocking.
void openFigureDialog(MainWindow& window);
void openReportDialog(MainWindow& window);
void openDataDialog(MainWindow& window);
void openBatchDialog(MainWindow& window);

} // namespace loupe
