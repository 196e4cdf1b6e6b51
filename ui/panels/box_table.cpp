#include <cmath>

#include "ui/document/background.h"
#include "ui/panels/row_filter.h"
#include "ui/panels/table_models.h"
#include "ui/render/theme.h"
#include "ui/text.h"

namespace loupe {
namespace {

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

QString fateOf(const BoxLayer& layer, Index box) {
    return layer.presence.empty() ? qt(fateName(layer.set.boxes[box].fate))
                                  : presenceName(layer.presence[box]);
}

bool passes(const BoxLayer& layer, Index box, const RowFilter& filter) {
    const BoxSet& set = layer.set;
    if (!layer.presence.empty() && layer.presence[box] == Presence::Neither) return false;
    const auto isSaid = [&](const QString& word) {
        return fateOf(layer, box).contains(word) ||
               qt(set.className(box)).contains(word, Qt::CaseInsensitive);
    };
    return filter.passes([&](int column) { return numberIn(set, box, static_cast<BoxColumn>(column)); }) &&
           std::ranges::all_of(filter.words(), isSaid);
}

BoxOrder orderBoxes(std::shared_ptr<const BoxLayer> layer, const RowFilter& filter,
                    std::optional<BoxColumn> by, bool falling) {
    const BoxSet& set = layer->set;
    BoxOrder order{std::move(layer), {}, {}, std::vector<int>(set.boxes.size(), -1)};
    for (int code = 0; code < std::ssize(boxHeadings); ++code) {
        const auto column = static_cast<BoxColumn>(code);
        if ((column != BoxColumn::Class || set.hasClasses) && (column < BoxColumn::Fate || set.rules))
            order.columns.push_back(column);
    }
    const auto nanLast = [](double value) { return std::isnan(value) ? HUGE_VAL : value; };
    const auto key = [&](int index) -> std::array<double, 2> {
        const std::vector<Presence>& presence = order.layer->presence;
        if (!presence.empty() && by.value_or(BoxColumn::Fate) == BoxColumn::Fate)
            return {static_cast<double>(presence[index]) * (falling && by ? 1 : -1),
                    nanLast(-set.boxes[index].score)};
        if (by) return {nanLast(numberIn(set, index, *by) * (falling ? -1 : 1)), 0};
        const BoxRecord& box = set.boxes[index];
        const Index round = box.suppressor >= 0 ? set.boxes[box.suppressor].round : box.round;
        return {round > 0 ? static_cast<double>(round) : HUGE_VAL,
                box.round > 0 ? -HUGE_VAL : nanLast(-box.score)};
    };
    std::vector<std::pair<std::array<double, 2>, int>> keyed;
    for (int index = 0; index < std::ssize(set.boxes); ++index) {
        if (passes(*order.layer, index, filter)) keyed.emplace_back(key(index), index);
    }
    if (by || set.rules) std::ranges::sort(keyed);
    for (int row = 0; row < std::ssize(keyed); ++row) {
        order.boxOfRow.push_back(keyed[row].second);
        order.rowOfBox[keyed[row].second] = row;
    }
    return order;
}

class BoxTable : public PaneTable {
public:
    void list(const Pane& pane, const QString& filter) override {
        filter_ = RowFilter(filter, {boxHeadings.begin(), boxHeadings.end()}, "score");
        layer_ = pane.boxes;
        reorder();
    }

    Index total() const override {
        return std::ssize(order_.rowOfBox) -
               (order_.layer ? std::ranges::count(order_.layer->presence, Presence::Neither) : 0);
    }
    bool isBusy() const override { return background_.isBusy(); }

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
        if (role == Qt::ForegroundRole && column == BoxColumn::Fate) {
            const std::vector<Presence>& presence = order_.layer->presence;
            return presence.empty()                        ? theme::inkOf(box.fate)
                   : presence[index] == Presence::Both     ? theme::now().good
                   : presence[index] == Presence::OnlyHere ? theme::now().link
                                                           : theme::now().warning;
        }
        if (role != Qt::DisplayRole || (column > BoxColumn::Fate && box.suppressor < 0)) return {};
        switch (column) {
            case BoxColumn::Box:
            case BoxColumn::By: return QString::number(static_cast<qlonglong>(number));
            case BoxColumn::Score:
            case BoxColumn::Overlap: return qt(fmt::format("{:.3f}", number)); // Rounds as Why does.
            case BoxColumn::Class: return qt(set.className(index));
            case BoxColumn::Fate: return fateOf(*order_.layer, index);
            default: return QString::number(number, 'g', 5);
        }
    }

private:
    void reorder() {
        background_.submit([layer = layer_, filter = filter_, by = sortedBy_, falling = falling_](
                               const std::stop_token&) { return orderBoxes(layer, filter, by, falling); },
                           [this](BoxOrder order) {
                               replace(std::ssize(order.boxOfRow), std::ssize(order.columns),
                                       [&] { order_ = std::move(order); });
                           });
    }

    std::shared_ptr<const BoxLayer> layer_;
    BoxOrder order_;
    RowFilter filter_;
    std::optional<BoxColumn> sortedBy_;
    bool falling_ = false;
    Background background_;
};

} // namespace

std::unique_ptr<PaneTable> makeBoxTable() {
    return std::make_unique<BoxTable>();
}

} // namespace loupe
