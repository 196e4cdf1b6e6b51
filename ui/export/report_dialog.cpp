#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>

#include "engine/io/json.h"
#include "ui/export/export_dialog.h"
#include "ui/export/report.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

class ReportDialog : public ExportDialog {
public:
    explicit ReportDialog(MainWindow& window) : ExportDialog(window, "Export a report") {
        QFormLayout* form = addForm(*body_);
        title_->setObjectName("reportTitle");
        title_->setProperty("role", "prose");
        notes_->setObjectName("reportNotes");
        notes_->setPlaceholderText("What you were looking for, and what you found");
        notes_->setTabChangesFocus(true);
        QSizePolicy growing = notes_->sizePolicy();
        growing.setVerticalStretch(1);
        notes_->setSizePolicy(growing);
        notes_->document()->setModified(false);
        format_->addItem("HTML, in one file", "html");
        format_->addItem("PDF", "pdf");
        format_->addItem("Markdown, with a folder of images", "md");
        form->addRow("Title", title_);
        form->addRow("Notes", notes_);
        form->addRow("Format", format_);
        body_->setStretch(0, 1);
        body_->addWidget(
            makeParagraph("Findings, pinned views, every step, timings and provenance follow "
                          "the notes. The title and notes stay with the experiment.",
                          "muted"));
        addMainButton("Export…", [this] {
            window_.files().askWhereToSave(*this, "Export the report", "report",
                                           format_->currentData().toString(),
                                           [this](const fs::path& path) { write(path); });
        });
        resize(620, 400);
    }

    void done(int result) override {
        keepWords();
        ExportDialog::done(result);
    }

private:
    void keepWords() {
        const std::string title = title_->text().toStdString();
        if (title == experiment_.title && !notes_->document()->isModified()) return;
        window_.document().command("Change the title and notes", [&](Experiment& experiment, std::string&) {
            experiment.title = title;
            if (!notes_->document()->isModified()) return;
            experiment.annotations["note"] = jsonString(notes_->toPlainText().toStdString());
            if (notes_->document()->isEmpty()) experiment.annotations.erase("note");
        });
        notes_->document()->setModified(false);
        experiment_ = window_.document().experiment();
    }

    void write(const fs::path& path) {
        keepWords();
        const fs::path& file = window_.document().path();
        const report::Request request{experiment_,
                                      settings_,
                                      {file.empty() ? "experiment.loupe.json" : file.filename().string()},
                                      file.empty() || window_.document().isModified()};
        startWriting(path,
                     [=](const ExportControl& control) { return report::save(path, request, control); });
    }

    QLineEdit* title_ = new QLineEdit(qt(experiment_.title));
    QPlainTextEdit* notes_ = new QPlainTextEdit(report::notesOf(experiment_));
    QComboBox* format_ = makeComboBox("reportFormat");
};

} // namespace

void openReportDialog(MainWindow& window) {
    (new ReportDialog(window))->open();
}

} // namespace loupe
