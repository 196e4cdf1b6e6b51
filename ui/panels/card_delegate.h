#pragma once

#include <QStyledItemDelegate>

#include "ui/panels/card.h"

namespace loupe {

/// Paints the Card that an item holds under Qt::UserRole.
class CardDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    /// Returns where a click folds or unfolds a group, in a card that fills `row`.
    static QRect foldingArea(const Card& card, const QRect& row);

    QSize sizeHint(const QStyleOptionViewItem&, const QModelIndex& index) const override;
    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override;
};

} // namespace loupe
