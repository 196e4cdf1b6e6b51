#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/boxes/frame.h"

namespace loupe {

using ClassNames = std::map<std::int64_t, std::string>;

struct BoxRecord {
    Corners corners{};
    double score = 1;
    Index classId = 0;
};

/// Every view, analysis and export holds boxes in this one form, whether they are detections or truth.
struct BoxSet {
    std::vector<BoxRecord> boxes;
    /// Where these are false, every score is 1 and every class 0.
    bool hasScores = false;
    bool hasClasses = false;
    ClassNames classNames;
    BoxFrame frame;
    /// Turned boxes have these, and their corners are those of the upright box around. Boxes past the last
    /// outline are upright.
    std::vector<Outline> outlines;

    bool isTurned(Index box) const { return box < std::ssize(outlines); }
    Index size() const { return std::ssize(boxes); }
    /// Returns the name of the box's class, or else its number.
    std::string className(Index box) const;
};

/// Joins the three outputs of a step whose role is ListsBoxes.
std::vector<BoxRecord> listedBoxes(const Tensor& boxes, const Tensor& scores, const Tensor& classes);

/// Returns the boxes of a file by themselves, with no image. resolveBoxes places them in an experiment.
BoxSet boxesOfFile(const LoadedFile& file);

} // namespace loupe
