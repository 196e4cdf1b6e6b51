#include "ui/tables/table_models.h"

#include "ui/common/text.h"
#include "ui/layers/legend_layers.h"

namespace loupe {
namespace {

class ValueTable : public PaneTable {
public:
    void list(const Pane& pane, const QString&) override {
        const auto picture = listedPicture(pane);
        replace(picture ? picture->plane.rows : 0, picture ? picture->plane.columns : 0,
                [&] { picture_ = picture; });
    }

    Pick pickAt(const QModelIndex& cell) const override {
        const QPoint pixel(cell.column(), cell.row());
        return picture_->plane.contains(pixel) ? Pick{.pixel = pixel} : Pick{};
    }

    QModelIndex cellOf(const Pick& pick) const override {
        return pick.pixel ? index(pick.pixel->y(), pick.pixel->x()) : QModelIndex();
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (role == Qt::TextAlignmentRole) return rightAligned;
        if (role != Qt::DisplayRole || !picture_) return {};
        const bool wrapped = orientation == Qt::Vertical && picture_->tensor.rank() == 1;
        return QString::number(wrapped ? section * picture_->plane.columns : section);
    }

    QVariant data(const QModelIndex& cell, int role) const override {
        if (!cell.isValid()) return {};
        if (role == Qt::TextAlignmentRole) return rightAligned;
        if (role != Qt::DisplayRole && role != Qt::ToolTipRole) return {};
        const QString text = picture_->valuesAt({cell.column(), cell.row()}).join(' ');
        return role == Qt::ToolTipRole ? plainTip(text) : text;
    }

private:
    std::shared_ptr<const Picture> picture_;
};

} // namespace

void PaneTable::replace(Index rows, Index columns, const std::function<void()>& change) {
    rows = std::min(rows, mostRows);
    columns = std::min<Index>(columns, 1'000'000);
    if (rows == rows_ && columns == columns_ && rows > 0 && columns > 0) {
        change();
        emit headerDataChanged(Qt::Horizontal, 0, columns_ - 1);
        emit headerDataChanged(Qt::Vertical, 0, rows_ - 1);
        emit dataChanged(index(0, 0), index(rows_ - 1, columns_ - 1));
        return;
    }
    beginResetModel();
    change();
    rows_ = static_cast<int>(rows);
    columns_ = static_cast<int>(columns);
    endResetModel();
}

std::shared_ptr<const Picture> listedPicture(const Pane& pane) {
    const auto* codes = pane.find<CodeLegendLayer>();
    return codes && codes->values ? codes->values : pane.picture();
}

std::unique_ptr<PaneTable> makeValueTable() {
    return std::make_unique<ValueTable>();
}

} // namespace loupe
