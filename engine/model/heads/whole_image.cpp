#include <algorithm>

#include "engine/model/heads/parts.h"

// These heads say something of the whole photo, or of each pixel, and give no boxes.
namespace loupe::heads {

std::optional<Decoding> decodeClassifier(Site& site) {
    const Traced& output = site.outputs.front();
    const Index classCount = output.tensor.size();
    if (classCount < 2 || std::ranges::max(output.shape()) != classCount ||
        (site.outputs.size() > 1 && !site.insists))
        return std::nullopt;
    const Steps steps(site);
    Traced chances = steps.table("class_row", output, classCount);
    if (output.dtype() == DType::UInt8) {
        chances = steps.combine("chances", "divide", chances, 256);
    } else if (!Columns(chances).areChances()) {
        chances = steps.apply("chances", "softmax", chances);
    }
    const std::vector<Traced> best = site.tracer.add(
        "top", "top_k", {{"x", chances}}, {{"k", std::min<Index>(5, classCount)}}, {"", "indices"});
    return Decoding{.title = "Classifier",
                    .habits = {Habit::Classifier},
                    .classes = best[1],
                    .classCount = classCount,
                    .result = best[0]};
}

std::optional<Decoding> decodeSegmenter(Site& site) {
    const Traced& output = site.outputs.front();
    const Shape shape = trimmedShape(output, 3), &picture = site.picture.shape();
    if (shape.size() != 3) return std::nullopt;
    const auto coversPicture = [&](Index rows, Index columns) {
        return 10 * rows >= picture[0] && std::abs(rows * picture[1] - columns * picture[0]) <=
                                              picture[0] + picture[1] + (picture[0] * picture[1]) / 16;
    };
    const bool channelsFirst = coversPicture(shape[1], shape[2]);
    if (!channelsFirst && !coversPicture(shape[0], shape[1])) return std::nullopt;
    const Steps steps(site);
    Decoding decoding{.title = "Segmenter",
                      .habits = {channelsFirst ? Habit::ImageNet : Habit::Signed},
                      .classCount = shape[channelsFirst ? 0 : 2]};
    if (decoding.classCount > 1) {
        const Traced classes =
            steps.apply("best_class", "argmax", output, {{"axis", channelsFirst ? -3 : -1}});
        decoding.result = steps.apply("mask", "squeeze", classes);
    } else if (const Traced plane = steps.apply("plane", "squeeze", output); isFloat(output.dtype())) {
        decoding.result = steps.combine("mask", "greater", plane,
                                        Columns(steps.table("probe", output, 1)).areChances() ? 0.5 : 0);
    } else {
        decoding.result = plane;
    }
    return decoding;
}

} // namespace loupe::heads
