#include "engine/io/load.h"

#include "engine/io/arrays/arrays.h"
#include "engine/io/boxes/columns.h"
#include "engine/io/images/image.h"
#include "engine/io/text/encoding.h"
#include "engine/io/text/table.h"

namespace loupe {
namespace {

LoadedFile readByContent(Source& source) {
    const std::string head = source.file.head(4096);
    if (head.starts_with("\x89PNG")) return finishImage(decodePng(source), source);
    if (head.starts_with("\xFF\xD8\xFF")) return finishImage(decodeJpeg(source), source);
    if (head.starts_with("\x93NUMPY")) {
        ByteStream stream = streamOf(source.file);
        return readNpy(stream, source);
    }
    if (!looksLikeText(head)) fail("not a PNG, JPEG, .npy or CSV file");
    Words notes;
    const Rows rows(decodeText(source.readAll(), notes), source);
    const Table table(rows, source, [](const Words& names) { return !columnsNamed(names).box.empty(); });
    const Columns columns = columnsNamed(table.header());
    if (columns.box.empty()) fail("no header names the columns of a box");
    table.requireRectangular();
    BoxList list = readColumns(table, columns, source);
    list.format = "CSV";
    return finishBoxes(std::move(list), source);
}

} // namespace

LoadedFile loadFile(const std::filesystem::path& path, const Settings& options, const LoadControl& control) {
    const auto named = [&](const Error& error) { return fmt::format("{}: {}", path.string(), error.what()); };
    try {
        Source source(path, options, control);
        LoadedFile loaded = readByContent(source);
        source.options.rejectUnused(loaded.format);
        return loaded;
    } catch (AmbiguousFile& error) {
        throw AmbiguousFile(named(error), std::move(error.readings));
    } catch (const Error& error) {
        throw Error(named(error));
    }
}

} // namespace loupe
