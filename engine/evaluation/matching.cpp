#include "engine/evaluation/matching.h"

#include <span>

namespace loupe::evaluation {
namespace {

constexpr double nearOverlap = 0.1;
constexpr std::uint64_t allLevels = (1 << overlapLevels) - 1;

/// These are the very numbers that NumPy's linspace gives, some of which are not the nearest to their
/// decimals.
constexpr double overlapAt(int level) {
    return level == overlapLevels - 1 ? 0.95 : level * ((0.95 - 0.5) / (overlapLevels - 1)) + 0.5;
}

std::uint8_t rangesHolding(double area) {
    constexpr std::array<std::pair<double, double>, sizeRanges> ranges{
        {{0, 1e10}, {0, 32 * 32}, {32 * 32, 96 * 96}, {96 * 96, 1e10}}};
    int bits = 0;
    for (int range = 0; range < sizeRanges; ++range)
        bits |= static_cast<int>(!(area < ranges[range].first || area > ranges[range].second)) << range;
    return static_cast<std::uint8_t>(bits);
}

class ImageMatcher {
public:
    ImageMatcher(std::size_t image, const std::vector<Object>& objects, const ImageOutput& output,
                 const ClassMatch& classes)
        : image_(image),
          objects_(objects),
          output_(output),
          classes_(classes),
          taken_(objects.size()),
          states_(output.detections.size()) {
        match_.finders.resize(objects.size());
        for (const Object& object : objects)
            match_.counted.push_back({classes.placeOfLabel(object.classId),
                                      object.isCrowd ? std::uint8_t{0} : rangesHolding(object.area)});
    }

    ImageMatch match() && {
        match_.ranked.reserve(states_.size());
        int rank = 0, former = -1;
        match_.spurious.reserve(states_.size());
        for (const auto& [place, lowness, detection] : rankedDetections()) {
            rank = place == std::exchange(former, place) ? rank + 1 : 0;
            if (rank < mostDetections) matchDetection(detection, rank);
        }
        for (std::size_t object = 0; object < objects_.size(); ++object) {
            if (counts(object, 0) && !match_.finders[object]) addMiss(object);
        }
        return std::move(match_);
    }

private:
    struct DetectionState {
        int classPlace = -1;
        /// It is its place in `ranked`, unless it does not count.
        std::optional<std::uint32_t> ranked;
    };

    bool counts(std::size_t object, int range) const {
        return (match_.counted[object].ranges >> range & 1) != 0;
    }

    /// Returns the class, the negated score and the number of each detection of a scored class, sorted.
    std::vector<std::tuple<int, double, std::uint32_t>> rankedDetections() {
        std::vector<std::tuple<int, double, std::uint32_t>> order;
        order.reserve(states_.size());
        for (std::uint32_t i = 0; i < states_.size(); ++i) {
            const ScoredBox& box = output_.detections[i];
            const int place = states_[i].classPlace = classes_.placeOfDetected(box.classId).value_or(-1);
            if (place >= 0 && classes_.table[place].isScored) order.emplace_back(place, -box.score, i);
        }
        std::ranges::sort(order);
        return order;
    }

    /// Returns the free object that overlaps most, the later of equals, and one that counts before any other.
    std::optional<std::size_t> objectFor(int range, int level) const {
        for (const bool counting : {true, false}) {
            std::optional<std::size_t> best;
            double most = overlapAt(level);
            for (const auto& [object, overlap] : near_) {
                const bool isFree = (taken_[object] & laneOf(range, level)) == 0 || objects_[object].isCrowd;
                if (counts(object, range) != counting || !isFree || overlap < most) continue;
                best = object;
                most = overlap;
            }
            if (best) return best;
        }
        return std::nullopt;
    }

    void matchDetection(std::uint32_t detection, int rank) {
        const ScoredBox& box = output_.detections[detection];
        RankedBox ranked{.score = box.score,
                         .classPlace = states_[detection].classPlace,
                         .rank = static_cast<std::uint8_t>(rank)};
        near_.clear();
        for (std::size_t object = 0; object < objects_.size(); ++object) {
            if (match_.counted[object].classPlace != ranked.classPlace) continue;
            const double overlap = overlapOf(box.rect, objects_[object].rect, objects_[object].isCrowd);
            if (overlap >= foundOverlap) near_.emplace_back(object, overlap);
        }
        bool isSpurious = true;
        for (int range = 0; range < sizeRanges && !near_.empty(); ++range) {
            for (int level = 0; level < overlapLevels; ++level) {
                const std::optional<std::size_t> object = objectFor(range, level);
                if (!object) continue;
                const std::uint64_t lane = laneOf(range, level);
                taken_[*object] |= lane;
                if (!counts(*object, range)) ranked.ignored |= lane;
                // pycocotools records a match as the object's id, and takes 0 for none.
                if (counts(*object, range) && objects_[*object].id != 0) ranked.hits |= lane;
                if (lane != laneOf(0, 0)) continue;
                isSpurious = false;
                if (!match_.finders[*object]) match_.finders[*object] = detection;
            }
        }
        const std::uint8_t ranges = rangesHolding(box.rect.area());
        for (int range = 0; range < sizeRanges; ++range) {
            if ((ranges >> range & 1) == 0)
                ranked.ignored |= allLevels << (range * overlapLevels) & ~ranked.hits;
        }
        if (isSpurious) ranked.kind = match_.spurious.emplace_back(spuriousOf(detection)).kind;
        states_[detection].ranked = static_cast<std::uint32_t>(match_.ranked.size());
        match_.ranked.push_back(ranked);
    }

