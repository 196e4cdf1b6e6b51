#include "ui/render/captions.h"

#include <QPainter>
#include <cmath>

#include "engine/analysis/compare/compare.h"
#include "ui/render/box_painter.h"
#include "ui/render/colour_bar.h"
#include "ui/render/theme.h"
#include "ui/text.h"

namespace loupe {
namespace {

void addStatistics(TextLine& line, const Picture& picture) {
    const Statistics& statistics = picture.statistics;
    for (const LegendKey& key : nonFiniteKeys(statistics)) line.addKey(key.label, Qt::NoPen, key.colour);

    const DType dtype = picture.tensor.dtype();
    QString summary = QString("min %1   mean %2   max %3")
                          .arg(shortNumber(statistics.lowest), shortNumber(statistics.mean),
                               shortNumber(statistics.highest));
    if (dtype == DType::Bool) {
        summary = qt(grouped(std::llround(statistics.mean * static_cast<double>(statistics.finite))) +
                     " of " + grouped(statistics.finite) + " true");
    }
    if (statistics.finite == 0) summary.clear();
    if (isComplex(dtype)) summary.prepend("real part: ");
    if (dtype == DType::String) summary.prepend("length: ");

    line.add(summary, theme::sans(12), theme::now().muted);
}

void addFates(TextLine& line, const BoxSet& set) {
    std::array<Index, 4> counts{};
    for (const BoxRecord& box : set.boxes) ++counts[static_cast<std::size_t>(box.fate)];
    for (std::size_t code = 0; code < counts.size(); ++code) {
        const auto fate = static_cast<BoxFate>(code);
        if (counts[code] == 0) continue;
        line.addKey(qt(grouped(counts[code])) + ' ' + qt(fateName(fate)),
                    QPen(theme::inkOf(fate), 1, fate == BoxFate::Kept ? Qt::SolidLine : Qt::DotLine),
                    Qt::NoBrush);
    }
}

/// A row and a column for each framework, with = where they agree.
void paintAgreement(QPainter& painter, const FrameworkTable& table, const QRectF& room) {
    const auto count = static_cast<double>(table.rows.size());
    const double names = 140;
    const double side = std::min({30.0, room.height() / (count + 1), (room.width() - names) / count});
    const auto cellAt = [&](double row, double column) {
        return QRectF(room.left() + names + column * side, room.top() + (row + 1) * side, side, side);
    };
    double row = 0;
    for (const FrameworkTable::Row& entry : table.rows) {
        const QString letter(QChar('A' + static_cast<int>(row)));
        TextLine(painter, {room.left(), cellAt(row, 0).top(), names - 4, side})
            .add(letter, theme::mono(), theme::now().muted, 10)
            .add(qt(entry.title), theme::sans(), theme::now().text);
        painter.setFont(theme::mono());
        painter.setPen(theme::now().muted);
        painter.drawText(cellAt(-1, row), Qt::AlignCenter, letter);
        double column = 0;
        for (const FrameworkTable::Row& other : table.rows) {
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

} // namespace

TextLine& TextLine::add(const QString& text, const QFont& font, QColor colour, double gap) {
    if (text.isEmpty() || room_.width() <= 0) return *this;
    const QFontMetricsF metrics(font);
    const QString shown = metrics.elidedText(QString(text).replace('\n', ' '), Qt::ElideRight, room_.width());
    painter_.setFont(font);
    painter_.setPen(colour);
    // One baseline for every font.
    painter_.drawText(QPointF(room_.left(), std::round(room_.center().y() + 4.5)), shown);
    room_.setLeft(room_.left() + metrics.horizontalAdvance(shown) + gap);
    return *this;
}

bool TextLine::hasRoomForKey(const QString& text) const {
    return QFontMetricsF(theme::sans(12)).horizontalAdvance(text) + 18 <= room_.width();
}

TextLine& TextLine::addKey(const QString& text, const QPen& outline, const QBrush& fill) {
    if (!hasRoomForKey(text)) return *this;
    painter_.setPen(outline);
    painter_.setBrush(fill);
    painter_.drawRect(QRectF(room_.left(), room_.center().y() - 5, 11, 9).toRect());
    room_.setLeft(room_.left() + 17);
    return add(text, theme::sans(12), theme::now().text, 14);
}

std::vector<LegendKey> nonFiniteKeys(const Statistics& statistics) {
    std::vector<LegendKey> keys;
    for (const auto& [count, name, colour] : {std::tuple{statistics.nans, "NaN", theme::notANumber},
                                              {statistics.positiveInfinities, "+∞", theme::plusInfinity},
                                              {statistics.negativeInfinities, "−∞", theme::minusInfinity}}) {
        if (count > 0) keys.push_back({qt(grouped(count)) + ' ' + name, colour});
    }
    return keys;
}

Index presenceCount(const Pane& pane, Presence presence) {
    const Index here = pane.boxes ? std::ranges::count(pane.boxes->presence, presence) : 0;
    return pane.wipe ? std::max(here, presenceCount(*pane.wipe->other, presence)) : here;
}

void paintHeader(QPainter& painter, const Pane& pane, const QRectF& room) {
    TextLine(painter, room)
        .add(pane.title, theme::sans(13, QFont::DemiBold), theme::now().text)
        .add(pane.subtitle, theme::sans(), theme::now().muted);
}

void paintFooter(QPainter& painter, const Pane& pane, const QRectF& room) {
    const QRectF upper(room.topLeft(), QSizeF(room.width(), 18));
    TextLine first(painter, upper);
    TextLine second(painter, upper.translated(0, pane.hasColourBar() ? colourBarHeight + 2 : 20));
    for (const LegendKey& key : pane.legend) {
        (first.hasRoomForKey(key.label) ? first : second).addKey(key.label, theme::now().line, key.colour);
    }
    if (!pane.legend.empty()) return;
    if (pane.boxes) {
        if (pane.boxStyle == BoxStyle::Fates) addFates(first, pane.boxes->set);
        for (const Presence presence : {Presence::Both, Presence::OnlyHere, Presence::OnlyThere}) {
            const Index count = presenceCount(pane, presence);
            QPen pen = presencePen(presence);
            pen.setWidth(std::min(pen.width(), 2));
            if (count > 0) first.addKey(qt(grouped(count)) + ' ' + presenceName(presence), pen, Qt::NoBrush);
        }
        if (pane.asInFile)
            second.addKey("as the file holds them; NMS reads the same numbers another way", theme::candidate,
                          Qt::NoBrush);
    } else if (pane.seed) {
        if (!pane.seed->empty()) return void(first.addKey("seeded", Qt::NoPen, theme::kept));
        return void(first.add("Click or drag here to seed it.", theme::sans(13, QFont::DemiBold),
                              theme::now().warning));
    } else if (pane.marks) {
        first.addKey("found", Qt::NoPen, theme::kept);
    } else if (pane.picture->hasPalette) {
        first.add("Indices, in the colours of the file's palette", theme::sans(12), theme::now().muted);
    } else {
        paintColourBar(painter, *pane.picture, room);
    }
    if (!pane.message.isEmpty()) {
        second.add(pane.message, theme::sans(12), theme::now().warning);
    } else if (!pane.boxes && !pane.marks) {
        addStatistics(second, *pane.picture);
    }
}

void paintMessage(QPainter& painter, const Pane& pane, const QRectF& room) {
    if (pane.agreement) return paintAgreement(painter, *pane.agreement, room);
    painter.fillRect(room, theme::now().panel);
    painter.setFont(theme::sans());
    painter.setPen(pane.failed ? theme::now().error : theme::now().muted);
    painter.drawText(room.adjusted(20, 8, -20, -8), Qt::AlignCenter | Qt::TextWordWrap, pane.message);
}

} // namespace loupe
