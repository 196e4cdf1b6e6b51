#include "engine/model/heads/parts.h"

#include <algorithm>
#include <cmath>

namespace loupe::heads {

Columns::Columns(const Traced& table) : table_(table.tensor), columns_(size()) {
    const float* value = table_.values<float>().data();
    for (Index row = 0, count = rows(); row < count; ++row) {
        for (Column& column : columns_) {
            const double number = *value++;
            if (!std::isfinite(number)) continue;
            column.lowest = std::min(column.lowest, number);
            column.highest = std::max(column.highest, number);
            column.sum += number;
        }
    }
}

double Columns::lowest(Index begin, Index end) const {
    double least = INFINITY;
    for (Index i = begin; i < end; ++i) least = std::min(least, columns_[i].lowest);
    return least;
}

double Columns::highest(Index begin, Index end) const {
    double most = -INFINITY;
    for (Index i = begin; i < end; ++i) most = std::max(most, columns_[i].highest);
    return most;
}

Index Columns::endOfChances(Index begin) const {
    while (begin < size() && areChances(begin, begin + 1)) ++begin;
    return begin;
}

bool Columns::isWhole(Index column) const {
    for (Index row = 0; row < rows(); ++row) {
        if (at(row, column) != std::round(at(row, column))) return false;
    }
    return true;
}

double Columns::shareInOrder(Index first) const {
    Index inOrder = 0;
    for (Index row = 0; row < rows(); ++row)
        inOrder += at(row, first + 2) >= at(row, first) && at(row, first + 3) >= at(row, first + 1);
    return rows() == 0 ? 1 : static_cast<double>(inOrder) / static_cast<double>(rows());
}

Shape trimmedShape(const Traced& x, std::size_t rank) {
    Shape shape = x.shape();
    while (shape.size() > rank && shape.front() == 1) shape.erase(shape.begin());
    return shape;
}

Index cellsAt(const Site& site, Index stride) {
    return divideUp(site.picture.shape()[0], stride) * divideUp(site.picture.shape()[1], stride);
}

std::optional<List> stridesMaking(const Site& site, Index rows, Index anchors) {
    for (const List& strides :
         {List{8, 16, 32}, List{8, 16, 32, 64}, List{4, 8, 16, 32}, List{8, 16, 32, 64, 128}, List{16, 32},
          List{8, 16}, List{4, 8, 16}, List{8}}) {
        Index cells = 0;
        for (const double stride : strides) cells += cellsAt(site, static_cast<Index>(stride));
        if (cells * anchors == rows) return strides;
    }
    return std::nullopt;
}

std::vector<Level> levelsOf(const Site& site, Index anchors) {
    std::vector<Level> levels;
    for (const Index stride : {4, 8, 16, 32, 64, 128}) {
        const Shape cells{divideUp(site.picture.shape()[0], stride),
                          divideUp(site.picture.shape()[1], stride)};
        for (const Traced& output : site.outputs) {
            const Shape table = trimmedShape(output, 2), map = trimmedShape(output, 3);
            if (anchors == 1 && map.size() == 3 && Shape{map[1], map[2]} == cells) {
                levels.push_back({&output, stride, map[0], true});
            } else if ((table.size() == 2 && table[0] == elementCount(cells) * anchors) ||
                       (anchors == 1 && map.size() == 3 && Shape{map[0], map[1]} == cells)) {
                levels.push_back({&output, stride, table.back(), false});
            }
        }
    }
    return levels;
}

std::vector<Level> withWidth(std::vector<Level> levels, Index width) {
    std::erase_if(levels, [&](const Level& level) { return level.width != width; });
    return levels;
}

List stridesOf(const std::vector<Level>& levels) {
    List strides;
    for (const Level& level : levels) strides.push_back(static_cast<double>(level.stride));
    return strides;
}

Traced Steps::apply(const std::string& name, const std::string& op, const Traced& x,
                    const Settings& attrs) const {
    return site.tracer.add(name, op, {{"x", x}}, attrs);
}

Traced Steps::combine(const std::string& name, const std::string& op, const Traced& x,
                      const Traced& y) const {
    return site.tracer.add(name, op, {{"x", x}, {"y", y}});
}

Traced Steps::combine(const std::string& name, const std::string& op, const Traced& x, double y) const {
    return combine(name, op, x, tracedConstant(Tensor::scalar(x.dtype(), y)));
}

Traced Steps::concat(const std::string& name, const std::vector<Traced>& parts, Index axis) const {
    if (parts.size() == 1) return parts.front();
    TracedPorts ports;
    for (const Traced& part : parts) ports.emplace(fmt::format("x{}", ports.size() + 1), part);
    return site.tracer.add(name, "concat", ports, {{"axis", axis}, {"count", std::ssize(parts)}});
}

Traced Steps::table(const std::string& name, const Traced& x, Index width) const {
    const Traced floats = x.dtype() == DType::Float32 ? x : apply("floats", "cast", x, {{"to", "float32"}});
    if (x.rank() == 2 && x.shape()[1] == width) return floats;
    return apply(name, "reshape", floats, {{"shape", List{-1, static_cast<double>(width)}}});
}

Traced Steps::turnedTable(const std::string& name, const Traced& x, Index width) const {
    const Traced channels =
        apply("channels", "reshape", x, {{"shape", List{static_cast<double>(width), -1}}});
    return table(name, apply(name, "transpose", channels), width);
}

Traced Steps::joined(const std::string& name, const std::vector<Level>& levels) const {
    std::vector<Traced> tables;
    for (const Level& level : levels) {
        const std::string own = levels.size() == 1 ? name : fmt::format("{}_{}", name, level.stride);
        tables.push_back(level.isMap ? turnedTable(own, *level.output, level.width)
                                     : table(own, *level.output, level.width));
    }
    return concat(name, tables, 0);
}

Traced Steps::columns(const std::string& name, const Traced& table, Index begin, Index end) const {
    if (begin == 0 && end == table.shape()[1]) return table;
    return apply(name, "slice", table, {{"axes", 1}, {"begin", begin}, {"end", end}});
}

Traced Steps::column(const std::string& name, const Traced& table, Index column) const {
    if (table.shape()[1] == 1) return apply(name, "reshape", table);
    return site.tracer.add(
        name, "gather",
        {{"x", table}, {"y", tracedConstant(Tensor::scalar(DType::Int64, static_cast<double>(column)))}},
        {{"axis", 1}});
}

Traced Steps::chances(const std::string& name, const Traced& table) const {
    return Columns(table).areChances() ? table : apply(name, "sigmoid", table);
}

Steps::Grid Steps::grid(const List& strides, Settings attrs) const {
    attrs["strides"] = strides;
    const std::vector<Traced> outputs =
        site.tracer.add("cells", "grid", {{"x", site.picture}}, attrs, {"", "stride", "size"});
    return {outputs[0], outputs[1], outputs[2]};
}

Traced Steps::boxesOnGrid(const Traced& table, const Grid& grid) const {
    const Traced centres =
        combine("centres", "multiply", combine("on_grid", "add", columns("offsets", table, 0, 2), grid.cells),
                grid.strides);
    const Traced sizes = combine(
        "sizes", "multiply", apply("sizes_in_cells", "exp", columns("log_sizes", table, 2, 4)), grid.strides);
    return concat("candidates", {centres, sizes}, 1);
}

Traced Steps::boxesAround(const Traced& distances, const Grid& grid) const {
    const Traced first = combine("top_left", "subtract", grid.cells, columns("left_and_up", distances, 0, 2));
    const Traced second =
        combine("bottom_right", "add", grid.cells, columns("right_and_down", distances, 2, 4));
    return combine("candidates", "multiply", concat("on_grid", {first, second}, 1), grid.strides);
}

Traced Steps::turnedBoxes(const Traced& rows, Index angleColumn) const {
    return concat(
        "candidates",
        {columns("centres_and_sizes", rows, 0, 4), columns("angles", rows, angleColumn, angleColumn + 1)}, 1);
}

void Steps::takeBestClass(Decoding& decoding, const Traced& classScores, Index firstClass) const {
    const std::vector<Traced> best =
        site.tracer.add("best_class", "reduce_max", {{"x", classScores}}, {{"axis", 1}}, {"", "indices"});
    decoding.scores = best[0];
    decoding.classes =
        firstClass == 0 ? best[1] : combine("class_numbers", "add", best[1], static_cast<double>(firstClass));
    decoding.classCount = classScores.shape()[1] + firstClass;
}

void Steps::takeBestPairs(Decoding& decoding, const Traced& boxes, const Traced& classScores,
                          Index most) const {
    decoding.classCount = classScores.shape()[1];
    const Traced pairs = apply("pair_scores", "reshape", classScores);
    const std::vector<Traced> best = site.tracer.add(
        "best_pairs", "top_k", {{"x", pairs}}, {{"k", std::min(most, pairs.tensor.size())}}, {"", "indices"});
    const auto classCount = static_cast<double>(decoding.classCount);
    decoding.scores = best[0];
    decoding.classes = combine("best_classes", "remainder", best[1], classCount);
    decoding.boxes =
        combine("best_boxes", "gather", boxes, combine("best_rows", "quotient", best[1], classCount));
}

} // namespace loupe::heads
