#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/buffer.h"
#include "kernels/dtype.h"
#include "kernels/shape.h"

namespace loupe {

struct TensorSpec {
    DType dtype = DType::Float32;
    Shape shape;

    int rank() const { return static_cast<int>(shape.size()); }
    bool operator==(const TensorSpec&) const = default;
};

/// Returns "303×384×1", or "scalar".
std::string shapeText(const Shape& shape);
/// Returns text such as "uint8 303×384×1".
std::string specText(const TensorSpec& spec);
/// Returns the shape without its axes of extent 1.
Shape squeezed(Shape shape);

/// Returns the bytes that such a tensor takes. Throws Error past the limits on rank, elements and memory.
std::size_t checkedBytes(DType dtype, const Shape& shape);
/// Returns uninitialised host memory for such a tensor, within the same limits.
Buffer allocateFor(DType dtype, const Shape& shape);

/// A tensor is immutable, row-major and cheap to copy. Only the executor ever sees one that is on a device.
class Tensor {
public:
    /// Makes an empty float32 vector.
    Tensor();
    Tensor(DType dtype, Shape shape, Buffer buffer);

    /// Converts each number to a real dtype, rounding or wrapping.
    static Tensor ofNumbers(DType dtype, Shape shape, const std::vector<double>& numbers);
    static Tensor ofStrings(Shape shape, std::vector<std::string> strings);
    static Tensor scalar(DType dtype, double number) { return ofNumbers(dtype, {}, {number}); }
    static Tensor zeros(DType dtype, Shape shape);

    const TensorSpec& spec() const { return spec_; }
    DType dtype() const { return spec_.dtype; }
    const Shape& shape() const { return spec_.shape; }
    int rank() const { return spec_.rank(); }
    Index size() const { return elementCount(spec_.shape); }

    /// Returns where the values were made.
    const Buffer& buffer() const { return storage_->buffer; }
    bool onHost() const { return buffer().device() == nullptr; }
    /// Returns the copy on the other side of the bus, if any. It is the executor's, on its own thread.
    Buffer& mirror() const { return storage_->mirror; }

    /// Returns the same memory under another shape of the same size.
    Tensor reshaped(Shape shape) const;
    /// Returns the same memory with a mirror of its own, for handing to another thread.
    Tensor detached() const { return {dtype(), shape(), buffer()}; }

    const void* data() const;
    template <class T>
    std::span<const T> values() const {
        return {static_cast<const T*>(data()), buffer().bytes() / sizeof(T)};
    }
    /// Returns an element of any numeric dtype; the real part of a complex one.
    double number(Index index) const;

private:
    struct Storage {
        Buffer buffer;
        Buffer mirror;
    };

    TensorSpec spec_;
    std::shared_ptr<Storage> storage_;
};

} // namespace loupe
