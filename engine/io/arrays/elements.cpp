#include "engine/io/arrays/elements.h"

#include <algorithm>
#include <bit>

namespace loupe::io {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class T, class Swap>
void swapEach(void* data, std::size_t bytes, Swap swap) {
    const std::span words(static_cast<T*>(data), bytes / sizeof(T));
    std::ranges::transform(words, words.begin(), swap);
}

struct Axis {
    Index extent = 1;
    /// These are strides in bytes.
    Index from = 0;
    Index to = 0;
};
using Block = std::array<Axis, maxRank>;

/// Halves the block until it fits in the cache, so that neither side is walked with long strides.
template <int Bytes>
void copyBlock(const char* from, char* to, Block block) {
    Index count = 1;
    for (const Axis& axis : block) count *= axis.extent;
    Axis& longest = *std::ranges::max_element(block, {}, &Axis::extent);
    const Axis whole = longest;
    if (count > 4096) {
        const Index half = longest.extent /= 2;
        copyBlock<Bytes>(from, to, block);
        longest.extent = whole.extent - half;
        return copyBlock<Bytes>(from + half * whole.from, to + half * whole.to, block);
    }
    longest.extent = 1;
    std::array<Index, maxRank> position{};
    for (Index line = 0; line < count / whole.extent; ++line) {
        for (Index i = 0; i < whole.extent; ++i) std::memcpy(to + i * whole.to, from + i * whole.from, Bytes);
        for (int a = 0; a < maxRank; ++a) {
            const Index step = ++position[a] < block[a].extent ? 1 : 1 - block[a].extent;
            from += step * block[a].from;
            to += step * block[a].to;
            if (step == 1) break;
            position[a] = 0;
        }
    }
}

void copyBlock(const char* from, char* to, const Block& block, int bytes) {
    constexpr std::array bySize{copyBlock<1>, copyBlock<2>, copyBlock<4>, copyBlock<8>, copyBlock<16>};
    bySize[std::countr_zero(static_cast<unsigned>(bytes))](from, to, block);
}

/// Reads slab by slab. A slab spans all of the leading axes, a run of the next, and one index of the rest.
void readColumnMajor(const ElementLayout& layout, char* destination,
                     const std::function<void(char*, std::size_t)>& read) {
    const Shape& shape = layout.shape;
    const int bytes = sizeOf(layout.dtype);
    const Shape strides = stridesOf(shape);
    const Index slabElements = std::max<Index>(elementCount(shape) / 8, 4096);

    std::size_t splitAxis = 0;
    while (splitAxis + 1 < shape.size() && elementCount(shape, 0, splitAxis + 1) <= slabElements) ++splitAxis;
    const Index leading = elementCount(shape, 0, splitAxis);
    const Index run = std::min(shape[splitAxis], slabElements / leading);
    Block block;
    for (std::size_t a = 0; a <= splitAxis; ++a) {
        block[a] = {shape[a], elementCount(shape, 0, a) * bytes, strides[a] * bytes};
    }

    const Buffer slab = Buffer::allocate(leading * run * bytes);
    for (Index place = 0; place < elementCount(shape, splitAxis + 1); ++place) {
        Index offset = 0;
        for (std::size_t a = splitAxis + 1; a < shape.size(); ++a) {
            offset += place / elementCount(shape, splitAxis + 1, a) % shape[a] * strides[a];
        }
        for (Index start = 0; start < shape[splitAxis]; start += run) {
            block[splitAxis].extent = std::min(run, shape[splitAxis] - start);
            read(slab.as<char>(), leading * block[splitAxis].extent * bytes);
            copyBlock(slab.as<char>(), destination + (offset + start * strides[splitAxis]) * bytes, block,
                      bytes);
        }
    }
}

} // namespace

void ByteStream::read(void* destination, std::size_t bytes) {
    if (bytes > remaining) fail("cut short: {} missing", counted(Index(bytes - remaining), "byte"));
    next(destination, bytes);
    remaining -= bytes;
}

ByteStream streamOf(const InputFile& file, std::uint64_t offset) {
    const auto next = [&file, offset](void* destination, std::size_t bytes) mutable {
        file.read(offset, destination, bytes);
        offset += bytes;
    };
    return {next, file.size() - std::min(offset, file.size())};
}

void swapBytes(void* data, std::size_t bytes, int width) {
    if (width == 2) swapEach<std::uint16_t>(data, bytes, [](auto word) { return __builtin_bswap16(word); });
    if (width == 4) swapEach<std::uint32_t>(data, bytes, [](auto word) { return __builtin_bswap32(word); });
    if (width == 8) swapEach<std::uint64_t>(data, bytes, [](auto word) { return __builtin_bswap64(word); });
}

void normaliseBools(std::span<char> bytes) {
    for (char& flag : bytes) flag = static_cast<char>(flag != 0);
}

Tensor readElements(ByteStream& stream, const ElementLayout& layout, Source& source) {
    const std::size_t total = checkedBytes(layout.dtype, layout.shape);
    if (total > stream.remaining) {
        fail("cut short: the header promises {}, which takes {}, but only {} follow",
             specText({layout.dtype, layout.shape}), counted(Index(total), "byte"),
             grouped(Index(stream.remaining)));
    }
    const Buffer buffer = Buffer::allocate(total);
    std::size_t done = 0;
    const auto read = [&](char* destination, std::size_t bytes) {
        constexpr std::size_t piece = std::size_t{1} << 20;
        for (std::size_t start = 0; start < bytes; start += piece) {
            const std::span part(destination + start, std::min(piece, bytes - start));
            stream.read(part.data(), part.size());
            if (layout.bigEndian) swapBytes(part.data(), part.size(), sizeOf(partOf(layout.dtype)));
            if (layout.dtype == DType::Bool) normaliseBools(part);
            source.advance(done += part.size(), total);
        }
    };
    if (layout.columnMajor && layout.shape.size() > 1 && total > 0) {
        readColumnMajor(layout, buffer.as<char>(), read);
    } else {
        read(buffer.as<char>(), total);
    }
    return {layout.dtype, layout.shape, buffer};
}

Shape shapeHolding(Shape shape, Index count) {
    const std::string asked = shapeText(shape);
    if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
        *open = 1;
        checkedBytes(DType::UInt8, shape);
        *open = count / std::max<Index>(1, elementCount(shape));
    }
    checkedBytes(DType::UInt8, shape);
    if (elementCount(shape) != count) {
        fail("\"shape\" is {}, but the file holds {}", asked, counted(count, "value"));
    }
    return shape;
}

} // namespace loupe::io
