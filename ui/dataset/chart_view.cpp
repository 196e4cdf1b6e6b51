#include "ui/dataset/chart_view.h"

#include <QMouseEvent>
#include <QToolTip>

#include "ui/common/text.h"

namespace loupe {

ChartView::ChartView(const QString& name, const QString& description, charts::Chart& chart,
                     const DatasetScorer& scorer, DatasetFocus& focus)
    : chart_(chart), scorer_(scorer), focus_(focus) {
    setObjectName(name);
    setAccessibleName(description);
    setFixedHeight(static_cast<int>(charts::chartHeight));
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    connect(&focus, &DatasetFocus::focusChanged, this, qOverload<>(&QWidget::update));
}

const charts::Spot* ChartView::spotAt(QPointF point) const {
    const auto found =
        std::ranges::find_if(spots_, [&](const charts::Spot& spot) { return spot.area.contains(point); });
    return found == spots_.end() ? nullptr : &*found;
}

bool ChartView::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip) return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const charts::Spot* spot = spotAt(help->pos());
    QToolTip::showText(help->globalPos(), spot ? plainTip(spot->tip) : QString(), this);
    return true;
}

void ChartView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    spots_ = scorer_.evaluation() ? chart_(painter, rect(), *scorer_.evaluation(), focus_.focus())
                                  : charts::Spots{};
}

void ChartView::mouseMoveEvent(QMouseEvent* event) {
    const charts::Spot* spot = spotAt(event->position());
    setCursor(spot && spot->focus ? Qt::PointingHandCursor : Qt::ArrowCursor);
}

void ChartView::mousePressEvent(QMouseEvent* event) {
    const charts::Spot* spot = spotAt(event->position());
    if (!spot || !spot->focus) return;
    // A second click takes the first one back.
    focus_.setFocus(*spot->focus == focus_.focus() ? charts::Focus{spot->focus->group} : *spot->focus);
}

void ChartView::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    const int step = key == Qt::Key_Down || key == Qt::Key_Right ? 1
                     : key == Qt::Key_Up || key == Qt::Key_Left  ? -1
                                                                 : 0;
    std::vector<charts::Focus> choices;
    for (const charts::Spot& spot : spots_) {
        if (spot.focus) choices.push_back(*spot.focus);
    }
    if (step == 0 || choices.empty()) return QWidget::keyPressEvent(event);
    const auto present = std::ranges::find(choices, focus_.focus());
    focus_.setFocus(choices[present == choices.end() ? 0
                                                     : std::clamp<Index>(present - choices.begin() + step, 0,
                                                                         std::ssize(choices) - 1)]);
}

} // namespace loupe
