#include "engine/io/boxes/columns.h"

#include <algorithm>

#include "engine/io/images/folder.h"
#include "engine/io/text/cells.h"

namespace loupe::io {
namespace {

/// Reads a cell such as "[83.0, 217.5, 165, 268.5]".
Box boxInCell(const Grid& grid, std::size_t row, std::size_t column) {
    const std::string text = grid.text(row, column);
    const std::vector<std::string_view> parts = split(text, "[](),; ");
    Box box{};
    for (std::size_t k = 0; k < 4; ++k) {
        const auto value = parts.size() == 4 ? numberInText(parts[k]) : std::nullopt;
        if (!value)
            fail("{}: expected a list of four numbers, got {}", grid.place(row, column), excerpt(text));
        box[k] = *value;
    }
    return box;
}

bool isBlank(const Grid& grid, std::size_t row, std::size_t column) {
    if (grid.number(row, column)) return false;
    const std::string text = lowered(grid.text(row, column));
    return text.empty() || text == "na" || text == "n/a" || text == "null" || text == "none" || text == "-";
}

/// Drops a column that has nothing in any row.
std::optional<std::size_t> ifFilled(const Grid& grid, std::optional<std::size_t> column) {
    for (std::size_t row = 0; column && row < grid.rows(); ++row) {
        if (!isBlank(grid, row, *column)) return column;
    }
    return std::nullopt;
}

/// Frame 2.0 is frame 2, but the id 0042 keeps its zeros, and 12e3 may be a hash.
std::string imageId(const Grid& grid, std::size_t row, std::size_t column) {
    std::string text = grid.text(row, column);
    if (text.empty()) fail("{}: the image is missing", grid.place(row, column));
    const auto number = text.find_first_of(".,") == text.npos ? std::nullopt : grid.number(row, column);
    return number && isWhole(*number) ? std::to_string(static_cast<std::int64_t>(*number)) : text;
}

/// Under any heading, even "name", file names mean that the boxes belong to several images.
void findImageColumn(const Grid& grid, Columns& columns) {
    for (std::size_t column = 0; column < grid.columns() && grid.rows() > 0; ++column) {
        if (!hasImageExtension(grid.text(0, column))) continue;
        if (columns.classId == column) columns.classId.reset();
        if (columns.className == column) columns.className.reset();
        columns.image = column;
        return;
    }
}

} // namespace

void readClass(const Grid& grid, std::size_t row, std::size_t column, ClassList& classes,
               const FileOptions& options) {
    const std::string text = grid.text(row, column);
    if (text.empty()) fail("{}: the class is missing", grid.place(row, column));
    const auto number = integerIn(text) || classes.allNames ? std::nullopt : grid.number(row, column);
    if (number && !isWhole(*number)) {
        fail("{}: a class is a whole number or a name, got {}", grid.place(row, column), excerpt(text));
    }
    classes.add(number ? std::to_string(static_cast<std::int64_t>(*number)) : text);
    if (!classes.isMixed()) return;
    // The error points at the first of the rarer kind, and at a word if they are as many.
    std::array<std::vector<std::size_t>, 2> wordsAndNumbers;
    for (std::size_t each = 0; each < grid.rows(); ++each) {
        if (!grid.text(each, column).empty())
            wordsAndNumbers[grid.number(each, column) ? 1 : 0].push_back(each);
    }
    const auto& [words, numbers] = wordsAndNumbers;
    const std::vector<std::size_t>& rarer = numbers.size() < words.size() ? numbers : words;
    const std::size_t blamed = rarer.empty() ? row : rarer.front();
    refuseMixedClasses(grid.place(blamed, column), grid.text(blamed, column), options);
}

BoxList readColumns(const Grid& grid, Columns columns, Source& source) {
    requireBoxCount(grid.rows());
    if (!columns.image && !source.options.has("columns")) findImageColumn(grid, columns);
    BoxList list{.boxFormat = columns.format, .certainty = columns.certainty};
    for (std::size_t k = 0; k < columns.box.size(); ++k) {
        list.columnOrder[k] = static_cast<int>(
            std::ranges::count_if(columns.box, [&](std::size_t other) { return other < columns.box[k]; }));
    }
    const auto score = ifFilled(grid, columns.score);
    const auto angle = ifFilled(grid, columns.angle);
    list.angleUnit = columns.angleUnit;
    const auto image = ifFilled(grid, columns.image);
    const bool hasNames = ifFilled(grid, columns.className).has_value();
    const bool hasIds = ifFilled(grid, columns.classId).has_value();

    list.classes.allNames = source.options.flag("class_names").value_or(false);
    if (list.classes.allNames && hasIds && hasNames) columns.classId = columns.className;
    list.boxes.reserve(grid.rows());
    for (std::size_t row = 0; row < grid.rows(); ++row) {
        source.advanceSometimes(row, grid.rows());
        const std::uint32_t imageIndex = image ? list.images.add(imageId(grid, row, *image)) : 0;
        // An image with no boxes is listed with its other cells empty.
        const auto blank = [&](std::size_t column) { return isBlank(grid, row, column); };
        if (image && std::all_of(columns.box.begin(), columns.box.end(), blank)) continue;

        Box box = columns.box.size() == 1 ? boxInCell(grid, row, columns.box[0]) : Box{};
        for (std::size_t k = 0; k < 4 && columns.box.size() == 4; ++k)
            box[k] = grid.requireNumber(row, columns.box[k]);
        list.boxes.push_back(box);
        if (image) list.imageOf.push_back(imageIndex);
        if (angle) list.angles.push_back(grid.requireNumber(row, *angle));
        if (score) list.scores.push_back(grid.requireNumber(row, *score));
        if (hasIds || hasNames)
            readClass(grid, row, hasIds ? *columns.classId : *columns.className, list.classes,
                      source.options);
        if (hasIds && hasNames && !list.classes.allNames)
            list.classes.nameLast(grid.text(row, *columns.className));
    }
    if (!columns.unused.empty())
        list.notes.push_back("not used: " + firstFew(columns.unused, columns.unused.size()));
    return list;
}

} // namespace loupe::io
