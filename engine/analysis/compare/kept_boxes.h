#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/analysis/compare/side_words.h"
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
    /// A turned box has its TurnedBox::lean, where that is known.
    double lean = NAN;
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
    /// It has a place in the list here, or −1, for each box there.
    std::vector<Index> partners;
    /// So many of `both` lie elsewhere there, or have another score or class. Each is 0 if it was not
    /// compared.
    Index moved = 0, rescored = 0, reclassed = 0;

    /// This is the first decision that went two ways: the best box that only one side keeps, or failing that
    /// the first that is out of order.
    std::optional<KeptBox> first;
    bool firstIsHere = false;

    bool sameBoxes() const { return onlyHere.empty() && onlyThere.empty(); }
    bool isNear() const { return both.size() >= std::max(onlyHere.size(), onlyThere.size()); }
    /// Returns roughly how many boxes are wrong, which is 0 only if nothing that was compared differs.
    Index faults() const {
        return std::ssize(onlyHere) + std::ssize(onlyThere) + std::max({moved, rescored, reclassed});
    }
    /// Returns a sentence such as "22 boxes are kept on both sides, 2 only here and 1 only there."
    std::string summary(const SideWords& sides = {}) const;
};

/// Returns what a run must be asked for, for `keptBoxesOf`.
std::vector<Reference> keptBoxReferences(const Step& nms);
/// Returns them in the order chosen, without padding. The numbers of `.boxes` are taken as `format`. The step
/// must have run.
KeptBoxList keptBoxesOf(const Step& nms, const RunResult& result, std::string_view format);

/// `partners` has a place in `here`, or −1, for each of `there`.
BoxComparison comparisonOf(const KeptBoxList& here, const KeptBoxList& there,
                           const std::vector<Index>& partners);
BoxComparison matchByIndex(const KeptBoxList& here, const KeptBoxList& there);
/// Each box there takes the unclaimed one here of its class that it overlaps most, by at least half.
BoxComparison matchByOverlap(const std::vector<BoxRecord>& here, const std::vector<BoxRecord>& there);
/// No coordinate may be further off than the tolerance.
BoxComparison matchByCoordinates(const KeptBoxList& here, const KeptBoxList& there, double tolerance);
/// Returns, for each of `wanted`, the nearest of `among` within the tolerance, or -1. None is used twice.
std::vector<Index> partnersAmong(const KeptBoxList& among, const KeptBoxList& wanted, double tolerance);

} // namespace loupe
