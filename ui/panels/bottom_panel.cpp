#include "ui/panels/bottom_panel.h"

#include <QBoxLayout>
#include <QStackedWidget>
#include <QTabBar>

#include "ui/panels/pin_strip.h"
#include "ui/panels/table_page.h"
#include "ui/panels/timeline.h"
#include "ui/render/theme.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace loupe {

BottomPanel::BottomPanel(Document& document, Presenter& presenter, Explainer& explainer, Viewer& viewer)
    : document_(document),
      tabs_(makeTabs({"Table", "Findings", "Timeline", "Pins"}, "bottomTabs")),
      findings_(new QListWidget),
      pins_(new PinStrip(document, viewer)) {
    findings_->setObjectName("findings");
    findings_->setAccessibleName("Findings");
    findings_->setWordWrap(true);
    findings_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);

    auto* table = new TablePage(presenter, explainer);
    auto* pages = new QStackedWidget;
    auto* controls = new QStackedWidget;
    const std::pair<QWidget*, QWidget*> tabs[]{
        {table, table->controls()},
        {findings_, new QWidget},
        {new Timeline(document.runner()), makeTimelineControls(document.runner())},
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
    connect(findings_, &QListWidget::itemClicked, this, [this](const QListWidgetItem* item) {
        const std::string step = item->data(Qt::UserRole).toString().toStdString();
        if (document_.experiment().findStep(step) || document_.experiment().findInput(step))
            document_.select(step);
    });
    connect(&document.runner(), &Runner::snapshotChanged, this, &BottomPanel::showFindings);
}

void BottomPanel::pinView() {
    const Refusal refusal = pins_->pinView();
    refusal.isEmpty() ? tabs_->setCurrentIndex(tabs_->count() - 1) : emit document_.refused(refusal);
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
    item->setForeground(theme::now().muted);
}

} // namespace loupe
