#include "engine/io/arrays/arrays.h"
#include "engine/io/arrays/npy.h"
#include "engine/io/text/cells.h"
#include "engine/io/text/encoding.h"
#include "kernels/string_buffer.h"

namespace loupe::io {
namespace {

std::string readHeader(ByteStream& stream) {
    std::array<char, 8> start{};
    stream.read(start.data(), start.size());
    if (std::string_view(start.data(), 6) != "\x93NUMPY") fail("not a NumPy array");
    const int version = start[6];
    if (version < 1 || version > 3) fail(".npy version {} is not supported", version);
    std::uint32_t length = 0;
    stream.read(&length, version == 1 ? 2 : 4);
    if (length > stream.remaining) fail("cut short in its header of {}", counted(length, "byte"));
    if (length > 1 << 20) fail("a header of {} is over the limit of 1 MiB", counted(length, "byte"));
    std::string header(length, '\0');
    stream.read(header.data(), length);
    return header;
}

/// Returns the text from a key's value to the end of the header, which is a Python dict.
std::string_view valueOf(std::string_view header, std::string_view key) {
    std::size_t at = header.find(fmt::format("'{}'", key));
    if (at == header.npos) at = header.find(fmt::format("\"{}\"", key));
    at = header.find(':', at);
    if (at == header.npos) fail("the header has no '{}'", key);
    return trimmed(header.substr(at + 1));
}

std::optional<Index> extentIn(std::string_view text) {
    // Python 2 wrote long integers as 3L.
    if (text.ends_with('L')) text.remove_suffix(1);
    const auto extent = integerIn(text);
    return extent && *extent >= 0 ? extent : std::nullopt;
}

Shape shapeIn(std::string_view header) {
    const std::string_view value = valueOf(header, "shape");
    const std::size_t close = value.find(')');
    if (!value.starts_with('(') || close == value.npos) fail("the header's 'shape' is not a tuple");
    Shape shape;
    for (const std::string_view text : split(value.substr(1, close - 1), ", ")) {
        const auto extent = extentIn(text);
        if (!extent) fail("the header's 'shape' has {} for an extent", excerpt(text));
        shape.push_back(*extent);
    }
    return shape;
}

DType opaqueDType(std::string_view code, std::string_view header, Source& source) {
    const int bytes = code.back() - '0';
    if (const auto named = source.options.dtype()) {
        if (sizeOf(*named) == bytes) return *named;
        fail("its elements take {}, but {} takes {}", counted(bytes, "byte"), nameOf(*named), sizeOf(*named));
    }
    // Files that saveNpy wrote name the dtype in a comment.
    const auto noted = dtypeNamed(trimmed(header.substr(header.rfind('#') + 1)));
    if (noted && npyCode(*noted) == code) return *noted;
    Words names;
    std::vector<Reading> readings;
    for (const DTypeInfo& info : allDTypes) {
        if (info.bytes != bytes || !npyCode(info.dtype).starts_with('V')) continue;
        names.emplace_back(info.name);
        readings.push_back(source.options.reading(names.back(), {{"dtype", names.back()}}));
    }
    throw AmbiguousFile(
        fmt::format("NumPy saved the dtype only as {}; set the option \"dtype\" to {}", code, listed(names)),
        std::move(readings));
}

DType numericDType(std::string_view code, std::string_view header, Source& source) {
    // ml_dtypes saves float8_e5m2 as f1.
    if (code == "V1" || code == "V2" || code == "f1") return opaqueDType(code, header, source);
    if (code.starts_with('O')) fail("it holds pickled Python objects, {}", pickleAdvice);
    for (const DTypeInfo& info : allDTypes) {
        if (npyCode(info.dtype) != code) continue;
        const auto named = source.options.dtype();
        if (named && *named != info.dtype) {
            fail("\"dtype\" is {}, but the file says that it holds {}", nameOf(*named), info.name);
        }
        return info.dtype;
    }
    fail("the NumPy dtype {} is not supported", excerpt(code));
}

Tensor readStrings(ByteStream& stream, const ElementLayout& layout, std::string_view code, Source& source) {
    const bool wide = code.starts_with('U');
    const auto length = extentIn(code.substr(1));
    if (!length || *length > maxElements) fail("the NumPy dtype {} is not supported", excerpt(code));
    const Shape& shape = layout.shape;
    checkedBytes(DType::String, shape);
    const Index count = elementCount(shape);
    const DType letter = wide ? DType::UInt32 : DType::UInt8;
    const Tensor items = readElements(stream, {letter, {count, *length}, layout.bigEndian}, source);

    const std::size_t unit = sizeOf(letter);
    const Shape strides = stridesOf(shape);
    std::vector<std::string> strings = blankStrings(count);
    for (Index i = 0; i < count; ++i) {
        source.advanceSometimes(i, count);
        std::string_view item(items.buffer().as<char>() + i * *length * unit, *length * unit);
        item = item.substr(0, (item.find_last_not_of('\0') + unit) / unit * unit);
        Index place = layout.columnMajor ? 0 : i;
        for (std::size_t a = 0; layout.columnMajor && a < shape.size(); ++a) {
            place += i / elementCount(shape, 0, a) % shape[a] * strides[a];
        }
        strings[place] = wide ? recoded(item, "UTF-32LE", "UTF-8") : std::string(item);
    }
    return Tensor::ofStrings(shape, std::move(strings));
}

} // namespace

LoadedFile readNpy(ByteStream& stream, Source& source) {
    const std::string header = readHeader(stream);
    std::string_view code = valueOf(header, "descr");
    if (code.starts_with('[')) fail("structured arrays are not supported; save each field as its own array");
    if (code.size() < 3) fail("the header's 'descr' is not a dtype");
    code = code.substr(1, code.find(code[0], 1) - 1);
    const std::string_view order = valueOf(header, "fortran_order");
    if (!order.starts_with("True") && !order.starts_with("False")) {
        fail("the header's 'fortran_order' is neither True nor False");
    }
    ElementLayout layout{
        .shape = shapeIn(header), .bigEndian = code.starts_with('>'), .columnMajor = order.starts_with('T')};
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);

    LoadedFile loaded{.format = "NumPy array"};
    if (code.starts_with('U') || code.starts_with('S')) {
        loaded.tensor = readStrings(stream, layout, code, source);
    } else {
        layout.dtype = numericDType(code, header, source);
        loaded.tensor = readElements(stream, layout, source);
    }
    if (layout.bigEndian) loaded.notes.emplace_back("stored big-endian");
    if (layout.columnMajor) loaded.notes.emplace_back("stored in Fortran order");
    if (stream.remaining > 0) {
        loaded.notes.push_back(counted(Index(stream.remaining), "byte") + " after the array ignored");
    }
    return loaded;
}

} // namespace loupe::io
