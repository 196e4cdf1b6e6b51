#pragma once

#include "engine/io/boxes/box_list.h"
#include "engine/io/grid.h"

namespace loupe::io {

/// What a column of a table, a key of a JSON object or a member of an archive holds.
enum class Role {
    X1,
    Y1,
    X2,
    Y2,
    X,
    Y,
    CentreX,
    CentreY,
    Width,
    Height,
    /// All four numbers of a box, or one of the four columns that hold them.
    WholeBox,
    Score,
    Class,
    ClassName,
    Image,
    Other,
};

struct NamedRole {
    Role role = Role::Other;
    /// Where two names have one role, the lower rank is the more specific: "box_width" before "width".
    int rank = 0;
};

/// Knows the usual spellings, in any letter case, with any punctuation, prefix or unit.
NamedRole roleOf(std::string_view name);

/// Which column holds what.
struct Columns {
    /// Four columns in the order of `format`, or one that holds lists of four.
    std::vector<std::size_t> box;
    const BoxFormat* format = &boxFormats[0];
    Certainty certainty = Certainty::Unknown;
    std::optional<std::size_t> score;
    std::optional<std::size_t> classId;
    std::optional<std::size_t> className;
    std::optional<std::size_t> image;
    /// Two names with an equal claim to one role, in words, if there are any.
    std::string clash;
    Words unused;
};

/// `box` is empty if the names do not make a box.
Columns columnsNamed(const Words& names);

/// What the option "columns" says of that many columns: "class,cx,cy,w,h" or "-,box,score".
Columns columnsFromOption(std::string_view text, std::size_t count);

void readClass(const Grid& grid, std::size_t row, std::size_t column, ClassList& classes,
               const FileOptions& options);

/// Throws Error with the place of a cell that is not what its column needs.
BoxList readColumns(const Grid& grid, Columns columns, Source& source);

/// Goes by the option "columns", or by the usual order that the values fit. `header` may be empty.
/// Throws AmbiguousFile if they fit several or none.
BoxList readUnnamedColumns(const Grid& grid, const Words& header, Source& source);
/// Every way in which readUnnamedColumns could be told to read them, which may be none.
std::vector<Reading> unnamedColumnReadings(const Grid& grid, Source& source);

} // namespace loupe::io
