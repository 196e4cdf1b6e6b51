#pragma once

#include "engine/io/source.h"

namespace loupe::io {

/// These bytes can only be read in order, as those of an archive's member must be.
struct ByteStream {
    /// Reads exactly that many bytes, or throws Error.
    void read(void* destination, std::size_t bytes);

    std::function<void(void*, std::size_t)> next;
    std::uint64_t remaining = 0;
};

ByteStream streamOf(const InputFile& file, std::uint64_t offset = 0);

struct ElementLayout {
    DType dtype = DType::Float32;
    Shape shape;
    bool bigEndian = false;
    bool columnMajor = false;
};

/// Reads into row-major order and the machine's byte order, with at most an eighth more memory.
/// Throws Error before allocating if the stream is too short.
Tensor readElements(ByteStream& stream, const ElementLayout& layout, Source& source);

/// Reverses each group of `width` bytes.
void swapBytes(void* data, std::size_t bytes, int width);

/// Makes each byte 0 or 1.
void normaliseBools(std::span<char> bytes);

/// Works out an extent given as -1. Throws Error unless the shape then has `count` elements.
Shape shapeHolding(Shape shape, Index count);

} // namespace loupe::io
