#include <algorithm>
#include <cmath>

#include "engine/analysis/findings/detector_findings.h"
#include "engine/boxes/decisions.h"
#include "engine/ops/nms/hooks.h"
#include "engine/ops/nms/rules.h"

namespace loupe::ops::nms {
namespace {

/// Detectors spill a little over the edge, so a quarter of the box must be out.
bool isOutside(const Corners& corners, const BoxFrame& frame) {
    if (!frame.sizeIsCertain) return false;
    const Corners box = frame.toPixels(corners);
    const ImageSize& size = *frame.imageSize;
    double inside = 1;
    for (const std::size_t axis : {0, 1}) {
        const auto [low, high] = std::minmax(box[axis], box[axis + 2]);
        if (high < 0 || low > size[axis]) return true;
        if (high > low) inside *= (std::min(high, size[axis]) - std::max(low, 0.0)) / (high - low);
    }
    return inside < 0.75;
}

/// This counts what is wrong with the boxes if their numbers are in one format.
struct Faults {
    Hits invalid, flipped, empty, outside, huge;

    Index misplaced() const { return flipped.count + outside.count; }
};

Faults faultsOf(const std::vector<BoxNumbers>& boxes, std::string_view format, const BoxFrame& frame,
                bool inclusive) {
    Faults faults;
    for (Index i = 0; i < std::ssize(boxes); ++i) {
        const Corners box = cornersOf(boxes[i], format);
        const double width = box[2] - box[0], height = box[3] - box[1];
        if (!std::isfinite(width + height)) {
            faults.invalid.add(i);
            continue;
        }
        if (width < 0 || height < 0) faults.flipped.add(i);
        if (width >= 0 && height >= 0 && width * height == 0 && !inclusive) faults.empty.add(i);
        if (isOutside(box, frame)) faults.outside.add(i);
        if (2 * std::fabs(width * height) >= 65520) faults.huge.add(i);
    }
    return faults;
}

/// Returns a format under which many misplaced boxes are all in order.
std::optional<std::string> likelierFormat(const std::vector<BoxNumbers>& boxes, const std::string& format,
                                          const Faults& faults, const BoxFrame& frame) {
    const auto isOrdered = [](const BoxNumbers& box) { return box[2] > box[0] && box[3] > box[1]; };
    const bool readsSizes = format == "xywh" || format == "cxcywh";
    // Sizes that exceed their positions in every box are no coincidence.
    const bool sizesLookLikeCorners =
        readsSizes && boxes.size() >= 8 && std::ranges::all_of(boxes, isOrdered);
    if (sizesLookLikeCorners && faultsOf(boxes, "xyxy", frame, false).misplaced() <= faults.misplaced())
        return "xyxy";
    if (faults.misplaced() < 2 || 4 * faults.misplaced() < std::ssize(boxes)) return std::nullopt;
    for (const char* other : {"xyxy", "yxyx", "xywh", "cxcywh"}) {
        const Faults then = faultsOf(boxes, other, frame, false);
        if (10 * (then.misplaced() + then.empty.count) <= faults.misplaced()) return other;
    }
    return std::nullopt;
}

void inspectAngles(const Inspection& in) {
    Hits turned, pastFullTurn;
    in.forEach(in.input("boxes"), [&](Index i, double value) {
        if (i % 5 == 4 && value != std::trunc(value)) turned.add(i / 5);
        if (i % 5 == 4 && std::fabs(value) > 6.3) pastFullTurn.add(i / 5);
    });
    const bool isFromFile = in.step.inputs.at("boxes").output == "turned";
    const bool takesRadians = in.attrs.is("angle_unit", "radians");
    if (takesRadians && (pastFullTurn || isFromFile)) {
        in.raise(
              "boxes-angle-unit", {1},
              isFromFile
                  ? "The angles are read as radians, but a file's .turned is always in degrees."
                  : "The angles are read as radians, but some are past a full turn. They look like degrees.")
            .fix = in.fix("Read them as degrees", "angle_unit", "degrees");
    } else if (!takesRadians && !isFromFile && !pastFullTurn && turned.count >= 4) {
        in.raise("boxes-angle-unit", {1},
                 "The angles are read as degrees, but none is above 6.3. They look like radians.")
            .fix = in.fix("Read them as radians", "angle_unit", "radians");
    }
}

void inspectUnusedAngles(const Inspection& in) {
    const Reference& source = in.step.inputs.at("boxes");
    const LoadedFile* file = in.run.fileOf(source.name);
    if (!file || file->outlines.empty() || source.output == "turned") return;
    DetailedFinding& finding = in.raise(
        "boxes-turned-as-upright", {1},
        fmt::format("The boxes of {} are turned, but the step reads the upright boxes around them.{}",
                    source.name,
                    file->turned ? "" : " Their angles need the image's size, as that input's option size."));
    const std::optional<ImageSize> size = frameOf(in.experiment, in.run, source, true).imageSize;
    if (!file->turned && !size) return;
    finding.fix = in.fix("Read them as turned", "box_format", "cxcywha");
    finding.fix->settings.push_back({in.step.name + ".boxes", source.name + ".turned"});
    if (!in.attrs.is("angle_unit", "degrees") || !in.step.like.empty())
        finding.fix->settings.push_back({in.step.name + ".angle_unit", "degrees"});
    if (!file->turned)
        finding.fix->settings.push_back(
            {source.name + ".size", fmt::format("[{}, {}]", (*size)[0], (*size)[1])});
}

void inspectCoordinates(const Inspection& in) {
    const Tensor& given = in.input("boxes");
    const Tensor& scores = in.input("scores");
    const BoxTransform transform = transformFrom(in.attrs);
    if (transform.isTurned()) return inspectAngles(in);
    std::vector<BoxNumbers> boxes(given.size() / 4);
    in.forEach(given, [&](Index i, double value) { boxes[i / 4][i % 4] = value; });
    if (transform.changesRead())
        std::ranges::transform(boxes, boxes.begin(),
                               [&](const BoxNumbers& box) { return transform.read(box); });

    const std::string& format = in.attrs.word("box_format");
    std::vector<Corners> corners;
    for (const BoxNumbers& box : boxes) corners.push_back(cornersOf(box, format));
    if (inspectDecoding(in, corners)) return;
    const bool lookNormalised = std::ranges::all_of(
        boxes, [&](const BoxNumbers& box) { return looksNormalised(cornersOf(box, format)); });
    const BoxFrame frame = frameOf(in.experiment, in.run, {in.step.name}, lookNormalised);
    // A model's own boxes are looked at where they are final.
    if (frame.sizeIsCertain && !frame.placement) {
        std::ranges::transform(corners, corners.begin(), std::bind_front(&BoxFrame::toPixels, frame));
        inspectSpread(in, corners, *frame.imageSize);
    }
    const Faults faults = faultsOf(boxes, format, frame, in.attrs.flag("inclusive_sizes"));
    const auto raise = [&](const char* code, Hits hits, std::string_view what) -> DetailedFinding& {
        const Index count = scores.shape().back();
        for (Index& box : hits.first)
            box = scores.rank() == 3 ? box / count * count * scores.shape()[1] + box % count : box;
        return in.raise(code, hits, fmt::format("{} {}", counted(hits.count, "box has", "boxes have"), what));
    };
    if (faults.invalid) raise("boxes-nan", faults.invalid, "a coordinate that is NaN or infinite.");
    if (const auto other = likelierFormat(boxes, format, faults, frame)) {
        Hits hits = faults.flipped.count >= faults.outside.count ? faults.flipped : faults.outside;
        if (!hits) hits.count = std::ssize(boxes);
        raise("boxes-other-format", hits,
              fmt::format("numbers that make little sense as {}. They look like {}.", format, *other))
            .fix = in.fix("Read them as " + *other, "box_format", *other);
        return;
    }
    if (faults.flipped) {
        DetailedFinding& finding = raise("boxes-flipped", faults.flipped,
                                         "flipped corners, which some frameworks reorder and others do not.");
        if (!in.attrs.flag("reorder_corners"))
            finding.fix = in.fix("Reorder the corners", "reorder_corners", "true");
    }
    if (faults.empty)
        raise("boxes-empty", faults.empty, "no area, and frameworks disagree on the IoU of that.");
    if (faults.outside)
        raise("boxes-outside-image", faults.outside,
              fmt::format("over a quarter outside the image, which is {} wide and {} high.",
                          (*frame.imageSize)[0], (*frame.imageSize)[1]));
    const bool computesInHalf = in.attrs.is("iou_precision", "float16");
    if (faults.huge && (computesInHalf || given.dtype() == DType::Float16)) {
        DetailedFinding& finding = raise(
            "boxes-area-overflow", faults.huge,
            computesInHalf ? "so large an area that two of them overflow float16, so duplicates survive."
                           : "so large an area that two of them overflow float16, for any NMS that computes "
                             "in the boxes' own dtype.");
        if (computesInHalf) finding.fix = in.fix("Compute IoU in float32", "iou_precision", "float32");
    }
}

/// Returns a flag for each score. `chosen` has no padding.
std::vector<bool> keptFlags(const Tensor& chosen, const Tensor& scores) {
    std::vector<bool> kept(scores.size());
    for (const Index place : chosenPlaces(chosen, scores.shape(), chosen.shape()[0])) kept[place] = true;
    return kept;
}

bool hasEqualScores(std::vector<float> scores) {
    std::ranges::sort(scores);
    return std::ranges::adjacent_find(scores) != scores.end();
}

/// A rule decides the result if running the step under its opposite keeps other boxes.
void inspectDecisions(const Inspection& in) {
    const Tensor& scores = in.input("scores");
    std::vector<float> numbers;
    Hits nans;
    in.forEach(scores, [&](Index i, double score) {
        std::isnan(score) ? nans.add(i) : numbers.push_back(static_cast<float>(score));
    });
    if (nans)
        in.raise("boxes-nan-score", nans,
                 fmt::format("{} a NaN score, which most frameworks drop and PyTorch ranks first.",
                             counted(nans.count, "box has", "boxes have")));
    if (scores.size() == 0 || (changesScores(in.step) && scores.size() > mostSoftBoxes)) return;

    const auto keptUnder = [&](Settings changes) {
        changes["pad_to_max_output_size"] = false;
        return keptFlags(in.rerun("", changes), scores);
    };
    const auto changedBetween = [](const std::vector<bool>& a, const std::vector<bool>& b) {
        Hits hits;
        for (Index i = 0; i < std::ssize(a); ++i) {
            if (a[i] != b[i]) hits.add(i);
        }
        return hits;
    };
    const std::vector<bool> kept =
        in.attrs.flag("pad_to_max_output_size") ? keptUnder({}) : keptFlags(in.output(), scores);

    if (in.step.like == "tensorflow" && in.attrs.flag("pad_to_max_output_size") && !changesScores(in.step)) {
        if (const Hits apart =
                changedBetween(kept, keptUnder(opOf(in.step).findFramework("tensorflow_padded")->rules)))
            in.raise("nms-padded-differs", apart,
                     fmt::format("This is TensorFlow's op. Its function non_max_suppression_padded has other "
                                 "rules, which decide {} otherwise.",
                                 counted(apart.count, "box", "boxes")))
                .fix = in.fix("Follow that function", "like", "tensorflow_padded");
    }
    if (in.step.like == "tfjs" && in.attrs.has("score_threshold")) {
        if (const Hits apart = changedBetween(kept, keptUnder({{"score_passes_when", "at_or_above"}})))
            in.raise("tfjs-wasm-differs", apart,
                     fmt::format("This is TF.js's cpu backend. Its wasm backend lets a score that equals the "
                                 "threshold pass, which decides {} otherwise.",
                                 counted(apart.count, "box", "boxes")));
    }

    // The margin takes in what float32 and float64 round apart.
    constexpr double margin = 1e-7;
    const double threshold = in.attrs.number("iou_threshold");
    const Hits onThreshold = changedBetween(
        keptUnder({{"iou_threshold", std::max(0.0, threshold - margin)}, {"suppress_when", "at_or_above"}}),
        keptUnder({{"iou_threshold", std::min(1.0, threshold + margin)}, {"suppress_when", "above"}}));
    if (onThreshold) {
        in.raise(
            "nms-on-threshold", onThreshold,
            fmt::format(
                "The fate of {} hangs on an IoU that is on the threshold of {}, where frameworks disagree.",
                counted(onThreshold.count, "box", "boxes"), threshold));
    }

    const LoadedFile* file = in.run.fileOf(in.step.inputs.at("scores").name);
    const bool scoresAreMadeUp = file && file->kind == FileKind::Boxes && !file->hasScores;
    if (!scoresAreMadeUp && hasEqualScores(std::move(numbers))) {
        const char* opposite =
            in.attrs.is("equal_scores", "lower_index_first") ? "higher_index_first" : "lower_index_first";
        if (const Hits tied = changedBetween(kept, keptUnder({{"equal_scores", opposite}})))
            in.raise("nms-tied-scores", tied,
                     fmt::format("The fate of {} hangs on which of two equal scores goes first, and an "
                                 "unstable sort may choose either.",
                                 counted(tied.count, "box", "boxes")));
    }

    for (const std::string limit : {"max_output_size", "max_candidates"}) {
        const Index reached =
            limit == "max_candidates" ? scores.shape().back() : std::ranges::count(kept, true);
        if (!in.attrs.has(limit) || in.attrs.integer(limit) > reached) continue;
        const Hits cut = changedBetween(kept, keptUnder({{limit, scores.size()}}));
        if (!cut) continue;
        in.raise("nms-cut-by-limit", cut,
                 fmt::format("{} of {} leaves out {} that would be kept.", limit,
                             grouped(in.attrs.integer(limit)), counted(cut.count, "box", "boxes")))
            .fix = in.fix("Raise the limit", limit,
                          std::to_string(limit == "max_candidates" ? reached : reached + cut.count));
    }
}

void inspectBoxes(const Inspection& in) {
    inspectUnusedAngles(in);
    inspectCoordinates(in);
    inspectScores(in);
    inspectDecisions(in);
}

} // namespace

FindingHooks findingHooks() {
    return {.inspect = inspectBoxes};
}

} // namespace loupe::ops::nms
