#include <fmt/format.h>

#include <QComboBox>
#include <QFormLayout>
#include <QHeaderView>
#include <QLineEdit>
#include <QPushButton>
#include <QTableWidget>

#include "engine/boxes/frame.h"
#include "engine/export/batch.h"
#include "ui/common/prompts.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/export/export_dialog.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

class BatchDialog : public ExportDialog {
public:
    explicit BatchDialog(const ExportContext& context) : ExportDialog(context, "Run over a folder") {
        for (const Input& input : experiment_.inputs) {
            if (hasCard(experiment_, input)) input_->addItem(qt(input.name));
            const LoadedFile* file = document_.runner().known().fileOf(input.name);
            if (file && file->kind == FileKind::Boxes && boxInput_.empty()) boxInput_ = input.name;
        }
        QFormLayout* form = addForm(*body_);
        form->addRow("Each file is", input_);
        folder_ = addFolder(*form, "Folder", "batchFolder", "Of images, arrays or box files");
        if (!boxInput_.empty())
            labels_ =
                addFolder(*form, "Box files", "batchLabels", "Beside the images, or in YOLO's labels folder");
        out_ = addFolder(*form, "Results go in", "batchOut", "For each file's last step, and summary.csv");
        if (const Input* photo = imageFor(experiment_, document_.runner().known(), {})) {
            const fs::path folder = photo->source.file.parent_path();
            input_->setCurrentText(qt(photo->name));
            folder_->setText(qt(folder.string()));
            out_->setText(qt(folder.string() + "-results"));
        }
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
        addMainButton("Run", [this] { run(); });
        resize(820, 500);
    }

private:
    /// The steps' values go between the first three and the last three.
    static constexpr int fixedColumns = 6, firstValueColumn = 3;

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
            askForPaths(this, label, line->text().isEmpty() ? files_.likelyFolder() : line->text(),
                        QFileDialog::Directory,
                        [line](const QStringList& paths) { line->setText(paths.value(0)); });
        });
        return line;
    }

    void clearTable() {
        columns_.clear();
        table_->setRowCount(0);
        table_->setColumnCount(fixedColumns);
        table_->setHorizontalHeaderLabels({"file", "status", "with", "result", "ms", "findings or error"});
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
            const int column = firstValueColumn +
                               static_cast<int>(std::ranges::find(columns_, reference) - columns_.begin());
            if (column == firstValueColumn + std::ssize(columns_)) {
                columns_.push_back(reference);
                table_->insertColumn(column);
                table_->setHorizontalHeaderItem(column, new QTableWidgetItem(qt(reference.text())));
            }
            put(column, qt(value));
        }
        put(0, fileNameOf(item.file));
        put(1, item.error.empty() ? "ok" : "failed");
        put(2, item.companions.empty() ? "" : fileNameOf(item.companions[0]));
        put(table_->columnCount() - 3, qt(item.result));
        put(table_->columnCount() - 2, item.error.empty() ? QString::number(item.milliseconds, 'f', 2) : "");
        // The row already names the file.
        put(table_->columnCount() - 1, item.error.empty()
                                           ? joined(item.findings, ", ")
                                           : qt(item.error).remove(qt(item.file.string() + ": ")));
        for (int column = 0; row < 20 && column < table_->columnCount() - 1; ++column) {
            table_->resizeColumnToContents(column);
            table_->setColumnWidth(column, std::min(table_->columnWidth(column) + 16, 240));
        }
    }

    void run() {
        if (folder_->text().isEmpty() || out_->text().isEmpty())
            return showMessage("Choose the folder to go through, and one for the results.", "error");
        const auto pathIn = [](const QLineEdit* line) { return fs::path(line->text().toStdString()); };
        BatchRequest request{
            experiment_, settings_, {{input_->currentText().toStdString(), pathIn(folder_)}}, pathIn(out_)};
        if (labels_ && !labels_->text().isEmpty()) request.each.push_back({boxInput_, pathIn(labels_)});
        clearTable();
        start("Running…", [this, request, executor = document_.executor()](const JobControl& control) {
            const auto onItem = [&](Index number, Index count, const BatchItem& item, const RunResult&) {
                control.progress(static_cast<double>(number) / static_cast<double>(count));
                QMetaObject::invokeMethod(this, [=, this] {
                    addRow(item);
                    showMessage(qt(grouped(number) + " of " + counted(count, "file")), "muted");
                });
            };
            const BatchSummary summary = runBatch(executor, request, {control.stop, onItem});
            const Index failed = std::ranges::count_if(
                summary.items, [](const BatchItem& item) { return !item.error.empty(); });
            const std::string outcome =
                fmt::format("{}, {} failed. The summary is in {}", counted(std::ssize(summary.items), "file"),
                            grouped(failed), summary.path.string());
            return [this, outcome, failed] { showMessage(qt(outcome), failed > 0 ? "warning" : "good"); };
        });
    }

    std::string boxInput_;
    std::vector<Reference> columns_;
    QComboBox* input_ = makeComboBox("batchInput");
    QLineEdit *folder_, *labels_ = nullptr, *out_;
    QTableWidget* table_ = new QTableWidget;
};

} // namespace

void openBatchDialog(const ExportContext& context) {
    // It has its own copy of the experiment, so the window stays free while it runs.
    (new BatchDialog(context))->show();
}

} // namespace loupe
