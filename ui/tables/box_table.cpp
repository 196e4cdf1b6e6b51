#include <QFontMetrics>
#include <cmath>

#include "ui/common/background_worker.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/tables/row_filter.h"
#include "ui/tables/table_models.h"

namespace loupe {
namespace {

enum class BoxColumn { Box, Score, Class, X1, Y1, X2, Y2, Fate, By, Overlap, Angle };
constexpr std::array boxHeadings{"box", "score", "class", "x1",  "y1",   "x2",
                                 "y2",  "fate",  "by",    "IoU", "angle"};

double numberIn(const PlacedBoxes& placed, Index index, BoxColumn column) {
    const BoxRecord& box = placed.set.boxes[index];
    const BoxDecision decision = placed.decisionOn(index);
    switch (column) {
        case BoxColumn::Box: return static_cast<double>(index);
        case BoxColumn::Score: return box.score;
        case BoxColumn::Class: return static_cast<double>(box.classId);
        case BoxColumn::Fate:
            return static_cast<int>(decision.fate);
            // Filters and sorting see the same number here as the step's .suppressor holds.
        case BoxColumn::By: return static_cast<double>(decision.suppressor.value_or(-1));
        case BoxColumn::Overlap: return decision.overlap;
        case BoxColumn::Angle:
            return placed.set.isTurned(index)
                       ? static_cast<float>(TurnedBox::along(placed.set.outlines[index]).degrees)
                       : 0;
        default: return box.corners[static_cast<int>(column) - static_cast<int>(BoxColumn::X1)];
    }
}

struct BoxOrder {
    std::shared_ptr<const PlacedBoxes> placed;
    std::vector<BoxColumn> columns;
    std::vector<int> boxOfRow;
    std::vector<std::optional<int>> rowOfBox;
};

QString fateOf(const PlacedBoxes& placed, Index box) {
    return placed.presence.empty() ? qt(fateName(placed.decisionOn(box).fate))
                                   : placed.sides.of(placed.presence[box]);
}

bool passes(const PlacedBoxes& placed, Index box, const RowFilter& filter) {
    const BoxSet& set = placed.set;
    if (!placed.presence.empty() && placed.presence[box] == Presence::Neither) return false;
    const auto isSaid = [&](const QString& word) {
        return fateOf(placed, box).contains(word) ||
               qt(set.className(box)).contains(word, Qt::CaseInsensitive);
    };
    return filter.passes([&](int column) { return numberIn(placed, box, static_cast<BoxColumn>(column)); }) &&
           std::ranges::all_of(filter.words(), isSaid);
}

BoxOrder orderBoxes(std::shared_ptr<const PlacedBoxes> placed, const RowFilter& filter,
                    std::optional<BoxColumn> by, bool falling) {
    const BoxSet& set = placed->set;
    BoxOrder order{std::move(placed), {}, {}, std::vector<std::optional<int>>(set.boxes.size())};
    for (int code = 0; code < std::ssize(boxHeadings); ++code) {
        const auto column = static_cast<BoxColumn>(code);
        if (column == BoxColumn::Angle ? !set.outlines.empty()
                                       : (column != BoxColumn::Class || set.hasClasses) &&
                                             (column < BoxColumn::Fate || order.placed->decisions))
            order.columns.push_back(column);
    }
    const auto nanLast = [](double value) { return std::isnan(value) ? HUGE_VAL : value; };
    const auto key = [&](int index) -> std::array<double, 2> {
        const std::vector<Presence>& presence = order.placed->presence;
        if (!presence.empty() && by.value_or(BoxColumn::Fate) == BoxColumn::Fate)
            return {static_cast<double>(presence[index]) * (falling && by ? 1 : -1),
                    nanLast(-set.boxes[index].score)};
        if (by) return {nanLast(numberIn(*order.placed, index, *by) * (falling ? -1 : 1)), 0};
        const BoxDecision box = order.placed->decisionOn(index);
        const Index round = order.placed->decisionOn(box.suppressor.value_or(index)).round;
        return {round > 0 ? static_cast<double>(round) : HUGE_VAL,
                box.round > 0 ? -HUGE_VAL : nanLast(-set.boxes[index].score)};
    };
    std::vector<std::pair<std::array<double, 2>, int>> keyed;
    for (int index = 0; index < std::ssize(set.boxes); ++index) {
        if (passes(*order.placed, index, filter)) keyed.emplace_back(key(index), index);
    }
    if (by || order.placed->decisions) std::ranges::sort(keyed);
    for (int row = 0; row < std::ssize(keyed); ++row) {
        order.boxOfRow.push_back(keyed[row].second);
        order.rowOfBox[keyed[row].second] = row;
    }
    return order;
}

class BoxTable : public PaneTable {
public:
    explicit BoxTable(Session& session) : background_(session) {}
    void list(const Pane& pane, const QString& filter) override {
        filter_ = RowFilter(filter, {boxHeadings.begin(), boxHeadings.end()}, "score");
        placed_ = pane.boxes();
        reorder();
    }

