#pragma once

#include "engine/io/boxes/box_format.h"
#include "engine/io/boxes/image_list.h"

namespace loupe::io {

inline constexpr std::size_t mostBoxes = 10'000'000;

/// Throws Error past the limit.
void requireBoxCount(std::size_t count);

/// The class of each box: its number if all are whole numbers, else names numbered by first appearance.
class ClassList {
public:
    void add(std::int64_t number);
    void add(std::string_view text);
    /// Takes the name to show for the class that was added last.
    void nameLast(std::string_view name);
    void setName(std::int64_t number, std::string_view name);
    /// Numbers beside words, which is more often a bad cell than a set of names.
    bool isMixed() const { return !allNames && hasNumbers_ && !byName_.empty(); }

    std::size_t size() const { return numbers_.size(); }
    std::int64_t operator[](std::size_t box) const { return numbers_[box]; }
    const std::map<std::int64_t, std::string>& names() const { return names_; }

    /// Takes numbers as names too.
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

/// How far a file settles what its four numbers are.
enum class Certainty {
    /// Its columns are named, or its standard says so. "box_format" may not contradict it.
    Stated,
    /// It follows a habit. "box_format" overrides it, and the other readings are offered.
    Customary,
    /// The columns are x, y, width and height, which may start at the corner or at the centre.
    CornerOrCentre,
    Unknown,
};

/// The boxes of a whole file as it stores them. The other lists are empty, or have one entry for each box.
struct BoxList {
    std::string format;
    const BoxFormat* boxFormat = &boxFormats[0];
    Certainty certainty = Certainty::Stated;
    /// Where named columns stood in the file, as BoxFormat::order.
    std::array<int, 4> columnOrder{0, 1, 2, 3};
    /// For CornerOrCentre: writers of such files often mean the centre.
    bool centreIsLikely = false;
    /// Empty where only the values can tell.
    std::optional<bool> normalised;

    std::vector<Box> boxes;
    std::vector<double> scores;
    ClassList classes;
    std::vector<std::uint32_t> imageOf;
    ImageList images;

    Words notes;
    std::vector<Reading> alternatives;
};

/// Whether there is an option that only boxes take.
bool wantsBoxes(const FileOptions& options);

/// Whether every finite coordinate is near the range from 0 to 1.
bool looksNormalised(const std::vector<Box>& boxes);

/// A reading for each common box format, those that make proper boxes first, with `changes` in each.
std::vector<Reading> boxFormatReadings(const BoxList& list, const FileOptions& options,
                                       Settings changes = {});

/// Applies the options that all box files share.
LoadedFile finishBoxes(BoxList list, Source& source);

} // namespace loupe::io
