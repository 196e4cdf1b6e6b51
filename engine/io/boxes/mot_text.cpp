#include <algorithm>

#include "engine/io/boxes/column_profile.h"
#include "engine/io/boxes/columns.h"
#include "engine/io/boxes/label_text.h"

namespace loupe::io {
namespace {

/// Rows are frame, id, left, top, width, height and score. Then comes a place in the world, -1 where it is
/// unknown, or in ground truth a class and a visibility.
bool looksLikeMot(const Table& table) {
    if (table.columns() < 7 || table.columns() > 10 || !table.header().empty()) return false;
    const std::vector<ColumnProfile> p = profilesOf(table);
    if (!std::ranges::all_of(p, &ColumnProfile::numeric) || !p[0].wholeFrom(0) || !p[1].wholeFrom(-1))
        return false;
    if (p[4].highest <= 1.5 || p[5].highest <= 1.5) return false;
    const bool unknownPlace = p.size() >= 9 && p.back().within(-1, -1);
    const bool flags = p[6].whole && p[6].within(0, 1);
    const bool groundTruth = flags && ((p.size() == 9 && p[7].wholeFrom(-1) && p[8].within(-1, 1)) ||
                                       (p.size() == 10 && p[9].within(0, 0)));
    return p[1].within(-1, -1) || unknownPlace || groundTruth;
}

} // namespace

std::optional<BoxList> readMotText(const Table& table, Source& source) {
    if (!source.options.take("format", "mot") && !looksLikeMot(table)) return std::nullopt;
    if (table.columns() < 6) fail("a MOT file has at least 6 columns, but this has {}", table.columns());
    table.requireRectangular();
    Columns columns = columnsFromOption("frame,-,left,top,w,h", table.columns());
    if (table.columns() > 6) columns.score = 6;
    if (table.columns() == 9 && profilesOf(table)[7].wholeFrom(0)) columns.classId = 7;

    BoxList list = readColumns(table, columns, source);
    list.format = "MOT";
    list.normalised = false;
    list.images.areFrames = true;
    return list;
}

} // namespace loupe::io
