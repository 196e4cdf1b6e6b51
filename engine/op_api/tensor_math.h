#pragma once

#include "engine/op_api/launcher.h"
#include "kernels/cast.h"
#include "kernels/elementwise.h"

// Ops and their gradients are composed of these operations on whole tensors, which do not check their
// arguments.
namespace loupe {

std::optional<Shape> broadcastShape(const std::vector<Shape>& shapes);

/// Returns the dtype in which two real operands meet. Beside a float tensor, a scalar takes that tensor's
/// dtype.
DType commonDType(const TensorSpec& a, const TensorSpec& b);
/// A float dtype is kept, and any other becomes float32. Gradients and quotients have this dtype.
DType floatDTypeOf(DType dtype);

/// Returns a scalar to combine with a float tensor of any dtype.
Tensor constant(double value);

/// The same dtype shares the buffer.
Tensor castTo(Launcher& launcher, const Tensor& x, DType to, CastParams rules = {});

/// Broadcasts, and computes in the common dtype. Comparisons give bool.
Tensor combine(Launcher& launcher, Binary function, const Tensor& x, const Tensor& y);
Tensor evaluate(Launcher& launcher, Unary function, const Tensor& x);

/// Broadcasts. The condition is bool, and the branches have one dtype.
Tensor choose(Launcher& launcher, const Tensor& condition, const Tensor& x, const Tensor& y);
/// Returns x where the condition holds, and 0 elsewhere.
Tensor masked(Launcher& launcher, const Tensor& condition, const Tensor& x);

Tensor broadcastTo(Launcher& launcher, const Tensor& x, const Shape& shape);
Tensor transposed(Launcher& launcher, const Tensor& x, const std::vector<Index>& order);

/// This takes `count` elements along one axis, from `first` in steps of `step`.
struct Slice {
    Index first = 0;
    Index count = 0;
    Index step = 1;
};
/// `slices` has one entry for each axis.
Tensor sliced(Launcher& launcher, const Tensor& x, const std::vector<Slice>& slices);
Tensor slicedAlong(Launcher& launcher, const Tensor& x, std::size_t axis, Slice slice);

/// Indices are int64 and in range. Their shape replaces the axis.
Tensor gathered(Launcher& launcher, const Tensor& x, std::size_t axis, const Tensor& indices);
/// Returns the gradient of `gathered`, for an x of this shape.
Tensor scattered(Launcher& launcher, const Tensor& gradient, const Shape& shape, std::size_t axis,
                 const Tensor& indices);

/// Integers sum as 64 bits.
DType sumDTypeOf(DType dtype);
/// Sums over the axes that `shape` is broadcast along to reach x's.
Tensor sumTo(Launcher& launcher, const Tensor& x, const Shape& shape);

/// The same for a product.
Tensor multiplyTo(Launcher& launcher, const Tensor& x, const Shape& shape);

struct Extremes {
    Tensor values;
    /// They count through the reduced axes in row-major order.
    Tensor indices;
};
/// Finds the largest or smallest over the axes where `shape`, of x's rank, has 1. None of them may be empty.
Extremes extremesTo(Launcher& launcher, const Tensor& x, const Shape& shape, bool smallest = false);

/// Returns x at `corner` of a tensor of this shape, whose other elements are `value`. It works on the host.
Tensor embedded(Launcher& launcher, const Tensor& x, const Shape& shape, const Shape& corner, double value);

/// Reads integers on the host, counts negative ones from `extentOf(element)`, and throws Error for one out of
/// range.
std::vector<Index> indicesWithin(Launcher& launcher, const Tensor& indices,
                                 const std::function<Index(Index)>& extentOf);

Tensor indexTensor(const std::vector<Index>& values);

} // namespace loupe
