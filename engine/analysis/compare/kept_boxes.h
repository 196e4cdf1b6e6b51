#pragma once

#include <array>
#include <cmath>

#include "engine/boxes/decisions.h"

// These list the boxes that a step kept, and tell how two such lists differ.
namespace loupe {

struct KeptBox {
    /// This is its flat index in the step's scores, which for the plain form is the box's number. It is -1
    /// for a box from a file that is none of the step's.
    Index place = -1;
    Corners corners{};
    /// This is the score before any decay, and NaN if it is not known.
    double score = NAN;
};
using KeptBoxList = std::vector<KeptBox>;

struct BoxComparison {
    /// This is set if they were matched by coordinates, and not by index.
    std::optional<double> tolerance;
    /// They were matched by class and overlap, as two detectors' answers are.
    bool byOverlap = false;
    /// Each list is in the order chosen.
    KeptBoxList both, onlyHere, onlyThere;
    bool sameOrder = true;

    /// This is the first decision that went two ways: the best box that only one side keeps, or failing that
    /// the first that is out of order.
    std::optional<KeptBox> first;
    bool firstIsHere = false;

    bool sameBoxes() const { return onlyHere.empty() && onlyThere.empty(); }
    /// Returns a sentence such as "22 boxes are kept on both sides, 2 only here and 1 only there."
    std::string summary() const;
};

/// Returns what a run must be asked for, for `keptBoxesOf`.
std::vector<Reference> keptBoxReferences(const Step& nms);
/// Returns them in the order chosen, without padding. The numbers of `.boxes` are taken as `format`. The step
/// must have run.
KeptBoxList keptBoxesOf(const Step& nms, const RunResult& result, std::string_view format);

BoxComparison matchByIndex(const KeptBoxList& here, const KeptBoxList& there);
/// Each box there takes the unclaimed one here of its class that it overlaps most, by at least half.
BoxComparison matchByOverlap(const std::vector<BoxRecord>& here, const std::vector<BoxRecord>& there);
/// No coordinate may be further off than the tolerance.
BoxComparison matchByCoordinates(const KeptBoxList& here, const KeptBoxList& there, double tolerance);
/// Returns, for each of `wanted`, the nearest of `among` within the tolerance, or -1. None is used twice.
std::vector<Index> partnersAmong(const KeptBoxList& among, const KeptBoxList& wanted, double tolerance);

} // namespace loupe
