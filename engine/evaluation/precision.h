#pragma once

#include "engine/evaluation/matching.h"

// These turn one class's matches into precision and recall, by COCO's rules.
namespace loupe::evaluation {

/// This has the best precision at each recall of 0, 0.01 and so on to 1. Its mean is the AP.
using PrecisionCurve = std::array<double, 101>;

double meanOf(const PrecisionCurve& curve);

/// This is what one class has over all images.
struct ClassBoxes {
    /// They are in the order of the images, and best first within each.
    std::vector<RankedBox> boxes;
    std::array<Index, sizeRanges> objects{};
    /// For each cause, these are the scores that its misses would be found with.
    std::array<std::vector<double>, causeWords.size()> mended;
};

/// A value is 0 where the class has no objects of that size.
struct ClassPrecision {
    /// These are at each IoU, for objects of all sizes.
    std::array<PrecisionCurve, overlapLevels> curves{};
    /// These are means over the IoUs, for each range of sizes.
    std::array<double, sizeRanges> precision{}, recall{};
    /// These allow 1 and 10 detections for each image.
    double recallOfOne = 0, recallOfTen = 0;
    /// This is the AP50 with one cause of misses mended, or with one kind of spurious box removed.
    std::array<double, causeWords.size()> withoutCause{};
    std::array<double, spuriousWords.size()> withoutKind{};
};

ClassPrecision precisionOf(ClassBoxes boxes);

} // namespace loupe::evaluation
