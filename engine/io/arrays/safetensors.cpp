#include <algorithm>

#include "engine/io/arrays/arrays.h"
#include "engine/io/text/json_document.h"

namespace loupe::io {
namespace {

/// The format itself sets this limit.
constexpr std::uint64_t longestHeader = 100'000'000;

/// The order is that of DType.
constexpr std::array<std::string_view, 17> dtypeCodes{"BOOL", "I8",  "I16", "I32",     "I64",     "U8",
                                                      "U16",  "U32", "U64", "F8_E4M3", "F8_E5M2", "F16",
                                                      "BF16", "F32", "F64", "C64",     "C128"};

Shape wholeNumbers(JsonValue entry, std::string_view key) {
    const auto list = memberOf(entry, key);
    if (!list || !list->is_array()) fail("the header has no list \"{}\"", key);
    Shape numbers;
    for (const JsonValue item : itemsOf(*list)) {
        Index number = -1;
        if (item.get(number) != simdjson::SUCCESS || number < 0) {
            fail("\"{}\" has {}, which is not a whole number from 0 up", key, excerpt(textOf(item)));
        }
        numbers.push_back(number);
    }
    return numbers;
}

Tensor readEntry(JsonValue entry, std::uint64_t dataStart, Source& source) {
    const auto code = memberOf(entry, "dtype");
    const std::string name = code ? textOf(*code) : "";
    const auto* known = std::ranges::find(dtypeCodes, name);
    if (known == dtypeCodes.end()) fail("the dtype {} is not supported", excerpt(name));
    const ElementLayout layout{allDTypes[known - dtypeCodes.begin()].dtype, wholeNumbers(entry, "shape")};

    const Shape offsets = wholeNumbers(entry, "data_offsets");
    const auto bytes = static_cast<Index>(checkedBytes(layout.dtype, layout.shape));
    if (offsets.size() != 2 || offsets[1] - offsets[0] != bytes) {
        fail("\"data_offsets\" do not span the {} of {}", counted(bytes, "byte"),
             specText({layout.dtype, layout.shape}));
    }
    ByteStream stream = streamOf(source.file, dataStart + offsets[0]);
    return readElements(stream, layout, source);
}

} // namespace

Archive openSafetensors(Source& source) {
    ByteStream stream = streamOf(source.file);
    std::uint64_t length = 0;
    stream.read(&length, sizeof length);
    if (length > stream.remaining) fail("cut short in its header of {}", counted(Index(length), "byte"));
    if (length > longestHeader) fail("its header is over the limit of 100 MB");
    std::string text(length, '\0');
    stream.read(text.data(), length);

    const auto header = std::make_shared<const JsonDocument>(text);
    simdjson::dom::object members;
    if (header->root().get(members) != simdjson::SUCCESS) fail("its header is not a JSON object");
    Archive archive{.format = "safetensors"};
    std::vector<JsonValue> entries;
    for (const auto [key, entry] : members) {
        if (key == "__metadata__") continue;
        archive.keys.emplace_back(key);
        entries.push_back(entry);
    }
    archive.read = [header, entries, length, &source](std::size_t i) {
        return LoadedFile{.tensor = readEntry(entries[i], sizeof length + length, source)};
    };
    return archive;
}

} // namespace loupe::io
