#include "ui/panels/bottom_panel.h"

#include <QBoxLayout>
#include <QStackedWidget>
#include <QTabBar>

#include "ui/common/widgets.h"
#include "ui/panels/findings_page.h"
#include "ui/panels/pin_strip.h"
#include "ui/panels/timeline.h"
#include "ui/panels/types_page.h"
#include "ui/tables/table_page.h"

namespace loupe {

BottomPanel::BottomPanel(Document& document, Presenter& presenter, Explainer& explainer, Viewer& viewer)
    : document_(document),
      tabs_(makeTabs({"Table", "Findings", "Timeline", "Types", "Pins"}, "bottomTabs")),
      pins_(new PinStrip(document, viewer)) {
    auto* table = new TablePage(document.session(), presenter, explainer);
    auto* types = new TypesPage(document);
    auto* pages = new QStackedWidget;
    auto* controls = new QStackedWidget;
    const std::pair<QWidget*, QWidget*> tabs[]{
        {table, table->controls()},
        {makeScrolled(new FindingsPage(document, explainer)), new QWidget},
        {new Timeline(document.runner()), makeTimelineControls(document.runner())},
        {types, types->controls()},
        {pins_, pins_->controls()}};
    for (const auto& [page, itsControls] : tabs) {
        pages->addWidget(page);
        controls->addWidget(itsControls);
    }
    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(12, 6, 12, 0);
    bar->addWidget(tabs_);
    bar->addWidget(controls, 1);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(4);
    column->addLayout(bar);
    column->addWidget(pages, 1);

    for (QStackedWidget* stack : {pages, controls})
        connect(tabs_, &QTabBar::currentChanged, stack, &QStackedWidget::setCurrentIndex);
    connect(&document.runner(), &Runner::findingsChanged, this, [this] {
        const std::size_t count = document_.runner().findings().size();
        tabs_->setTabText(1, count > 0 ? QString("Findings ▲%1").arg(count) : "Findings");
    });
}

void BottomPanel::pinView() {
    const Refusal refusal = pins_->pinView();
    refusal.isEmpty() ? tabs_->setCurrentIndex(tabs_->count() - 1) : emit document_.refused(refusal);
}

} // namespace loupe
