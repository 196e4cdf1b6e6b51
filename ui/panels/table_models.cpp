#include "ui/panels/table_models.h"

#include <cmath>
#include <numeric>

#include "engine/io/literal.h"
#include "ui/document/background.h"
#include "ui/render/theme.h"
#include "ui/text.h"

namespace loupe {
namespace {

const QVariant rightAligned = static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);

enum class BoxColumn { Box, Score, Class, X1, Y1, X2, Y2, Fate, By, Overlap };
constexpr std::array boxHeadings{"box", "score", "class", "x1", "y1", "x2", "y2", "fate", "by", "IoU"};

double numberIn(const BoxSet& set, Index index, BoxColumn column) {
    const BoxRecord& box = set.boxes[index];
    switch (column) {
        case BoxColumn::Box: return static_cast<double>(index);
        case BoxColumn::Score: return box.score;
        case BoxColumn::Class: return static_cast<double>(box.classId);
        case BoxColumn::Fate: return static_cast<int>(box.fate);
        case BoxColumn::By: return static_cast<double>(box.suppressor);
        case BoxColumn::Overlap: return box.overlap;
        default: return box.corners[static_cast<int>(column) - static_cast<int>(BoxColumn::X1)];
    }
}

struct BoxOrder {
    std::shared_ptr<const BoxLayer> layer;
    std::vector<BoxColumn> columns;
    std::vector<int> boxOfRow;
    std::vector<int> rowOfBox;
};

BoxOrder orderBoxes(std::shared_ptr<const BoxLayer> layer, std::optional<BoxColumn> by, bool falling) {
    const BoxSet& set = layer->set;
    BoxOrder order{
        std::move(layer), {}, std::vector<int>(set.boxes.size()), std::vector<int>(set.boxes.size())};
    for (int code = 0; code < std::ssize(boxHeadings); ++code) {
        const auto column = static_cast<BoxColumn>(code);
        if ((column != BoxColumn::Class || set.hasClasses) && (column < BoxColumn::Fate || set.rules))
            order.columns.push_back(column);
    }
    const auto nanLast = [](double value) { return std::isnan(value) ? HUGE_VAL : value; };
    const auto key = [&](int index) -> std::array<double, 2> {
        if (by) return {nanLast(numberIn(set, index, *by) * (falling ? -1 : 1)), 0};
        const BoxRecord& box = set.boxes[index];
        const Index round = box.suppressor >= 0 ? set.boxes[box.suppressor].round : box.round;
        return {round > 0 ? static_cast<double>(round) : HUGE_VAL,
                box.round > 0 ? -HUGE_VAL : nanLast(-box.score)};
    };
    std::vector<std::pair<std::array<double, 2>, int>> keyed;
    for (int index = 0; index < std::ssize(set.boxes); ++index) keyed.emplace_back(key(index), index);
    if (by || set.rules) std::ranges::sort(keyed);
    for (int row = 0; row < std::ssize(keyed); ++row) {
        order.boxOfRow[row] = keyed[row].second;
        order.rowOfBox[keyed[row].second] = row;
    }
    return order;
}

class BoxTable : public PaneTable {
public:
    bool list(const Pane& pane) override {
        layer_ = pane.boxes;
        if (layer_) reorder();
        return layer_ != nullptr;
    }

    void sort(int column, Qt::SortOrder direction) override {
        sortedBy_.reset();
        if (column >= 0 && column < columnCount()) sortedBy_ = order_.columns[column];
        falling_ = direction == Qt::DescendingOrder;
        if (layer_) reorder();
    }

    Pick pickAt(const QModelIndex& cell) const override { return {order_.boxOfRow[cell.row()]}; }

    QModelIndex cellOf(const Pick& pick) const override {
        return order_.layer && order_.layer->has(pick.box) ? index(order_.rowOfBox[pick.box], 0)
                                                           : QModelIndex();
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (orientation == Qt::Vertical || section < 0 || section >= columnCount()) return {};
        if (role == Qt::TextAlignmentRole) return rightAligned;
        const BoxColumn column = order_.columns[section];
        const bool inWords = column == BoxColumn::Fate ||
                             (column == BoxColumn::Class && !order_.layer->set.classNames.empty());
        if (role == Qt::SizeHintRole && inWords) return QSize(100, 20);
        if (role != Qt::DisplayRole) return {};
        return QString(column != sortedBy_ ? ""
                       : falling_          ? "↓ "
                                           : "↑ ") +
               boxHeadings[static_cast<std::size_t>(column)];
    }

