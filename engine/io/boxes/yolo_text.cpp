#include <algorithm>
#include <functional>

#include "engine/io/boxes/class_list_files.h"
#include "engine/io/boxes/column_profile.h"
#include "engine/io/boxes/columns.h"
#include "engine/io/boxes/label_text.h"
#include "engine/io/text/cells.h"

namespace loupe::io {
namespace {

/// Writers round, and some let a box reach a little past the image.
constexpr double overhang = 0.1;

template <class Test>
bool everySampledRow(const Table& table, Test test) {
    for (std::size_t row = 0; row < table.rows(); row += sampleStep(table)) {
        if (!test(row)) return false;
    }
    return true;
}

/// A word passes every test here, so that reading can report it with its place.
bool within(const Table& table, std::size_t row, std::size_t first, std::size_t last, double from,
            double to) {
    for (std::size_t column = first; column < last; ++column) {
        const auto value = table.number(row, column);
        if (value && (*value < from || *value > to)) return false;
    }
    return true;
}

Box boxAt(const Table& table, std::size_t row, std::size_t first) {
    Box box{};
    for (std::size_t k = 0; k < 4; ++k) box[k] = table.number(row, first + k).value_or(NAN);
    return box;
}

bool centredBoxesFit(const Table& table, std::size_t first) {
    return everySampledRow(table, [&](std::size_t row) {
        return std::ranges::none_of(boxFormatNamed("cxcywh").corners(boxAt(table, row, first)),
                                    [](double edge) { return edge < -overhang || edge > 1 + overhang; });
    });
}

/// A line has a class, then fractions of the image. A tracker adds an id, and key points have a visibility of
/// 0 to 2.
bool hasYoloNumbers(const Table& table) {
    bool fractions = false;
    // In a table divided by spaces, a title with a word for each column can be mistaken for a header.
    const bool named = std::ranges::any_of(table.header(), [&](const std::string& name) {
        return table.separator() != ' ' || roleOf(name).role < Role::WholeBox;
    });
    return !named && table.columns() >= 5 && profilesOf(table)[0].wholeFrom(0) &&
           everySampledRow(table,
                           [&](std::size_t row) {
                               const std::size_t width = table.width(row);
                               for (const double value : boxAt(table, row, 1))
                                   fractions = fractions || (value > 0 && value < 1);
                               return within(table, row, 1, 5, -overhang, 1 + overhang) &&
                                      within(table, row, 5, width - 1, -overhang, 2);
                           }) &&
           fractions;
}

/// Returns whether every line ends in a whole number from 1 up, as a tracker's id is.
bool endsInWholeNumbers(const Table& table) {
    return everySampledRow(table, [&](std::size_t row) {
        const double last = table.number(row, table.width(row) - 1).value_or(0);
        return isWhole(last) && last >= 1;
    });
}

/// The numbers after a box are key points of `step` numbers each, then `tail` more: a confidence, a track or
/// both.
struct PoseLayout {
    std::size_t step, tail;
};

/// Returns whether most of the points lie in their boxes. A detector puts a few hidden ones outside.
bool fitsPose(const Table& table, const PoseLayout& layout) {
    const std::size_t width = table.columns();
    if (width < 5 + layout.step + layout.tail || (width - 5 - layout.tail) % layout.step != 0 ||
        (layout.tail == 2 && !endsInWholeNumbers(table)))
        return false;
    std::size_t points = 0, strays = 0;
    const bool isRectangular = everySampledRow(table, [&](std::size_t row) {
        if (table.width(row) != width) return false;
        const Box box = boxFormatNamed("cxcywh").corners(boxAt(table, row, 1));
        for (std::size_t at = 5; at < width - layout.tail; at += layout.step, ++points) {
            const bool isInside = within(table, row, at, at + 1, box[0] - 0.02, box[2] + 0.02) &&
                                  within(table, row, at + 1, at + 2, box[1] - 0.02, box[3] + 0.02);
            strays += isInside || within(table, row, at, at + 2, 0, 0) ? 0 : 1;
        }
        return true;
    });
    return isRectangular && 8 * strays <= points;
}

std::optional<PoseLayout> poseLayoutOf(const Table& table) {
    // Any last number could be a confidence, so a short line is first tried without one.
    constexpr std::size_t shortLine = 5 + 4 * 3;
    std::array<PoseLayout, 6> layouts{{{3, 0}, {3, 1}, {3, 2}, {2, 2}, {2, 0}, {2, 1}}};
    if (table.columns() < shortLine) layouts = {{{3, 0}, {3, 2}, {2, 2}, {2, 0}, {3, 1}, {2, 1}}};
    const auto found = std::ranges::find_if(layouts, std::bind_front(fitsPose, std::cref(table)));
    return found == std::end(layouts) || !centredBoxesFit(table, 1) ? std::nullopt : std::optional(*found);
}

/// An outline hardly crosses itself, while key points that are taken for one zigzag.
bool zigzags(const Table& table, std::size_t row) {
    constexpr std::size_t fewestPoints = 12, mostPoints = 100;
    const std::size_t count = std::min((table.width(row) - 2) / 2, mostPoints);
    const auto at = [&](std::size_t point, std::size_t axis) {
        return table.number(row, 1 + 2 * point + axis).value_or(0);
    };
    const auto straddles = [&](std::size_t edge, std::size_t other) {
        const auto side = [&](std::size_t point) {
            return (at(edge + 1, 0) - at(edge, 0)) * (at(point, 1) - at(edge, 1)) -
                   (at(edge + 1, 1) - at(edge, 1)) * (at(point, 0) - at(edge, 0));
        };
        return side(other) * side(other + 1) < 0;
    };
    std::size_t crossings = 0;
    for (std::size_t edge = 0; edge + 1 < count; ++edge) {
        for (std::size_t other = edge + 2; other + 1 < count; ++other)
            crossings += straddles(edge, other) && straddles(other, edge) ? 1 : 0;
    }
    return count >= fewestPoints && 2 * crossings > count;
}

BoxList readBoxes(const Table& table, bool pose, Source& source) {
    table.requireRectangular();
    Columns columns = columnsFromOption("class,cx,cy,w,h", table.columns());
    const std::size_t extra = table.columns() - 5;
    const std::size_t tail =
        pose ? poseLayoutOf(table).value_or(PoseLayout{3, extra % 2 == 0 && extra % 3 == 1 ? 1U : 0U}).tail
             : extra;
    const ColumnProfile last = profilesOf(table).back();
    const bool trackIds = tail > 0 && last.wholeFrom(0) && (last.highest > 1 || tail == 2);
    if (tail > (trackIds ? 1 : 0)) columns.score = table.columns() - tail;
    BoxList list = readColumns(table, columns, source);
    list.format = pose ? "YOLO poses" : "YOLO";
    if (pose) list.notes.emplace_back("key points not used");
    if (columns.score)
        list.notes.push_back(fmt::format("column {} taken as the confidence", *columns.score + 1));
    if (trackIds) list.notes.emplace_back("the last column taken as track ids");
    return list;
}

/// A 1 may also be the picture's bottom edge, but then the point before it is near that edge too.
bool polygonsHaveTracks(const Table& table) {
    return endsInWholeNumbers(table) && !everySampledRow(table, [&](std::size_t row) {
               const std::size_t width = table.width(row);
               return width < 7 || (table.number(row, width - 1) == 1 &&
                                    (width < 13 || width % 2 == 0 || table.number(row, width - 3) > 0.9));
           });
}

/// Each polygon gives its bounds. A line of five numbers is a box, and an even count ends in a confidence.
BoxList readPolygons(const Table& table, Source& source) {
    requireBoxCount(table.rows());
    BoxList list{.format = "YOLO polygons", .notes = {"the bounds of each polygon"}};
    list.classes.allNames = source.options.flag("class_names").value_or(false);
    const std::size_t tracks = polygonsHaveTracks(table) ? 1 : 0;
    const bool scored = table.rows() > 0 && (table.width(0) - tracks) % 2 == 0;
    if (tracks > 0) list.notes.emplace_back("the last number of each line taken as a track id");
    for (std::size_t row = 0; row < table.rows(); ++row) {
        source.advanceSometimes(row, table.rows());
        const std::size_t width = table.width(row) - std::min(tracks, table.width(row) - 1);
        if (width < 5 || (width % 2 == 0) != scored) {
            fail("{}: the line ends here, but a polygon has a class and pairs of x and y{}",
                 table.place(row, width - 1), scored ? ", then a confidence as on the first line" : "");
        }
        Box box{INFINITY, INFINITY, -INFINITY, -INFINITY};
        for (std::size_t column = 1; column < width - scored; ++column) {
            const double value = table.requireNumber(row, column);
            if (std::isnan(value)) fail("{}: a polygon cannot have NaN", table.place(row, column));
            const std::size_t axis = (column - 1) % 2;
            box[axis] = std::min(box[axis], value);
            box[2 + axis] = std::max(box[2 + axis], value);
        }
        list.boxes.push_back(width < 7 ? boxFormatNamed("cxcywh").corners(boxAt(table, row, 1)) : box);
        if (scored) list.scores.push_back(table.requireNumber(row, width - 1));
        readClass(table, row, 0, list.classes, source.options);
    }
    return list;
}

Outline outlineAt(const Table& table, std::size_t row) {
    if (table.width(row) < 9)
        fail("{}: the line ends here, but a turned box has four corners",
             table.place(row, table.width(row) - 1));
    Outline outline{};
    for (std::size_t k = 0; k < outline.size(); ++k) outline[k] = table.requireNumber(row, 1 + k);
    return outline;
}

/// In fractions of an image a rectangle is skewed, but its diagonals still halve each other.
bool holdsParallelograms(const Table& table) {
    return everySampledRow(table, [&](std::size_t row) {
        if (table.width(row) != table.columns() || table.columns() < 9 || table.columns() > 11) return false;
        const Outline o = outlineAt(table, row);
        const bool isLast = table.columns() < 11 || endsInWholeNumbers(table);
        return isLast && std::fabs(o[0] + o[4] - o[2] - o[6]) + std::fabs(o[1] + o[5] - o[3] - o[7]) < 0.004;
    });
}

/// Returns the value of "format" that the numbers imply, or an empty string.
std::string impliedYoloFormat(const Table& table, const FileOptions& options) {
    if (!hasYoloNumbers(table)) return "";
    const bool spaced = table.separator() == ' ';
    const bool sameWidth =
        everySampledRow(table, [&](std::size_t row) { return table.width(row) == table.columns(); });
    const bool narrow = everySampledRow(table, [&](std::size_t row) { return table.width(row) <= 6; });
    const bool fractions = everySampledRow(table, [&](std::size_t row) {
        return within(table, row, 1, table.width(row), -overhang, 1 + overhang);
    });

    if (narrow || (sameWidth && table.columns() == 7 && (!fractions || endsInWholeNumbers(table)))) {
        // Other tools write corners, or put the confidence second. Those fail as centres, or pass as corners.
        const bool couldBeCorners = everySampledRow(table, [&](std::size_t row) {
            const Box box = boxAt(table, row, 1);
            return box[0] < box[2] && box[1] < box[3];
        });
        if (options.has("box_format") && !options.is("box_format", "cxcywh")) return "";
        // One large object passes as corners too, but several seldom all do.
        const bool haveArea = everySampledRow(
            table, [&](std::size_t row) { return table.number(row, 3) != 0 && table.number(row, 4) != 0; });
        const bool likely = spaced ? !couldBeCorners || table.rows() < 4 : !couldBeCorners && haveArea;
        return centredBoxesFit(table, 1) && likely ? "yolo" : "";
    }
    if (!spaced && sameWidth) return "";
    const bool pose = poseLayoutOf(table).has_value();
    const bool areOutlines =
        fractions || (endsInWholeNumbers(table) && everySampledRow(table, [&](std::size_t row) {
                          return within(table, row, 1, table.width(row) - 1, -overhang, 1 + overhang);
                      }));
    if (!areOutlines)
        return sameWidth && (pose || (table.columns() - 5) % 3 <= 1) && centredBoxesFit(table, 1)
                   ? "yolo_pose"
                   : "";
    if (!pose) return holdsParallelograms(table) ? "yolo_obb" : "yolo_polygons";
    if (zigzags(table, 0)) return "yolo_pose";
    throw AmbiguousFile(
        "its lines may be polygons, or boxes with key points; set the option \"format\" to "
        "yolo_polygons or yolo_pose",
        {options.reading("YOLO polygons", {{"format", "yolo_polygons"}}),
         options.reading("YOLO boxes with key points", {{"format", "yolo_pose"}})});
}

/// Returns the ways in which other tools use the same columns.
std::vector<Reading> otherReadings(const BoxList& list, const FileOptions& options) {
    const bool scored = !list.scores.empty();
    std::vector<Reading> readings =
        boxFormatReadings(list, options, {{"columns", scored ? "class,box,score" : "class,box"}});
    std::erase_if(readings, [](const Reading& reading) {
        return reading.options.at("box_format") == Setting("cxcywh");
    });
    if (scored)
        readings.push_back(options.reading("Confidence second: class score cx cy w h",
                                           {{"columns", "class,score,box"}, {"box_format", "cxcywh"}}));
    return readings;
}

} // namespace

std::optional<BoxList> readYoloText(const Table& table, Source& source) {
    FileOptions& options = source.options;
    const bool formatGiven = options.has("format") && !options.is("format", "boxes");
    std::string format = formatGiven ? *options.word("format") : impliedYoloFormat(table, options);
    if (format != "yolo" && !format.starts_with("yolo_")) return std::nullopt;
    if (table.columns() < 5) fail("a YOLO line has at least 5 numbers, but these have {}", table.columns());
    if (formatGiven && format == "yolo") {
        const bool wide = !everySampledRow(table, [&](std::size_t row) { return table.width(row) <= 6; });
        const std::string recognised = wide ? impliedYoloFormat(table, options) : format;
        format = recognised.empty() ? "yolo_polygons" : recognised;
    }

    if (format == "yolo_obb" && (table.columns() < 9 || table.columns() > 11))
        fail("a turned box has a class and four corners, which make 9 numbers, but these lines have {}",
             table.columns());
    BoxList list = format == "yolo_polygons" || format == "yolo_obb"
                       ? readPolygons(table, source)
                       : readBoxes(table, format == "yolo_pose", source);
    if (format == "yolo_obb") {
        list.format = "YOLO turned boxes";
        list.notes.erase(list.notes.begin());
        for (std::size_t row = 0; row < table.rows(); ++row) list.outlines.push_back(outlineAt(table, row));
    }
    if (const auto names = source.wantsEveryImage ? std::nullopt : classListNear(source.path.parent_path()))
        list.notes.push_back(fmt::format("the names in {} not used here, but when the folder is scored",
                                         names->filename().string()));
    if (looksNormalised(list.boxes)) list.normalised = true;
    if (formatGiven) return list;
    if (format == "yolo" && table.columns() <= 6) list.alternatives = otherReadings(list, source.options);
    list.alternatives.push_back({"A table of numbers", {{"format", "table"}}});
    return list;
}

} // namespace loupe::io
