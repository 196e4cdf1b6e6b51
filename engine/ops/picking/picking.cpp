#include "engine/graph/experiment.h"
#include "engine/op_api/declare.h"

namespace loupe::ops::picking {
namespace {

/// Both ops take rows of x, once it is seen as a table of `tableShape`.
struct Picks {
    Shape tableShape;
    Tensor rows;
};

const TensorSpec& indicesIn(const InputSpecs& inputs) {
    const TensorSpec& y = inputs.at("y");
    if (!isInteger(y.dtype)) fail("y must hold integer indices, got {}", nameOf(y.dtype));
    return y;
}

TensorSpec inferCoordinates(const Attributes& attrs, const InputSpecs& inputs) {
    const TensorSpec& x = inputs.at("x");
    const TensorSpec& y = indicesIn(inputs);
    const Index batchAxes = attrs.integer("batch_dims");
    if (y.rank() <= batchAxes || y.shape.back() == 0 || batchAxes + y.shape.back() > x.rank() ||
        !std::equal(y.shape.begin(), y.shape.begin() + batchAxes, x.shape.begin()))
        fail("the last axis of y must hold coordinates in x, after {}; x is {} and y is {}",
             counted(batchAxes, "shared axis", "shared axes"), shapeText(x.shape), shapeText(y.shape));
    Shape shape(y.shape.begin(), y.shape.end() - 1);
    shape.insert(shape.end(), x.shape.begin() + batchAxes + y.shape.back(), x.shape.end());
    return {x.dtype, shape};
}

Picks picksByCoordinates(const Invocation& call) {
    const Shape& shape = call.input("x").shape();
    const Tensor& y = call.input("y");
    const Index batchAxes = call.attrs.integer("batch_dims");
    const Index depth = y.shape().back();
    const std::vector<Index> coordinates =
        indicesWithin(call, y, [&](Index i) { return shape[batchAxes + i % depth]; });
    std::vector<Index> rows;
    for (Index first = 0; first < y.size(); first += depth) {
        Index row = first / elementCount(y.shape(), batchAxes);
        for (Index k = 0; k < depth; ++k) row = row * shape[batchAxes + k] + coordinates[first + k];
        rows.push_back(row);
    }
    return {{elementCount(shape, 0, batchAxes + depth), elementCount(shape, batchAxes + depth)},
            indexTensor(rows)};
}

TensorSpec inferElements(const Attributes& attrs, const InputSpecs& inputs) {
    const TensorSpec& x = inputs.at("x");
    const TensorSpec& y = indicesIn(inputs);
    const std::size_t along = checkedAxis(attrs.integer("axis"), x.rank());
    bool fits = x.rank() == y.rank();
    for (std::size_t axis = 0; fits && axis < x.shape.size(); ++axis)
        fits = axis == along || y.shape[axis] <= x.shape[axis];
    if (!fits)
        fail("y must have the rank of x, and be no larger but for axis {}; x is {} and y is {}", along,
             shapeText(x.shape), shapeText(y.shape));
    return {x.dtype, y.shape};
}

Picks picksByElement(const Invocation& call) {
    const Tensor& x = call.input("x");
    const Tensor& y = call.input("y");
    const std::size_t along = checkedAxis(call.attrs.integer("axis"), x.rank());
    std::vector<Index> places = indicesWithin(call, y, [&](Index) { return x.shape()[along]; });
    for (Index i = 0; i < y.size(); ++i) {
        Shape at = indexOf(y.shape(), i);
        at[along] = places[i];
        places[i] = flatIndex(x.shape(), at);
    }
    return {{x.size(), 1}, indexTensor(places)};
}

Op pickingOp(Op op, Picks (*picksOf)(const Invocation&)) {
    op.group = "Shape and indexing";
    op.details += " An index out of range is an error, so y is read on the host.";
    op.ports = {{"x", "Any tensor."}, {"y", "Integer indices. Negative counts from the end."}};
    op.run = [picksOf](Call& call) {
        const Picks picks = picksOf(call);
        call.set(gathered(call, call.input("x").reshaped(picks.tableShape), 0, picks.rows)
                     .reshaped(call.result.shape));
    };
    op.gradient = [picksOf](Backward& back) -> std::optional<Tensor> {
        if (back.port == "y") return std::nullopt;
        const Picks picks = picksOf(back);
        const Tensor rows = back.incoming.reshaped({picks.rows.size(), picks.tableShape[1]});
        return scattered(back, rows, picks.tableShape, 0, picks.rows).reshaped(back.input("x").shape());
    };
    return op;
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.push_back(pickingOp({.name = "gather_nd",
                             .title = "Gather by coordinates",
                             .summary = "Picks the parts of x at the coordinates that y lists.",
                             .details = "The last axis of y holds an index for each of the first axes of x.",
                             .attributes = {rare(integerAttribute(
                                 "batch_dims", "Shared axes", 0, {0, maxRank - 1},
                                 "x and y share this many first axes, which the coordinates skip."))},
                             .infer = inferCoordinates,
                             .starter = {.literal =
                                             [](const std::optional<TensorSpec>&) {
                                                 return Source{.literal = indexTensor({0})};
                                             }}},
                            picksByCoordinates));
    ops.push_back(pickingOp(
        {.name = "gather_elements",
         .title = "Gather elements",
         .summary = "Picks one element of x for each element of y, along an axis.",
         .details = "On the other axes, an element keeps its own place.",
         .attributes = {integerAttribute("axis", "Axis", 0, {-maxRank, maxRank - 1},
                                         "The axis to pick along.")},
         .infer = inferElements,
         .starter = {.literal =
                         [](const std::optional<TensorSpec>& x) {
                             return Source{.literal =
                                               Tensor::zeros(DType::Int64, Shape(x ? x->rank() : 1, 1))};
                         }}},
        picksByElement));
}

} // namespace loupe::ops::picking
