#include <fmt/format.h>

#include <QComboBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QHeaderView>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTableWidget>

#include "engine/export/batch.h"
#include "engine/io/json.h"
#include "engine/ops/op.h"
#include "ui/export/export_dialog.h"
#include "ui/export/report.h"
#include "ui/render/theme.h"
#include "ui/text.h"
#include "ui/widgets.h"

// The dialogs for a report, for data and for a folder of images.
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
        addButton("Export…", "exportNow", true, [this] {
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

class DataDialog : public ExportDialog {
public:
    explicit DataDialog(MainWindow& window) : ExportDialog(window, "Export data") {
        const RunResult& known = window.document().runner().known();
        for (const std::string& name : experiment_.names()) {
            const Step* step = experiment_.findStep(name);
            const LoadedFile* file = known.fileOf(name);
            const bool boxes = step ? step->op == "nms" : file && file->kind == FileKind::Boxes;
            subject_->addItem(qt(name), boxes);
            for (const std::string& output : step    ? namesOf(findOp(step->op)->extraOutputs)
                                             : boxes ? Words{"scores", "classes"}
                                                     : Words{})
                subject_->addItem(qt(name + '.' + output), output == "boxes");
        }
        QFormLayout* form = addForm(*body_);
        form->addRow("Of", subject_);
        form->addRow("As", kind_);
        form->addRow("Format", format_);
        body_->addStretch();
        connect(subject_, &QComboBox::currentIndexChanged, this, &DataDialog::listKinds);
        connect(kind_, &QComboBox::currentIndexChanged, this, &DataDialog::listFormats);
        subject_->setCurrentText(qt(window.document().view().subject.text()));
        listKinds();
        addButton("Export…", "exportNow", true, [this] {
            window_.files().askWhereToSave(*this, "Export the data", subject().text(),
                                           format_->currentData().toString(),
                                           [this](const fs::path& path) { write(path); });
        });
    }

private:
    Reference subject() const { return Reference::parse(subject_->currentText().toStdString()); }

    void listKinds() {
        const Tensor* tensor = window_.document().runner().known().find(subject());
        const bool boxes = subject_->currentData().toBool();
        kind_->clear();
        if (boxes || (tensor && tensor->rank() == 2 && tensor->shape()[1] == 4)) {
            kind_->addItem("Boxes, with any fates and suppressors", "boxes");
            kind_->addItem("COCO annotations", "coco");
            kind_->addItem("YOLO labels", "yolo");
        }
        kind_->insertItem(boxes ? kind_->count() : 0, "Tensor", "tensor");
        kind_->setCurrentIndex(0);
    }

    void listFormats() {
        static const std::map<std::string, const char*> titles{{".npy", "NumPy"},
                                                               {".csv", "CSV"},
                                                               {".json", "JSON"},
                                                               {".txt", "Text"},
                                                               {".png", "PNG of the values"},
                                                               {".tif", "TIFF of the values"}};
        format_->clear();
        if (kind_->currentIndex() < 0) return;
        for (const std::string& extension : extensionsFor(kind_->currentData().toString().toStdString())) {
            if (titles.contains(extension))
                format_->addItem(qt(fmt::format("{} ({})", titles.at(extension), extension)),
                                 qt(extension.substr(1)));
        }
    }

    void write(const fs::path& path) {
        const DataRequest request{subject(), path, kind_->currentData().toString().toStdString()};
        startWriting(path,
                     [request, experiment = experiment_, settings = settings_](const ExportControl& control) {
                         exportData(experiment, settings, request, control);
                         return Words{};
                     });
    }

    QComboBox* subject_ = makeComboBox("dataSubject");
    QComboBox* kind_ = makeComboBox("dataKind");
    QComboBox* format_ = makeComboBox("dataFormat");
};

class BatchDialog : public ExportDialog {
public:
    explicit BatchDialog(MainWindow& window) : ExportDialog(window, "Run over a folder") {
        for (const Input& input : experiment_.inputs) {
            if (hasCard(experiment_, input)) input_->addItem(qt(input.name));
            const LoadedFile* file = window.document().runner().known().fileOf(input.name);
            if (file && file->kind == FileKind::Boxes && boxInput_.empty()) boxInput_ = input.name;
        }
        QFormLayout* form = addForm(*body_);
        form->addRow("Each file is", input_);
        folder_ = addFolder(*form, "Folder", "batchFolder", "Of images, arrays or box files");
        if (!boxInput_.empty())
            labels_ =
                addFolder(*form, "Box files", "batchLabels", "Beside the images, or in YOLO's labels folder");
        out_ = addFolder(*form, "Results go in", "batchOut", "For each file's last step, and summary.csv");
        table_->setObjectName("batchSummary");
        table_->setAccessibleName("Summary");
        table_->setEditTriggers(QTableWidget::NoEditTriggers);
        table_->setSelectionBehavior(QTableWidget::SelectRows);
        table_->setShowGrid(false);
        table_->setWordWrap(false);
        table_->verticalHeader()->hide();
        table_->verticalHeader()->setDefaultSectionSize(24);
        table_->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
        table_->horizontalHeader()->setStretchLastSection(true);
        table_->horizontalHeader()->setResizeContentsPrecision(20);
        body_->addWidget(table_, 1);
        clearTable();
        addButton("Run", "exportNow", true, [this] { run(); });
        resize(820, 500);
    }

private:
    static constexpr int fixedColumns = 5;

    QLineEdit* addFolder(QFormLayout& form, const QString& label, const QString& name, const QString& hint) {
        auto* line = new QLineEdit;
        line->setObjectName(name);
        line->setAccessibleName(label);
        line->setPlaceholderText(hint);
        line->setProperty("role", "prose");
        QPushButton* browse = makeButton("Choose…", name + "Browse");
        auto* row = new QHBoxLayout;
        row->setSpacing(6);
        row->addWidget(line, 1);
        row->addWidget(browse);
        form.addRow(label, row);
        connect(browse, &QPushButton::clicked, this, [=, this] {
            auto* dialog = new QFileDialog(
                this, label, line->text().isEmpty() ? window_.files().likelyFolder() : line->text());
            dialog->setAttribute(Qt::WA_DeleteOnClose);
            dialog->setFileMode(QFileDialog::Directory);
            connect(dialog, &QFileDialog::fileSelected, line, &QLineEdit::setText);
            dialog->open();
        });
        return line;
    }

    void clearTable() {
        columns_.clear();
        table_->setRowCount(0);
        table_->setColumnCount(fixedColumns);
        table_->setHorizontalHeaderLabels({"file", "status", "with", "ms", "findings or error"});
    }

    void addRow(const BatchItem& item) {
        const int row = table_->rowCount();
        table_->insertRow(row);
        const auto put = [&](int column, const QString& text) {
            auto* cell = new QTableWidgetItem(text.simplified());
            cell->setToolTip(plainTip(text));
            if (!item.error.empty()) cell->setForeground(theme::now().error);
            table_->setItem(row, column, cell);
        };
        for (const auto& [reference, value] : item.values) {
            const int column =
                3 + static_cast<int>(std::ranges::find(columns_, reference) - columns_.begin());
            if (column == 3 + std::ssize(columns_)) {
                columns_.push_back(reference);
                table_->insertColumn(column);
                table_->setHorizontalHeaderItem(column, new QTableWidgetItem(qt(reference.text())));
            }
            put(column, qt(value));
        }
        put(0, fileNameOf(item.file));
        put(1, item.error.empty() ? "ok" : "failed");
        put(2, item.companions.empty() ? "" : fileNameOf(item.companions[0]));
        put(table_->columnCount() - 2, item.error.empty() ? QString::number(item.milliseconds, 'f', 2) : "");
        // The row already names the file.
        put(table_->columnCount() - 1, item.error.empty()
                                           ? qt(fmt::format("{}", fmt::join(item.findings, ", ")))
                                           : qt(item.error).remove(qt(item.file.string() + ": ")));
        for (int column = 0; row < 20 && column < table_->columnCount() - 1; ++column) {
            table_->resizeColumnToContents(column);
            table_->setColumnWidth(column, std::min(table_->columnWidth(column) + 16, 240));
        }
    }

    void run() {
        if (folder_->text().isEmpty() || out_->text().isEmpty())
            return say("Choose the folder to go through, and one for the results.", "error");
        const auto pathIn = [](const QLineEdit* line) { return fs::path(line->text().toStdString()); };
        BatchRequest request{
            experiment_, settings_, {{input_->currentText().toStdString(), pathIn(folder_)}}, pathIn(out_)};
        if (labels_ && !labels_->text().isEmpty()) request.each.push_back({boxInput_, pathIn(labels_)});
        clearTable();
        start("Running…", [this, request](const ExportControl& control) {
            const auto onItem = [&](Index number, Index count, const BatchItem& item, const RunResult&) {
                control.progress(static_cast<double>(number) / static_cast<double>(count));
                QMetaObject::invokeMethod(this, [=, this] {
                    addRow(item);
                    say(qt(grouped(number) + " of " + counted(count, "file")), "muted");
                });
            };
            const BatchSummary summary = runBatch(request, {control.stop, onItem});
            const Index failed = std::ranges::count_if(
                summary.items, [](const BatchItem& item) { return !item.error.empty(); });
            const std::string outcome =
                fmt::format("{}, {} failed. The summary is in {}", counted(std::ssize(summary.items), "file"),
                            grouped(failed), summary.path.string());
            return [this, outcome, failed] { say(qt(outcome), failed > 0 ? "warning" : "good"); };
        });
    }

    std::string boxInput_;
    std::vector<Reference> columns_;
    QComboBox* input_ = makeComboBox("batchInput");
    QLineEdit *folder_, *labels_ = nullptr, *out_;
    QTableWidget* table_ = new QTableWidget;
};

} // namespace

void openReportDialog(MainWindow& window) {
    (new ReportDialog(window))->open();
}

void openDataDialog(MainWindow& window) {
    (new DataDialog(window))->open();
}

void openBatchDialog(MainWindow& window) {
    // It has its own copy of the experiment, so the window stays free while it runs.
    (new BatchDialog(window))->show();
}

} // namespace loupe
