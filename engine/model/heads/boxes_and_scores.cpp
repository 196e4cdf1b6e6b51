#include <algorithm>

#include "engine/model/heads/parts.h"

// These heads give a table of boxes, and a table with a score for each class.
namespace loupe::heads {
namespace {

/// DETR's families have no more queries than this, and grids have more cells.
constexpr Index mostQueries = 1000;

struct TablePair {
    Traced boxes, scores;
};

double lowestMean(const Columns& values) {
    double lowest = INFINITY;
    for (Index column = 0; column < values.size(); ++column) lowest = std::min(lowest, values.mean(column));
    return lowest;
}

std::optional<TablePair> tablesOf(const Steps& steps) {
    const std::vector<Traced>& outputs = steps.site.outputs;
    for (const Traced& boxes : outputs) {
        Shape shape = boxes.shape();
        std::erase(shape, 1);
        if (shape.size() != 2 || (shape[1] != 4 && shape[0] != 4)) continue;
        const Index rows = boxes.tensor.size() / 4;
        const Traced table =
            shape[1] == 4 ? steps.table("box_rows", boxes, 4) : steps.turnedTable("box_rows", boxes, 4);
        for (const Traced& scores : outputs) {
            const Shape other = trimmedShape(scores, 2);
            if (&scores == &boxes || other.size() != 2 || (other[0] != rows && other[1] != rows)) continue;
            const Traced classes = other[0] == rows ? steps.table("score_rows", scores, other[1])
                                                    : steps.turnedTable("score_rows", scores, other[0]);
            const Columns values(classes);
            // Four scores have the shape of a box, but some class scores low in nearly every row.
            if (values.size() == 4 && lowestMean(Columns(table)) < lowestMean(values)) continue;
            // Landmarks lie about 0, and scores are chances or mostly low logits.
            if (values.areChances() || std::min(values.mean(0), values.mean(values.size() / 2)) < -1)
                return TablePair{table, classes};
        }
    }
    return std::nullopt;
}

/// Returns the first or the last column, if it is the best in most rows.
std::optional<Index> backgroundOf(const Columns& values) {
    if (values.size() < 2) return std::nullopt;
    for (const Index column : {Index{0}, values.size() - 1}) {
        Index wins = 0;
        for (Index row = 0; row < values.rows(); ++row) {
            bool isBest = values.at(row, column) > (values.areChances(column, column + 1) ? 0.5 : 0);
            for (Index other = 0; isBest && other < values.size(); ++other)
                isBest = values.at(row, other) <= values.at(row, column);
            wins += isBest;
        }
        if (2 * wins > values.rows()) return column;
    }
    return std::nullopt;
}

void takeBestBesideBackground(const Steps& steps, Decoding& decoding, const Traced& scores,
                              Index background) {
    const Index width = scores.shape()[1];
    const Traced chances = Columns(scores).areChances() ? scores : steps.apply("chances", "softmax", scores);
    const Index first = background == 0 ? 1 : 0;
    steps.takeBestClass(decoding, steps.columns("class_scores", chances, first, first + width - 1), first);
}

struct PriorFamily {
    std::string_view title;
    Habit habit;
    /// Each stride has these sides of square priors.
    std::vector<std::pair<Index, List>> levels;
};

/// Returns the cxcywh that offsets from a family's priors stand for, if their number fits one.
std::optional<Traced> boxesOnPriors(const Steps& steps, const Traced& terms, Decoding& decoding) {
    const std::vector<PriorFamily> families{
        {"RetinaFace", Habit::Caffe, {{8, {16, 32}}, {16, {64, 128}}, {32, {256, 512}}}},
        {"Raw UltraFace",
         Habit::Signed,
         {{8, {10, 16, 24}}, {16, {32, 48}}, {32, {64, 96}}, {64, {128, 192, 256}}}}};
    for (const PriorFamily& family : families) {
        Index count = 0;
        for (const auto& [stride, sides] : family.levels)
            count += cellsAt(steps.site, stride) * std::ssize(sides);
        if (count != terms.shape()[0]) continue;
        std::vector<Traced> centres, sizes;
        for (const auto& [stride, sides] : family.levels) {
            List squares;
            for (const double side : sides) squares.insert(squares.end(), 2, side);
            const Steps::Grid grid =
                steps.grid({static_cast<double>(stride)},
                           {{"offset", 0.5}, {"anchors", std::ssize(sides)}, {"sizes", squares}});
            centres.push_back(steps.combine("cell_centres", "multiply", grid.cells, grid.strides));
            sizes.push_back(grid.sizes);
        }
        const Traced priors = steps.concat("prior_sizes", sizes, 0);
        const Traced shifts = steps.combine(
            "shifts", "multiply",
            steps.combine("scaled_offsets", "multiply", steps.columns("offsets", terms, 0, 2), 0.1), priors);
        const Traced growth = steps.apply(
            "growth", "exp",
            steps.combine("scaled_log_sizes", "multiply", steps.columns("log_sizes", terms, 2, 4), 0.2));
        decoding = {.title = std::string(family.title),
                    .habits = {family.habit},
                    .boxFormat = "cxcywh",
                    .onlyClass = "face"};
        const Traced moved =
            steps.combine("centres", "add", shifts, steps.concat("prior_centres", centres, 0));
        return steps.concat("candidates", {moved, steps.combine("sizes", "multiply", growth, priors)}, 1);
    }
    return std::nullopt;
}

} // namespace

std::optional<Decoding> decodeDetr(Site& site) {
    const Steps steps(site);
    std::optional<TablePair> tables = tablesOf(steps);
    const Shape single = trimmedShape(site.outputs.front(), 2);
    const bool isOneTable =
        !tables && site.outputs.size() == 1 && single.size() == 2 && single[1] > 4 && single[0] > 1;
    if (isOneTable) {
        const Traced rows = steps.table("rows", site.outputs.front(), single[1]);
        tables = {steps.columns("candidates", rows, 0, 4), steps.columns("class_scores", rows, 4, single[1])};
    }
    if (!tables) return std::nullopt;
    const Columns boxes(tables->boxes), scores(tables->scores);
    const bool looksRight = boxes.rows() <= mostQueries && boxes.areChances() &&
                            boxes.shareInOrder(0) < 0.99 &&
                            (!isOneTable || (scores.areChances() && boxes.rows() % 100 == 0));
    if (!looksRight && !site.insists) return std::nullopt;

    Decoding decoding{.title = "RT-DETR",
                      .habits = {Habit::Unit, Habit::ImageNet},
                      .boxes = tables->boxes,
                      .boxFormat = "cxcywh",
                      .normalised = true};
    if (backgroundOf(scores) == scores.size() - 1) {
        decoding.title = "DETR";
        decoding.habits = {Habit::ImageNet};
        decoding.scoreThreshold = 0.7;
        takeBestBesideBackground(steps, decoding, tables->scores, scores.size() - 1);
    } else if (isOneTable) {
        steps.takeBestClass(decoding, tables->scores);
    } else {
        steps.takeBestPairs(decoding, tables->boxes, steps.chances("chances", tables->scores), 300);
    }
    return decoding;
}

std::optional<Decoding> decodeSsd(Site& site) {
    const Steps steps(site);
    const std::optional<TablePair> tables = tablesOf(steps);
    if (!tables) return std::nullopt;
    const Columns boxes(tables->boxes), scores(tables->scores);
    Decoding decoding{.title = "Boxes and scores", .boxes = tables->boxes, .normalised = boxes.mean(0) < 2};
    decoding.habits = decoding.normalised ? std::vector{Habit::Signed, Habit::Unit}
                                          : std::vector{Habit::Ultralytics, Habit::ImageNet};
    const bool areOffsets = boxes.lowest(2, 4) < -0.1 && boxes.mean(0) < 0.25 && boxes.shareInOrder(0) < 0.9;
    if (areOffsets && !site.insists) {
        const std::optional<Traced> decoded = boxesOnPriors(steps, tables->boxes, decoding);
        if (!decoded) return std::nullopt;
        decoding.boxes = decoded;
    } else if (boxes.shareInOrder(0) < 0.9) {
        decoding.boxFormat = "cxcywh";
    } else {
        decoding.axesAreOpen = true;
    }
    decoding.iouThreshold = scores.size() == 2 ? 0.3 : 0.45;
    if (const std::optional<Index> background = backgroundOf(scores)) {
        decoding.scoreThreshold = scores.size() == 2 ? 0.7 : 0.5;
        takeBestBesideBackground(steps, decoding, tables->scores, *background);
    } else {
        steps.takeBestClass(decoding, steps.chances("chances", tables->scores));
    }
    return decoding;
}

} // namespace loupe::heads
