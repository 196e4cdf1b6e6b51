#pragma once

#include <string>

namespace loupe {

/// A gate is a setting that can keep an object from its box.
struct Gate {
    enum class Kind { Score, Overlap, Limit };

    Kind kind = Kind::Score;
    /// It is spelled as `--set` takes it.
    std::string target;
    /// It is a few words, such as "score threshold".
    std::string label;
    double value = 0;
    /// At this value, it lets through all that is worth a look.
    double open = lowestScore;

    static constexpr double lowestScore = 0.001;
};

} // namespace loupe
