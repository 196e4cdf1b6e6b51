#include <algorithm>

#include "engine/io/models/model_graph.h"
#include "engine/model/heads/parts.h"

// These heads give detections that need no NMS, as rows or as separate outputs.
namespace loupe::heads {
namespace {

/// These are the first column of the box, and the columns of the score and of any class.
struct RowLayout {
    Index box, score, label;
    std::string_view order;
};

/// The likeliest comes first, since that decides when a photo gives no rows.
std::vector<RowLayout> layoutsOf(Index width) {
    if (width == 5) return {{0, 4, -1, "box, score"}};
    if (width == 6)
        return {{0, 4, 5, "box, score, class"},
                {2, 1, 0, "class, score, box"},
                {0, 5, 4, "box, class, score"},
                {1, 5, 0, "class, box, score"}};
    if (width == 7)
        return {{1, 6, 5, "image, box, class, score"},
                {3, 2, 1, "image, class, score, box"},
                {2, 6, 1, "image, class, box, score"},
                {1, 5, 6, "image, box, score, class"},
                {0, 4, 5, "box, score, class"}};
    const RowLayout scoreLast{0, width - 1, -1, "box, keypoints, score"},
        withClass{0, 4, 5, "box, score, class"};
    return {width == 15 || width == 17 ? scoreLast : withClass,
            withClass,
            scoreLast,
            {0, 4, -1, "box, score, keypoints"}};
}

bool fits(const Columns& values, const RowLayout& layout, bool isTurned) {
    const bool scoresVary = !values.isWhole(layout.score) || values.highest(0, values.size()) <= 0;
    return values.areChances(layout.score, layout.score + 1) && scoresVary &&
           (layout.label < 0 || values.isWhole(layout.label)) && (layout.box == 0 || values.isWhole(0)) &&
           (isTurned || values.shareInOrder(layout.box) >= 0.8);
}

bool holdsFractions(const Columns& values, Index first) {
    return values.rows() > 0 && values.highest(first, first + 4) > 0 &&
           values.mean(first + 2) + values.mean(first + 3) < 4 && values.highest(first, first + 4) < 8;
}

bool mentions(std::string name, const Words& words) {
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return std::ranges::any_of(words, [&](const std::string& word) { return name.find(word) != name.npos; });
}

/// These are the outputs that hold one number for each row.
struct Lists {
    std::optional<Traced> scores, classes;
};

Lists listsBeside(const Steps& steps, const Traced& table, Index rows) {
    Lists lists;
    const Site& site = steps.site;
    bool classesAreNamed = false;
    for (std::size_t i = 0; i < site.outputs.size(); ++i) {
        const Traced& output = site.outputs[i];
        if (&output == &table || output.tensor.size() != rows ||
            mentions(site.names[i], {"num", "count", "anchor"}))
            continue;
        const Traced list =
            output.rank() == 1 ? output : steps.apply(plainName(site.names[i]) + "_list", "reshape", output);
        bool whole = true, chances = true;
        for (Index row = 0; row < rows; ++row) {
            const double value = list.tensor.number(row);
            whole &= value == std::round(value);
            chances &= value >= -1 && value <= 1.01;
        }
        const bool saysClass =
            mentions(site.names[i], {"class", "label"}) && !mentions(site.names[i], {"score"});
        if (isFloat(list.dtype()) && chances && !lists.scores &&
            (!whole || mentions(site.names[i], {"score", "conf"}))) {
            lists.scores = list;
        } else if (whole && (!lists.classes || (saysClass && !classesAreNamed))) {
            lists.classes = list;
            classesAreNamed = saysClass;
        }
    }
    return lists;
}

} // namespace

std::optional<Decoding> decodeRows(Site& site) {
    const Steps steps(site);
    for (const Traced& output : site.outputs) {
        const Shape shape = trimmedShape(output, 2);
        if (shape.size() != 2 || shape[1] < 5 || shape[1] > 64 || !isFloat(output.dtype())) continue;
        const Traced rows = steps.table("rows", output, shape[1]);
        const Columns values(rows);
        const bool isTurned = site.task == "obb" && shape[1] >= 7;
        const std::vector<RowLayout> layouts =
            isTurned ? std::vector{layoutsOf(6).front()} : layoutsOf(shape[1]);
        auto layout = std::ranges::find_if(
            layouts, [&](const RowLayout& each) { return fits(values, each, isTurned); });
        if (layout == layouts.end() && !site.insists) continue;
        if (layout == layouts.end()) layout = layouts.begin();

        // MediaPipe's faces have six keypoints, and fractions with y first.
        const bool isBlazeFace = shape[1] == 17 && layout->score == 16;
        Decoding decoding{.title = fmt::format("Finished rows of {}", layout->order),
                          .habits = {Habit::Ultralytics},
                          .axesAreOpen = !isTurned,
                          .normalised = holdsFractions(values, layout->box) || (isBlazeFace && shape[0] == 0),
                          .scoreThreshold = 0.25};
        if (layout->label == 0) decoding.habits = {Habit::ImageNet, Habit::Unit};
        if (decoding.normalised) decoding.habits = {Habit::Signed, Habit::Unit};
        if (isBlazeFace) decoding.habits = {Habit::Ultralytics};
        if (isBlazeFace && decoding.normalised) decoding.boxFormat = "yxyx";
        if (layout->label < 0 && (shape[1] == 15 || shape[1] == 17)) decoding.onlyClass = "face";
        if (isTurned) decoding.boxFormat = "cxcywha";
        decoding.boxes = isTurned ? steps.turnedBoxes(rows, 6)
                                  : steps.columns("row_boxes", rows, layout->box, layout->box + 4);
        decoding.scores = steps.column("row_scores", rows, layout->score);
        decoding.classes = layout->label >= 0 ? steps.column("row_classes", rows, layout->label)
                                              : listsBeside(steps, output, shape[0]).classes;
        if (!decoding.classes) decoding.classCount = 1;
        if (shape[0] > 1000) decoding.iouThreshold = 0.45;
        return decoding;
    }
    return std::nullopt;
}

std::optional<Decoding> decodeSeparateOutputs(Site& site) {
    const Steps steps(site);
    for (const Traced& output : site.outputs) {
        const Shape shape = trimmedShape(output, 2);
        if (shape.size() != 2 || shape[1] != 4) continue;
        const Lists lists = listsBeside(steps, output, shape[0]);
        const Traced boxes = steps.table("box_rows", output, 4);
        const Columns values(boxes);
        if (!lists.scores || (values.shareInOrder(0) < 0.8 && !site.insists)) continue;
        const auto count = std::ranges::find_if(site.outputs, [&](const Traced& other) {
            return shape[0] > 1 && other.tensor.size() == 1 &&
                   other.tensor.number(0) == std::round(other.tensor.number(0)) &&
                   other.tensor.number(0) >= 0 && other.tensor.number(0) <= static_cast<double>(shape[0]);
        });
        Decoding decoding{.title = "Separate boxes, scores and classes",
                          .habits = {Habit::Unit, Habit::Ultralytics},
                          .boxes = boxes,
                          .scores = *lists.scores,
                          .classes = lists.classes,
                          .axesAreOpen = true,
                          .normalised = holdsFractions(values, 0)};
        if (count != site.outputs.end()) decoding.count = *count;
        if (decoding.count && decoding.normalised) {
            decoding.title = "TensorFlow's four outputs";
            decoding.habits = {Habit::Signed};
            decoding.boxFormat = "yxyx";
        }
        if (!decoding.classes) decoding.classCount = 1;
        if (shape[0] > 1000) decoding.iouThreshold = 0.45;
        return decoding;
    }
    return std::nullopt;
}

} // namespace loupe::heads
