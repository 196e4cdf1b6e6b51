#include "engine/evaluation/wording.h"
#include "ui/charts/charts.h"
#include "ui/common/text.h"
#include "ui/common/text_line.h"
#include "ui/common/theme.h"

namespace loupe::charts {
namespace {

using namespace evaluation;

constexpr double labelWidth = 136, countWidth = 52, gainWidth = 56;

struct BarGroup {
    Focus::Group group;
    QString title;
    std::span<const Tally> tallies;
    std::span<const ErrorWords> words;
    Index total;
    QColor colour;
};

void paintBar(QPainter& painter, const QRectF& row, const BarGroup& group, std::size_t reason, Index most) {
    const theme::Colours& colours = theme::now();
    const auto& [count, gain] = group.tallies[reason];
    const QColor ink = count > 0 ? colours.text : theme::faded(colours.muted, 0.7);
    paintText(painter, {row.left() + 6, row.top(), labelWidth - 6, row.height()},
              qt(group.words[reason].title), theme::sans(12), ink);
    paintText(painter, row.adjusted(0, 0, -gainWidth, 0), qt(grouped(count)), theme::sans(12), ink,
              Qt::AlignRight);
    if (count == 0) return;
    paintText(painter, row.adjusted(0, 0, -4, 0), qt(gainText(gain)), theme::sans(12), colours.muted,
              Qt::AlignRight);
    const double room = std::max(row.width() - labelWidth - countWidth - gainWidth, 8.0);
    painter.setPen(Qt::NoPen);
    painter.setBrush(group.colour);
    painter.drawRoundedRect(
        QRectF(row.left() + labelWidth, row.center().y() - 5,
               std::max(2.0, room * static_cast<double>(count) / static_cast<double>(most)), 10),
        2, 2);
}

} // namespace

void paintText(QPainter& painter, const QRectF& room, const QString& text, const QFont& font, QColor colour,
               Qt::Alignment side) {
    painter.setFont(font);
    painter.setPen(colour);
    painter.drawText(
        room, static_cast<int>(side | Qt::AlignVCenter),
        QFontMetricsF(font).elidedText(legible(text).simplified(), Qt::ElideRight, room.width()));
}

QRectF paintTitle(QPainter& painter, const QRectF& room, const QString& title, const QString& remark) {
    constexpr double height = 22;
    TextLine(painter, {room.topLeft(), QSizeF(room.width(), height)})
        .add(title, theme::sans(13, QFont::DemiBold), theme::now().text)
        .add(legible(remark).simplified(), theme::sans(12), theme::now().muted);
    return room.adjusted(0, height, 0, 0);
}

Spots paintCauses(QPainter& painter, const QRectF& room, const Evaluation& evaluation,
                  const std::optional<Focus>& focus) {
    const Score& score = evaluation.here;
    const theme::Colours& colours = theme::now();
    const std::array groups{BarGroup{Focus::Group::Missed, "Missed", score.causes, causeWords,
                                     score.counts.missed(), theme::suppressed},
                            BarGroup{Focus::Group::Spurious, "Spurious", score.kinds, spuriousWords,
                                     score.counts.spurious, theme::spurious}};
    const Index most = std::max(std::ranges::max(score.causes, {}, &Tally::count).count,
                                std::ranges::max(score.kinds, {}, &Tally::count).count);
    const double rowHeight =
        (room.height() - 50) / static_cast<double>(causeWords.size() + spuriousWords.size());
    painter.setRenderHint(QPainter::Antialiasing);
    paintText(painter, {room.left(), room.top(), room.width() - 4, 22}, "AP50 if mended", theme::sans(11),
              colours.muted, Qt::AlignRight);
    Spots spots;
    QRectF rest = room;
    for (const BarGroup& group : groups) {
        const std::optional<int> classPlace = focus ? focus->classPlace : std::nullopt;
        spots.push_back(
            {{rest.topLeft(), QSizeF(labelWidth, 22)}, "Show them all", Focus{group.group, {}, classPlace}});
        rest = paintTitle(painter, rest, group.title, qt(grouped(group.total)));
        for (std::size_t reason = 0; reason < group.tallies.size(); ++reason) {
            const QRectF row(rest.topLeft(), QSizeF(rest.width(), rowHeight));
            if (focus && focus->group == group.group && focus->reason == reason) {
                painter.setPen(Qt::NoPen);
                painter.setBrush(colours.selection);
                painter.drawRoundedRect(row, 4, 4);
            }
            paintBar(painter, row, group, reason, most);
            spots.push_back({row, qt(group.words[reason].meaning), Focus{group.group, reason, classPlace}});
            rest.setTop(row.bottom());
        }
        rest.setTop(rest.top() + 6);
    }
    return spots;
}

} // namespace loupe::charts
