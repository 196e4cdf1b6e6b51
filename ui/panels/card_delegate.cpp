#include "ui/panels/card_delegate.h"

#include "ui/common/text_line.h"
#include "ui/common/theme.h"

namespace loupe {
namespace {

/// The steps of an unfolded group stand this far in, beside a rule.
constexpr double groupIndent = 10;
constexpr double arrowWidth = 22;

/// Draws three layers of joined units, since a model has no picture of its own.
void paintNetwork(QPainter& painter, QPointF centre) {
    const QList<QPointF> middle{{0, -14}, {0, 0}, {0, 14}}, outer{{-16, -8}, {-16, 8}, {16, -8}, {16, 8}};
    painter.save();
    painter.translate(centre);
    painter.setPen(theme::faded(theme::now().muted, 0.6));
    for (const QPointF& from : middle) {
        for (const QPointF& to : outer) painter.drawLine(from, to);
    }
    painter.setPen(QPen(theme::now().accent, 6, Qt::SolidLine, Qt::RoundCap));
    painter.drawPoints(QPolygonF(middle + outer));
    painter.restore();
}

void paintThumbnail(QPainter& painter, const Card& card, const QRectF& well) {
    if (card.type == Card::Type::FoldedGroup) {
        // The edges of two more pictures show that this one is the top of a pile.
        for (const int depth : {1, 2}) {
            painter.fillRect(
                QRectF(well.left() + 3 * depth, well.top() - 3 * depth, well.width() - 6 * depth, 2),
                theme::faded(theme::now().muted, 0.7 / depth));
        }
    }
    const bool failed = !card.error.isEmpty();
    if (card.thumbnail.isNull() || failed || card.type == Card::Type::FoldedGroup)
        painter.fillRect(well, theme::now().well);
    if (failed) {
        painter.setFont(theme::sans(20, QFont::Bold));
        painter.setPen(theme::now().error);
        painter.drawText(well, Qt::AlignCenter, "!");
    } else if (card.isModel) {
        paintNetwork(painter, well.center());
    } else if (!card.thumbnail.isNull()) {
        QRectF place({0, 0}, card.thumbnail.deviceIndependentSize());
        place.moveCenter(well.center());
        painter.drawImage(place, card.thumbnail);
    }
}

void paintArrow(QPainter& painter, QPointF centre, bool folded) {
    const QPolygonF arrow =
        folded ? QPolygonF({{-2, -4}, {2, 0}, {-2, 4}}) : QPolygonF({{-4, -2}, {0, 2}, {4, -2}});
    painter.setPen(QPen(theme::now().muted, 1.6, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.drawPolyline(arrow.translated(centre));
}

void paintLines(QPainter& painter, const Card& card, const QRectF& first) {
    const QRectF title = first.adjusted(0, 0, card.isGroup() ? -arrowWidth : 0, 0);
    const double markWidth = card.findings > 0 ? 28 : 0;
    TextLine(painter, title.adjusted(0, 0, -markWidth, 0))
        .add(card.name, theme::sans(13, QFont::DemiBold), theme::now().text, 5)
        .add(card.kind, theme::sans(), theme::now().muted);
    if (card.findings > 0) {
        painter.setFont(theme::sans(12, QFont::DemiBold));
        painter.setPen(theme::now().warning);
        painter.drawText(title, Qt::AlignRight | Qt::AlignVCenter, QString("▲%1").arg(card.findings));
    }
    if (!card.error.isEmpty() && !card.busy) {
        painter.setFont(theme::sans(12));
        painter.setPen(theme::now().error);
        const QString start =
            painter.fontMetrics().elidedText(card.error, Qt::ElideRight, qRound(first.width() * 1.6));
        painter.drawText(first.adjusted(0, 19, 0, 33), Qt::TextWordWrap, start);
        if (card.isGroup())
            TextLine(painter, first.translated(0, 51)).add(card.detail, theme::sans(12), theme::now().muted);
        return;
    }
    TextLine(painter, first.translated(0, 17))
        .add(card.error.isEmpty() ? card.contents : "…", theme::mono(), theme::now().text);
    TextLine(painter, first.translated(0, 34))
        .add(card.busy       ? "working…"
             : card.bypassed ? "bypassed"
                             : card.detail,
             theme::sans(12), card.busy ? theme::now().link : theme::now().muted);
    TextLine(painter, first.translated(0, 51)).add(card.note, theme::sans(12), theme::now().warning);
}

void paintSectionHeading(QPainter& painter, const Card& card, const QRect& row) {
    QFont font = theme::sans(11);
    font.setLetterSpacing(QFont::AbsoluteSpacing, 0.6);
    TextLine(painter, row.adjusted(13, 8, 0, 0)).add(card.name, font, theme::now().muted);
}

} // namespace

QRect CardDelegate::foldingArea(const Card& card, const QRect& row) {
    if (card.type == Card::Type::GroupHeading) return row;
    return card.type == Card::Type::FoldedGroup ? QRect(row.right() - 42, row.top(), 43, 34) : QRect();
}

QSize CardDelegate::sizeHint(const QStyleOptionViewItem&, const QModelIndex& index) const {
    const Card card = index.data(Qt::UserRole).value<Card>();
    if (!card.isSelectable()) return {100, card.isGroup() ? 34 : 32};
    const bool hasFourthLine = !(card.isGroup() ? card.error : card.note).isEmpty();
    return {100, hasFourthLine ? 87 : 70};
}

void CardDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option,
                         const QModelIndex& index) const {
    const Card card = index.data(Qt::UserRole).value<Card>();
    if (card.type == Card::Type::Heading) return paintSectionHeading(*painter, card, option.rect);
    QRectF frame = QRectF(option.rect).adjusted(10.5, 1.5, -10.5, -1.5);
    if (card.type == Card::Type::Step && card.group) {
        painter->fillRect(QRect(option.rect.left() + 14, option.rect.top(), 2, option.rect.height()),
                          theme::now().line);
        frame.setLeft(frame.left() + groupIndent);
    }
    const bool selected = option.state & QStyle::State_Selected;
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setRenderHint(QPainter::SmoothPixmapTransform);
    if (selected || (option.state & QStyle::State_MouseOver)) {
        painter->setPen(selected ? theme::now().accent : theme::now().raised);
        painter->setBrush(selected ? theme::now().selection : theme::now().raised);
        painter->drawRoundedRect(frame, 6, 6);
    }
    // The arrow keeps its place, so that a second click undoes the first.
    if (card.isGroup())
        paintArrow(*painter, {frame.right() - 13, frame.top() + 15.5}, card.type == Card::Type::FoldedGroup);
    if (card.type == Card::Type::GroupHeading) {
        TextLine(*painter, {frame.left() + 3.5, frame.top() + 7, frame.width() - arrowWidth - 8, 17})
            .add(card.name, theme::sans(13, QFont::DemiBold), theme::now().text, 7)
            .add(card.detail, theme::sans(12), theme::now().muted);
    } else {
        const double pile = card.isGroup() ? 3 : 0;
        const QRectF well(frame.topLeft() + QPointF(7.5, 9.5 + pile), Thumbnails::size);
        painter->setOpacity(card.bypassed ? 0.55 : 1);
        paintThumbnail(*painter, card, well);
        paintLines(*painter, card,
                   {well.right() + 9, frame.top() + 7, frame.right() - well.right() - 13, 17});
    }
    painter->restore();
}

} // namespace loupe
