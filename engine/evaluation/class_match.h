#pragma once

#include <unordered_map>

#include "engine/evaluation/image_output.h"

namespace loupe::evaluation {

struct ClassEntry {
    /// It is the truth's number for the class, or the detector's own if the truth lacks it.
    Index id = 0;
    std::string name;
    /// COCO passes over the boxes of a class that the truth lacks.
    bool isScored = true;
};

/// This is the one table of classes, and where each side's numbers lie in it.
struct ClassMatch {
    std::vector<ClassEntry> table;
    std::unordered_map<Index, int> ofTruth, ofDetector;
    /// One side has no classes, so every box is of the same one.
    bool ignoresClasses = false;
    Remarks remarks;

    int placeOfLabel(Index id) const { return ignoresClasses ? 0 : ofTruth.at(id); }
    /// Returns nothing for a number that no box had when the table was made.
    std::optional<int> placeOfDetected(Index id) const;
    std::string nameOfDetected(Index id) const;
};

/// Throws Error unless it is "name", "number", "coco", "order", "ignore", a shift such as "+1", or empty.
void checkClassRule(const std::string& rule);

/// Matches the detector's classes with the truth's by `rule`, or by the likeliest one if that is empty.
ClassMatch matchClasses(const Truth& truth, const Outputs& outputs, const std::string& rule);

} // namespace loupe::evaluation
