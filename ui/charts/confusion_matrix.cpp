#include "ui/charts/charts.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

namespace loupe::charts {
namespace {

using namespace evaluation;

constexpr double nameWidth = 72, nameHeight = 54, leastCell = 19, largestCell = 72;

/// Takes the classes of the fullest cells of errors. A pair that is mistaken for each other counts for more,
/// since no other chart shows it.
std::vector<std::optional<int>> classesToShow(const Score& score, std::size_t most) {
    std::vector<std::pair<std::pair<bool, Index>, Confusion>> ranked;
    for (const auto& [cell, count] : score.confusion)
        ranked.push_back(
            {{cell.labelled == cell.detected, cell.labelled && cell.detected ? -3 * count : -count}, cell});
    std::ranges::sort(ranked);
    std::vector<std::optional<int>> shown;
    for (const auto& [rank, cell] : ranked) {
        std::vector<std::optional<int>> more = shown;
        for (const std::optional<int> place : {cell.labelled, cell.detected}) {
            if (place && std::ranges::count(more, place) == 0) more.push_back(place);
        }
        if (more.size() <= most) shown = more;
        if (shown.size() == most) break;
    }
    return shown;
}

QString shortCount(Index count) {
    return count < 1000 ? QString::number(count) : QString::number(count / 1000) + 'k';
}

Spot spotFor(const Score& score, const Confusion& cell, Index count, const QRectF& area) {
    const auto nameAt = [&](std::optional<int> place) { return qt(score.classes.table[place.value()].name); };
    const QString many = qt(grouped(count)) + ' ';
    if (cell.labelled == cell.detected) return {area, many + nameAt(cell.labelled) + " found"};
    if (!cell.labelled)
        return {area, many + "spurious " + nameAt(cell.detected),
                Focus{Focus::Group::Spurious, {}, {}, cell}};
    return {
        area,
        many + nameAt(cell.labelled) + (cell.detected ? " taken for " + nameAt(cell.detected) : " missed"),
        Focus{Focus::Group::Missed, {}, {}, cell}};
}

} // namespace

Spots paintConfusion(QPainter& painter, const QRectF& room, const Evaluation& evaluation,
                     const std::optional<Focus>& focus) {
    const theme::Colours& colours = theme::now();
    const Score& score = evaluation.here;
    const double extent = std::min(room.width() - nameWidth, room.height() - 22 - nameHeight);
    std::vector<std::optional<int>> shown =
        classesToShow(score, static_cast<std::size_t>(std::max(2.0, extent / leastCell - 1)));
    const QRectF rest = paintTitle(painter, room, "Confusion", "label ↓  box →");
    shown.emplace_back();
    const double side = std::floor(std::min(largestCell, extent / static_cast<double>(shown.size())));
    const QPointF corner = rest.topLeft() + QPointF(nameWidth, nameHeight);
    const auto nameAt = [&](std::optional<int> place, const char* none) {
        return place ? qt(score.classes.table[*place].name) : none;
    };
    const auto countAt = [&](const Confusion& cell) {
        return score.confusion.contains(cell) ? score.confusion.at(cell) : 0;
    };
    Index most = 1;
    for (const auto& [cell, count] : score.confusion) most = std::max(most, count);

    Spots spots;
    painter.setRenderHint(QPainter::Antialiasing);
    for (int row = 0; row < std::ssize(shown); ++row) {
        const QColor ink = shown[row] ? colours.text : colours.muted;
        paintText(painter, {rest.left(), corner.y() + row * side, nameWidth - 6, side},
                  nameAt(shown[row], "spurious"), theme::sans(11), ink, Qt::AlignRight);
        painter.save();
        painter.translate(corner + QPointF((row + 0.5) * side, -4));
        painter.rotate(-90);
        paintText(painter, {0, -8, nameHeight - 4, 16}, nameAt(shown[row], "missed"), theme::sans(11), ink);
        painter.restore();
        for (int column = 0; column < std::ssize(shown); ++column) {
            const Confusion cell{shown[row], shown[column]};
            const QRectF area(corner + QPointF(column * side, row * side), QSizeF(side - 1, side - 1));
            const Index count = countAt(cell);
            const QColor hue = row == column   ? theme::kept
                               : cell.labelled ? theme::suppressed
                                               : theme::spurious;
            const double strength =
                0.2 + 0.5 * std::log1p(static_cast<double>(count)) / std::log1p(static_cast<double>(most));
            painter.setPen(focus && focus->cell == cell ? QPen(colours.text, 1.5) : Qt::NoPen);
            painter.setBrush(count > 0 ? theme::faded(hue, strength) : theme::faded(colours.line, 0.3));
            painter.drawRoundedRect(area, 2, 2);
            if (count == 0) continue;
            paintText(painter, area.adjusted(-4, 0, 4, 0), side > 40 ? qt(grouped(count)) : shortCount(count),
                      theme::sans(side > 30      ? 12
                                  : count >= 100 ? 9
                                                 : 10),
                      colours.text, Qt::AlignHCenter);
            spots.push_back(spotFor(score, cell, count, area));
        }
    }
    spots.push_back(
        {room,
         "The classes with the most errors. A row is what was labelled, and a column what was detected."});
    return spots;
}

} // namespace loupe::charts
