#include <algorithm>

#include "engine/io/boxes/column_profile.h"
#include "engine/io/boxes/columns.h"
#include "engine/io/boxes/label_text.h"

namespace loupe::io {
namespace {

/// A row has a type, truncation, occlusion, an angle, the corners, seven numbers of a box in space, and
/// perhaps a score.
constexpr std::size_t kittiColumns = 15;
/// A row has left, top, width, height, score, category, truncation and occlusion.
constexpr std::size_t visDroneColumns = 8;

/// Returns whether nothing but the values can tell what the table is.
bool isUndescribed(const Table& table, const FileOptions& options) {
    return table.header().empty() && !options.has("box_format") &&
           (!options.has("format") || options.is("format", "boxes"));
}

bool looksLikeKitti(const Table& table) {
    if (table.columns() != kittiColumns && table.columns() != kittiColumns + 1) return false;
    const std::vector<ColumnProfile> profiles = profilesOf(table);
    return !profiles[0].numeric &&
           std::all_of(profiles.begin() + 1, profiles.end(), std::mem_fn(&ColumnProfile::numeric)) &&
           profiles[1].within(-1, 1) && profiles[2].whole && profiles[2].within(-1, 3);
}

bool looksLikeVisDrone(const Table& table) {
    if (table.columns() != visDroneColumns) return false;
    const std::vector<ColumnProfile> profiles = profilesOf(table);
    const auto isCode = [&](std::size_t column, double from, double to) {
        return profiles[column].whole && profiles[column].within(from, to);
    };
    const bool areResults = isCode(6, -1, -1) && isCode(7, -1, -1),
               areLabels = isCode(4, 0, 1) && isCode(6, 0, 2) && isCode(7, 0, 2);
    bool couldBeCorners = true;
    for (std::size_t row = 0; row < table.rows() && couldBeCorners; ++row)
        couldBeCorners = table.width(row) >= 4 && table.number(row, 2) > table.number(row, 0) &&
                         table.number(row, 3) > table.number(row, 1);
    return (areResults || areLabels) && profiles[4].within(0, 1) && isCode(5, 0, 11) &&
           profiles[2].within(1, INFINITY) && profiles[3].within(0, INFINITY) && !couldBeCorners;
}

BoxList readInPixels(const Table& table, const char* format, const Columns& columns, Source& source) {
    table.requireRectangular();
    BoxList list = readColumns(table, columns, source);
    list.format = format;
    list.normalised = false;
    return list;
}

} // namespace

std::optional<BoxList> readKittiText(const Table& table, Source& source) {
    if (!source.options.useIfEquals("format", "kitti") &&
        !(isUndescribed(table, source.options) && looksLikeKitti(table)))
        return std::nullopt;
    if (table.columns() < 8)
        fail("a KITTI line has {} fields, but these have {}", kittiColumns, table.columns());
    Columns columns = columnsFromOption("class,-,-,-,x1,y1,x2,y2", table.columns());
    if (table.columns() > kittiColumns) columns.score = kittiColumns;
    BoxList list = readInPixels(table, "KITTI", columns, source);
    list.notes.emplace_back("the boxes in space not used, and DontCare a class like any other");
    return list;
}

std::optional<BoxList> readVisDroneText(const Table& table, Source& source) {
    if (!source.options.useIfEquals("format", "visdrone") &&
        !(isUndescribed(table, source.options) && looksLikeVisDrone(table)))
        return std::nullopt;
    if (table.columns() < 6)
        fail("a VisDrone line has {} numbers, but these have {}", visDroneColumns, table.columns());
    BoxList list = readInPixels(table, "VisDrone",
                                columnsFromOption("left,top,w,h,score,class", table.columns()), source);
    if (std::ranges::count(list.scores, 0) > 0)
        list.notes.emplace_back("regions to ignore kept, with a score of 0");
    return list;
}

} // namespace loupe::io
