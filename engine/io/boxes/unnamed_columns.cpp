#include <algorithm>
#include <exception>

#include "engine/io/boxes/column_profile.h"
#include "engine/io/boxes/columns.h"
#include "engine/io/text/cells.h"

namespace loupe::io {
namespace {

/// Detectors and data sets use these column orders. Each is a value for the option "columns".
constexpr std::string_view knownLayouts[] = {
    "box",
    "box,score",
    "box,score,class",
    "box,class",
    "class,box",
    "score,box",
    "box,class,score",
    "class,box,score",
    "class,score,box",
    "score,class,box",
    "image,box",
    "image,box,class",
    "image,box,score",
    "image,class,box",
    "image,score,box",
    "image,box,score,class",
    "image,box,class,score",
    "image,class,score,box",
    "image,class,box,score",
};

/// Returns the order in which Ultralytics and MMCV write turned boxes, if it has that many columns.
std::optional<std::string> turnedLayout(std::size_t columns) {
    constexpr std::array layouts{"box,angle", "box,angle,score", "box,angle,score,class"};
    return columns >= 5 && columns <= 7 ? std::optional(layouts[columns - 5]) : std::nullopt;
}

/// Offers the turned layout where the fifth column could be angles and not scores.
std::vector<Reading> withTurnedReading(std::vector<Reading> readings, const Grid& grid,
                                       const FileOptions& options) {
    if (!turnedLayout(grid.columns()) || options.has("box_format")) return readings;
    const std::vector<ColumnProfile> profiles = profilesOf(grid);
    const ColumnProfile& fifth = profiles[4];
    if (!fifth.within(-360, 360) || fifth.within(0, 1) || !profiles[2].within(0, INFINITY) ||
        !profiles[3].within(0, INFINITY) || (profiles.size() > 5 && !profiles[5].within(0, 1)))
        return readings;
    readings.insert(fifth.wholeFrom(-1) ? readings.end() : readings.begin(),
                    options.reading(boxFormatNamed("cxcywha").label(), {{"box_format", "cxcywha"}}));
    return readings;
}

std::size_t widthOf(std::string_view layout) {
    return split(layout, ",").size() + 3;
}

class LayoutCandidates {
public:
    LayoutCandidates(const Grid& grid, const Words& header) : header_(header) {
        if (grid.columns() < 4 || grid.columns() > 8) return;
        profiles_ = profilesOf(grid);
        const bool indexed = grid.rows() > 1 && profiles_[0].countsRows;
        const bool surelyIndexed = !header.empty() && header[0].empty() && profiles_[0].whole;
        // Scores outside 0 to 1 are considered only when nothing else fits.
        for (const bool anyScore : {false, true}) {
            for (const std::string_view layout : knownLayouts) {
                if (!surelyIndexed) consider(std::string(layout), anyScore);
                if (indexed || surelyIndexed) consider("-," + std::string(layout), anyScore);
            }
            if (!layouts.empty()) break;
        }
    }

    /// Returns the only layout that fits, or the usual one where the values leave no real doubt.
    std::optional<std::string> settled() const {
        if (layouts.size() == 1) return layouts[0];
        if (layouts.empty() || !layouts[0].starts_with("box,score")) return std::nullopt;
        const bool noRows = profiles_[4].lowest > profiles_[4].highest;
        const bool likeScores = !profiles_[4].whole || (profiles_.size() == 6 && profiles_[4].within(1, 1));
        const auto rest = std::span(profiles_).subspan(1, 4);
        const bool likeYolo =
            profiles_[0].whole && !profiles_[3].whole &&
            std::ranges::all_of(rest, [](const ColumnProfile& p) { return p.within(0, 1); });
        return noRows || (likeScores && !likeYolo) ? std::optional(layouts[0]) : std::nullopt;
    }

    Words layouts;

private:
    /// A header that names only some columns still rules layouts out.
    bool headerAllows(std::size_t column, Role role) const {
        Role named = header_.empty() ? Role::Other : roleOf(header_[column]).role;
        if (named == Role::ClassName) named = Role::Class;
        return named == Role::Other || std::max(named, Role::WholeBox) == role;
    }

