#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/export/export_dialog.h"
#include "ui/export/report.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

class ReportDialog : public ExportDialog {
public:
    explicit ReportDialog(const ExportContext& context) : ExportDialog(context, "Export a report") {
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
        body_->addWidget(makeParagraph(
            "The selection with its Why, findings, pinned views, every step, timings and provenance follow "
            "the notes. The title and notes stay with the experiment.",
            "muted"));
        addMainButton("Export…", [this] {
            files_.askWhereToSave(*this, "Export the report", "report", format_->currentData().toString(),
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
        document_.command("Change the title and notes", [&](Experiment& experiment, std::string&) {
            experiment.title = title;
            if (!notes_->document()->isModified()) return;
            experiment.note = notes_->toPlainText().toStdString();
            experiment.annotations.erase("note");
        });
        notes_->document()->setModified(false);
        experiment_ = document_.experiment();
    }

    void write(const fs::path& path) {
        keepWords();
        const fs::path& file = document_.path();
        Experiment shown = experiment_;
        shown.view = document_.wholeView();
        const report::Request request{document_.executor(),
                                      shown,
                                      settings_,
                                      {file.empty() ? "experiment.loupe.json" : file.filename().string()},
                                      file.empty() || document_.isModified()};
        startWriting(path, [=](const JobControl& control) { return report::save(path, request, control); });
    }

    QLineEdit* title_ = new QLineEdit(qt(experiment_.title));
    QPlainTextEdit* notes_ = new QPlainTextEdit(report::notesOf(experiment_));
    QComboBox* format_ = makeComboBox("reportFormat");
};

} // namespace

void openReportDialog(const ExportContext& context) {
    (new ReportDialog(context))->open();
}

} // namespace loupe
