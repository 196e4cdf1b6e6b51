#include "ui/views/drop_targets.h"

#include <QPainter>

#include "ui/common/text.h"
#include "ui/common/theme.h"

namespace loupe {

DropTargets::DropTargets(QWidget* covered) : QWidget(covered) {
    setObjectName("dropTargets");
    setAttribute(Qt::WA_TransparentForMouseEvents);
    hide();
}

void DropTargets::offer(const std::vector<Destination>& others, const QString& newLabel,
                        const QString& resultLabel) {
    newLabel_ = newLabel;
    resultLabel_ = resultLabel;
    others_ = others;
    setGeometry(parentWidget()->rect());
    raise();
    show();
}

QRect DropTargets::areaOf(const Destination& destination) const {
    // The middle of the window, where a careless drop lands, belongs to the target that loses nothing.
    const int split = others_.empty() ? width() : width() * 2 / 3;
    if (destination.isNewInput()) return {0, 0, split, height()};
    const int each = height() / static_cast<int>(others_.size());
    const auto place = static_cast<int>(std::ranges::find(others_, destination) - others_.begin());
    return {split, place * each, width() - split, each};
}

Destination DropTargets::destinationAt(QPoint point) const {
    for (const Destination& destination : others_) {
        if (areaOf(destination).contains(point)) return destination;
    }
    return {};
}

void DropTargets::highlight(const Destination& destination) {
    highlighted_ = destination;
    update();
}

void DropTargets::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.fillRect(rect(), theme::faded(theme::now().canvas, 0.85));
    painter.setFont(theme::sans(16, QFont::DemiBold));
    const auto paintTarget = [&](const Destination& destination, const QString& label) {
        const QRect area = areaOf(destination).adjusted(10, 10, -10, -10);
        const bool chosen = destination == highlighted_;
        painter.setPen(QPen(chosen ? theme::now().accent : theme::now().muted, 2,
                            chosen ? Qt::SolidLine : Qt::DashLine));
        painter.setBrush(theme::faded(chosen ? theme::now().selection : theme::now().panel, 0.85));
        painter.drawRoundedRect(area, 10, 10);
        painter.setPen(theme::now().text);
        painter.drawText(area, Qt::AlignCenter | Qt::TextWordWrap, label);
    };
    paintTarget({}, newLabel_);
    for (const Destination& destination : others_)
        paintTarget(destination, destination == Destination::ownResult()
                                     ? resultLabel_
                                     : "Replace input\n" + qt(destination.input));
}

} // namespace loupe
