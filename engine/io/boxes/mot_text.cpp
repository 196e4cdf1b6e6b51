#include <algorithm>

#include "engine/io/boxes/column_profile.h"
#include "engine/io/boxes/columns.h"
#include "engine/io/boxes/label_text.h"

namespace loupe::io {
namespace {

/// A row starts with frame, id, left, top, width, height and score. Then comes a position in the world, -1
/// where it is unknown, or in ground truth a class and a visibility.
bool looksLikeMot(const Table& table) {
    if (table.columns() < 7 || table.columns() > 10 || !table.header().empty()) return false;
    const std::vector<ColumnProfile> profiles = profilesOf(table);
    if (!std::ranges::all_of(profiles, &ColumnProfile::numeric) || !profiles[0].wholeFrom(0) ||
        !profiles[1].wholeFrom(-1))
        return false;
    if (profiles[4].highest <= 1.5 || profiles[5].highest <= 1.5) return false;
    const bool unknownPosition = profiles.size() >= 9 && profiles.back().within(-1, -1);
    const bool flags = profiles[6].whole && profiles[6].within(0, 1);
    const bool groundTruth =
        flags && ((profiles.size() == 9 && profiles[7].wholeFrom(-1) && profiles[8].within(-1, 1)) ||
                  (profiles.size() == 10 && profiles[9].within(0, 0)));
    return profiles[1].within(-1, -1) || unknownPosition || groundTruth;
}

} // namespace

std::optional<BoxList> readMotText(const Table& table, Source& source) {
    if (!source.options.useIfEquals("format", "mot") && !looksLikeMot(table)) return std::nullopt;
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
