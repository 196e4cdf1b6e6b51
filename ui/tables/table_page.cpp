#include "ui/tables/table_page.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QTableView>

#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/layers/mark_layers.h"

namespace loupe {
namespace {

/// Keeps Page Up and Page Down, which elsewhere walk the folder.
class PagedTable : public QTableView {
protected:
    bool event(QEvent* event) override {
        const int key = event->type() == QEvent::ShortcutOverride ? static_cast<QKeyEvent*>(event)->key() : 0;
        if (key != Qt::Key_PageUp && key != Qt::Key_PageDown) return QTableView::event(event);
        event->accept();
        return true;
    }
};

int cellWidthFor(const Picture& picture) {
    const DType dtype = picture.tensor.dtype();
    // A cell is wide enough for a float's exponent, without which its digits mislead.
    const int forFloat = partOf(dtype) == DType::Float64 ? 172 : 108;
    const int each = dtype == DType::Bool ? 44 : !isInteger(dtype) ? forFloat : sizeOf(dtype) == 1 ? 34 : 62;
    return each * static_cast<int>(picture.plane.shownChannels) * (isReal(dtype) ? 1 : 2) + 14;
}

} // namespace

TablePage::TablePage(Session& session, Presenter& presenter, Explainer& explainer)
    : presenter_(presenter),
      explainer_(explainer),
      boxes_(makeBoxTable(session)),
      elements_(makeElementTable(session)),
      table_(new PagedTable),
      controls_(new QWidget),
      count_(new ElidedLabel("muted")),
      filter_(new QLineEdit),
      asList_(new QCheckBox("List")) {
    setObjectName("tablePage");
    table_->setObjectName("table");
    table_->setAccessibleName("Table");
    table_->setFont(theme::mono());
    table_->setShowGrid(false);
    table_->setWordWrap(false);
    table_->setTabKeyNavigation(false);
    table_->setSelectionMode(QTableView::SingleSelection);
    table_->verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    table_->verticalHeader()->setMinimumSectionSize(22);
    table_->verticalHeader()->setDefaultSectionSize(22);
    table_->verticalHeader()->setHighlightSections(false);
    table_->horizontalHeader()->setHighlightSections(false);
    count_->setObjectName("rowCount");
    count_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    filter_->setObjectName("tableFilter");
    filter_->setAccessibleName("Filter the table");
    filter_->setClearButtonEnabled(true);
    filter_->setAcceptDrops(false);
    filter_->setFixedWidth(200);
    asList_->setObjectName("asList");
    asList_->setToolTip("A row for each element, which can be sorted");
    auto* row = new QHBoxLayout(controls_);
    row->setContentsMargins(0, 0, 0, 0);
    row->addWidget(count_, 1);
    row->addWidget(asList_);
    row->addWidget(filter_);
    auto* whole = new QVBoxLayout(this);
    whole->setContentsMargins(0, 0, 0, 0);
    whole->addWidget(table_);

    for (const PaneTable* model : {boxes_.get(), elements_.get(), values_.get()}) {
        connect(model, &PaneTable::dataChanged, this, &TablePage::showRows, Qt::QueuedConnection);
        connect(model, &PaneTable::modelReset, this, &TablePage::showRows, Qt::QueuedConnection);
    }
    connect(boxes_.get(), &PaneTable::modelReset, this, &TablePage::fitBoxColumns, Qt::QueuedConnection);
    connect(table_->horizontalHeader(), &QHeaderView::sortIndicatorChanged, this,
            [this](int section, Qt::SortOrder order) { model_->sort(section, order); });
    connect(filter_, &QLineEdit::textChanged, this, &TablePage::showScene);
    connect(asList_, &QCheckBox::toggled, this, &TablePage::showScene);
    connect(&presenter, &Presenter::sceneChanged, this, &TablePage::showScene);
    connect(&presenter, &Presenter::pickChanged, this, &TablePage::showPick);
    useModel(values_.get());
    table_->horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
    table_->horizontalHeader()->setSortIndicatorClearable(true);
}

void TablePage::showScene() {
    const Pane pane = presenter_.scene()->subject() ? *presenter_.scene()->subject() : Pane{};

    if (std::exchange(listed_, presenter_.scene()->name) != presenter_.scene()->name) {
        const QSignalBlocker quiet(filter_);
        filter_->clear();
        table_->scrollToTop();
        table_->horizontalScrollBar()->setValue(0);
    }
    const bool lists =
        pane.picture() && (pane.find<MarksLayer>() || asList_->isChecked() || !filter_->text().isEmpty());
    useModel((pane.boxes() ? boxes_ : lists ? elements_ : values_).get());
    asList_->setVisible(pane.picture() && !pane.boxes() && !pane.find<MarksLayer>());
    filter_->setPlaceholderText(pane.boxes() ? "Filter: score > 0.5, kept" : "Filter: > 0.5, or nan");
    problem_.clear();
    try {
        model_->list(pane, filter_->text());
    } catch (const Error& error) {
        problem_ = capitalised(qt(error.what()));
        model_->list(pane, {});
    }
    if (!pane.boxes() && pane.picture())
        table_->horizontalHeader()->setDefaultSectionSize(lists ? 130 : cellWidthFor(*listedPicture(pane)));
}

void TablePage::showRows() {
    const bool partial = model_ != values_.get() && model_->rowCount() < model_->total();
    count_->setLine(problem_.isEmpty() && partial
                        ? qt(grouped(model_->rowCount()) + " of " + grouped(model_->total()))
                        : problem_);
    showPick();
}

void TablePage::useModel(PaneTable* model) {
    if (model == model_) return;
    model_ = model;
    const bool boxes = model == boxes_.get();
    table_->horizontalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    const std::unique_ptr<QItemSelectionModel> former(table_->selectionModel());
    table_->setModel(model);

    table_->setSelectionBehavior(model == values_.get() ? QTableView::SelectItems : QTableView::SelectRows);
    table_->verticalHeader()->setVisible(!boxes);
    fitBoxColumns();
    connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this](const QItemSelection& cells) {
                if (linking_ || cells.isEmpty()) return;
                const QScopedValueRollback guard(linking_, true);
                const QModelIndex cell = cells.front().topLeft();
                const std::optional<Shape> element = model_->elementAt(cell);
                element ? explainer_.reveal(*element) : presenter_.setPick(model_->pickAt(cell));
            });
}

void TablePage::fitBoxColumns() {
    if (model_ != boxes_.get()) return;
    QHeaderView& header = *table_->horizontalHeader();
    header.setSectionResizeMode(QHeaderView::Stretch);
    for (int column = 0; column < header.count(); ++column) {
        const QVariant size = model_->headerData(column, Qt::Horizontal, Qt::SizeHintRole);
        if (!size.isValid()) continue;
        header.setSectionResizeMode(column, QHeaderView::Fixed);
        header.resizeSection(column, size.toSize().width());
    }
}

void TablePage::showPick() {
    if (linking_) return;
    const QScopedValueRollback guard(linking_, true);
    const QModelIndex cell = model_->cellOf(presenter_.pick());
    // A pixel has a row for each channel, and the one that the user chose stays chosen.
    const QModelIndex current = table_->currentIndex();
    if (cell.isValid() && current.isValid() && table_->selectionModel()->hasSelection() &&
        model_ == elements_.get() && model_->pickAt(current).pixel == presenter_.pick().pixel)
        return;
    if (!cell.isValid()) return table_->clearSelection();
    if (!table_->viewport()->rect().contains(table_->visualRect(cell)))
        table_->scrollTo(cell, QTableView::PositionAtCenter);
    table_->setCurrentIndex(cell);
}

} // namespace loupe
