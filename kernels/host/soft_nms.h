#pragma once

#include <functional>

#include "kernels/host/candidates.h"

namespace loupe::host {

/// Lists at least every candidate that can change the score of this one or remove it. Candidates are
/// identified by rank.
using Neighbours = std::function<void(Index rank, std::vector<Index>& found)>;

/// Returns the candidates, best first.
std::vector<Candidate> rankedCandidates(const Context&, const NmsParams&, const Buffer& boxes,
                                        const Buffer& scores, const Buffer& classes);

/// With no `neighbours`, each candidate is compared with every kept box.
NmsResult softNmsOfRanked(const Context&, const NmsParams&, const std::vector<Candidate>& ranked,
                          const Buffer& scores, const Neighbours& neighbours);

} // namespace loupe::host
