#include <algorithm>
#include <numeric>

#include "engine/export/scripts/dialect.h"
#include "engine/op_api/declare.h"
#include "kernels/reduce.h"

namespace loupe::ops::reductions {
namespace {

/// This knows which axes of x a step reduces.
class Axes {
public:
    Axes(const Attributes& attrs, Shape shape)
        : shape_(std::move(shape)), reduced_(shape_.size(), !attrs.has("axis")) {
        for (const Index given : attrs.has("axis") ? attrs.integers("axis") : Shape{}) {
            const std::size_t axis = checkedAxis(given, static_cast<int>(shape_.size()));
            if (reduced_[axis]) fail("axis must name each axis once, got {}", settingText(attrs.at("axis")));
            reduced_[axis] = true;
        }
    }
    explicit Axes(const Invocation& call) : Axes(call.attrs, call.input("x").shape()) {}

    Shape result(bool keepDims) const {
        Shape shape;
        for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
            if (!reduced_[axis] || keepDims) shape.push_back(reduced_[axis] ? 1 : shape_[axis]);
        }
        return shape;
    }
    /// Returns the kept axes, then the reduced ones.
    std::vector<Index> reducedLast() const {
        std::vector<Index> order;
        for (const bool reduced : {false, true}) {
            for (Index axis = 0; axis < std::ssize(shape_); ++axis) {
                if (reduced_[axis] == reduced) order.push_back(axis);
            }
        }
        return order;
    }
    Index reducedCount() const {
        Index count = 1;
        for (std::size_t axis = 0; axis < shape_.size(); ++axis) count *= reduced_[axis] ? shape_[axis] : 1;
        return count;
    }

private:
    Shape shape_;
    std::vector<bool> reduced_;
};

Op reduction(std::string name, std::string title, std::string summary, bool needsElements,
             DType (*dtypeOf)(DType)) {
    return {
        .name = std::move(name),
        .title = std::move(title),
        .group = "Reduction",
        .summary = std::move(summary),
        .ports = {{"x", "Bool, an integer or a float."}},
        .attributes = {integersAttribute("axis", "Axes", Unset{"all"}, {-maxRank, maxRank - 1}, {},
                                         "The axes to reduce. Negative counts from the end."),
                       flagAttribute("keep_dims", "Keep the axes", false,
                                     "Reduced axes stay, with extent 1.")},
        .infer =
            [=](const Attributes& attrs, const InputSpecs& inputs) {
                const TensorSpec& x = realInput(inputs, "x");
                const Axes axes(attrs, x.shape);
                if (needsElements && axes.reducedCount() == 0)
                    fail("an empty axis has no maximum, and x is {}", shapeText(x.shape));
                return TensorSpec{dtypeOf(x.dtype), axes.result(attrs.flag("keep_dims"))};
            },
    };
}

Maxima findMaxima(Call& call) {
    const Axes axes(call);
    const Tensor lines = transposed(
        call, castTo(call, call.input("x"), computeDTypeOf(call.input("x").dtype())), axes.reducedLast());
    return call.launcher.launch(
        maximaKernel, ReduceParams{lines.dtype(), elementCount(call.result.shape), axes.reducedCount()},
        lines);
}

Tensor maximumGradient(Backward& back) {
    const Shape kept = Axes(back).result(true);
    const Tensor isMaximum = combine(back, Binary::Equal, back.input("x"), back.result().reshaped(kept));
    const Tensor share =
        combine(back, Binary::Divide, back.incoming.reshaped(kept), sumTo(back, isMaximum, kept));
    return masked(back, isMaximum, share);
}

std::string reduceWith(std::string_view function, scripts::Dialect& dialect, const scripts::StepCall& call) {
    const Attributes attrs = dialect.writer.rulesFor(call.step, {"axis", "keep_dims"});
    const scripts::Value& x = call.operand("x");
    Shape axes(x.spec.rank());
    std::iota(axes.begin(), axes.end(), 0);
    if (attrs.has("axis")) axes = attrs.integers("axis");
    for (Index& axis : axes) axis += axis < 0 ? x.spec.rank() : 0;
    Words arguments{dialect.cast(x, call.result.dtype).text, scripts::listText(axes)};
    if (attrs.flag("keep_dims")) arguments.emplace_back(dialect.pick("True", "True", "true"));
    return dialect.call(function, arguments);
}

} // namespace

void declare(std::vector<Op>& ops) {
    Op& sum = ops.emplace_back(reduction("sum", "Sum", "Adds up the values.", false, sumDTypeOf));
    sum.details =
        "Bool and integers sum as 64 bits. Floats add in at least float32, in runs of 256, so the order is "
        "the same on every backend.";
    sum.variesByFramework = true;
    sum.run = [](Call& call) {
        call.set(sumTo(call, call.input("x"), Axes(call).result(true)).reshaped(call.result.shape));
    };
    sum.gradient = [](Backward& back) {
        return broadcastTo(back, back.incoming.reshaped(Axes(back).result(true)), back.input("x").shape());
    };
    sum.script.expression = [](scripts::Dialect& dialect, const scripts::StepCall& call) {
        return reduceWith(dialect.pick("reduce_sum", "sum", "sum"), dialect, call);
    };

    Op& maximum = ops.emplace_back(reduction(
        "reduce_max", "Largest value", "The largest value, or NaN if there is one. Ties share the gradient.",
        true, [](DType dtype) { return dtype; }));
    maximum.run = [](Call& call) {
        call.set(castTo(call, {computeDTypeOf(call.result.dtype), call.result.shape, findMaxima(call).values},
                        call.result.dtype));
    };
    maximum.gradient = maximumGradient;
    maximum.script.expression = [](scripts::Dialect& dialect, const scripts::StepCall& call) {
        return reduceWith(dialect.pick("reduce_max", "amax", "max"), dialect, call);
    };

    Op& argmax =
        ops.emplace_back(reduction("argmax", "Index of the largest",
                                   "The index (int64) of the first largest value, or of the first NaN.", true,
                                   [](DType) { return DType::Int64; }));
    argmax.details = "Over several axes, the index counts through them in row-major order.";
    argmax.run = [](Call& call) { call.set({DType::Int64, call.result.shape, findMaxima(call).indices}); };
}

} // namespace loupe::ops::reductions
