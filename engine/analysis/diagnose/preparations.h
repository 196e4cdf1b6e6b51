#pragma once

#include <cmath>
#include <set>

#include "engine/analysis/diagnose/suspects.h"

// These list the other ways to prepare a photo for a network, and choose which to try next.
namespace loupe {

/// Each list holds the alternatives for one thing, such as the fit, of which at most one applies.
using PreparationChoices = std::vector<Suspects>;

/// Returns the last step of the role, or null.
const Step* lastStepOfRole(const Experiment& experiment, OpRole role);

/// These move pixels: the fit, the padding, the resize, the rounding of sides and the EXIF turn.
PreparationChoices placingChoices(const Experiment& experiment, const RunResult& ours);
/// These change values: the channel order, the range, and a reshape in place of the transpose.
PreparationChoices valueChoices(const Experiment& experiment, const RunResult& ours);

/// Returns the suspect that feeds (pixel × scale − mean) / deviation, or nothing if the step already does.
std::optional<Suspect> normalisingSuspect(const Step& feed, double scale, const std::vector<double>& mean,
                                          const std::vector<double>& deviation);

/// Each trial may cost a run of the network. So this gives no change, then each single one, and from then on
/// the neighbours of whichever came closest.
class PreparationQueue {
public:
    explicit PreparationQueue(PreparationChoices choices);

    /// Returns nothing once all are tried. Each must be answered by `report` before the next.
    std::optional<Suspects> next();
    void report(double distance);

    /// Returns whether every single change has been given.
    bool isPastSingles() const { return expansions_ > 1 || (expansions_ == 1 && waiting_.empty()); }
    /// Returns whether the last round of neighbours is done, and none came closer.
    bool isStuck() const { return expansions_ > 0 && waiting_.empty() && best_ == expandedBest_; }
    Suspects best() const { return suspectsAt(bestPicks_); }

private:
    /// It holds the place of an alternative in each list, or −1.
    using Picks = std::vector<int>;

    Suspects suspectsAt(const Picks& picks) const;
    void expand(const Picks& picks);

    const PreparationChoices choices_;
    std::vector<Picks> waiting_;
    std::set<Picks> seen_;
    std::set<double> reported_;
    std::multimap<double, Picks> unexpanded_;
    Picks current_, bestPicks_;
    double best_ = INFINITY, expandedBest_ = INFINITY;
    int expansions_ = 0;
};

} // namespace loupe
