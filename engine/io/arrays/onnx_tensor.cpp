#include <algorithm>
#include <protozero/pbf_reader.hpp>

#include "engine/io/arrays/arrays.h"

namespace loupe::io {
namespace {

using protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

/// These field numbers are TensorProto's, from onnx.proto.
enum Field : std::uint32_t {
    Dims = 1,
    DataType = 2,
    FloatData = 4,
    Int32Data = 5,
    StringData = 6,
    Int64Data = 7,
    Name = 8,
    RawData = 9,
    DoubleData = 10,
    UInt64Data = 11,
    ExternalData = 13,
};

DType dtypeOf(std::uint64_t code) {
    const std::optional<DType> dtype = onnxDTypeOf(static_cast<std::int64_t>(code));
    if (!dtype) fail("ONNX data type {} is not supported", code);
    return *dtype;
}

/// A repeated field comes packed, or one value at a time.
template <class Take>
void eachVarint(pbf_reader& message, Take take) {
    if (message.wire_type() == Wire::varint) return take(message.get_uint64());
    if (message.wire_type() != Wire::length_delimited)
        fail("field {} has the wrong wire type", message.tag());
    for (const std::uint64_t value : message.get_packed_uint64()) take(value);
}

/// Reads the dims and the type, which writers put first. Returns the type's code, or 0 for another kind of
/// file.
std::uint64_t readStart(pbf_reader& message, Shape& shape) {
    while (message.next() && message.tag() == Dims && shape.size() < 64) {
        if (message.wire_type() != Wire::varint && message.wire_type() != Wire::length_delimited) return 0;
        eachVarint(message, [&](std::uint64_t extent) { shape.push_back(static_cast<Index>(extent)); });
    }
    return message.tag() == DataType && message.wire_type() == Wire::varint ? message.get_uint64() : 0;
}

struct Contents {
    std::string name;
    std::optional<std::string_view> raw;
    /// This holds the values of the typed fields, each cut to the dtype's width.
    std::string typed;
    std::vector<std::string> strings;
};

Contents readContents(pbf_reader& message, DType dtype, const std::function<void()>& checkpoint) {
    Contents contents;
    const int width = sizeOf(partOf(dtype));
    const auto append = [&](std::uint64_t bits) {
        if (contents.typed.size() % 4096 == 0) checkpoint();
        contents.typed.append(reinterpret_cast<const char*>(&bits), std::min(width, 8));
    };
    while (message.next()) {
        const std::uint32_t tag = message.tag();
        const Wire wire = message.wire_type();
        const bool floats = tag == FloatData || tag == DoubleData;
        const bool integers = tag == Int32Data || tag == Int64Data || tag == UInt64Data;
        const bool wideFloat = partOf(dtype) == DType::Float32 || partOf(dtype) == DType::Float64;
        if (tag == ExternalData) fail("its values are in another file; open that one as raw bytes");
        if ((floats || integers) && floats != wideFloat) fail("field {} cannot hold {}", tag, nameOf(dtype));
        if (integers) {
            eachVarint(message, append);
        } else if (floats && (wire == Wire::fixed32 || wire == Wire::fixed64)) {
            append(wire == Wire::fixed32 ? message.get_fixed32() : message.get_fixed64());
        } else if (wire == Wire::length_delimited) {
            const protozero::data_view view = message.get_view();
            const std::string_view bytes(view.data(), view.size());
            if (tag == Name) contents.name = bytes;
            if (tag == StringData) contents.strings.emplace_back(bytes);
            if (tag == RawData || (floats && !contents.raw)) {
                contents.raw = bytes;
            } else if (floats) {
                fail("its values are split over several fields, which is not supported");
            }
        } else {
            message.skip();
        }
    }
    return contents;
}

} // namespace

std::optional<DType> onnxDTypeOf(std::int64_t code) {
    using enum DType;
    constexpr std::array byCodeFromOne{Float32, UInt8,     Int8,       UInt16,   Int16,     Int32,
                                       Int64,   String,    Bool,       Float16,  Float64,   UInt32,
                                       UInt64,  Complex64, Complex128, BFloat16, Float8E4M3};
    if (code == 19) return Float8E5M2;
    if (code <= 0 || code > std::ssize(byCodeFromOne)) return std::nullopt;
    return byCodeFromOne[code - 1];
}

int onnxCodeOf(DType dtype) {
    int code = 1;
    while (onnxDTypeOf(code) != dtype) ++code;
    return code;
}

bool looksLikeOnnxTensor(std::string_view head) {
    try {
        pbf_reader message(head.data(), head.size());
        Shape shape;
        const std::uint64_t code = readStart(message, shape);
        return code > 0 && code < 32 &&
               (!message.next() || (message.tag() >= FloatData && message.tag() <= 16));
    } catch (const protozero::exception&) {
        return false;
    }
}

LoadedFile readOnnxTensor(Source& source) {
    source.file.requireFitsInMemory();
    const Buffer file = Buffer::allocate(source.file.size());
    source.read(0, file.data(), file.bytes());
    return parseOnnxTensor(file, [&] { source.advance(0, 0); });
}

LoadedFile parseOnnxTensor(const Buffer& file, const std::function<void()>& checkpoint) try {
    pbf_reader message(file.as<char>(), file.bytes());
    Shape shape;
    const DType dtype = dtypeOf(readStart(message, shape));
    const std::size_t bytes = checkedBytes(dtype, shape);
    Contents contents = readContents(message, dtype, checkpoint);

    const std::string_view values = contents.raw.value_or(contents.typed);
    const std::size_t held = dtype == DType::String ? contents.strings.size() * sizeOf(dtype) : values.size();
    if (held != bytes) {
        fail("the header promises {}, but the file holds {}", specText({dtype, shape}),
             counted(Index(held) / sizeOf(dtype), "value"));
    }
    LoadedFile loaded{.format = "ONNX TensorProto"};
    if (!contents.name.empty()) loaded.notes.push_back("named " + excerpt(contents.name));
    if (dtype == DType::String) {
        loaded.tensor = Tensor::ofStrings(shape, std::move(contents.strings));
        return loaded;
    }
    // Moving the values to the front of the file's own memory saves a second copy of them.
    const Buffer buffer = contents.raw
                              ? Buffer(std::shared_ptr<void>(file.data(), [file](void*) {}), bytes, nullptr)
                              : Buffer::allocate(bytes);
    std::memmove(buffer.data(), values.data(), bytes);
    if (dtype == DType::Bool) normaliseBools({buffer.as<char>(), bytes});
    loaded.tensor = Tensor(dtype, shape, buffer);
    return loaded;
} catch (const protozero::end_of_buffer_exception&) {
    fail("cut short: the ONNX tensor ends within a field");
} catch (const protozero::exception& error) {
    fail("damaged ONNX tensor: {}", error.what());
}

} // namespace loupe::io
