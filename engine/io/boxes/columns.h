#pragma once

#include "engine/io/boxes/box_list.h"
#include "engine/io/grid.h"

namespace loupe::io {

/// A role says what a column of a table, a key of a JSON object or a member of an archive holds.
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
    /// It holds all four numbers of a box, or is one of the four columns that hold them.
    WholeBox,
    Angle,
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

/// Recognises the usual spellings, in any letter case, with punctuation, a prefix or a unit.
NamedRole roleOf(std::string_view name);

/// This says which column holds what.
struct Columns {
    /// This lists four columns in the order of `format`, or one that holds lists of four.
    std::vector<std::size_t> box;
    const BoxFormat* format = &boxFormats[0];
    Certainty certainty = Certainty::Unknown;
    std::optional<std::size_t> score;
    std::optional<std::size_t> angle;
    /// This is as in BoxList.
    std::string angleUnit;
    std::optional<std::size_t> classId;
    std::optional<std::size_t> className;
    std::optional<std::size_t> image;
    /// If two names fit one role equally well, this quotes both for a message.
    std::string clash;
    Words unused;
};

/// The result's `box` is empty if the names do not make a box.
Columns columnsNamed(const Words& names);

/// Parses the option "columns", such as "class,cx,cy,w,h" or "-,box,score", for a table of `count` columns.
Columns columnsFromOption(std::string_view text, std::size_t count);

void readClass(const Grid& grid, std::size_t row, std::size_t column, ClassList& classes,
               const FileOptions& options);

/// Throws Error with the place of a cell that is not what its column needs.
BoxList readColumns(const Grid& grid, Columns columns, Source& source);

/// Goes by the option "columns", or by the usual order that the values fit. `header` may be empty.
/// Throws AmbiguousFile if they fit several or none.
BoxList readUnnamedColumns(const Grid& grid, const Words& header, Source& source);
/// Returns every way in which readUnnamedColumns could be told to read the grid, which may be none.
std::vector<Reading> unnamedColumnReadings(const Grid& grid, Source& source);

} // namespace loupe::io
