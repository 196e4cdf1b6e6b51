#include <algorithm>

#include "engine/model/heads/parts.h"

namespace loupe::heads {
namespace {

/// With fewer rows, an output that fits no grid is more likely a list of finished detections.
constexpr Index fewestCandidates = 1001;

/// Returns the first output that is a table of these rows and at least these columns.
template <class Fits>
const Traced* tableOutput(const Site& site, Index fewestColumns, Fits rowsFit) {
    const auto found = std::ranges::find_if(site.outputs, [&](const Traced& output) {
        const Shape shape = trimmedShape(output, 2);
        return shape.size() == 2 && shape[1] >= fewestColumns && shape[0] > shape[1] && rowsFit(shape[0]);
    });
    return found == site.outputs.end() ? nullptr : &*found;
}

/// Mask coefficients and keypoints may follow the classes.
Index endOfClasses(const Site& site, const Columns& values, Index first) {
    if (site.namedClasses > 0 && first + site.namedClasses <= values.size()) return first + site.namedClasses;
    return site.insists && values.endOfChances(first) == first ? values.size() : values.endOfChances(first);
}

void takeWithObjectness(const Steps& steps, Decoding& decoding, const Traced& rows, Index end) {
    const Traced objectness = steps.column("objectness", rows, 4);
    decoding.classCount = 1;
    decoding.scores = objectness;
    if (end <= 5) return;
    steps.takeBestClass(decoding, steps.columns("class_scores", rows, 5, end));
    decoding.scores = steps.combine("with_objectness", "multiply", decoding.scores, objectness);
}

/// Beside objectness, class scores say what a thing is if it is one, so some class scores well even in the
/// background.
bool hasObjectness(const Columns& values) {
    const Index end = values.endOfChances(4);
    double others = 0;
    for (Index column = 5; column < end; ++column) others += values.mean(column);
    return end > 5 && (others > 0.2 || values.mean(4) > 0.99);
}

List defaultAnchors(std::size_t levels) {
    if (levels == 3) return {10, 13, 16, 30, 33, 23, 30, 61, 62, 45, 59, 119, 116, 90, 156, 198, 373, 326};
    if (levels == 4)
        return {19,  27,  44,  40,  38,  94,  96,  68,  86,  152, 180, 137,
                140, 301, 303, 264, 238, 542, 436, 615, 739, 380, 925, 792};
    fail("only three or four levels have usual anchors");
}

Traced boxesOnAnchors(const Steps& steps, const Traced& rows, const List& strides) {
    const Steps::Grid grid = steps.grid(strides, {{"offset", -0.5},
                                                  {"anchors", 3},
                                                  {"anchor_order", "by_anchor"},
                                                  {"sizes", defaultAnchors(strides.size())}});
    const Traced doubled = steps.combine("doubled", "multiply", steps.columns("box_terms", rows, 0, 4), 2);
    const Traced centres = steps.combine(
        "centres", "multiply",
        steps.combine("on_grid", "add", steps.columns("offsets", doubled, 0, 2), grid.cells), grid.strides);
    const Traced roots = steps.columns("size_roots", doubled, 2, 4);
    return steps.concat(
        "candidates",
        {centres, steps.combine("sizes", "multiply",
                                steps.combine("sizes_in_anchors", "multiply", roots, roots), grid.sizes)},
        1);
}

/// Joins outputs of [3, rows, columns, width] or [3 × width, rows, columns], one for each stride.
std::optional<Traced> joinedAnchorLevels(const Steps& steps) {
    std::vector<Traced> tables;
    for (const Index stride : {8, 16, 32, 64}) {
        const Index rows = divideUp(steps.site.picture.shape()[0], stride),
                    columns = divideUp(steps.site.picture.shape()[1], stride);
        const std::string name = fmt::format("rows_{}", stride);
        for (const Traced& output : steps.site.outputs) {
            const Shape shape = trimmedShape(output, 3);
            if (shape.size() == 4 && shape == Shape{3, rows, columns, shape[3]})
                tables.push_back(steps.table(name, output, shape[3]));
            if (shape.size() != 3 || shape != Shape{shape[0], rows, columns} || shape[0] % 3 != 0 ||
                shape[0] < 18)
                continue;
            const Index width = shape[0] / 3;
            const Traced byAnchor = steps.apply("by_anchor", "reshape", output,
                                                {{"shape", List{3, static_cast<double>(width), -1}}});
            tables.push_back(steps.table(
                name, steps.apply("by_cell", "transpose", byAnchor, {{"perm", List{0, 2, 1}}}), width));
        }
    }
    return tables.size() < 3 ? std::nullopt : std::optional(steps.concat("rows", tables, 0));
}

/// Decoded centres start at the top of the picture, and undecoded ones lie mid-cell everywhere.
bool followsGrid(const Columns& values) {
    const Index firstRows = std::max<Index>(1, values.rows() / 200);
    double sum = 0;
    for (Index row = 0; row < firstRows; ++row) sum += values.at(row, 1);
    return sum / static_cast<double>(firstRows) < 0.25 * values.mean(1);
}

} // namespace

std::optional<Decoding> decodeYolox(Site& site) {
    const Traced* output =
        tableOutput(site, 6, [&](Index rows) { return stridesMaking(site, rows).has_value(); });
    if (!output) return std::nullopt;
    const Steps steps(site);
    const Traced rows = steps.table("rows", *output, output->shape().back());
    const Columns values(rows);
    const bool isUndecoded = std::abs(values.mean(0)) < 4 && std::abs(values.mean(1)) < 4 &&
                             !followsGrid(values) && values.lowest(0, 4) < 0;
    if (!site.insists && (!isUndecoded || !values.areChances(4, 6))) return std::nullopt;
    Decoding decoding{
        .title = "YOLOX", .habits = {Habit::Yolox}, .boxFormat = "cxcywh", .iouThreshold = 0.45};
    decoding.boxes = steps.boxesOnGrid(rows, steps.grid(*stridesMaking(site, values.rows())));
    takeWithObjectness(steps, decoding, rows, endOfClasses(site, values, 5));
    return decoding;
}

std::optional<Decoding> decodeYolov5(Site& site) {
    const Steps steps(site);
    const Traced* output = tableOutput(site, 6, [&](Index rows) {
        return rows >= fewestCandidates || stridesMaking(site, rows, 3) || stridesMaking(site, rows);
    });
    std::optional<Traced> rows =
        output ? steps.table("rows", *output, output->shape().back()) : joinedAnchorLevels(steps);
    if (!rows) return std::nullopt;
    const std::optional<List> strides = stridesMaking(site, rows->shape()[0], 3);
    if (strides && Columns(*rows).mean(4) < -1) rows = steps.apply("chances", "sigmoid", *rows);
    const Columns values(*rows);
    if (!site.insists && (!values.areChances(4, 5) ||
                          (values.size() == 6 && !strides && values.isWhole(5) && values.mean(5) != 1) ||
                          values.lowest(2, 4) < 0))
        return std::nullopt;

    Decoding decoding{.title = "YOLOv5",
                      .habits = {Habit::Ultralytics},
                      .boxFormat = "cxcywh",
                      .iouThreshold = 0.45,
                      .scoreThreshold = 0.25};
    if (!strides && values.mean(4) < 0.99) {
        decoding.title = "Decoded YOLOX";
        decoding.habits.insert(decoding.habits.begin(), Habit::Yolox);
    }
    if (strides && values.areChances(0, 4) && !followsGrid(values)) {
        decoding.boxes = boxesOnAnchors(steps, *rows, *strides);
        decoding.caveat =
            "The file does not hold its anchors, so YOLOv5's usual ones are used; step cells has them.";
    } else {
        decoding.boxes = steps.columns("candidates", *rows, 0, 4);
        decoding.normalised = values.mean(0) < 2;
        if (decoding.normalised && !followsGrid(values) && !site.insists) return std::nullopt;
    }
    takeWithObjectness(steps, decoding, *rows, endOfClasses(site, values, 5));
    return decoding;
}

std::optional<Decoding> decodeYolov8(Site& site) {
    const Steps steps(site);
    const auto turned = std::ranges::find_if(site.outputs, [&](const Traced& output) {
        const Shape shape = trimmedShape(output, 2);
        return shape.size() == 2 && shape[0] >= 5 &&
               (stridesMaking(site, shape[1]) || (shape[1] >= fewestCandidates && shape[1] > shape[0]));
    });
    const Traced* plain =
        tableOutput(site, 5, [&](Index rows) { return stridesMaking(site, rows).has_value(); });
    if (turned == site.outputs.end() && !plain) return std::nullopt;
    const Traced rows = turned != site.outputs.end()
                            ? steps.turnedTable("rows", *turned, trimmedShape(*turned, 2)[0])
                            : steps.table("rows", *plain, plain->shape().back());
    const Columns values(rows);
    const Index end = site.task == "obb" ? values.size() - 1 : endOfClasses(site, values, 4);
    const bool looksRight = end > 4 && values.areChances(4, end) && values.mean(0) > 0.2 &&
                            values.mean(2) > 0 && (values.mean(0) >= 2 || followsGrid(values)) &&
                            (turned != site.outputs.end() || !hasObjectness(values));
    if (!looksRight && !site.insists) return std::nullopt;

    const Index others = values.size() - end;
    Decoding decoding{.title = "YOLOv8",
                      .habits = {Habit::Ultralytics},
                      .boxFormat = "cxcywh",
                      .normalised = values.mean(0) < 2,
                      .iouThreshold = 0.7,
                      .scoreThreshold = 0.25};
    decoding.boxes = others == 1 ? steps.turnedBoxes(rows, end) : steps.columns("candidates", rows, 0, 4);
    if (others == 1) {
        decoding.title += " OBB";
        decoding.boxFormat = "cxcywha";
    } else if (others > 1) {
        decoding.title += site.outputs.size() > 1 ? " segment" : " pose";
        decoding.caveat = site.outputs.size() > 1 ? "Only the boxes are decoded, and not the masks."
                                                  : "Only the boxes are decoded, and not the keypoints.";
    }
    if (others == 17 * 3 && end == 5) decoding.onlyClass = "person";
    steps.takeBestClass(decoding, steps.columns("class_scores", rows, 4, end));
    return decoding;
}

} // namespace loupe::heads
