#include "engine/analysis/relations/layouts.h"

#include <algorithm>
#include <numeric>

namespace loupe::relations {
namespace {

/// More axes have too many orders to try.
constexpr std::size_t mostOrderedAxes = 4;

std::vector<Shape> ordersOf(std::size_t rank) {
    Shape order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::vector<Shape> orders{order};
    while (rank <= mostOrderedAxes && std::ranges::next_permutation(order).found) orders.push_back(order);
    return orders;
}

/// Returns each layout as it is and with up to two axes reversed, the shortest first.
std::vector<Layout> withReversals(const std::vector<Layout>& plain) {
    std::vector<Layout> layouts = plain;
    for (Layout layout : plain) {
        for (std::size_t first = layout.source.size(); first-- > 0;) {
            layout.reversed = {first};
            layouts.push_back(layout);
            for (std::size_t second = 0; second < first; ++second) {
                layout.reversed = {first, second};
                layouts.push_back(layout);
            }
        }
    }
    std::ranges::stable_sort(layouts, {}, &Layout::length);
    return layouts;
}

Relation reversal(const Shape& shape, std::size_t axis) {
    const std::optional<std::size_t> rows = rowAxisOf(shape);
    const Index fromEnd = static_cast<Index>(axis) - std::ssize(shape);
    Relation relation{"reversed",
                      fmt::format("backwards along axis {}", fromEnd),
                      "One side lists these in the opposite order.",
                      {{"axis", fromEnd}},
                      [fromEnd](StepWriter& writer, const Reference& x) {
                          return writer.apply("slice", x, {{"axes", fromEnd}, {"step", Index{-1}}});
                      }};
    if (shape[axis] == 3 && (rows || axis + 1 == shape.size())) {
        relation.phrase = "with its channels reversed";
        relation.because =
            "One side is RGB and the other BGR: OpenCV reads BGR, and Pillow and most models use RGB.";
    } else if (rows == axis) {
        relation.phrase = "upside down";
        relation.because = "One side counts rows from the bottom, as OpenGL textures and BMP files do.";
    } else if (rows && *rows + 1 == axis) {
        relation.phrase = "mirrored";
        relation.because =
            "One side is flipped from left to right, as a front camera or an augmentation does.";
    }
    return relation;
}

std::string layoutName(const Shape& shape) {
    const std::optional<std::size_t> rows = rowAxisOf(shape);
    if (shape.size() != 3 || !rows) return shapeText(shape);
    return fmt::format("{} ({})", *rows == 0 ? "HWC" : "CHW", shapeText(shape));
}

Relation transposition(const Layout& layout) {
    const Shape result = layout.transposed();
    const bool swapsSides = rowAxisOf(result) && rowAxisOf(result) == rowAxisOf(layout.source);
    return {.kind = "transposed",
            .phrase = swapsSides ? "with its rows and columns swapped"
                                 : fmt::format("transposed from {} to {}", layoutName(layout.source),
                                               layoutName(result)),
            .because =
                swapsSides
                    ? "One side has x before y, or a head's candidates along the other axis."
                    : "The two sides keep their axes in different orders, such as channels first and last.",
            .numbers = {{"axes", asNumbers(layout.order)}},
            .keepsShape = false};
}

Relation relabelling(const Layout& layout, const Shape& given, const Shape& wanted) {
    const bool undoes = layout.source != given;
    const Shape from = undoes ? layout.source : layout.transposed(), to = undoes ? given : wanted;
    const std::string how = fmt::format("{} reshaped to {}", layoutName(from), layoutName(to));
    return {.kind = "relabelled",
            .phrase = undoes ? fmt::format("put in order, since the latter is {}", how)
                      : layout.transposes()
                          ? "as " + how
                          : fmt::format("reshaped from {} to {}", layoutName(from), layoutName(to)),
            .because =
                "A reshape or a view keeps the order in memory. Where a transpose was meant, it scrambles "
                "the values.",
            .numbers = {{"from", asNumbers(from)}, {"to", asNumbers(to)}},
            .keepsShape = false};
}

} // namespace

std::vector<double> asNumbers(const Shape& shape) {
    return {shape.begin(), shape.end()};
}

std::optional<std::size_t> rowAxisOf(const Shape& shape) {
    const std::size_t rank = shape.size();
    if (rank == 2 && std::min(shape[0], shape[1]) > mostColours) return 0;
    if (rank != 3 && rank != 4) return std::nullopt;
    if (shape.back() <= mostColours) return rank - 3;
    return shape[rank - 3] <= mostColours ? std::optional(rank - 2) : std::nullopt;
}

Shape Layout::transposed() const {
    Shape shape;
    for (const Index axis : order) shape.push_back(source[axis]);
    return shape;
}

bool Layout::transposes() const {
    return !std::ranges::is_sorted(order);
}

std::function<Index(Index)> Layout::locator(const Shape& frame, const Shape& offset) const {
    Shape sourceStrides = stridesOf(source), strides;
    Index origin = 0;
    for (const std::size_t axis : reversed) {
        origin += (source[axis] - 1) * sourceStrides[axis];
        sourceStrides[axis] *= -1;
    }
    for (const Index axis : order) strides.push_back(sourceStrides[axis]);
    return [=, extents = transposed()](Index flat) {
        Index at = origin;
        for (std::size_t axis = frame.size(); axis-- > 0; flat /= frame[axis]) {
            const Index place = flat % frame[axis] - offset[axis];
            if (place < 0 || place >= extents[axis]) return Index{-1};
            at += place * strides[axis];
        }
        return at;
    };
}

Relations Layout::links(const Shape& given, const Shape& wanted) const {
    Relations reversals;
    const bool isReadAnew = source != given;
    for (const std::size_t axis : reversed) {
        const auto place = static_cast<std::size_t>(std::ranges::find(order, axis) - order.begin());
        reversals.push_back(isReadAnew ? reversal(transposed(), place) : reversal(source, axis));
    }
    if (!relabels && !transposes()) return reversals;
    Relation moved = relabels ? relabelling(*this, given, wanted) : transposition(*this);
    moved.write = [layout = *this, isReadAnew](StepWriter& writer, Reference x) {
        if (isReadAnew) x = writer.apply("reshape", x, {{"shape", asNumbers(layout.source)}});
        if (layout.transposes()) x = writer.apply("transpose", x, {{"perm", asNumbers(layout.order)}});
        return layout.result == layout.transposed()
                   ? x
                   : writer.apply("reshape", x, {{"shape", asNumbers(layout.result)}});
    };
    reversals.insert(isReadAnew ? reversals.begin() : reversals.end(), std::move(moved));
    return reversals;
}

std::vector<Layout> layoutsBetween(const Shape& source, const Shape& target) {
    if (elementCount(source) != elementCount(target)) return {};
    std::vector<Layout> transposed, relabelled;
    for (const Shape& order : ordersOf(source.size())) {
        Layout layout{source, {}, order, target};
        layout.relabels = layout.transposed() != target;
        (layout.relabels ? relabelled : transposed).push_back(layout);
        if (!layout.relabels) continue;
        // Channels may have been scaled before the reshape as well as after it.
        layout.result = layout.transposed();
        relabelled.push_back(layout);
    }
    for (const Shape& order : ordersOf(target.size())) {
        Layout layout{target, {}, order, target, true};
        for (std::size_t axis = 0; axis < order.size(); ++axis) layout.source[order[axis]] = target[axis];
        if (layout.transposes() && layout.source != source) relabelled.push_back(layout);
    }
    transposed.insert(transposed.end(), relabelled.begin(), relabelled.end());
    return withReversals(transposed);
}

std::vector<Layout> layoutsBeforeMoving(const Shape& source, const Shape& target) {
    if (source.size() != target.size() || source.size() > mostOrderedAxes) return {};
    std::vector<Layout> layouts;
    for (const Shape& order : ordersOf(source.size())) {
        Layout layout{source, {}, order, target};
        const auto areAlike = [](Index a, Index b) { return (a <= mostColours) == (b <= mostColours); };
        if (!layout.transposes() || std::ranges::equal(layout.transposed(), target, areAlike)) {
            layout.result = layout.transposed();
            layouts.push_back(layout);
        }
    }
    return withReversals(layouts);
}

} // namespace loupe::relations
