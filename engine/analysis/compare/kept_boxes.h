#pragma once

#include <array>
#include <cmath>

#include "engine/runtime/run_result.h"

// The boxes that an nms step kept, and how two such lists differ.
namespace loupe {

struct KeptBox {
    /// Its flat index in the step's scores, which for the plain form is the box's number.
    /// -1 for a box from a file that is none of the step's.
    Index place = -1;
    /// x1 y1 x2 y2.
    std::array<double, 4> corners{};
    /// Before any decay. NaN if it is not known.
    double score = NAN;
};
using KeptBoxes = std::vector<KeptBox>;

struct BoxComparison {
    /// Set if they were matched by coordinates, and not by index.
    std::optional<double> tolerance;
    /// Each in the order chosen.
    KeptBoxes both, onlyHere, onlyThere;
    bool sameOrder = true;

    /// The first decision that went two ways: the best box that only one side keeps, or failing that the
    /// first that is out of order.
    std::optional<KeptBox> first;
    bool firstIsHere = false;

    bool sameBoxes() const { return onlyHere.empty() && onlyThere.empty(); }
    /// "22 boxes are kept on both sides, 2 only here and 1 only there."
    std::string summary() const;
};

/// What a run must be asked for, for `keptBoxesOf`.
std::vector<Reference> keptBoxReferences(const Step& nms);
/// In the order chosen, without padding. The numbers of `.boxes` are taken as `format`. The step must have
/// run.
KeptBoxes keptBoxesOf(const Step& nms, const RunResult& result, std::string_view format);
/// The format that the step's `.boxes` are in.
std::string keptFormatOf(const Step& nms);

BoxComparison matchByIndex(const KeptBoxes& here, const KeptBoxes& there);
/// No coordinate may be further off than the tolerance.
BoxComparison matchByCoordinates(const KeptBoxes& here, const KeptBoxes& there, double tolerance);
/// For each of `wanted`, the nearest of `among` within the tolerance, or -1. None is used twice.
std::vector<Index> partnersAmong(const KeptBoxes& among, const KeptBoxes& wanted, double tolerance);

} // namespace loupe
