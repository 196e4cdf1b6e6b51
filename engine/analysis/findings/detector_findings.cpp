#include "engine/analysis/findings/detector_findings.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/edit/arrangement.h"

namespace loupe {
namespace {

/// A head has at least so many candidates, and chance makes odd things of fewer scores than this.
constexpr Index fewestInAHead = 500, fewestScoresJudged = 16;

DetailedFinding& raiseWhole(const Inspection& in, std::string code, std::string message) {
    DetailedFinding& finding = in.raise(std::move(code), {1}, std::move(message));
    finding.spoilsResult = true;
    return finding;
}

/// Returns the command that puts back the steps before a port that were bypassed, if there are any.
std::optional<FindingFix> fixByRunningAll(const Inspection& in, const char* port) {
    Experiment plain = in.experiment;
    withPlainWiring(plain, [](Experiment&, Words& bypassed) { bypassed.clear(); });
    const Experiment before = leadingTo(plain, plain.findStep(in.step.name)->inputs.at(port).name);
    FindingFix fix{"Stop bypassing"};
    for (const Step& step : in.experiment.steps) {
        if (isBypassed(step) && before.findStep(step.name))
            fix.settings.push_back({step.name + ".bypassed", "false"});
    }
    return fix.settings.empty() ? std::nullopt : std::optional(fix);
}

/// Returns whether a square picture has so many cells at strides 8, 16 and 32, with one anchor each or three.
bool isCountOfCells(Index count) {
    constexpr Index cellsUnderTheCoarsest = 16 + 4 + 1;
    for (const Index anchors : {1, 3}) {
        const Index side = std::llround(std::sqrt(count / (anchors * cellsUnderTheCoarsest)));
        if (side * side * anchors * cellsUnderTheCoarsest == count) return true;
    }
    return false;
}

} // namespace

void inspectScores(const Inspection& in) {
    constexpr std::size_t fewLevels = 3;
    const Tensor& scores = in.input("scores");
    if (!isFloat(scores.dtype()) || scores.size() < fewestScoresJudged) return;
    std::set<double> levels;
    Index negative = 0;
    in.forEach(scores, [&](Index, double score) {
        // TensorFlow pads its scores with −1.
        negative += score < 0 && score != -1 && std::isfinite(score) ? 1 : 0;
        if (levels.size() <= fewLevels && !std::isnan(score)) levels.insert(score + 0.0);
    });
    const Statistics range = statisticsOf(scores, in.stop);
    if (4 * negative >= scores.size() && (range.lowest < -1 || range.highest > 1) && range.lowest > -1000 &&
        levels.size() > fewLevels) {
        const StepRecipe sigmoid = [](StepWriter& writer, const Reference& x) {
            return writer.apply("sigmoid", x);
        };
        raiseWhole(
            in, "scores-look-like-logits",
            fmt::format(
                "The scores run from {:.3g} to {:.3g}, so they look like logits. A threshold from 0 to 1 "
                "needs a sigmoid or a softmax before it.",
                range.lowest, range.highest))
            .fix =
            fixByRunningAll(in, "scores")
                .value_or(FindingFix{
                    "Add a sigmoid", {}, {{in.step.name, "scores", "sigmoid of the scores", sigmoid}}});
    }
    const bool areAllZero = levels == std::set{0.0} && scores.size() >= fewestInAHead;
    if (areAllZero || (levels.size() > 1 && levels.size() <= fewLevels))
        raiseWhole(
            in, "scores-few-levels",
            fmt::format("All {} scores are {:.4g}. An int8 export does that when scores share one scale with "
                        "coordinates; quantise them apart, or leave the head in float.",
                        grouped(scores.size()), fmt::join(levels, " or ")));
}

bool inspectDecoding(const Inspection& in, const std::vector<Corners>& candidates) {
    const Index count = std::ssize(candidates);
    if (count < fewestInAHead) return false;
    Index small = 0, odd = 0, midCell = 0;
    for (const Corners& corners : candidates) {
        const auto [x, y, width, height] = writtenAs(corners, "cxcywh");
        small += std::max({std::abs(x), std::abs(y), std::abs(width), std::abs(height)}) < 12 ? 1 : 0;
        odd += std::min({x, y, width, height}) < -0.02 || std::max({x, y, width, height}) > 1.5 ? 1 : 0;
        midCell += std::abs(x - 0.5) < 0.25 && std::abs(y - 0.5) < 0.25 ? 1 : 0;
    }
    // Decoded fractions spread over the picture, where a quarter of them lie in its middle.
    const bool areTerms = 4 * odd > count || (isCountOfCells(count) && 5 * midCell > 3 * count);
    if (100 * small < 99 * count || !areTerms) return false;
    raiseWhole(
        in, "head-undecoded",
        fmt::format(
            "The {} boxes look like a head that was never decoded: their numbers are neither pixels nor "
            "fractions, but offsets from a grid cell or an anchor. Add the grid and multiply by the "
            "strides, or open the model itself, which does so.",
            grouped(count)))
        .fix = fixByRunningAll(in, "boxes");
    return true;
}

void inspectSpread(const Inspection& in, const std::vector<Corners>& boxes,
                   const std::array<double, 2>& size) {
    // Objects may well gather in one corner, so the fewer boxes there are, the smaller it must be.
    const double share = boxes.size() >= 100 ? 0.5 : boxes.size() >= 6 ? 0.2 : 0.02;
    for (const bool right : {false, true}) {
        for (const bool bottom : {false, true}) {
            const auto isInCorner = [&](const Corners& box) {
                const double x = right ? size[0] - std::min(box[0], box[2]) : std::max(box[0], box[2]);
                const double y = bottom ? size[1] - std::min(box[1], box[3]) : std::max(box[1], box[3]);
                return x <= share * size[0] && y <= share * size[1];
            };
            if (boxes.empty() || !std::ranges::all_of(boxes, isInCorner)) continue;
            raiseWhole(in, "boxes-in-one-corner",
                       fmt::format("{} in the {} {} corner of the picture. {}",
                                   boxes.size() == 1 ? "The one box lies"
                                                     : "All " + grouped(std::ssize(boxes)) + " boxes lie",
                                   bottom ? "bottom" : "top", right ? "right" : "left",
                                   right || bottom ? "They may have been scaled or shifted once too often."
                                                   : "They may be fractions or grid cells taken as pixels, "
                                                     "or not scaled back to the photo."));
            return;
        }
    }
}

} // namespace loupe
