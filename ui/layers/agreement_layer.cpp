#include "ui/layers/agreement_layer.h"

#include "engine/analysis/compare/compare.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

namespace loupe {

double AgreementLayer::height(Medium medium) const {
    return (medium == Medium::Screen ? 30.0 : 24.0) * static_cast<double>(table->rows.size() + 1);
}

void AgreementLayer::paintDiagram(QPainter& painter, const QRectF& room) const {
    const auto count = static_cast<double>(table->rows.size());
    const double names = 140;
    const double side = std::min({30.0, room.height() / (count + 1), (room.width() - names) / count});
    const auto cellAt = [&](double row, double column) {
        return QRectF(room.left() + names + column * side, room.top() + (row + 1) * side, side, side);
    };
    double row = 0;
    for (const FrameworkTable::Row& entry : table->rows) {
        const QString letter(QChar('A' + static_cast<int>(row)));
        TextLine(painter, {room.left(), cellAt(row, 0).top(), names - 4, side})
            .add(letter, theme::mono(), theme::now().muted, 10)
            .add(qt(entry.title), theme::sans(), theme::now().text);
        painter.setFont(theme::mono());
        painter.setPen(theme::now().muted);
        painter.drawText(cellAt(-1, row), Qt::AlignCenter, letter);
        double column = 0;
        for (const FrameworkTable::Row& other : table->rows) {
            const QColor ink = other.group == entry.group ? theme::now().good : theme::now().warning;
            const QRectF cell = cellAt(row, column++).adjusted(1, 1, -1, -1);
            painter.fillRect(cell, theme::faded(ink, 0.18));
            painter.setPen(ink);
            painter.drawText(cell, Qt::AlignCenter, other.group == entry.group ? "=" : "≠");
        }
        if (!entry.firstStep.empty()) {
            const QRectF rest(cellAt(row, count).topLeft() + QPointF(12, 0),
                              QPointF(room.right(), cellAt(row, 0).bottom()));
            TextLine(painter, rest)
                .add("first differs from A in " + qt(entry.firstStep), theme::sans(12), theme::now().muted);
        }
        ++row;
    }
}

} // namespace loupe
