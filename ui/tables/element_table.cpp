#include <cmath>
#include <ranges>

#include "engine/io/literal.h"
#include "engine/tensor/statistics.h"
#include "ui/common/background_worker.h"
#include "ui/common/text.h"
#include "ui/layers/mark_layers.h"
#include "ui/tables/row_filter.h"
#include "ui/tables/table_models.h"

namespace loupe {
namespace {

QStringList columnsFor(int rank) {
    QStringList columns;
    for (int axis = 0; axis < rank; ++axis) columns << QString("axis %1").arg(axis);
    return columns << "value";
}

/// Names the axes as the picture lays them out.
QStringList plainColumnsFor(const Plane& plane) {
    const int rank = static_cast<int>(plane.shape.size());
    if (rank < 2 || rank > 4) return rank == 1 ? QStringList{"index", "value"} : columnsFor(rank);
    QStringList columns{"y", "x"};
    if (rank > 2) plane.channelsFirst ? columns.prepend("channel") : columns.append("channel");
    if (rank > 3) columns.prepend("batch");
    return columns << "value";
}

/// Lists elements of a tensor, by their places in row-major order.
struct Listing {
    std::shared_ptr<const Picture> picture;
    /// If there are indices, only their elements are listed.
    std::optional<Tensor> indices;
    /// This says which of the candidates each row is, and is unset while all of them are listed in order.
    std::optional<std::vector<int>> chosen;

    const Shape& shape() const { return picture->tensor.shape(); }
    Index candidates() const { return indices ? indices->shape()[0] : picture->tensor.size(); }
    Index rows() const { return chosen ? std::ssize(*chosen) : candidates(); }
    Index candidateIn(Index row) const { return chosen ? (*chosen)[row] : row; }

    Index elementOf(Index candidate) const {
        if (!indices) return candidate;
        const auto row = indices->values<Index>().subspan(candidate * shape().size(), shape().size());
        Index element = 0;
        for (std::size_t axis = 0; axis < row.size(); ++axis) element = element * shape()[axis] + row[axis];
        return element;
    }

    double numberIn(Index candidate, int column) const {
        const Index element = elementOf(candidate);
        if (column < std::ssize(shape()))
            return static_cast<double>(element / elementCount(shape(), column + 1) % shape()[column]);
        double value = 0;
        readNumbers(picture->tensor, element, 1, {&value, 1});
        return value;
    }
};

Listing arranged(Listing listing, const RowFilter& filter, std::optional<int> by, bool falling,
                 const std::stop_token& stop) {
    if (filter.isEmpty() && !by) return listing;
    Index work = 0;
    const auto checkCancel = [&] {
        if (++work % 65536 == 0) throwIfCancelled(stop);
    };
    std::vector<std::pair<double, int>> keyed;
    for (Index i = 0; i < listing.candidates() && std::ssize(keyed) < PaneTable::mostRows; ++i) {
        checkCancel();
        if (!filter.passes([&](int column) { return listing.numberIn(i, column); })) continue;
        const auto holds = [&](const QString& word) {
            return qt(elementText(listing.picture->tensor, listing.elementOf(i)))
                .contains(word, Qt::CaseInsensitive);
        };
        if (!std::ranges::all_of(filter.words(), holds)) continue;
        const double key = !by ? 0 : listing.numberIn(i, *by) * (falling ? -1 : 1);
        keyed.emplace_back(std::isnan(key) ? HUGE_VAL : key, static_cast<int>(i));
    }
    if (by)
        std::sort(keyed.begin(), keyed.end(),
                  [&](const auto& a, const auto& b) { return checkCancel(), a < b; });
    listing.chosen.emplace();
    for (const auto& [key, candidate] : keyed) listing.chosen->push_back(candidate);
    return listing;
}

class ElementTable : public PaneTable {
public:
    explicit ElementTable(Session& session) : background_(session) {}
    void list(const Pane& pane, const QString& filter) override {
        const auto* marked = pane.find<MarksLayer>();
        // A mask is true wherever it is marked, so the picture beneath it says more.
        const auto picture = marked ? pane.picture() : listedPicture(pane);
        const QStringList columns = filter.contains("axis", Qt::CaseInsensitive)
                                        ? columnsFor(picture->tensor.rank())
                                        : plainColumnsFor(picture->plane);
        RowFilter parsed(QString(filter).remove("pixel ", Qt::CaseInsensitive), columns, "value");
        if (!parsed.words().isEmpty() && picture->tensor.dtype() != DType::String)
            fail("\"{}\" is not a number", parsed.words().front().toStdString());
        filter_ = std::move(parsed);
        source_ = {picture, marked ? std::optional(marked->indices) : std::nullopt};
        if (sortedBy_ >= columns.size()) sortedBy_.reset();
        rearrange();
    }