    Spurious spuriousOf(std::uint32_t detection) const {
        Spurious spurious{static_cast<std::uint32_t>(image_), detection};
        for (std::uint32_t object = 0; object < objects_.size(); ++object) {
            const double overlap = overlapOf(output_.detections[detection].rect, objects_[object].rect);
            if (!(overlap >= nearOverlap) || objects_[object].isCrowd) continue;
            const bool isOwnClass = match_.counted[object].classPlace == states_[detection].classPlace;
            if (overlap < foundOverlap && !isOwnClass) continue;
            const SpuriousKind kind = overlap < foundOverlap ? SpuriousKind::PoorlyPlaced
                                      : isOwnClass           ? SpuriousKind::Duplicate
                                                             : SpuriousKind::WrongClass;
            if (kind < spurious.kind || (kind == spurious.kind && overlap > spurious.overlap))
                spurious = {spurious.image, detection, kind, false, object, static_cast<float>(overlap)};
        }
        return spurious;
    }

    /// Returns the best spurious box of another class on the object, or null.
    Spurious* mistakenFor(const Miss& miss) {
        Spurious* best = nullptr;
        for (Spurious& box : match_.spurious) {
            if (miss.cause == Cause::WrongClass
                    ? box.detection != miss.detection
                    : box.kind != SpuriousKind::WrongClass || box.object != miss.number)
                continue;
            if (!best || output_.detections[box.detection].score > output_.detections[best->detection].score)
                best = &box;
        }
        return best;
    }

    void addMiss(std::size_t number) {
        Miss miss{image_, number, objects_[number]};
        const int place = match_.counted[number].classPlace;
        const auto consider = [&](const Candidate& box, Cause cause, std::optional<std::size_t> detection) {
            // The first four causes are all the fates of one candidate.
            const auto orderOf = [](Cause each) { return std::max(each, Cause::SharedBox); };
            const double overlap = overlapOf(box.rect, miss.object.rect);
            const bool isBetter = orderOf(cause) != orderOf(miss.cause) ? orderOf(cause) < orderOf(miss.cause)
                                  : cause == Cause::PoorlyPlaced        ? overlap > miss.overlap
                                                                 : box.score > miss.candidate.value().score;
            if (isBetter) miss = {image_, number, miss.object, cause, box, overlap, detection};
        };
        for (std::size_t i = 0; i < states_.size(); ++i) {
            const ScoredBox& box = output_.detections[i];
            const double overlap = overlapOf(box.rect, miss.object.rect);
            if (states_[i].classPlace != place) {
                if (overlap >= foundOverlap) consider({box}, Cause::WrongClass, i);
            } else if (overlap >= foundOverlap) {
                consider({box}, states_[i].ranked ? Cause::SharedBox : Cause::CutByLimit, i);
            } else if (overlap >= nearOverlap) {
                consider({box}, Cause::PoorlyPlaced, i);
            }
        }
        for (const Candidate& box : output_.lost) {
            if (classes_.placeOfDetected(box.classId) != place ||
                overlapOf(box.rect, miss.object.rect) < foundOverlap)
                continue;
            consider(box,
                     box.fate == Fate::BelowScoreThreshold ? Cause::BelowThreshold
                     : box.fate == Fate::Suppressed        ? Cause::Suppressed
                                                           : Cause::CutByLimit,
                     std::nullopt);
        }
        if (const auto ranked = miss.detection ? states_[*miss.detection].ranked : std::nullopt;
            ranked && match_.ranked[*ranked].kind)
            match_.ranked[*ranked].mendedWith |= 1 << static_cast<int>(miss.cause);
        if (miss.cause == Cause::WrongClass) miss.takenFor = miss.candidate.value().classId;
        if (Spurious* box = mistakenFor(miss)) {
            box->isMistaken = true;
            miss.takenFor = output_.detections[box->detection].classId;
        }
        match_.missed.push_back(miss);
    }

    const std::size_t image_;
    const std::vector<Object>& objects_;
    const ImageOutput& output_;
    const ClassMatch& classes_;
    /// This has the lanes in which each object has been found.
    std::vector<std::uint64_t> taken_;
    std::vector<DetectionState> states_;
    /// These are the objects that the present detection could find, with their IoU.
    std::vector<std::pair<std::size_t, double>> near_;
    ImageMatch match_;
};

} // namespace

ImageMatch matchImage(std::size_t image, const std::vector<Object>& objects, const ImageOutput& output,
                      const ClassMatch& classes) {
    return ImageMatcher(image, objects, output, classes).match();
}

} // namespace loupe::evaluation