    QVariant data(const QModelIndex& cell, int role) const override {
        if (!cell.isValid()) return {};
        const BoxSet& set = order_.layer->set;
        const int index = order_.boxOfRow[cell.row()];
        const BoxRecord& box = set.boxes[index];
        const BoxColumn column = order_.columns[cell.column()];
        const double number = numberIn(set, index, column);
        if (role == Qt::TextAlignmentRole) return rightAligned;
        if (role == Qt::ForegroundRole && column == BoxColumn::Fate) return theme::colourOf(box.fate);
        if (role != Qt::DisplayRole || (column > BoxColumn::Fate && box.suppressor < 0)) return {};
        switch (column) {
            case BoxColumn::Box:
            case BoxColumn::By: return QString::number(static_cast<qlonglong>(number));
            case BoxColumn::Score:
            case BoxColumn::Overlap: return qt(fmt::format("{:.3f}", number)); // Rounds as Why does.
            case BoxColumn::Class: return qt(set.className(index));
            case BoxColumn::Fate: return qt(fateName(box.fate));
            default: return QString::number(number, 'g', 5);
        }
    }

private:
    void reorder() {
        background_.submit([layer = layer_, by = sortedBy_, falling = falling_](
                               const std::stop_token&) { return orderBoxes(layer, by, falling); },
                           [this](BoxOrder order) {
                               replace(std::ssize(order.boxOfRow), std::ssize(order.columns),
                                       [&] { order_ = std::move(order); });
                           });
    }

    std::shared_ptr<const BoxLayer> layer_;
    BoxOrder order_;
    std::optional<BoxColumn> sortedBy_;
    bool falling_ = false;
    Background background_;
};

class IndexTable : public PaneTable {
public:
    bool list(const Pane& pane) override {
        if (!pane.indices) return false;
        replace(pane.indices->shape()[0], pane.indices->shape()[1] + 1, [&] { pane_ = pane; });
        return true;
    }

    Pick pickAt(const QModelIndex& cell) const override {
        return {.pixel = pane_.marks->plane.pixelOf(elementOf(cell.row()))};
    }

    QModelIndex cellOf(const Pick& pick) const override {
        if (!pick.pixel || !pane_.marks) return {};
        // The indices come in row-major order.
        const Plane& plane = pane_.marks->plane;
        for (Index channel = 0; channel < plane.shownChannels; ++channel) {
            const Index element = plane.indexAt(pick.pixel->y(), pick.pixel->x(), channel);
            int low = 0;
            for (int high = rowCount(); low < high;) {
                const int middle = std::midpoint(low, high);
                elementOf(middle) < element ? low = middle + 1 : high = middle;
            }
            if (low < rowCount() && elementOf(low) == element) return index(low, 0);
        }
        return {};
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (role == Qt::TextAlignmentRole) return rightAligned;
        if (role != Qt::DisplayRole) return {};
        if (orientation == Qt::Vertical) return section;
        return section + 1 == columnCount() ? QString("value there") : QString("axis %1").arg(section);
    }

    QVariant data(const QModelIndex& cell, int role) const override {
        if (!cell.isValid()) return {};
        if (role == Qt::TextAlignmentRole) return rightAligned;
        if (role != Qt::DisplayRole) return {};
        if (cell.column() + 1 == columnCount())
            return qt(elementText(pane_.picture->tensor, elementOf(cell.row())));
        return QString::number(coordinate(cell.row(), cell.column()));
    }

private:
    Index coordinate(Index row, Index axis) const {
        return pane_.indices->values<std::int64_t>()[row * (columnCount() - 1) + axis];
    }

    Index elementOf(int row) const {
        const Shape& shape = pane_.marks->tensor.shape();
        Index element = 0;
        for (Index axis = 0; axis < std::ssize(shape); ++axis)
            element = element * shape[axis] + coordinate(row, axis);
        return element;
    }

    Pane pane_;
};

class ValueTable : public PaneTable {
public:
    bool list(const Pane& pane) override {
        const auto& picture = pane.picture;
        replace(picture ? picture->plane.rows : 0, picture ? picture->plane.columns : 0,
                [&] { picture_ = picture; });
        return true;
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
    // A view measures itself in int pixels.
    rows = std::min<Index>(rows, 10'000'000);
    columns = std::min<Index>(columns, 1'000'000);
    if (rows == rows_ && columns == columns_ && rows > 0 && columns > 0) {
        change();
        emit headerDataChanged(Qt::Horizontal, 0, columns_ - 1);
        emit dataChanged(index(0, 0), index(rows_ - 1, columns_ - 1));
        return;
    }
    beginResetModel();
    change();
    rows_ = static_cast<int>(rows);
    columns_ = static_cast<int>(columns);
    endResetModel();
}

std::unique_ptr<PaneTable> makeBoxTable() {
    return std::make_unique<BoxTable>();
}

std::unique_ptr<PaneTable> makeIndexTable() {
    return std::make_unique<IndexTable>();
}

std::unique_ptr<PaneTable> makeValueTable() {
    return std::make_unique<ValueTable>();
}

} // namespace loupe
