#include "ui/render/colour_bar.h"

#include <QPainter>
#include <cmath>

#include "ui/common/text.h"
#include "ui/common/theme.h"

namespace loupe {
namespace {

constexpr double rampHeight = 8;

QString endLabel(const Picture& picture, double value) {
    return picture.tensor.dtype() != DType::Bool ? shortNumber(value) : value > 0 ? "true" : "false";
}

/// The room follows from the span and not the range, so that the bar keeps still while a handle is dragged.
double labelRoom(const Picture& picture, double end) {
    return 7 * std::max<double>(4, static_cast<double>(endLabel(picture, end).size())) + 10;
}

void paintHistogram(QPainter& painter, const std::vector<Index>& counts, const QRectF& area) {
    if (counts.empty()) return;
    // The heights are square roots, or one common value would flatten all the rest.
    const double tallest = std::sqrt(static_cast<double>(std::ranges::max(counts)));
    const double width = area.width() / static_cast<double>(counts.size());
    for (std::size_t bin = 0; bin < counts.size(); ++bin) {
        if (counts[bin] == 0) continue;
        const double height =
            std::max(1.5, area.height() * std::sqrt(static_cast<double>(counts[bin])) / tallest);
        painter.fillRect(QRectF(area.left() + width * static_cast<double>(bin), area.bottom() - height,
                                std::max(1.0, width - 1), height),
                         theme::faded(theme::candidate, 0.6));
    }
}

void paintRamp(QPainter& painter, const Picture& picture, std::pair<double, double> span,
               const QRectF& ramp) {
    const ColourScale& scale = picture.scale;
    QImage colours(picture.tensor.dtype() == DType::Bool ? 2 : 256, 1, QImage::Format_RGB32);
    for (int x = 0; x < colours.width(); ++x) {
        const double value = std::lerp(span.first, span.second, x / (colours.width() - 1.0));
        const int level = scale.levelOf(value);
        colours.setPixel(x, 0,
                         picture.plane.shownChannels > 1 ? qRgb(level, level, level) : scale.colourOf(value));
    }
    painter.drawImage(ramp, colours);
    painter.setPen(theme::now().line);
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(ramp);
}

} // namespace

ColourBar::ColourBar(const Picture& picture, const QRectF& footer) : span(picture.span) {
    area = QRectF(footer.topLeft(), QSizeF(footer.width(), colourBarHeight - 4))
               .adjusted(labelRoom(picture, span.first), 0, -labelRoom(picture, span.second), 0);
}

double ColourBar::valueAt(double x) const {
    return std::lerp(span.first, span.second, std::clamp((x - area.left()) / area.width(), 0.0, 1.0));
}

double ColourBar::placeOf(double value) const {
    const double share = (value / 2 - span.first / 2) / (span.second / 2 - span.first / 2);
    return area.left() + area.width() * (share > 0 ? std::min(share, 1.0) : 0);
}

void paintColourBar(QPainter& painter, const Picture& picture, const QRectF& footer) {
    const ColourBar bar(picture, footer);
    const ColourScale& scale = picture.scale;
    const bool flags = picture.tensor.dtype() == DType::Bool;
    const QRect ramp =
        QRectF(bar.area.left(), bar.area.bottom() - rampHeight, bar.area.width(), rampHeight).toRect();
    paintHistogram(painter, picture.histogram, bar.area.adjusted(0, 0, 0, -rampHeight - 2));

    paintRamp(painter, picture, bar.span, ramp);

    const QRectF labels(footer.left(), ramp.top() - 5, footer.width(), rampHeight + 10);
    painter.setFont(theme::mono(11));
    painter.setPen(theme::now().text);
    painter.drawText(labels, Qt::AlignLeft | Qt::AlignVCenter, endLabel(picture, scale.lowest));
    painter.drawText(labels, Qt::AlignRight | Qt::AlignVCenter, endLabel(picture, scale.highest));
    for (const double end : {scale.lowest, scale.highest}) {
        if (!flags)
            painter.fillRect(QRectF(bar.placeOf(end) - 1.5, ramp.top() - 4, 3, rampHeight + 8),
                             theme::now().accent);
    }
}

void paintPrintedColourBar(QPainter& painter, const Picture& picture, const QRectF& area) {
    const ColourScale& scale = picture.scale;
    const QRectF ramp(area.left() + 0.5, area.top() + 1, area.width() - 1, rampHeight);
    paintRamp(painter, picture, {scale.lowest, scale.highest}, ramp);
    QFont font = theme::sans(11);
    font.setHintingPreference(QFont::PreferNoHinting);
    painter.setFont(font);
    painter.setPen(theme::now().text);
    const int parts = area.width() < 170 ? 1 : 2;
    for (int tick = 0; tick <= parts; ++tick) {
        const double share = static_cast<double>(tick) / parts;
        const QString label = endLabel(picture, std::lerp(scale.lowest, scale.highest, share));
        const double x = ramp.left() + ramp.width() * share;
        painter.fillRect(QRectF(x - 0.5, ramp.bottom(), 1, 3), theme::now().muted);
        painter.drawText(
            QPointF(x - share * QFontMetricsF(font).horizontalAdvance(label), ramp.bottom() + 14), label);
    }
}

} // namespace loupe
