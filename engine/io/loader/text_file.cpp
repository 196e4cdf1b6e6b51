#include "engine/io/loader/text_file.h"

#include <algorithm>

#include "engine/io/arrays/arrays.h"
#include "engine/io/arrays/printed_array.h"
#include "engine/io/arrays/tensor_csv.h"
#include "engine/io/boxes/array_boxes.h"
#include "engine/io/boxes/columns.h"
#include "engine/io/boxes/label_text.h"
#include "engine/io/boxes/xml_boxes.h"
#include "engine/io/loader/archive.h"
#include "engine/io/text/cells.h"
#include "engine/io/text/encoding.h"

namespace loupe::io {
namespace {

/// A title such as "[Camera 2]" starts with a bracket too.
bool startsLikeJson(std::string_view text) {
    if (!text.starts_with('[')) return text.starts_with('{');
    const std::string_view rest = trimmed(text.substr(1));
    return rest.find_first_of("[]{\"-0123456789") == 0 || rest.empty() || rest.starts_with("true") ||
           rest.starts_with("false") || rest.starts_with("NaN") || rest.starts_with("Infinity");
}

/// Blanks the comment lines above JSON, and the fence around text that was copied from Markdown.
void blankWrapping(std::string& text) {
    const auto blankLine = [&](std::size_t start) {
        const std::size_t end = std::min(text.find_first_of("\r\n", start), text.size());
        text.replace(start, end - start, end - start, ' ');
    };
    if (trimmed(text).starts_with("```") && trimmed(text).ends_with("```")) {
        blankLine(text.rfind("```"));
        if (const std::size_t open = text.find("```"); open != text.npos) blankLine(open);
    }
    std::string_view rest = trimmed(text);
    while (rest.starts_with('#') || rest.starts_with("//")) {
        rest = trimmed(rest.substr(std::min(rest.find_first_of("\r\n"), rest.size())));
    }
    if (!startsLikeJson(rest)) return;
    std::replace_if(
        text.data(), text.data() + (rest.data() - text.data()), [](char c) { return c != '\n'; }, ' ');
}

/// A lone "Boxes" is a title, unless lists of four stand below it.
bool namesBoxColumns(const Words& names, Rows::Cells below) {
    const std::vector<std::size_t> box = columnsNamed(names).box;
    if (box.size() != 1) return !box.empty();
    return box[0] < below.size() && !isNumber(below[box[0]]) && split(below[box[0]], "[](),; ").size() == 4 &&
           std::ranges::all_of(split(below[box[0]], "[](),; "), isNumber);
}

std::string formatOf(const Table& table) {
    return table.separator() == '\t' ? "TSV" : table.separator() == ' ' ? "text table" : "CSV";
}

LoadedFile readAsArray(const Table& table, Source& source) {
    source.options.useIfEquals("format", "table");
    table.requireRectangular();
    const Words& header = table.header();
    const bool indexed = header.size() > 1 && (header[0].empty() || header[0] == "Unnamed: 0");
    LoadedFile array{.format = formatOf(table), .tensor = readNumbers(table, indexed ? 1 : 0, source)};
    if (const auto shape = source.options.shape())
        array.tensor = array.tensor.reshaped(shapeHolding(*shape, array.tensor.size()));
    if (!header.empty())
        array.notes.push_back(indexed ? "header and index column skipped" : "header skipped");
    return finishArray(std::move(array), source);
}

std::size_t coordinatesAmong(const Words& names) {
    return std::ranges::count_if(names,
                                 [](const std::string& name) { return roleOf(name).role < Role::WholeBox; });
}

/// Returns nothing for a table that can only be an array.
std::optional<BoxList> readAsBoxes(const Table& table, Source& source) {
    FileOptions& options = source.options;
    const Columns named = columnsNamed(table.header());
    if (!options.has("columns")) {
        const bool labels = options.has("format") && !options.is("format", "boxes");
        if (!named.box.empty() && !labels) {
            if (!named.clash.empty()) {
                throw AmbiguousFile(
                    fmt::format("the header has both {}; set the option \"columns\" to the names "
                                "of all columns, with - for those to skip",
                                named.clash),
                    {});
            }
            table.requireRectangular();
            return readColumns(table, named, source);
        }
        if (auto list = readKittiText(table, source)) return list;
        if (auto list = readVisDroneText(table, source)) return list;
        if (auto list = labels && !options.is("format", "mot") ? std::nullopt : readMotText(table, source))
            return list;
        if (auto list = readYoloText(table, source)) return list;
    }
    table.requireRectangular();
    if (!options.has("columns") && coordinatesAmong(table.header()) >= 3 && !options.has("box_format")) {
        throw AmbiguousFile(
            fmt::format("the header has {}, which do not make a box; correct it, or set the option "
                        "\"columns\" to names such as x1,y1,x2,y2",
                        firstFew(table.header(), table.columns())),
            {});
    }
    if (!wantsBoxes(options) && (table.columns() < 4 || table.columns() > 8)) return std::nullopt;
    if (table.columns() < 4) fail("a box needs 4 columns, but there are only {}", table.columns());
    return readUnnamedColumns(table, table.header(), source);
}

/// Reads the table as boxes if it can be, and otherwise as an array.
LoadedFile readDelimited(std::string text, Source& source) {
    const FileOptions& options = source.options;
    const Rows rows(std::move(text), source);
    const Table table(rows, source, namesBoxColumns);
    const bool array = options.is("format", "table") || namesYoloHead(options) || options.has("dtype") ||
                       options.has("shape");

    std::optional<LoadedFile> loaded;
    try {
        if (auto list = array ? std::nullopt : readAsBoxes(table, source)) {
            if (list->format.empty()) list->format = formatOf(table);
            loaded = finishBoxes(std::move(*list), source);
        }
    } catch (const AmbiguousFile& ambiguity) {
        if (!columnsNamed(table.header()).box.empty() || !table.holdsOnlyNumbers()) throw;
        throwWithTableReading(ambiguity, options);
    }
    if (!loaded) loaded = readAsArray(table, source);
    loaded->notes.insert(loaded->notes.end(), table.notes().begin(), table.notes().end());
    return std::move(*loaded);
}

} // namespace

void throwWithTableReading(const AmbiguousFile& ambiguity, const FileOptions& options) {
    const auto isAboutParsing = [](const Reading& reading) {
        return !reading.options.contains("box_format");
    };
    if (wantsBoxes(options) || (!ambiguity.readings.empty() && isAboutParsing(ambiguity.readings[0])))
        throw ambiguity;
    std::vector<Reading> readings = ambiguity.readings;
    readings.push_back(options.reading("A table of numbers", {{"format", "table"}}));
    throw AmbiguousFile(fmt::format("{}. For an array of numbers, set \"format\" to table", ambiguity.what()),
                        std::move(readings));
}

LoadedFile readTextFile(Source& source) {
    Words notes;
    std::string text = decodeText(source.readAll(), notes);
    if (auto tensor = readTensorCsv(text, source)) return finishArray(std::move(*tensor), source);
    blankWrapping(text);
    const std::string_view content = trimmed(text);
    if (content.empty()) {
        // An image with no objects has an empty label file.
        if (!source.options.useIfEquals("format", "yolo")) {
            fail("the file is empty{}",
                 source.path.extension() == ".txt"
                     ? "; for YOLO labels with no objects, set the option \"format\" to yolo"
                     : "");
        }
        return finishBoxes({.format = "YOLO", .normalised = true}, source);
    }
    if (const std::size_t zero = text.find('\0'); zero != text.npos) {
        fail("line {} has a zero byte, so the text is damaged or was not fully written",
             1 + std::ranges::count(std::string_view(text).substr(0, zero), '\n'));
    }
    if (content.starts_with("version https://git-lfs"))
        fail("it is a Git LFS pointer; run git lfs pull to get the file");
    if (const auto dictionary = readPrintedDictionary(content, source))
        return readArchive(*dictionary, source);
    std::optional<LoadedFile> printed = readPrintedArray(content, source);
    LoadedFile loaded = printed                    ? finishArray(std::move(*printed), source)
                        : startsLikeJson(content)  ? readJson(text, source)
                        : content.starts_with('<') ? readXmlBoxes(text, source)
                                                   : readDelimited(std::move(text), source);
    loaded.notes.insert(loaded.notes.end(), notes.begin(), notes.end());
    return loaded;
}

} // namespace loupe::io
