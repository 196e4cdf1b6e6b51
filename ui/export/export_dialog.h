#pragma once

#include <QDialog>

#include "ui/export/figure.h"
#include "ui/files/file_commands.h"

class QBoxLayout;
class QFormLayout;
class QLabel;
class QProgressBar;
class QPushButton;

namespace loupe {

struct ExportContext {
    /// The dialog opens over this.
    QWidget& window;
    Document& document;
    FileCommands& files;
};

/// Runs an export on a worker, with progress, Cancel and any error in place. It deletes itself once closed.
class ExportDialog : public QDialog {
public:
    /// A job runs on the worker, and returns what to do on the UI thread afterwards.
    using Job = std::function<std::function<void()>(const JobControl&)>;

    using PanelBuilder = std::function<std::vector<Panel>(const JobControl&)>;

    ExportDialog(const ExportContext& context, const QString& title);
    ~ExportDialog() override;

    /// A dialog that is not open yet opens only if the job is slow, or has something to say.
    void start(const QString& doing, Job job);
    /// `write` returns what the user should know about the file. With nothing to know, the dialog closes.
    void startWriting(const std::filesystem::path& path, std::function<Words(const JobControl&)> write);
    /// Copies both a PNG and an SVG, so that a program can paste whichever it knows.
    void startCopying(const PanelBuilder& buildPanels, const Figure& figure);
    /// Closes, leaving the message in the window's status line.
    void finish(const QString& message);
    void done(int result) override;

protected:
    /// Adds a button to the right of the last one.
    QPushButton* addButton(const QString& text, const QString& name, std::function<void()> run);
    /// Adds the button that Enter presses.
    void addMainButton(const QString& text, std::function<void()> run);
    QFormLayout* addForm(QBoxLayout& to);
    void showMessage(const QString& message, const char* role);
    /// Registers a control to be disabled while a job runs.
    void addControl(QWidget* control) { controls_.push_back(control); }
    bool isExporting() const { return exporting_; }

    Document& document_;
    FileCommands& files_;
    /// These are as they were when the dialog opened.
    Experiment experiment_;
    const RunSettings settings_;
    /// The body stands above the message and the buttons.
    QBoxLayout* body_;
    BackgroundWorker worker_{document_.session()};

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
void openFigureDialog(const ExportContext& context, const ViewState& current);
void openReportDialog(const ExportContext& context);
void openDataDialog(const ExportContext& context);
void openBatchDialog(const ExportContext& context);

} // namespace loupe