    void consider(const std::string& layout, bool anyScore) {
        if (widthOf(layout) != profiles_.size()) return;
        const Columns columns = columnsFromOption(layout, profiles_.size());
        const auto holds = [&](std::optional<std::size_t> column, Role role, auto test) {
            return !column || (headerAllows(*column, role) && test(profiles_[*column]));
        };
        const auto isCoordinate = [&](std::size_t column) {
            return holds(column, Role::WholeBox, [](const ColumnProfile& p) { return p.numeric; });
        };
        const auto isScore = [&](const ColumnProfile& p) { return anyScore ? p.numeric : p.within(0, 1); };
        const auto isClass = [](const ColumnProfile& p) {
            return p.numeric ? p.wholeFrom(-1) : !p.fileNames;
        };
        // A plain word or number stands for the image only where it cannot be the class.
        const auto isImage = [&](const ColumnProfile& p) {
            if (p.fileNames || !columns.classId) return p.fileNames;
            return columns.score ? !p.numeric || p.wholeFrom(0)
                                 : !p.numeric && !profiles_[*columns.classId].numeric;
        };
        if (std::ranges::all_of(columns.box, isCoordinate) && holds(columns.score, Role::Score, isScore) &&
            holds(columns.classId, Role::Class, isClass) && holds(columns.image, Role::Image, isImage)) {
            layouts.push_back(layout);
        }
    }

    const Words& header_;
    std::vector<ColumnProfile> profiles_;
};

/// A layout may fit the columns' profiles and still meet a cell that it cannot take, such as NaN for a class.
/// Such a layout is left out, and its error is thrown if no other remains.
std::vector<Reading> readingsOf(const Grid& grid, const Words& layouts, Source& source) {
    const FileOptions& options = source.options;
    const bool namesColumns = layouts.size() > 1;
    std::vector<Reading> readings;
    std::exception_ptr firstFailure;
    for (const std::string& layout : layouts) {
        BoxList list;
        try {
            list = readColumns(grid, columnsFromOption(layout, grid.columns()), source);
        } catch (const Error&) {
            if (!firstFailure) firstFailure = std::current_exception();
            continue;
        }
        const Settings changes = namesColumns ? Settings{{"columns", layout}} : Settings{};
        for (Reading& reading : boxFormatReadings(list, options, changes)) {
            if (options.has("box_format") &&
                !options.is("box_format", settingText(reading.options["box_format"])))
                continue;
            if (namesColumns) reading.label += "; columns " + layout;
            readings.push_back(std::move(reading));
        }
    }
    if (readings.empty() && firstFailure) std::rethrow_exception(firstFailure);
    return readings;
}

} // namespace

std::vector<Reading> unnamedColumnReadings(const Grid& grid, Source& source) {
    const Words noHeader;
    const LayoutCandidates candidates(grid, noHeader);
    const auto settled = candidates.settled();
    try {
        return withTurnedReading(readingsOf(grid, settled ? Words{*settled} : candidates.layouts, source),
                                 grid, source.options);
    } catch (const Error&) {
        return {};
    }
}

BoxList readUnnamedColumns(const Grid& grid, const Words& header, Source& source) {
    requireBoxCount(grid.rows());
    std::optional<std::string> layout = source.options.word("columns");
    if (!layout && source.options.is("box_format", "cxcywha")) layout = turnedLayout(grid.columns());
    if (!layout) {
        const LayoutCandidates candidates(grid, header);
        layout = candidates.settled();
        if (!layout) {
            const Words& layouts = candidates.layouts;
            throw AmbiguousFile(
                fmt::format("nothing says what its {} hold; set the option \"columns\" to {}{}",
                            counted(Index(grid.columns()), "column"),
                            layouts.empty() ? "their names, such as \"-,x1,y1,x2,y2,score,class\""
                                            : "one of " + firstFew(layouts, layouts.size()),
                            layouts.empty() || source.options.has("box_format")
                                ? ""
                                : ", and \"box_format\" to xyxy, xywh, cxcywh or yxyx"),
                withTurnedReading(readingsOf(grid, layouts, source), grid, source.options));
        }
    }
    BoxList list = readColumns(grid, columnsFromOption(*layout, grid.columns()), source);
    list.notes.push_back("columns taken as " + *layout);
    if (!source.options.has("columns")) list.alternatives = withTurnedReading({}, grid, source.options);
    return list;
}

} // namespace loupe::io
