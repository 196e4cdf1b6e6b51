#include "engine/op_api/tensor_math.h"

#include <algorithm>

#include "kernels/copy.h"
#include "kernels/error.h"
#include "kernels/reduce.h"
#include "kernels/select.h"

namespace loupe {
namespace {

DType commonInteger(DType a, DType b) {
    if (isSigned(a) == isSigned(b)) return sizeOf(a) >= sizeOf(b) ? a : b;
    const int bytes = isSigned(a) ? std::max(sizeOf(a), 2 * sizeOf(b)) : std::max(2 * sizeOf(a), sizeOf(b));
    return bytes == 2 ? DType::Int16 : bytes == 4 ? DType::Int32 : bytes == 8 ? DType::Int64 : DType::Float64;
}

/// Strings are views, so elements that were moved from `source` must keep its text alive.
Buffer movedFrom(const Tensor& source, const Buffer& elements) {
    return source.dtype() == DType::String ? elements.keepingAlive(std::make_shared<Buffer>(source.buffer()))
                                           : elements;
}

Tensor copied(Launcher& launcher, const Tensor& x, const Shape& shape, const Walk& walk, Index first) {
    if (elementCount(shape) == x.size() && walk.isDense(0) && first == 0) return x.reshaped(shape);
    checkedBytes(x.dtype(), shape);
    return {x.dtype(), shape,
            movedFrom(x, launcher.launch(copyKernel, CopyParams{walk, first, sizeOf(x.dtype())}, x))};
}

GatherParams gatherParams(DType dtype, const Shape& shape, std::size_t axis, const Tensor& indices) {
    return {dtype, elementCount(shape, 0, axis), shape[axis], elementCount(shape, axis + 1), indices.size()};
}

Tensor foldTo(Launcher& launcher, const Tensor& x, const Shape& shape, bool multiplies) {
    const DType dtype = sumDTypeOf(x.dtype());
    Shape target = shape;
    target.insert(target.begin(), x.rank() - shape.size(), 1);
    if (target == x.shape()) return castTo(launcher, x, dtype).reshaped(shape);

    // Neighbouring axes that both go are summed as one.
    Tensor sums = castTo(launcher, x, computeDTypeOf(dtype));
    for (std::size_t first = 0, end = 1; first < target.size(); first = end++) {
        while (target[first] == 1 && end < target.size() && target[end] == 1) ++end;
        ReduceParams params{sums.dtype(), elementCount(target, 0, first), elementCount(x.shape(), first, end),
                            elementCount(x.shape(), end), multiplies};
        for (; target[first] == 1 && params.extent != 1; params.extent = params.blocks()) {
            sums = {sums.dtype(),
                    {params.outer, params.blocks(), params.inner},
                    launcher.launch(sumBlocksKernel, params, sums)};
        }
    }
    return castTo(launcher, sums, dtype).reshaped(shape);
}

} // namespace

std::optional<Shape> broadcastShape(const std::vector<Shape>& shapes) {
    Shape result;
    for (const Shape& shape : shapes) {
        if (shape.size() > result.size()) result.insert(result.begin(), shape.size() - result.size(), 1);
        auto merged = result.rbegin();
        for (auto extent = shape.rbegin(); extent != shape.rend(); ++extent, ++merged) {
            if (*merged == 1) *merged = *extent;
            if (*extent != 1 && *extent != *merged) return std::nullopt;
        }
    }
    return result;
}

DType commonDType(const TensorSpec& a, const TensorSpec& b) {
    if (a.dtype == b.dtype || b.dtype == DType::Bool) return a.dtype;
    if (a.dtype == DType::Bool) return b.dtype;
    if (isFloat(a.dtype) != isFloat(b.dtype)) return isFloat(a.dtype) ? a.dtype : b.dtype;
    if (!isFloat(a.dtype)) return commonInteger(a.dtype, b.dtype);
    if (a.shape.empty() != b.shape.empty()) return a.shape.empty() ? b.dtype : a.dtype;
    if (sizeOf(a.dtype) == sizeOf(b.dtype)) return DType::Float32;
    return sizeOf(a.dtype) > sizeOf(b.dtype) ? a.dtype : b.dtype;
}

DType floatDTypeOf(DType dtype) {
    return isFloat(dtype) ? dtype : DType::Float32;
}

Tensor constant(double value) {
    return Tensor::scalar(DType::Float32, value);
}

Tensor castTo(Launcher& launcher, const Tensor& x, DType to, CastParams rules) {
    if (x.dtype() == to) return x;
    checkedBytes(to, x.shape());
    rules.from = x.dtype();
    rules.to = to;
    rules.count = x.size();
    return {to, x.shape(), launcher.launch(castKernel, rules, x)};
}

Tensor combine(Launcher& launcher, Binary function, const Tensor& x, const Tensor& y) {
    DType dtype = commonDType(x.spec(), y.spec());
    if (function == Binary::Divide || function == Binary::Power) dtype = floatDTypeOf(dtype);
    const DType computeDType = computeDTypeOf(dtype);
    const auto operand = [&](const Tensor& tensor) {
        return castTo(launcher, castTo(launcher, tensor, dtype), computeDType);
    };

    const Shape shape = broadcastShape({x.shape(), y.shape()}).value();
    const BinaryParams params{function, computeDType, Walk::broadcast(shape, {x.shape(), y.shape()})};
    const Buffer values = launcher.launch(binaryKernel, params, operand(x), operand(y));
    if (isComparison(function)) return {DType::Bool, shape, values};
    return castTo(launcher, {computeDType, shape, values}, dtype);
}

Tensor evaluate(Launcher& launcher, Unary function, const Tensor& x) {
    const DType dtype = floatDTypeOf(x.dtype());
    const Tensor wide = castTo(launcher, x, computeDTypeOf(dtype));
    const Buffer values = launcher.launch(unaryKernel, UnaryParams{function, wide.dtype(), x.size()}, wide);
    return castTo(launcher, {wide.dtype(), x.shape(), values}, dtype);
}

Tensor choose(Launcher& launcher, const Tensor& condition, const Tensor& x, const Tensor& y) {
    const std::vector shapes{condition.shape(), x.shape(), y.shape()};
    const Shape shape = broadcastShape(shapes).value();
    const SelectParams params{Walk::broadcast(shape, shapes), sizeOf(x.dtype())};
    return {x.dtype(), shape,
            movedFrom(x, movedFrom(y, launcher.launch(selectKernel, params, condition, x, y)))};
}

Tensor masked(Launcher& launcher, const Tensor& condition, const Tensor& x) {
    return choose(launcher, condition, x, Tensor::zeros(x.dtype(), {}));
}

Tensor broadcastTo(Launcher& launcher, const Tensor& x, const Shape& shape) {
    return copied(launcher, x, shape, Walk::broadcast(shape, {x.shape()}), 0);
}

Tensor transposed(Launcher& launcher, const Tensor& x, const std::vector<Index>& order) {
    const Shape dense = stridesOf(x.shape());
    Shape shape;
    Shape strides;
    for (const Index axis : order) {
        shape.push_back(x.shape()[axis]);
        strides.push_back(dense[axis]);
    }
    return copied(launcher, x, shape, Walk::strided(shape, {strides}), 0);
}

Tensor sliced(Launcher& launcher, const Tensor& x, const std::vector<Slice>& slices) {
    Shape strides = stridesOf(x.shape());
    Shape shape;
    Index first = 0;
    for (std::size_t axis = 0; axis < slices.size(); ++axis) {
        shape.push_back(slices[axis].count);
        first += slices[axis].first * strides[axis];
        if (slices[axis].count > 1) strides[axis] *= slices[axis].step;
    }
    return copied(launcher, x, shape, Walk::strided(shape, {strides}), elementCount(shape) == 0 ? 0 : first);
}

Tensor slicedAlong(Launcher& launcher, const Tensor& x, std::size_t axis, Slice slice) {
    std::vector<Slice> slices;
    for (const Index extent : x.shape()) slices.push_back({0, extent});
    slices[axis] = slice;
    return sliced(launcher, x, slices);
}

Tensor gathered(Launcher& launcher, const Tensor& x, std::size_t axis, const Tensor& indices) {
    Shape shape = x.shape();
    shape.insert(shape.erase(shape.begin() + axis), indices.shape().begin(), indices.shape().end());
    return {x.dtype(), shape,
            movedFrom(x, launcher.launch(gatherKernel, gatherParams(x.dtype(), x.shape(), axis, indices), x,
                                         indices))};
}

Tensor scattered(Launcher& launcher, const Tensor& gradient, const Shape& shape, std::size_t axis,
                 const Tensor& indices) {
    const Tensor wide = castTo(launcher, gradient, computeDTypeOf(gradient.dtype()));
    return {
        wide.dtype(), shape,
        launcher.launch(scatterAddKernel, gatherParams(wide.dtype(), shape, axis, indices), wide, indices)};
}

DType sumDTypeOf(DType dtype) {
    return isFloat(dtype) || dtype == DType::UInt64 ? dtype : DType::Int64;
}

Tensor sumTo(Launcher& launcher, const Tensor& x, const Shape& shape) {
    return foldTo(launcher, x, shape, false);
}

Tensor multiplyTo(Launcher& launcher, const Tensor& x, const Shape& shape) {
    return foldTo(launcher, x, shape, true);
}

Extremes extremesTo(Launcher& launcher, const Tensor& x, const Shape& shape, bool smallest) {
    std::vector<Index> kept, reduced;
    for (Index axis = 0; axis < x.rank(); ++axis)
        (shape[axis] == x.shape()[axis] ? kept : reduced).push_back(axis);
    Tensor lines = castTo(launcher, x, computeDTypeOf(x.dtype()));
    ReduceParams params{
        .dtype = lines.dtype(), .outer = elementCount(shape), .extent = 1, .smallest = smallest};
    for (const Index axis : reduced) params.extent *= x.shape()[axis];
    if (reduced.size() == 1) {
        params.outer = elementCount(shape, 0, reduced[0]);
        params.inner = elementCount(shape, reduced[0] + 1);
    } else {
        kept.insert(kept.end(), reduced.begin(), reduced.end());
        lines = transposed(launcher, lines, kept);
    }
    const Maxima found = launcher.launch(maximaKernel, params, lines);
    return {castTo(launcher, {lines.dtype(), shape, found.values}, x.dtype()),
            {DType::Int64, shape, found.indices}};
}

Tensor embedded(Launcher& launcher, const Tensor& x, const Shape& shape, const Shape& corner, double value) {
    if (shape == x.shape()) return x;
    launcher.handOver("borders are added on the host");
    const Buffer result = allocateFor(x.dtype(), shape);
    const std::size_t width = sizeOf(x.dtype());
    char* const bytes = result.as<char>();
    if (result.bytes() > 0) std::memcpy(bytes, Tensor::scalar(x.dtype(), value).data(), width);
    for (std::size_t done = width; done < result.bytes(); done *= 2)
        std::memcpy(bytes + done, bytes, std::min(done, result.bytes() - done));

    // The axes after the last padded one are copied with it, as one run.
    std::size_t last = shape.size() - 1;
    while (shape[last] == x.shape()[last]) --last;
    const Index run = elementCount(x.shape(), last);
    const Tensor source = launcher.onHost(x);
    for (Index first = 0; first < x.size(); first += run) {
        Shape at = indexOf(x.shape(), first);
        for (std::size_t axis = 0; axis < at.size(); ++axis) at[axis] += corner[axis];
        std::memcpy(bytes + flatIndex(shape, at) * width, source.values<char>().data() + first * width,
                    run * width);
    }
    return {x.dtype(), shape, result};
}

std::vector<Index> indicesWithin(Launcher& launcher, const Tensor& indices,
                                 const std::function<Index(Index)>& extentOf) {
    const Tensor given = launcher.onHost(indices);
    std::vector<Index> checked;
    for (Index i = 0; i < given.size(); ++i) {
        const Index extent = extentOf(i);
        const auto index = static_cast<Index>(std::clamp(given.number(i), -0x1p40, 0x1p40));
        if (index < -extent || index >= extent)
            fail("element {} of y is {}, but that axis of x has {}", i, given.number(i),
                 counted(extent, "entry", "entries"));
        checked.push_back(index < 0 ? index + extent : index);
    }
    return checked;
}

Tensor indexTensor(const std::vector<Index>& values) {
    return {DType::Int64, {std::ssize(values)}, Buffer::copyOf(values)};
}

} // namespace loupe
