#include "ui/views/drop_targets.h"

#include <QPainter>

#include "ui/document/wishes.h"
#include "ui/render/theme.h"
#include "ui/text.h"

namespace loupe {

DropTargets::DropTargets(QWidget* covered) : QWidget(covered) {
    setObjectName("dropTargets");
    setAttribute(Qt::WA_TransparentForMouseEvents);
    hide();
}

void DropTargets::offer(const std::vector<std::string>& replaceable) {
    replaceable_ = replaceable;
    setGeometry(parentWidget()->rect());
    raise();
    show();
}

QRect DropTargets::areaOf(const std::string& input) const {
    // The middle of the window, where a careless drop lands, belongs to the target that loses nothing.
    const int split = replaceable_.empty() ? width() : width() * 2 / 3;
    if (input.empty()) return {0, 0, split, height()};
    const int each = height() / static_cast<int>(replaceable_.size());
    const auto place = static_cast<int>(std::ranges::find(replaceable_, input) - replaceable_.begin());
    return {split, place * each, width() - split, each};
}

std::string DropTargets::inputAt(QPoint point) const {
    for (const std::string& input : replaceable_) {
        if (areaOf(input).contains(point)) return input;
    }
    return {};
}

void DropTargets::highlight(const std::string& input) {
    highlighted_ = input;
    update();
}

void DropTargets::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.fillRect(rect(), theme::faded(theme::now().canvas, 0.85));
    painter.setFont(theme::sans(16, QFont::DemiBold));
    const auto paintTarget = [&](const std::string& input, const QString& label) {
        const QRect area = areaOf(input).adjusted(10, 10, -10, -10);
        const bool chosen = input == highlighted_;
        painter.setPen(QPen(chosen ? theme::now().accent : theme::now().muted, 2,
                            chosen ? Qt::SolidLine : Qt::DashLine));
        painter.setBrush(theme::faded(chosen ? theme::now().selection : theme::now().panel, 0.85));
        painter.drawRoundedRect(area, 10, 10);
        painter.setPen(theme::now().text);
        painter.drawText(area, Qt::AlignCenter | Qt::TextWordWrap, label);
    };
    paintTarget({}, "New input");
    for (const std::string& input : replaceable_)
        paintTarget(input, input == asOwnResult ? "My result for this step" : "Replace input\n" + qt(input));
}

} // namespace loupe
