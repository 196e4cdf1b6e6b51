#pragma once

#include <memory>

#include "engine/dataset/class_table.h"
#include "engine/evaluation/truth.h"
#include "kernels/nms.h"

namespace loupe::evaluation {

/// A box finds an object of its class from this IoU up.
inline constexpr double foundOverlap = 0.5;
/// A box that scores less is no candidate.
inline constexpr float lowestCandidateScore = 0.001F;

struct Candidate : ScoredBox {
    Fate fate = Fate::Kept;
    /// It is the box's flat index in the scores of the NMS, if that is known.
    std::optional<Index> place;
};

/// This is what a detector gave for one image, with its own numbers for the classes.
struct ImageOutput {
    /// They are in pixels, unless the truth is in fractions too and `size` is unknown.
    std::vector<ScoredBox> detections;
    /// For each object and class, this has the best candidate on it that was not kept.
    std::vector<Candidate> lost;
    std::optional<ImageSize> size;
    /// These boxes had NaN or infinity, and are left out.
    Index notFinite = 0;
    /// It is set if the image failed.
    std::string error;

    /// Brings the boxes and the image's truth into the same units, and drops what is not finite. Throws Error
    /// if that needs a size which nothing gives.
    void settleUnits(bool normalised, const LabelledImage& truth);
    /// Gives the classes, which have these names, the table's numbers.
    void renumber(const ClassNames& names, ClassTable& table);
    /// Takes from the candidates that were not kept those that could be the cause of a miss.
    void keepRelevant(const std::vector<Candidate>& notKept, const std::vector<Object>& objects);
};

/// This is what one side gave for the whole set.
struct Outputs {
    /// An image that has not been reached yet has null.
    std::vector<std::shared_ptr<const ImageOutput>> images;
    ClassNames names;
    bool hasClasses = false;
    Remarks remarks;
};

} // namespace loupe::evaluation