    void sort(int column, Qt::SortOrder direction) override {
        sortedBy_ = column >= 0 && column < columnCount() ? std::optional(column) : std::nullopt;
        falling_ = direction == Qt::DescendingOrder;
        if (source_.picture) rearrange();
    }

    Pick pickAt(const QModelIndex& cell) const override {
        return {.pixel = shown_.picture->plane.pixelOf(shown_.elementOf(shown_.candidateIn(cell.row())))};
    }

    std::optional<Shape> elementAt(const QModelIndex& cell) const override {
        return indexOf(shown_.shape(), shown_.elementOf(shown_.candidateIn(cell.row())));
    }

    QModelIndex cellOf(const Pick& pick) const override {
        if (!pick.pixel || !shown_.picture || !shown_.picture->plane.contains(*pick.pixel)) return {};
        const Plane& plane = shown_.picture->plane;
        for (Index channel = 0; channel < plane.shownChannels; ++channel) {
            // The candidates come in row-major order.
            const Index element = plane.indexAt(pick.pixel->y(), pick.pixel->x(), channel);
            const auto candidates = std::views::iota(Index{0}, shown_.candidates());
            const auto found = std::ranges::lower_bound(
                candidates, element, {}, [this](Index each) { return shown_.elementOf(each); });
            if (found == candidates.end() || shown_.elementOf(*found) != element) continue;
            const Index row =
                shown_.chosen ? std::ranges::find(*shown_.chosen, *found) - shown_.chosen->begin() : *found;
            if (row < rowCount()) return index(static_cast<int>(row), 0);
        }
        return {};
    }

    Index total() const override { return shown_.picture ? shown_.candidates() : 0; }
    bool isBusy() const override { return background_.isBusy(); }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (role == Qt::TextAlignmentRole) return rightAligned;
        const bool vertical = orientation == Qt::Vertical;
        if (role != Qt::DisplayRole || section < 0 || section >= (vertical ? rowCount() : columnCount()))
            return {};
        if (vertical) return qlonglong{shown_.candidateIn(section)};
        const bool isPixel = shown_.indices && section + 1 == columnCount();
        return (section != sortedBy_ ? ""
                : falling_           ? "↓ "
                                     : "↑ ") +
               (isPixel ? "pixel value" : plainColumnsFor(shown_.picture->plane)[section]);
    }

    QVariant data(const QModelIndex& cell, int role) const override {
        if (!cell.isValid()) return {};
        if (role == Qt::TextAlignmentRole) return rightAligned;
        if (role != Qt::DisplayRole) return {};
        const Index element = shown_.elementOf(shown_.candidateIn(cell.row()));
        if (cell.column() + 1 == columnCount()) return qt(elementText(shown_.picture->tensor, element));
        return QString::number(indexOf(shown_.shape(), element)[cell.column()]);
    }

private:
    void rearrange() {
        background_.submit(
            [source = source_, filter = filter_, by = sortedBy_, falling = falling_](
                const std::stop_token& stop) { return arranged(source, filter, by, falling, stop); },
            [this](Listing listing) {
                replace(listing.rows(), std::ssize(listing.shape()) + 1,
                        [&] { shown_ = std::move(listing); });
            });
    }

    Listing source_;
    Listing shown_;
    RowFilter filter_;
    std::optional<int> sortedBy_;
    bool falling_ = false;
    BackgroundWorker background_;
};

} // namespace

std::unique_ptr<PaneTable> makeElementTable(Session& session) {
    return std::make_unique<ElementTable>(session);
}

} // namespace loupe
