#pragma once

#include <array>

#include "engine/op_api/attribute.h"
#include "engine/runtime/run_result.h"

// What became of each box in an nms step, and the one wording of why.
namespace loupe {

/// The codes of `.fate`.
enum class BoxFate : std::uint8_t { Kept, Suppressed, LowScore, NotReached };

std::string_view fateName(BoxFate fate);

/// Boxes with no larger coordinate are taken as fractions of an image, which may spill over its edge.
inline constexpr double largestFraction = 1.5;

struct BoxRecord {
    /// x1 y1 x2 y2, as the step read them.
    std::array<double, 4> corners{};
    double score = 1;
    Index classId = 0;
    BoxFate fate = BoxFate::Kept;
    Index suppressor = -1;
    double overlap = 0;
    /// The round in which it was kept, from 1; 0 if it was not.
    Index round = 0;
};

struct BoxSet {
    std::vector<BoxRecord> boxes;
    bool hasClasses = false;
    std::map<std::int64_t, std::string> classNames;

    /// Set if an nms step has judged them: the attributes in force.
    std::optional<Attributes> rules;
    /// In the order chosen.
    std::vector<Index> kept;
    /// How many sets a batched step has, one for each image and class.
    Index groups = 1;

    /// Its name, or else its number.
    std::string className(Index box) const;
};

/// Whether it is an nms step that lowers scores.
bool isSoftNms(const Step& step);
/// Soft-NMS takes quadratic time, so it is not run again and again on more boxes than this.
inline constexpr Index mostSoftBoxes = 2000;

BoxSet boxesOfFile(const LoadedFile& file);

/// What a run must be asked for, beside the step and its inputs, for `boxesOfStep` to have its facts.
std::vector<Reference> boxFactReferences(const Step& nms);
/// Nothing if the step failed.
std::optional<BoxSet> boxesOfStep(const Step& nms, const RunResult& result, Index group = 0);

/// The boxes that `box` removed, by falling score.
std::vector<Index> removedBy(const BoxSet& set, Index box);

/// Reads as "`verdict` `circumstance` `reason`".
struct BoxStory {
    /// "Suppressed".
    std::string verdict;
    /// "by box 121 in round 3."
    std::string circumstance;
    /// "Their IoU is 0.592, above 0.3, and its score 0.508 is below 0.870."
    std::string reason;
};

/// For a set that has `rules`.
BoxStory explainBox(const BoxSet& set, Index box);

} // namespace loupe
