#include <algorithm>

#include "engine/op_api/declare.h"

namespace loupe::ops::pad {
namespace {

/// Returns the widths of one side, with an entry for each axis.
Shape widthsOf(const Attributes& attrs, std::string_view side, int rank) {
    Shape widths = attrs.has(side) ? attrs.integers(side) : Shape{};
    if (std::ssize(widths) > rank)
        fail("{} must have at most one entry for each of x's {}, got {}", side, counted(rank, "axis", "axes"),
             widths.size());
    widths.resize(rank);
    return widths;
}

TensorSpec infer(const Attributes& attrs, const InputSpecs& inputs) {
    TensorSpec result = realInput(inputs, "x");
    const Shape before = widthsOf(attrs, "before", result.rank()),
                after = widthsOf(attrs, "after", result.rank());
    for (int axis = 0; axis < result.rank(); ++axis) {
        const Index widest = std::max(before[axis], after[axis]);
        const Index needed = attrs.is("mode", "constant") || widest == 0 ? 0
                             : attrs.is("mode", "edge")                  ? 1
                                                                         : widest + 1;
        if (result.shape[axis] < needed)
            fail("axis {} of x has {}, too few for that border", axis,
                 counted(result.shape[axis], "entry", "entries"));
        result.shape[axis] += before[axis] + after[axis];
    }
    return result;
}

/// Returns the entry of x that each padded one copies.
Tensor sourcesAlong(const Attributes& attrs, Index extent, Index before, Index padded) {
    checkedBytes(DType::Int64, {padded});
    std::vector<Index> sources;
    for (Index at = -before; at < padded - before; ++at) {
        const Index reflected = at < extent ? std::abs(at) : 2 * (extent - 1) - at;
        sources.push_back(attrs.is("mode", "edge") ? std::clamp<Index>(at, 0, extent - 1) : reflected);
    }
    return indexTensor(sources);
}

void run(Call& call) {
    Tensor x = call.input("x");
    const Shape& shape = call.result.shape;
    const Shape before = widthsOf(call.attrs, "before", x.rank());
    if (call.attrs.is("mode", "constant"))
        return call.set(embedded(call, x, shape, before, call.attrs.number("value")));
    for (int axis = 0; axis < x.rank(); ++axis) {
        if (shape[axis] != x.shape()[axis])
            x = gathered(call, x, axis, sourcesAlong(call.attrs, x.shape()[axis], before[axis], shape[axis]));
    }
    call.set(x);
}

Tensor gradient(Backward& back) {
    const Shape& original = back.input("x").shape();
    Tensor sums = back.incoming;
    const Shape before = widthsOf(back.attrs, "before", sums.rank());
    for (int axis = 0; axis < sums.rank(); ++axis) {
        Shape shape = sums.shape();
        const Index padded = std::exchange(shape[axis], original[axis]);
        if (padded == original[axis]) continue;
        sums = back.attrs.is("mode", "constant")
                   ? slicedAlong(back, sums, axis, {before[axis], original[axis]})
                   : scattered(back, sums, shape, axis,
                               sourcesAlong(back.attrs, original[axis], before[axis], padded));
    }
    return sums;
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.push_back({
        .name = "pad",
        .title = "Pad",
        .group = "Shape and indexing",
        .summary = "Adds a border around x.",
        .details = "Each list runs from the first axis; axes past its end get no border.",
        .ports = {{"x", "Bool, an integer or a float."}},
        .attributes = {wirable(integersAttribute("before", "Before", Unset{"none"}, {0, maxElements}, {},
                                                 "The width before the first entry.")),
                       wirable(integersAttribute("after", "After", Unset{"none"}, {0, maxElements}, {},
                                                 "The width after the last entry.")),
                       choiceAttribute(
                           "mode", "Border holds", "constant",
                           {{"constant", "One value"}, {"edge", "The edge"}, {"reflect", "A reflection"}},
                           "reflect does not repeat the edge: the entries before a b c are c b."),
                       numberAttribute("value", "Value", 0.0, {}, std::nullopt,
                                       "What a constant border holds.")},
        .infer = infer,
        .run = run,
        .gradient = gradient,
    });
}

} // namespace loupe::ops::pad
