#include "ui/panels/types_page.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QTableWidget>

#include "engine/analysis/runs.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace loupe {

TypesPage::TypesPage(Document& document)
    : document_(document),
      table_(new QTableWidget),
      controls_(new QWidget),
      note_(new ElidedLabel("muted")),
      axis_(makeComboBox("typesAxis")) {
    table_->setObjectName("types");
    table_->setAccessibleName("What each narrow type would do");
    table_->setToolTip("Click a type to add that cast");
    table_->setFont(theme::mono());
    table_->setShowGrid(false);
    table_->setWordWrap(false);
    table_->setEditTriggers(QTableWidget::NoEditTriggers);
    table_->setSelectionMode(QTableWidget::NoSelection);
    table_->viewport()->setCursor(Qt::PointingHandCursor);
    table_->verticalHeader()->hide();
    table_->verticalHeader()->setMinimumSectionSize(20);
    table_->verticalHeader()->setDefaultSectionSize(20);
    table_->horizontalHeader()->setDefaultAlignment(Qt::AlignRight | Qt::AlignVCenter);
    note_->setObjectName("typesNote");
    axis_->setAccessibleName("The axis along which choices are made");
    axis_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    auto* row = new QHBoxLayout(controls_);
    row->setContentsMargins(8, 0, 0, 0);
    row->addWidget(note_, 1);
    row->addWidget(axis_);
    auto* whole = new QVBoxLayout(this);
    whole->setContentsMargins(8, 0, 8, 0);
    whole->addWidget(table_);

    connect(table_, &QTableWidget::cellClicked, this, &TypesPage::openCast);
    connect(axis_, &QComboBox::activated, this, [this] {
        chosenAxis_ = axis_->currentData().toLongLong();
        refresh();
    });
    connect(&document, &Document::viewChanged, this, &TypesPage::refresh);
    connect(&document.runner(), &Runner::snapshotChanged, this, &TypesPage::refresh);
    connect(&background_, &BackgroundWorker::failed, this,
            [this](const QString& message) { note_->setLine(capitalised(message)); });
}

void TypesPage::refresh() {
    const std::shared_ptr<const Snapshot> snapshot = document_.runner().snapshot();
    if (!isVisible() || !snapshot) return;
    const Reference scored = scoredTensorOf(snapshot->experiment, snapshot->result, document_.view().subject);
    const auto report = snapshot->result.reports.find(scored.name);
    if (report == snapshot->result.reports.end()) return;
    if (std::exchange(scored_, scored) != scored) chosenAxis_.reset();
    const std::string key =
        fmt::format("{} {} {}", scored.text(), report->second.fingerprint, chosenAxis_.value_or(-1));
    if (std::exchange(key_, key) == key) return;
    table_->setRowCount(0);
    axis_->hide();
    note_->setLine("Working it out…");
    background_.submit(
        [snapshot, scored, axis = chosenAxis_](const std::stop_token& stop) {
            const RunResult result =
                snapshot->executor.run({snapshot->experiment, snapshot->settings, {scored}}, stop);
            const Tensor& tensor = requireTensor(snapshot->experiment, result, scored);
            return std::pair(
                scorecardOf(snapshot->executor, tensor, {axis < tensor.rank() ? axis : std::nullopt}, stop),
                tensor.shape());
        },
        [this](const std::pair<Scorecard, Shape>& made) {
            showCard(made.first);
            offerAxes(made.second);
        });
}

void TypesPage::offerAxes(const Shape& shape) {
    axis_->clear();
    for (qlonglong axis = 0; axis < std::ssize(shape); ++axis) {
        if (shape[axis] > 1)
            axis_->addItem(qt(fmt::format("Choose among {}, on axis {}", grouped(shape[axis]), axis)), axis);
    }
    axis_->setCurrentIndex(axis_->findData(qlonglong{card_.ranking.axis.value_or(-1)}));
    axis_->setVisible(axis_->count() > 1);
}

void TypesPage::showCard(const Scorecard& card) {
    constexpr int firstCount = 5;
    card_ = card;
    note_->setLine(qt(scored_.text() + ". " + card.note()));
    const QStringList headings = joined(card.headings(), "\n").split('\n');
    table_->setColumnCount(static_cast<int>(headings.size()));
    table_->setHorizontalHeaderLabels(headings);
    table_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    for (int column = 0; column < table_->columnCount(); ++column) {
        if (column == 0 || headings[column].endsWith("flips"))
            table_->horizontalHeader()->setSectionResizeMode(column, QHeaderView::ResizeToContents);
    }
    table_->setRowCount(static_cast<int>(card.scores.size()));
    for (int row = 0; row < table_->rowCount(); ++row) {
        const Words cells = card.cellsOf(card.scores[row]);
        for (int column = 0; column < table_->columnCount(); ++column) {
            auto* cell = new QTableWidgetItem(qt(cells[column]));
            cell->setTextAlignment(Qt::AlignRight | Qt::AlignVCenter);
            if (column == 0) cell->setForeground(theme::now().link);
            if (column >= firstCount)
                cell->setForeground(cells[column] == "0" ? theme::now().muted : theme::now().warning);
            table_->setItem(row, column, cell);
        }
    }
}

void TypesPage::openCast(int row) {
    const TypeScore score = card_.scores.at(row);
    document_.command("Hold it in " + qt(nameOf(score.type)),
                      [&](Experiment& experiment, std::string& selected) {
                          StepWriter writer(experiment, {});
                          selected = score.addSteps(writer, scored_).name;
                      });
    ViewRequest view = document_.view();
    view.kind = isFloat(score.type) ? ViewKind::Why : ViewKind::BeforeAfter;
    if (!isFloat(score.type) && scored_.output.empty()) view.before = scored_.name;
    document_.setView(view);
}

} // namespace loupe
