#include "ui/layers/bars_layer.h"

#include <QPainter>

#include "ui/common/theme.h"

namespace loupe {
namespace {

constexpr double barPitch = 40;

} // namespace

double BarsLayer::height(Medium) const {
    return barPitch * static_cast<double>(bars.size());
}

void BarsLayer::paintDiagram(QPainter& painter, const QRectF& room) const {
    QRectF row(room.topLeft(), QSizeF(std::min(room.width(), 420.0), barPitch));
    for (const auto& [label, chance] : bars) {
        const QRectF words = row.adjusted(0, 0, 0, -18), track(row.left(), words.bottom(), row.width(), 8);
        painter.setPen(theme::now().text);
        painter.setFont(theme::sans());
        painter.drawText(
            words, Qt::AlignLeft | Qt::AlignVCenter,
            painter.fontMetrics().elidedText(label, Qt::ElideRight, static_cast<int>(row.width()) - 50));
        painter.setFont(theme::mono());
        painter.drawText(words, Qt::AlignRight | Qt::AlignVCenter, QString::number(chance, 'f', 3));
        painter.fillRect(track, theme::now().well);
        painter.fillRect(
            QRectF(track.topLeft(),
                   QSizeF(track.width() * (chance > 0 ? std::min(chance, 1.0) : 0), track.height())),
            theme::kept);
        row.translate(0, barPitch);
    }
}

} // namespace loupe
