#include "engine/io/arrays/arrays.h"

namespace loupe::io {

LoadedFile readRawBytes(Source& source) {
    FileOptions& options = source.options;
    options.useIfEquals("format", "raw");
    const auto dtype = options.dtype();
    const auto shape = options.shape();
    const Index offset = options.count("offset").value_or(0);
    const auto size = static_cast<Index>(source.file.size());
    if (!dtype || !shape) {
        throw AmbiguousFile(fmt::format("its {} are in no known format; to read them raw, set the options "
                                        "\"dtype\" and \"shape\"",
                                        counted(size, "byte")),
                            {});
    }
    if (*dtype == DType::String) fail("raw bytes cannot be read as strings");
    if (offset > size) fail("\"offset\" is {}, past the file's {}", offset, counted(size, "byte"));
    if ((size - offset) % sizeOf(*dtype) != 0) {
        fail("{} are not a whole number of {} values", counted(size - offset, "byte"), nameOf(*dtype));
    }

    const ElementLayout layout{*dtype, shapeHolding(*shape, (size - offset) / sizeOf(*dtype)),
                               options.word("byte_order") == "big"};
    ByteStream stream = streamOf(source.file, offset);
    return {.format = "raw bytes",
            .tensor = readElements(stream, layout, source),
            .notes = {layout.bigEndian ? "big-endian, row-major" : "little-endian, row-major"}};
}

} // namespace loupe::io
