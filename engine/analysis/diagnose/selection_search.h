#pragma once

#include "engine/analysis/compare/their_detections.h"
#include "engine/analysis/diagnose/decodings.h"

namespace loupe {

/// Once the user's boxes are known to be among the candidates, this finds the thresholds and rules that keep
/// just those. It never reruns the network.
class SelectionSearch {
public:
    SelectionSearch(const Executor& executor, const DetectorSteps& steps, const RunSettings& settings,
                    const RelatedBoxes& theirs, std::stop_token stop);

    /// Runs the whole pipeline under these changes. Returns nothing if a step fails.
    std::optional<BoxComparison> compare(const Suspects& suspects);
    bool matches(const Suspects& suspects);

    /// Returns each simplest completion of `start` that matches. Their lowest box scores `lowest` here.
    /// Unless `isThorough`, rules are tried only one at a time.
    std::vector<Suspects> complete(const Suspects& start, double lowest, bool isThorough);

    Index trials = 0;

private:
    Suspect misreadBoxes(const std::string& passed, const std::string& expected,
                         const std::string& clause) const;
    Suspects withValue(const char* attribute, const std::string& value) const;
    Suspects withRoundestThreshold(const Suspects& rules, double lowest);
    std::optional<Suspects> withFittedOverlap(const Suspects& start);

    const Executor& executor_;
    const DetectorSteps& steps_;
    const RunSettings& settings_;
    const RelatedBoxes& theirs_;
    const std::stop_token stop_;
    Suspects rules_;
};

} // namespace loupe
