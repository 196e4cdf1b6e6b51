#include "engine/export/scripts/dialect.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/ops/dilation/windows.h"

namespace loupe::scripts {
namespace {

Shape axesIn(const Attributes& attrs, std::string_view name, int rank) {
    Shape axes(rank);
    std::iota(axes.begin(), axes.end(), 0);
    if (attrs.has(name)) axes = attrs.integers(name);
    for (Index& axis : axes) axis += axis < 0 ? rank : 0;
    return axes;
}

} // namespace

Dialect::Dialect(Writer& writer) : writer_(writer) {
    if (!writer.isJavaScript())
        writer.import(writer.is("torch") ? "import torch" : "import tensorflow as tf");
}

std::string Dialect::call(std::string_view function, const Words& arguments) const {
    return fmt::format("{}.{}({})", pick("tf", "torch", "tf"), function, fmt::join(arguments, ", "));
}

std::string Dialect::dtypeText(DType dtype) const {
    if (writer_.isJavaScript()) return fmt::format("\"{}\"", nameOf(dtype));
    const bool experimental = isFloat(dtype) && sizeOf(dtype) == 1;
    return fmt::format("{}.{}", pick(experimental ? "tf.dtypes.experimental" : "tf", "torch", ""),
                       nameOf(dtype));
}

Value Dialect::load(std::string_view wish, const Tensor& tensor) {
    if (tensor.dtype() == DType::String && writer_.is("torch")) fail("PyTorch has no strings");
    Value value = writer_.data(wish, tensor);
    if (writer_.isJavaScript()) return value;
    value.text = call(pick("constant", "tensor", ""), {value.text});
    return cast(value, tensor.dtype());
}

Value Dialect::cast(const Value& x, DType to) const {
    if (writer_.isJavaScript()) to = nearestInTfjs(to);
    if (x.spec.dtype == to) return x;
    return {writer_.is("torch") ? fmt::format("{}.to({})", x.text, dtypeText(to))
                                : call("cast", {x.text, dtypeText(to)}),
            {to, x.spec.shape}};
}

Value Dialect::masked(const Value& condition, const Value& x) const {
    const std::string zeros = call(pick("zeros_like", "zeros_like", "zerosLike"), {x.text});
    return {call("where", {condition.text, x.text, zeros}), {x.spec.dtype, condition.spec.shape}};
}

Value Dialect::reshape(const Value& x, const Shape& shape) const {
    return x.spec.shape == shape ? x
                                 : Value{call("reshape", {x.text, listText(shape)}), {x.spec.dtype, shape}};
}

Value Dialect::transpose(const Value& x, const Shape& order) const {
    Value result{call(pick("transpose", "permute", "transpose"), {x.text, listText(order)}),
                 {x.spec.dtype, {}}};
    for (const Index axis : order) result.spec.shape.push_back(x.spec.shape[axis]);
    return result;
}

Value Dialect::keep(std::string_view wish, const Value& value) {
    const std::string name = writer_.variable(wish);
    writer_.add(fmt::format("{}{} = {}{}", pick("", "", "const "), name, value.text, pick("", "", ";")));
    return {name, value.spec};
}

void Dialect::deliver(const Value& value) {
    const Value held = numPyLacks(value.spec.dtype) ? cast(value, DType::Float32) : value;
    const bool bytes = value.spec.dtype == DType::String && !writer_.isJavaScript();
    const std::string text = held.text + std::string(pick(".numpy()", ".numpy()", ""));
    keep("theirs", {bytes ? fmt::format("np.char.decode(np.array({}, bytes))", text) : text});
}

std::string Dialect::select(const Step& step, const Operands& operands, const TensorSpec& result) {
    Value condition = cast(operands.at("condition"), DType::Bool);
    if (Shape shape = condition.spec.shape;
        writer_.rulesFor(step, {"broadcast"}).is("broadcast", "rows") && shape.size() == 1) {
        shape.resize(result.rank(), 1);
        condition = reshape(condition, shape);
    }
    return call("where", {condition.text, cast(operands.at("x"), result.dtype).text,
                          cast(operands.at("y"), result.dtype).text});
}

std::string Dialect::reduce(const Step& step, const Value& x, const TensorSpec& result) {
    const Attributes attrs = writer_.rulesFor(step, {"axis", "keep_dims"});
    const std::string_view function =
        step.op == "sum" ? pick("reduce_sum", "sum", "sum") : pick("reduce_max", "amax", "max");
    Words arguments{cast(x, result.dtype).text, listText(axesIn(attrs, "axis", x.spec.rank()))};
    if (attrs.flag("keep_dims")) arguments.emplace_back(pick("True", "True", "true"));
    return call(function, arguments);
}

std::string Dialect::resize(const Step& step, const Value& x, const TensorSpec& result) {
    if (writer_.is("torch")) fail("PyTorch does not resize as resize_bilinear does");
    const Attributes attrs = writer_.rulesFor(step, {"align_corners", "half_pixel_centers"});
    const auto flag = [&](std::string_view name) {
        return attrs.flag(name) ? pick("True", "", "true") : pick("False", "", "false");
    };
    const ImageLayout layout({}, x.spec.rank());
    const Shape to = layout.nhwc(result.shape);
    const std::string image = reshape(cast(x, DType::Float32), layout.nhwc(x.spec.shape)).text;
    const std::string text = fmt::format(
        fmt::runtime(
            pick("tf.raw_ops.ResizeBilinear(images={}, size={}, align_corners={}, half_pixel_centers={})", "",
                 "tf.image.resizeBilinear({}, {}, {}, {})")),
        image, listText({to[1], to[2]}), flag("align_corners"), flag("half_pixel_centers"));
    return cast(reshape({text, {DType::Float32, to}}, result.shape), result.dtype).text;
}

std::string Dialect::grayscale(const Value& x) {
    if (!isFloat(x.spec.dtype))
        fail("a script cannot repeat grayscale of {}; cast it to a float", nameOf(x.spec.dtype));
    const Index channels = x.spec.shape.back();
    std::vector<double> weights = channels < 3 ? std::vector{1.0} : std::vector{0.299, 0.587, 0.114};
    weights.resize(channels);
    const Value luma = load("luma", Tensor::ofNumbers(x.spec.dtype, {channels}, weights));
    return call(pick("reduce_sum", "sum", "sum"),
                {call(pick("multiply", "multiply", "mul"), {x.text, luma.text}), "-1",
                 std::string(pick("True", "True", "true"))});
}

std::string Dialect::plainCall(const Step& step, const Operands& operands, DType result) {
    const Op& op = opOf(step);
    const Counterpart& counterpart = op.counterpart.value();
    writer_.rulesFor(step, {});
    const DType dtype =
        counterpart.compares ? commonDType(operands.at("x").spec, operands.at("y").spec) : result;
    Words arguments;
    for (const Port& port : signatureOf(step).ports)
        arguments.push_back(cast(operands.at(port.name), dtype).text);
    return call(pick(counterpart.tensorflow, counterpart.torch, counterpart.tfjs), arguments);
}

std::string Dialect::supporting(const Step& step, const Operands& operands, const TensorSpec& result) {
    const std::string& op = step.op;
    const auto operand = [&](const std::string& port) { return cast(operands.at(port), result.dtype); };
    if (op == "reshape" || op == "expand_dims") return reshape(operand("x"), result.shape).text;
    if (op == "transpose") {
        const Attributes attrs = writer_.rulesFor(step, {"perm"});
        Shape order = axesIn(attrs, "perm", result.rank());
        if (!attrs.has("perm")) std::ranges::reverse(order);
        return transpose(operand("x"), order).text;
    }
    if (op == "clip") {
        const Attributes attrs = writer_.rulesFor(step, {"min", "max"});
        const auto bound = [&](std::string_view name, double otherwise) {
            return numberText(writer_.language(), attrs.has(name) ? attrs.number(name) : otherwise);
        };
        const Value x = cast(operand("x"), isFloat(result.dtype) ? result.dtype : DType::Float64);
        const std::string text = call(pick("clip_by_value", "clamp", "clipByValue"),
                                      {x.text, bound("min", -INFINITY), bound("max", INFINITY)});
        return cast({text, x.spec}, result.dtype).text;
    }

    if (op == "sum" || op == "reduce_max") return reduce(step, operands.at("x"), result);
    if (op == "grayscale") return grayscale(operand("x"));
    if (op == "resize_bilinear") return resize(step, operands.at("x"), result);
    fail("a script cannot repeat {}; export the experiment as .zip instead", op);
}

Value Dialect::apply(const Step& step, const Operands& operands, DType dtype) {
    const TensorSpec result{writer_.isJavaScript() ? nearestInTfjs(dtype) : dtype,
                            writer_.result.reports.at(step.name).spec.shape};
    const Op& op = opOf(step);
    if (op.variesByFramework && isFloat(result.dtype)) writer_.approximate = true;
    if (op.counterpart) return {plainCall(step, operands, result.dtype), result};
    if (step.op == "select") return {select(step, operands, result), result};
    if (step.op == "dilation2d" || step.op == "erosion2d")
        return {morphology(step, operands, result), result};
    if (step.op == "where") {
        const Value& condition = operands.at("condition");
        return {writer_.isJavaScript() ? "await " + call("whereAsync", {cast(condition, DType::Bool).text})
                                       : call(pick("where", "nonzero", ""), {condition.text}),
                result};
    }
    if (step.op != "cast") return {supporting(step, operands, result), result};

    const Value& x = operands.at("x");
    if (result.dtype != dtype || (dtype == DType::String) != (x.spec.dtype == DType::String)) {
        fail("{} has no cast from {} to {}", writer_.title(), nameOf(x.spec.dtype), nameOf(dtype));
    }
    writer_.rulesFor(step, {"to", "type_numbers"});
    return cast(x, dtype);
}

} // namespace loupe::scripts
