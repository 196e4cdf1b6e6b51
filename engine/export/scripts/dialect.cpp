#include "engine/export/scripts/dialect.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/op_api/tensor_math.h"

namespace loupe::scripts {

Dialect::Dialect(Writer& script) : writer(script) {
    if (!writer.isJavaScript())
        writer.import(writer.is("torch") ? "import torch" : "import tensorflow as tf");
}

std::string Dialect::call(std::string_view function, const Words& arguments) const {
    return fmt::format("{}.{}({})", pick("tf", "torch", "tf"), function, fmt::join(arguments, ", "));
}

std::string Dialect::dtypeText(DType dtype) const {
    if (writer.isJavaScript()) return fmt::format("\"{}\"", nameOf(dtype));
    const bool experimental = isFloat(dtype) && sizeOf(dtype) == 1;
    return fmt::format("{}.{}", pick(experimental ? "tf.dtypes.experimental" : "tf", "torch", ""),
                       nameOf(dtype));
}

Value Dialect::load(std::string_view preferredName, const Tensor& tensor) {
    if (tensor.dtype() == DType::String && writer.is("torch")) fail("PyTorch has no strings");
    Value value = writer.data(preferredName, tensor);
    if (writer.isJavaScript()) return value;
    value.text = call(pick("constant", "tensor", ""), {value.text});
    return cast(value, tensor.dtype());
}

Value Dialect::cast(const Value& x, DType to) const {
    if (writer.isJavaScript()) to = nearestInTfjs(to);
    if (x.spec.dtype == to) return x;
    return {writer.is("torch") ? fmt::format("{}.to({})", x.text, dtypeText(to))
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

Value Dialect::keep(std::string_view preferredName, const Value& value) {
    const std::string name = writer.variable(preferredName);
    writer.add(fmt::format("{}{} = {}{}", pick("", "", "const "), name, value.text, pick("", "", ";")));
    return {name, value.spec};
}

void Dialect::deliver(const Value& value) {
    const Value held = numPyLacks(value.spec.dtype) ? cast(value, DType::Float32) : value;
    const bool bytes = value.spec.dtype == DType::String && !writer.isJavaScript();
    const std::string text = held.text + std::string(pick(".numpy()", ".numpy()", ""));
    keep("theirs", {bytes ? fmt::format("np.char.decode(np.array({}, bytes))", text) : text});
}

std::string Dialect::plainCall(const Step& step, const Operands& operands, DType result) {
    const Op& op = opOf(step);
    const Counterpart& counterpart = op.script.counterpart.value();
    writer.rulesFor(step, {});
    const DType dtype =
        counterpart.compares ? commonDType(operands.at("x").spec, operands.at("y").spec) : result;
    Words arguments;
    for (const Port& port : signatureOf(step).ports)
        arguments.push_back(cast(operands.at(port.name), dtype).text);
    return call(pick(counterpart.tensorflow, counterpart.torch, counterpart.tfjs), arguments);
}

Value Dialect::apply(const Step& step, const Operands& operands, DType dtype, const std::string& output) {
    const TensorSpec result{writer.isJavaScript() ? nearestInTfjs(dtype) : dtype,
                            output.empty() ? writer.result.reports.at(step.name).spec.shape
                                           : writer.result.tensors.at({step.name, output}).shape()};
    const Op& op = opOf(step);
    if (op.variesByFramework && isFloat(result.dtype)) writer.approximate = true;
    if (op.script.counterpart) return {plainCall(step, operands, result.dtype), result};
    if (op.script.expression) return {op.script.expression(*this, {step, operands, result, output}), result};
    fail("a script cannot repeat {}; export the experiment as .zip instead", op.name);
}

bool hasDialect(std::string_view framework) {
    return framework == "tensorflow" || framework == "torch" || framework == "tfjs";
}

} // namespace loupe::scripts
