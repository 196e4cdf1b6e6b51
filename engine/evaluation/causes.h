#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace loupe::evaluation {

/// This is why an object was missed. The first that applies is its cause.
enum class Cause : std::uint8_t {
    BelowThreshold,
    Suppressed,
    CutByLimit,
    SharedBox,
    WrongClass,
    PoorlyPlaced,
    NoCandidate
};
/// This is what a detection that finds no object is.
enum class SpuriousKind : std::uint8_t { Duplicate, WrongClass, PoorlyPlaced, Background };

struct ErrorWords {
    /// JSON and CSV have this.
    std::string_view key;
    std::string_view title;
    std::string_view meaning;
};

inline constexpr std::array<ErrorWords, 7> causeWords{{
    {"below-threshold", "Below the threshold", "The network proposed it, with too low a score."},
    {"suppressed", "Removed by NMS",
     "The network found it, and NMS removed it for overlapping a better box."},
    {"cut-by-limit", "Cut by a limit", "The network found it, but the limit on boxes was reached first."},
    {"shared-box", "Shares a box", "Its best box was kept, and counts for another object."},
    {"wrong-class", "Wrong class", "It has a box, of another class."},
    {"poorly-placed", "Poorly placed", "A box of its class overlaps it, by an IoU under 0.5."},
    {"no-candidate", "No candidate", "No box of its class was proposed there."},
}};
inline constexpr std::array<ErrorWords, 4> spuriousWords{{
    {"duplicate", "Duplicate", "A better box already found that object."},
    {"wrong-class", "Wrong class", "It lies on an object of another class."},
    {"poorly-placed", "Poorly placed", "It overlaps an object of its class, by an IoU under 0.5."},
    {"background", "Background", "Nothing of its class is labelled there."},
}};

inline const ErrorWords& wordsOf(Cause cause) {
    return causeWords.at(static_cast<std::size_t>(cause));
}
inline const ErrorWords& wordsOf(SpuriousKind kind) {
    return spuriousWords.at(static_cast<std::size_t>(kind));
}

} // namespace loupe::evaluation
