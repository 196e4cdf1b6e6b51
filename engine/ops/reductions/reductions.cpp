#include <algorithm>
#include <numeric>

#include "engine/export/scripts/dialect.h"
#include "engine/op_api/declare.h"
#include "kernels/scalar.h"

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
    Index reducedCount() const {
        Index count = 1;
        for (std::size_t axis = 0; axis < shape_.size(); ++axis) count *= reduced_[axis] ? shape_[axis] : 1;
        return count;
    }

private:
    Shape shape_;
    std::vector<bool> reduced_;
};

/// `extreme` is "maximum" or "minimum" for an op that needs an element to pick.
Op reduction(std::string name, std::string title, std::string summary, const std::string& extreme,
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
                if (!extreme.empty() && axes.reducedCount() == 0 && !attrs.is("empty_axis", "limit"))
                    fail("an empty axis has no {}, and x is {}", extreme, shapeText(x.shape));
                return TensorSpec{dtypeOf(x.dtype), axes.result(attrs.flag("keep_dims"))};
            },
    };
}

/// Returns the value that every other beats, which is what ONNX gives for an empty axis.
Tensor weakestOf(DType dtype, bool smallest) {
    if (isFloat(dtype)) return Tensor::scalar(dtype, smallest ? INFINITY : -INFINITY);
    const Buffer value = allocateFor(dtype, {});
    storeExact(dtype, value.data(), 0, smallest ? highestOf(dtype) : lowestOf(dtype));
    return {dtype, {}, value};
}

void runExtreme(Call& call, bool smallest) {
    const Shape& shape = call.result.shape;
    const Axes axes(call);
    if (axes.reducedCount() == 0) {
        call.set(broadcastTo(call, weakestOf(call.result.dtype, smallest), shape));
        return call.set("indices", broadcastTo(call, Tensor::scalar(DType::Int64, -1), shape));
    }
    const Extremes found = extremesTo(call, call.input("x"), axes.result(true), smallest);
    call.set(found.values.reshaped(shape));
    call.set("indices", found.indices.reshaped(shape));
}

/// The product of the others is found without dividing by a zero.
Tensor productGradient(Backward& back) {
    using enum Binary;
    const Shape kept = Axes(back).result(true);
    const Tensor x = castTo(back, back.input("x"), back.incoming.dtype());
    const Tensor isZero = combine(back, Equal, x, constant(0));
    const Tensor factors = choose(back, isZero, Tensor::scalar(x.dtype(), 1), x);
    const Tensor noOtherIsZero = combine(back, Equal, sumTo(back, isZero, kept), isZero);
    const Tensor others = combine(back, Divide, multiplyTo(back, factors, kept), factors);
    return masked(back, noOtherIsZero, combine(back, Multiply, others, back.incoming.reshaped(kept)));
}

Tensor countOf(const Invocation& call) {
    return Tensor::scalar(DType::Float64, static_cast<double>(Axes(call).reducedCount()));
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

Op mean() {
    Op op = reduction("mean", "Mean", "The sum over the count. Integers give float32.", "", floatDTypeOf);
    op.variesByDevice = op.variesByFramework = true;
    op.run = [](Call& call) {
        const Tensor x = castTo(call, call.input("x"), computeDTypeOf(call.result.dtype));
        const Tensor means =
            combine(call, Binary::Divide, sumTo(call, x, Axes(call).result(true)), countOf(call));
        call.set(castTo(call, means, call.result.dtype).reshaped(call.result.shape));
    };
    op.gradient = [](Backward& back) {
        const Tensor shares = combine(back, Binary::Divide, back.incoming, countOf(back));
        return broadcastTo(back, shares.reshaped(Axes(back).result(true)), back.input("x").shape());
    };
    op.script.expression = [](scripts::Dialect& dialect, const scripts::StepCall& call) {
        return reduceWith(dialect.pick("reduce_mean", "mean", "mean"), dialect, call);
    };
    return op;
}

Op product() {
    Op op =
        reduction("product", "Product",
                  "Multiplies the values. Bool and integers multiply as 64 bits, and wrap.", "", sumDTypeOf);
    op.variesByFramework = true;
    op.run = [](Call& call) {
        call.set(multiplyTo(call, call.input("x"), Axes(call).result(true)).reshaped(call.result.shape));
    };
    op.gradient = productGradient;
    return op;
}

Op extremeOp(bool smallest) {
    const std::string end = smallest ? "smallest" : "largest";
    Op op = reduction(smallest ? "reduce_min" : "reduce_max", smallest ? "Smallest value" : "Largest value",
                      fmt::format("The {} value, or NaN if there is one. Ties share the gradient.", end),
                      smallest ? "minimum" : "maximum", [](DType dtype) { return dtype; });
    op.attributes.push_back(rare(choiceAttribute(
        "empty_axis", "An empty axis", "error", {{"error", "Is an error"}, {"limit", "Gives the limit"}},
        "limit gives the value that any other would beat, such as an infinity, as ONNX does.")));
    op.extraOutputs = {{"indices", fmt::format("int64: where the first {} value lies.", end)}};
    op.diagnose.notRules = {"empty_axis"};
    op.run = [smallest](Call& call) { runExtreme(call, smallest); };
    op.gradient = maximumGradient;
    op.script.expression = [](scripts::Dialect& dialect, const scripts::StepCall& call) {
        return reduceWith(call.step.op == "reduce_min" ? dialect.pick("reduce_min", "amin", "min")
                                                       : dialect.pick("reduce_max", "amax", "max"),
                          dialect, call);
    };
    return op;
}

Op indexOp(bool smallest) {
    const std::string end = smallest ? "smallest" : "largest";
    Op op = reduction(smallest ? "argmin" : "argmax", "Index of the " + end,
                      fmt::format("The index (int64) of the first {} value, or of the first NaN.", end),
                      smallest ? "minimum" : "maximum", [](DType) { return DType::Int64; });
    op.details = "Over several axes, the index counts through them in row-major order.";
    op.run = [smallest](Call& call) {
        call.set(extremesTo(call, call.input("x"), Axes(call).result(true), smallest)
                     .indices.reshaped(call.result.shape));
    };
    return op;
}

} // namespace

void declare(std::vector<Op>& ops) {
    Op& sum = ops.emplace_back(reduction("sum", "Sum", "Adds up the values.", "", sumDTypeOf));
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

    ops.insert(ops.end(),
               {mean(), product(), extremeOp(false), extremeOp(true), indexOp(false), indexOp(true)});
}

} // namespace loupe::ops::reductions
