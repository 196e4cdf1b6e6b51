#include "ui/panels/bottom_panel.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QKeyEvent>
#include <QListWidget>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QStackedWidget>
#include <QTabBar>
#include <QTableView>

#include "ui/panels/timeline.h"
#include "ui/render/theme.h"
#include "ui/text.h"
#include "ui/widgets.h"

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
    // Wide enough for a float's exponent, without which its digits mislead.
    const int forFloat = partOf(dtype) == DType::Float64 ? 172 : 108;
    const int each = dtype == DType::Bool ? 44 : !isInteger(dtype) ? forFloat : sizeOf(dtype) == 1 ? 34 : 62;
    return each * static_cast<int>(picture.plane.shownChannels) * (isReal(dtype) ? 1 : 2) + 14;
}

} // namespace

BottomPanel::BottomPanel(Document& document, Presenter& presenter)
    : document_(document),
      presenter_(presenter),
      tabs_(makeTabs({"Table", "Findings", "Timeline"}, "bottomTabs")),
      table_(new PagedTable),
      findings_(new QListWidget) {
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
    findings_->setObjectName("findings");
    findings_->setAccessibleName("Findings");
    findings_->setWordWrap(true);
    findings_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);

    auto* pages = new QStackedWidget;
    pages->addWidget(table_);
    pages->addWidget(findings_);
    pages->addWidget(makeTimelinePage(document.runner()));
    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(12, 8, 12, 0);
    bar->addWidget(tabs_);
    bar->addStretch();
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(6);
    column->addLayout(bar);
    column->addWidget(pages);

    for (const PaneTable* model : {boxes_.get(), indices_.get(), values_.get()}) {
        connect(model, &PaneTable::dataChanged, this, &BottomPanel::showPick, Qt::QueuedConnection);
        connect(model, &PaneTable::modelReset, this, &BottomPanel::showPick, Qt::QueuedConnection);
    }
    connect(boxes_.get(), &PaneTable::modelReset, this, &BottomPanel::fitBoxColumns, Qt::QueuedConnection);
    connect(tabs_, &QTabBar::currentChanged, pages, &QStackedWidget::setCurrentIndex);
    connect(table_->horizontalHeader(), &QHeaderView::sortIndicatorChanged, this,
            [this](int section, Qt::SortOrder order) { model_->sort(section, order); });
    connect(findings_, &QListWidget::itemClicked, this, [this](const QListWidgetItem* item) {
        const std::string step = item->data(Qt::UserRole).toString().toStdString();
        if (document_.experiment().findStep(step) || document_.experiment().findInput(step))
            document_.select(step);
    });
    connect(&presenter, &Presenter::sceneChanged, this, &BottomPanel::showScene);
    connect(&presenter, &Presenter::pickChanged, this, &BottomPanel::showPick);
    connect(&document.runner(), &Runner::snapshotChanged, this, &BottomPanel::showFindings);
    useModel(values_.get());
    table_->horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
    table_->horizontalHeader()->setSortIndicatorClearable(true);
}

void BottomPanel::showScene() {
    const Pane pane = presenter_.scene()->subject() ? *presenter_.scene()->subject() : Pane{};
    for (PaneTable* model : {boxes_.get(), indices_.get(), values_.get()}) {
        if (!model->list(pane)) continue;
        useModel(model);
        break;
    }
    if (std::exchange(listed_, presenter_.scene()->name) != presenter_.scene()->name) {
        table_->scrollToTop();
        table_->horizontalScrollBar()->setValue(0);
    }
    if (model_ == boxes_.get() || !pane.picture) return;
    table_->horizontalHeader()->setDefaultSectionSize(pane.indices ? 110 : cellWidthFor(*pane.picture));
}

void BottomPanel::useModel(PaneTable* model) {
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
                presenter_.setPick(model_->pickAt(cells.front().topLeft()));
            });
}

void BottomPanel::fitBoxColumns() {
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

void BottomPanel::showPick() {
    if (linking_) return;
    const QScopedValueRollback guard(linking_, true);
    const QModelIndex cell = model_->cellOf(presenter_.pick());
    if (!cell.isValid()) return table_->clearSelection();
    if (!table_->viewport()->rect().contains(table_->visualRect(cell)))
        table_->scrollTo(cell, QTableView::PositionAtCenter);
    table_->setCurrentIndex(cell);
}

void BottomPanel::showFindings() {
    findings_->clear();
    for (const Finding& finding : document_.runner().known().findings) {
        // The rest are about the Gradient view's own steps, and show beneath its pictures.
        if (!document_.experiment().findStep(finding.step) && !document_.experiment().findInput(finding.step))
            continue;
        auto* item = new QListWidgetItem("▲  " + qt(finding.step) + ":  " + qt(finding.message), findings_);
        item->setData(Qt::UserRole, qt(finding.step));
        item->setToolTip(plainTip(qt(finding.code)));
    }
    tabs_->setTabText(1,
                      findings_->count() > 0 ? QString("Findings %1").arg(findings_->count()) : "Findings");
    if (findings_->count() > 0) return;
    auto* item = new QListWidgetItem("Nothing looks wrong.", findings_);
    item->setFlags(Qt::NoItemFlags);
    item->setForeground(theme::muted);
}

} // namespace loupe
