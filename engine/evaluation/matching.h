#pragma once

#include "engine/evaluation/causes.h"
#include "engine/evaluation/class_match.h"

// These match one image's detections with its objects, by COCO's rules.
namespace loupe::evaluation {

/// COCO matches at IoU 0.5, 0.55 and so on to 0.95, within each range of sizes: all, small, medium and large.
inline constexpr int overlapLevels = 10, sizeRanges = 4;
/// Only so many of an image's detections count in each class.
inline constexpr int mostDetections = 100;

/// Returns the bit that stands for one range of sizes at one IoU.
constexpr std::uint64_t laneOf(int sizeRange, int overlapLevel) {
    return std::uint64_t{1} << (sizeRange * overlapLevels + overlapLevel);
}

/// This is all that a precision curve needs of a detection.
struct RankedBox {
    double score = 0;
    /// These are the lanes in which it finds an object, and in which it counts neither way.
    std::uint64_t hits = 0, ignored = 0;
    int classPlace = 0;
    /// It counts from 0 among its image's detections of that class.
    std::uint8_t rank = 0;
    std::optional<SpuriousKind> kind;
    /// It has a bit for each Cause whose mending would turn this spurious box into a hit.
    std::uint8_t mendedWith = 0;
};

struct CountedObject {
    int classPlace = 0;
    /// It has a bit for each range of sizes that the object counts in.
    std::uint8_t ranges = 0;
};

struct Miss {
    std::size_t image = 0;
    /// It is the object's place among its image's.
    std::size_t number = 0;
    Object object;
    Cause cause = Cause::NoCandidate;
    /// This is the box concerned, which has `overlap` with the object.
    std::optional<Candidate> candidate;
    double overlap = 0;
    /// If that box was kept, this is its place among the detections.
    std::optional<std::size_t> detection;
    /// Whatever the cause, this is the detector's number for another class that it gave the object.
    std::optional<Index> takenFor;
};

struct Spurious {
    std::uint32_t image = 0, detection = 0;
    SpuriousKind kind = SpuriousKind::Background;
    /// It is what a missed object was taken for.
    bool isMistaken = false;
    /// Unless it is background, it has this IoU with the image's object at this place.
    std::uint32_t object = 0;
    float overlap = 0;
};

struct ImageMatch {
    std::vector<RankedBox> ranked;
    std::vector<CountedObject> counted;
    /// The rest is at IoU 0.5. This has the detection that finds each object, if one does.
    std::vector<std::optional<std::size_t>> finders;
    std::vector<Miss> missed;
    std::vector<Spurious> spurious;
};

ImageMatch matchImage(std::size_t image, const std::vector<Object>& objects, const ImageOutput& output,
                      const ClassMatch& classes);

} // namespace loupe::evaluation
