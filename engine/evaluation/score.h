#pragma once

#include "engine/evaluation/precision.h"

namespace loupe::evaluation {

/// These are pycocotools' twelve numbers, in its order. Each is −1 where there are no such objects.
struct CocoNumbers {
    static constexpr std::array names{"ap",  "ap50", "ap75",  "ap_small", "ap_medium", "ap_large",
                                      "ar1", "ar10", "ar100", "ar_small", "ar_medium", "ar_large"};
    std::array<double, names.size()> values{};

    double ap() const { return values[0]; }
    double ap50() const { return values[1]; }
    double ap75() const { return values[2]; }
};

/// These are counted at IoU 0.5, without crowds.
struct Counts {
    Index objects = 0, found = 0, spurious = 0;

    Index missed() const { return objects - found; }
    double precision() const {
        return found == 0 ? 0 : static_cast<double>(found) / static_cast<double>(found + spurious);
    }
    double recall() const {
        return found == 0 ? 0 : static_cast<double>(found) / static_cast<double>(objects);
    }
    double f1() const { return found == 0 ? 0 : 2 * precision() * recall() / (precision() + recall()); }
};

/// The curves are drawn at these of COCO's IoUs, which are 0.5, 0.75 and 0.9.
inline constexpr std::array drawnLevels{0, 5, 8};
using DrawnCurves = std::array<PrecisionCurve, drawnLevels.size()>;

struct ClassScore {
    Counts counts;
    /// They are −1 for a class with no objects.
    double ap = -1, ap50 = -1;
    DrawnCurves curves{};
};

struct Tally {
    Index count = 0;
    /// AP50 would rise by this, were they all mended.
    double gain = 0;
};

/// The two classes are places in the table. A miss has no detected class, and a spurious box no labelled one.
struct Confusion {
    std::optional<int> labelled, detected;

    auto operator<=>(const Confusion&) const = default;
};

/// This is how one side did, on the images that it has finished.
struct Score {
    std::shared_ptr<const Truth> truth;
    Outputs outputs;
    ClassMatch classes;
    Index images = 0;
    std::vector<std::size_t> failed;

    CocoNumbers coco;
    Counts counts;
    DrawnCurves curves{};
    /// It is in the order of the table of classes.
    std::vector<ClassScore> byClass;
    /// They are in the order of the images.
    std::vector<Miss> missed;
    std::vector<Spurious> spurious;
    std::array<Tally, causeWords.size()> causes;
    std::array<Tally, spuriousWords.size()> kinds;
    std::map<Confusion, Index> confusion;

    const ScoredBox& boxOf(const Spurious& box) const {
        return outputs.images[box.image]->detections[box.detection];
    }
    std::vector<Object> objectsOf(std::size_t image) const {
        return truth->objectsOf(image, outputs.images[image]->size);
    }
    const std::string& classNameOf(const Object& object) const {
        return classes.table[classes.placeOfLabel(object.classId)].name;
    }
    Confusion confusionOf(const Miss& miss) const;
    /// Returns nothing for a box that a missed object was taken for, which is counted with that miss.
    std::optional<Confusion> confusionOf(const Spurious& box) const;
};

/// Throws Cancelled.
Score scoreOf(std::shared_ptr<const Truth> truth, Outputs outputs, ClassMatch classes, int threads,
              const std::stop_token& stop = {});

} // namespace loupe::evaluation
