#pragma once

#include "engine/io/box_format.h"
#include "engine/io/boxes/image_list.h"

namespace loupe::io {

inline constexpr std::size_t mostBoxes = 10'000'000;

/// Throws Error for more than mostBoxes.
void requireBoxCount(std::size_t count);

/// Holds the class of each box. If all classes are whole numbers they keep them; otherwise they are names,
/// numbered by first appearance.
class ClassList {
public:
    void add(std::int64_t number);
    void add(std::string_view text);
    /// Sets the name to show for the class that was added last.
    void nameLast(std::string_view name);
    void setName(std::int64_t number, std::string_view name);
    /// Returns whether the classes came as names, so that their numbers are made up.
    bool areNames() const { return !byName_.empty(); }
    /// Returns whether numbers stand beside words, which is more often a bad cell than a set of names.
    bool isMixed() const { return !allNames && hasNumbers_ && !byName_.empty(); }

    std::size_t size() const { return numbers_.size(); }
    std::int64_t operator[](std::size_t box) const { return numbers_[box]; }
    const std::map<std::int64_t, std::string>& names() const { return names_; }

    /// When this is set, numbers count as names too.
    bool allNames = false;

private:
    void addName(std::string_view name);

    std::vector<std::int64_t> numbers_;
    std::map<std::int64_t, std::string> names_;
    std::map<std::string, std::int64_t, std::less<>> byName_;
    std::int64_t nameCount_ = 0;
    bool hasNumbers_ = false;
};

[[noreturn]] void refuseMixedClasses(const std::string& place, std::string_view text,
                                     const FileOptions& options);

/// This says how far a file settles what its four numbers are.
enum class Certainty {
    /// The columns are named, or the file's standard fixes them. "box_format" may not contradict that.
    Stated,
    /// The file follows a common convention. "box_format" overrides it, and the other readings are offered.
    Customary,
    /// The columns are x, y, width and height, which may start at the corner or at the centre.
    CornerOrCentre,
    Unknown,
};

/// This is what COCO says about a labelled box, beside its place and class.
struct Annotation {
    std::optional<std::int64_t> id;
    std::optional<double> area;
    bool isCrowd = false;
};

/// Holds the boxes of a whole file as it stores them. The lists that follow `boxes` are
/// empty, or have one entry for each box.
struct BoxList {
    std::string format;
    const BoxFormat* boxFormat = &boxFormats[0];
    Certainty certainty = Certainty::Stated;
    /// This records where named columns stood in the file, in the manner of BoxFormat::order.
    std::array<int, 4> columnOrder{0, 1, 2, 3};
    /// This is set when the writers of such a CornerOrCentre file often mean the centre.
    bool centreIsLikely = false;
    /// This is empty where only the values can tell.
    std::optional<bool> normalised;

    std::vector<Box> boxes;
    /// Turned boxes come with an angle about the centre, or else with an outline and its bounds.
    std::vector<double> angles;
    std::vector<Outline> outlines;
    std::vector<double> scores;
    ClassList classes;
    std::vector<std::uint32_t> imageOf;
    std::vector<Annotation> annotations;
    ImageList images;

    /// It is "degrees" or "radians" where the file says so.
    std::string angleUnit;
    Words notes;
    std::vector<Reading> alternatives;
};

/// Returns whether an option is set that only boxes take.
bool wantsBoxes(const FileOptions& options);

bool isInverted(const Box& corners);

/// Returns whether every finite coordinate is near the range from 0 to 1.
bool looksNormalised(const std::vector<Box>& boxes);

/// Returns a reading for each common box format, with `changes` in each. Those that make inverted boxes come
/// last.
std::vector<Reading> boxFormatReadings(const BoxList& list, const FileOptions& options,
                                       Settings changes = {});

/// Applies the options that all box files share, and leaves the boxes of every image in `source.parsedBoxes`.
LoadedFile finishBoxes(BoxList list, Source& source);

} // namespace loupe::io