    Index total() const override {
        return std::ssize(order_.rowOfBox) -
               (order_.placed ? std::ranges::count(order_.placed->presence, Presence::Neither) : 0);
    }
    bool isBusy() const override { return background_.isBusy(); }

    void sort(int column, Qt::SortOrder direction) override {
        sortedBy_.reset();
        if (column >= 0 && column < columnCount()) sortedBy_ = order_.columns[column];
        falling_ = direction == Qt::DescendingOrder;
        if (placed_) reorder();
    }

    Pick pickAt(const QModelIndex& cell) const override { return {order_.boxOfRow[cell.row()]}; }

    QModelIndex cellOf(const Pick& pick) const override {
        const auto row =
            order_.placed && order_.placed->has(pick.box) ? order_.rowOfBox[*pick.box] : std::nullopt;
        return row ? index(*row, 0) : QModelIndex();
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (orientation == Qt::Vertical || section < 0 || section >= columnCount()) return {};
        if (role == Qt::TextAlignmentRole) return rightAligned;
        const BoxColumn column = order_.columns[section];
        const bool inWords = column == BoxColumn::Fate ||
                             (column == BoxColumn::Class && !order_.placed->set.classNames.empty());
        if (role == Qt::SizeHintRole && column == BoxColumn::Fate && !order_.placed->presence.empty()) {
            const QFontMetrics metrics(theme::mono());
            const SideNames& sides = order_.placed->sides;
            return QSize(24 + std::max({76, metrics.horizontalAdvance(sides.onlyHere),
                                        metrics.horizontalAdvance(sides.onlyThere)}),
                         20);
        }
        if (role == Qt::SizeHintRole && inWords) return QSize(100, 20);
        if (role != Qt::DisplayRole) return {};
        return QString(column != sortedBy_ ? ""
                       : falling_          ? "↓ "
                                           : "↑ ") +
               boxHeadings[static_cast<std::size_t>(column)];
    }

    QVariant data(const QModelIndex& cell, int role) const override {
        if (!cell.isValid()) return {};
        const BoxSet& set = order_.placed->set;
        const int index = order_.boxOfRow[cell.row()];
        const BoxDecision box = order_.placed->decisionOn(index);
        const BoxColumn column = order_.columns[cell.column()];
        const double number = numberIn(*order_.placed, index, column);
        if (role == Qt::TextAlignmentRole) return rightAligned;
        if (role == Qt::ForegroundRole && column == BoxColumn::Fate) {
            const std::vector<Presence>& presence = order_.placed->presence;
            return presence.empty()                        ? theme::inkOf(box.fate)
                   : presence[index] == Presence::Both     ? theme::now().good
                   : presence[index] == Presence::OnlyHere ? theme::now().link
                                                           : theme::now().warning;
        }
        if (role != Qt::DisplayRole || (column > BoxColumn::Fate && !box.suppressor)) return {};
        switch (column) {
            case BoxColumn::Box:
            case BoxColumn::By: return QString::number(static_cast<qlonglong>(number));
            case BoxColumn::Score:
            case BoxColumn::Overlap: return qt(fmt::format("{:.3f}", number)); // Rounds as Why does.
            case BoxColumn::Class: return qt(set.className(index));
            case BoxColumn::Fate: return fateOf(*order_.placed, index);
            default: return QString::number(number, 'g', 5);
        }
    }

private:
    void reorder() {
        background_.submit([placed = placed_, filter = filter_, by = sortedBy_, falling = falling_](
                               const std::stop_token&) { return orderBoxes(placed, filter, by, falling); },
                           [this](BoxOrder order) {
                               replace(std::ssize(order.boxOfRow), std::ssize(order.columns),
                                       [&] { order_ = std::move(order); });
                           });
    }

    std::shared_ptr<const PlacedBoxes> placed_;
    BoxOrder order_;
    RowFilter filter_;
    std::optional<BoxColumn> sortedBy_;
    bool falling_ = false;
    BackgroundWorker background_;
};

} // namespace

std::unique_ptr<PaneTable> makeBoxTable(Session& session) {
    return std::make_unique<BoxTable>(session);
}

} // namespace loupe
