#include <algorithm>
#include <numeric>

#include "engine/model/heads/parts.h"

// These heads have outputs for each stride, whose rows are the cells of a grid.
namespace loupe::heads {
namespace {

/// Each side of a box is the mean of a distribution over whole strides.
Traced meanDistances(const Steps& steps, const Traced& logits) {
    const Index bins = logits.shape()[1] / 4;
    List places(bins);
    std::iota(places.begin(), places.end(), 0);
    const Traced shares = steps.apply(
        "bin_shares", "softmax",
        steps.apply("bins", "reshape", logits, {{"shape", List{-1, 4, static_cast<double>(bins)}}}));
    return steps.apply("distances", "sum",
                       steps.combine("weighted_bins", "multiply", shares,
                                     tracedConstant(Tensor::ofNumbers(DType::Float32, {bins}, places))),
                       {{"axis", 2}});
}

/// Raw YOLOv5 has three anchors side by side, each with four terms about 0 and then a low objectness.
bool holdsAnchors(const Columns& values) {
    if (values.size() % 3 != 0) return false;
    for (Index first = 0; first < values.size(); first += values.size() / 3) {
        for (Index term = 0; term <= 4; ++term) {
            if ((values.mean(first + term) < -2) != (term == 4)) return false;
        }
    }
    return true;
}

std::optional<Decoding> decodeRawYolov8(const Steps& steps, const std::vector<Level>& levels) {
    constexpr Index boxColumns = 64;
    const Traced rows = steps.joined("rows", levels);
    const Columns values(rows);
    // Most cells are background, so a class has low logits. Keypoints may follow.
    Index end = boxColumns;
    while (end < values.size() && values.mean(end) < -2) ++end;
    if (end == boxColumns || (holdsAnchors(values) && !steps.site.insists)) return std::nullopt;
    Decoding decoding{
        .title = "Raw YOLOv8", .habits = {Habit::Ultralytics}, .iouThreshold = 0.7, .scoreThreshold = 0.25};
    decoding.boxes = steps.boxesAround(meanDistances(steps, steps.columns("box_logits", rows, 0, boxColumns)),
                                       steps.grid(stridesOf(levels), {{"offset", 0.5}}));
    steps.takeBestClass(decoding, steps.apply("class_scores", "sigmoid",
                                              steps.columns("class_logits", rows, boxColumns, end)));
    return decoding;
}

Traced peaksOf(const Steps& steps, const Level& heat) {
    Traced map = heat.output->dtype() == DType::Float32
                     ? *heat.output
                     : steps.apply("floats", "cast", *heat.output, {{"to", "float32"}});
    const auto values = map.tensor.values<float>();
    if (std::ranges::any_of(values, [](float value) { return value < 0 || value > 1; }))
        map = steps.apply("heat", "sigmoid", map);
    Tracer& tracer = steps.site.tracer;
    const Traced window = tracedConstant(Tensor::ofNumbers(DType::Bool, {3, 3}, List(9, 1)));
    const Traced highest = tracer.add("highest_nearby", "dilation2d", {{"x", map}, {"filter", window}},
                                      {{"data_format", heat.isMap ? "NCHW" : "NHWC"}});
    return tracer.add("peaks", "select",
                      {{"condition", steps.combine("is_peak", "equal", map, highest)},
                       {"x", map},
                       {"y", tracedConstant(Tensor::scalar(DType::Float32, 0))}});
}

double spreadOf(const Level& level) {
    double sum = 0;
    for (const float value : level.output->dtype() == DType::Float32 ? level.output->tensor.values<float>()
                                                                     : std::span<const float>())
        sum += std::abs(value);
    return sum;
}

} // namespace

std::optional<Decoding> decodeYunet(Site& site) {
    const std::vector<Level> boxes = withWidth(levelsOf(site), 4), singles = withWidth(levelsOf(site), 1);
    if (boxes.size() < 2 || singles.size() != 2 * boxes.size()) return std::nullopt;
    std::array<std::vector<Level>, 2> factors;
    for (std::size_t i = 0; i < singles.size(); ++i) factors[i % 2].push_back(singles[i]);
    const Steps steps(site);
    Decoding decoding{.title = "YuNet",
                      .habits = {Habit::RawBgr},
                      .boxFormat = "cxcywh",
                      .iouThreshold = 0.3,
                      .scoreThreshold = 0.7,
                      .classCount = 1,
                      .onlyClass = "face"};
    decoding.boxes = steps.boxesOnGrid(steps.joined("box_terms", boxes), steps.grid(stridesOf(boxes)));
    const Traced classScores = steps.chances("class_chances", steps.joined("class_scores", factors[0]));
    const Traced product =
        steps.combine("with_objectness", "multiply", classScores,
                      steps.chances("object_chances", steps.joined("objectness", factors[1])));
    decoding.scores = steps.column("candidate_scores", product, 0);
    decoding.caveat =
        "A score is class × objectness, as in YuNet's own code; OpenCV's FaceDetectorYN takes its square "
        "root.";
    return decoding;
}

std::optional<Decoding> decodeScrfd(Site& site) {
    for (const Index anchors : {2, 1}) {
        const std::vector<Level> boxes = withWidth(levelsOf(site, anchors), 4),
                                 scores = withWidth(levelsOf(site, anchors), 1);
        if (boxes.size() < 3 || stridesOf(scores) != stridesOf(boxes)) continue;
        const Steps steps(site);
        Decoding decoding{.title = "SCRFD",
                          .habits = {Habit::Scrfd},
                          .iouThreshold = 0.4,
                          .scoreThreshold = 0.5,
                          .classCount = 1};
        if (!withWidth(levelsOf(site, anchors), 10).empty()) decoding.onlyClass = "face";
        decoding.boxes = steps.boxesAround(steps.joined("distances", boxes),
                                           steps.grid(stridesOf(boxes), {{"anchors", anchors}}));
        decoding.scores = steps.column("candidate_scores",
                                       steps.chances("chances", steps.joined("face_scores", scores)), 0);
        return decoding;
    }
    return std::nullopt;
}

std::optional<Decoding> decodeDistributions(Site& site) {
    constexpr Index boxColumns = 32;
    const Steps steps(site);
    std::vector<Level> levels = levelsOf(site);
    if (levels.size() >= 3 && levels[0].width > 64 &&
        withWidth(levels, levels[0].width).size() == levels.size())
        return decodeRawYolov8(steps, levels);

    Decoding decoding{.title = "NanoDet or PicoDet",
                      .habits = {Habit::NanoDet, Habit::ImageNet},
                      .iouThreshold = 0.6,
                      .scoreThreshold = 0.35};
    const std::vector<Level> boxes = withWidth(levels, boxColumns);
    std::erase_if(levels, [](const Level& level) { return level.width == boxColumns; });
    if (boxes.size() >= 3 && stridesOf(levels) == stridesOf(boxes)) {
        decoding.boxes = steps.boxesAround(meanDistances(steps, steps.joined("box_logits", boxes)),
                                           steps.grid(stridesOf(boxes), {{"offset", 0.5}}));
        steps.takeBestClass(decoding, steps.chances("chances", steps.joined("class_scores", levels)));
        return decoding;
    }

    const Shape shape = trimmedShape(site.outputs.front(), 2);
    const std::optional<List> strides =
        shape.size() == 2 && shape[1] > boxColumns ? stridesMaking(site, shape[0]) : std::nullopt;
    if (!strides) return std::nullopt;
    const Traced rows = steps.table("rows", site.outputs.front(), shape[1]);
    const Index classCount = shape[1] - boxColumns;
    if (Columns(rows).endOfChances(0) != classCount && !site.insists) return std::nullopt;
    decoding.title = "NanoDet-Plus";
    decoding.boxes = steps.boxesAround(
        meanDistances(steps, steps.columns("box_logits", rows, classCount, shape[1])), steps.grid(*strides));
    steps.takeBestClass(decoding, steps.columns("class_scores", rows, 0, classCount));
    return decoding;
}

std::optional<Decoding> decodeCenterNet(Site& site) {
    std::vector<Level> maps = levelsOf(site);
    std::erase_if(maps, [](const Level& level) { return level.output->rank() != 4 || level.stride > 8; });
    if (maps.size() < 2 || maps.front().stride != maps.back().stride) return std::nullopt;
    // The heat map is the one whose values are chances or low logits, and sizes spread further than offsets.
    const Steps steps(site);
    const auto heat = std::ranges::find_if(maps, [&](const Level& map) {
        const Columns values(Steps(site).joined("probe", {map}));
        return (values.areChances() && values.mean(0) < 0.25) || values.mean(0) < -2;
    });
    if (heat == maps.end()) return std::nullopt;
    const Level heatMap = *heat;
    maps.erase(heat);
    std::vector<Level> pairs = withWidth(maps, 2);
    const std::vector<Level> sides = withWidth(maps, 4);
    if (pairs.empty() && sides.empty()) return std::nullopt;
    std::ranges::stable_sort(pairs, std::greater{}, spreadOf);

    // CenterFace has landmarks, logarithms of sizes, and y before x.
    const bool hasLandmarks = heatMap.width == 1 && !withWidth(maps, 10).empty(),
               isCenterFace = hasLandmarks && pairs.size() == 2;
    Decoding decoding{.title = isCenterFace ? "CenterFace" : "CenterNet",
                      .habits = {isCenterFace ? Habit::RawRgb : Habit::CenterNet},
                      .onlyClass = hasLandmarks ? "face" : ""};
    const Steps::Grid grid = steps.grid({static_cast<double>(heatMap.stride)},
                                        {{"offset", isCenterFace || pairs.size() == 1 ? 0.5 : 0.0}});
    const auto tableOf = [&](const std::string& name, const Level& map) {
        const Traced table = steps.joined(name, {map});
        return isCenterFace ? steps.apply(name + "_xy", "slice", table, {{"axes", 1}, {"step", -1}}) : table;
    };
    Traced boxes;
    if (pairs.empty()) {
        boxes = steps.boxesAround(tableOf("distances", sides.front()), grid);
    } else {
        const Traced centres = pairs.size() > 1
                                   ? steps.combine("on_grid", "add", tableOf("offsets", pairs[1]), grid.cells)
                                   : grid.cells;
        const Traced sizes = isCenterFace ? steps.apply("sizes", "exp", tableOf("log_sizes", pairs[0]))
                                          : tableOf("sizes", pairs[0]);
        boxes = steps.combine("candidates", "multiply", steps.concat("in_cells", {centres, sizes}, 1),
                              grid.strides);
        decoding.boxFormat = "cxcywh";
    }
    const Traced peaks = peaksOf(steps, heatMap);
    steps.takeBestPairs(
        decoding, boxes,
        steps.joined("class_scores", {{&peaks, heatMap.stride, heatMap.width, heatMap.isMap}}), 100);
    return decoding;
}

} // namespace loupe::heads
