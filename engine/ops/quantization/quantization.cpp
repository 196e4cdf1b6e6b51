#include <cmath>

#include "engine/export/scripts/writer.h"
#include "engine/op_api/declare.h"

namespace loupe::ops::quantization {
namespace {

using enum Binary;

std::vector<Attribute> gridAttributes() {
    return {
        numberAttribute("scale", "Scale", 1.0, {1e-37, 1e37}, std::nullopt,
                        "The real size of one integer step, as a float32."),
        integerAttribute("zero_point", "Zero point", 0, {-32768, 65535}, "The integer that stands for 0.")};
}

Tensor scaleOf(const Invocation& call) {
    return constant(call.attrs.number("scale"));
}

Tensor zeroPointOf(const Invocation& call) {
    return indexTensor({call.attrs.integer("zero_point")}).reshaped({});
}

void checkZeroPoint(const Attributes& attrs, DType dtype) {
    const Index zero = attrs.integer("zero_point");
    if (zero < lowestOf(dtype) || zero > highestOf(dtype))
        fail("zero_point must be a value of {}, got {}", nameOf(dtype), zero);
}

void writeQuantize(scripts::Writer& writer, const Step& step) {
    if (!writer.is("onnxruntime")) fail("a script cannot repeat quantize in {}", writer.title());
    const Attributes attrs = writer.rulesFor(step, {"scale", "zero_point", "to", "straight_through"});
    writer.import("import onnxruntime as ort\nfrom onnx import helper");
    writer.data("x", writer.atPort(step, "x"));
    writer.add(fmt::format(
        R"(feed = {{"x": x.astype("float32"), "scale": np.array({}, "float32"), "zero": np.array({}, "{}")}}
def described(name, like):
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(feed[like].dtype), None)
graph = helper.make_graph([helper.make_node("QuantizeLinear", list(feed), ["y"])], "quantize",
                          [described(name, name) for name in feed], [described("y", "zero")])
model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])
theirs = ort.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"]).run(None, feed)[0])",
        attrs.number("scale"), attrs.integer("zero_point"), attrs.word("to")));
}

Op quantize() {
    std::vector<Attribute> attributes = gridAttributes();
    attributes.push_back(choiceAttribute("to", "To", "uint8", {{"uint8"}, {"int8"}, {"uint16"}, {"int16"}},
                                         "The dtype of the result."));
    attributes.push_back(rare(flagAttribute("straight_through", "Straight-through gradient", false,
                                            "The gradient passes as if nothing were rounded or saturated.")));
    attributes.push_back(rare(choiceAttribute(
        "nan", "NaN gives", "zero_point",
        {{"zero_point", "The zero point"}, {"lowest", "The lowest integer"}}, "ONNX leaves it open.")));
    return {
        .name = "quantize",
        .title = "Quantise",
        .group = "Quantisation",
        .summary = "round(x / scale) + zero_point, to nearest even and saturated, as in ONNX.",
        .ports = {{"x", "Taken as float32."}},
        .attributes = attributes,
        .frameworks = {{"onnxruntime", {{"nan", "lowest"}}}},
        .infer =
            [](const Attributes& attrs, const InputSpecs& inputs) {
                const DType to = dtypeNamed(attrs.word("to")).value();
                checkZeroPoint(attrs, to);
                return TensorSpec{to, realInput(inputs, "x").shape};
            },
        .run =
            [](Call& call) {
                Tensor steps =
                    combine(call, Divide, castTo(call, call.input("x"), DType::Float32), scaleOf(call));
                if (call.attrs.is("nan", "lowest"))
                    steps = choose(call, combine(call, Equal, steps, steps), steps,
                                   Tensor::scalar(DType::Float32, -INFINITY));
                const Tensor shifted =
                    combine(call, Add, castTo(call, steps, DType::Int32, {.nearestInteger = true}),
                            zeroPointOf(call));
                call.set(castTo(call, shifted, call.result.dtype, {.wrapIntegers = false}));
            },
        .gradient = [](Backward& back) -> std::optional<Tensor> {
            if (!back.attrs.flag("straight_through")) return std::nullopt;
            return combine(back, Divide, back.incoming, scaleOf(back));
        },
        .elementwise = true,
        .diagnose = {.notRules = {"to"},
                     .clauses = {{"straight_through=true", "lets the gradient pass an integer"},
                                 {"nan=lowest", "quantises NaN to the lowest integer"}}},
        .script = {.write = writeQuantize,
                   .defaultFramework = [](const Experiment&, const Step&) -> std::string {
                       return "onnxruntime";
                   }},
    };
}

Op dequantize() {
    return {
        .name = "dequantize",
        .title = "Dequantise",
        .group = "Quantisation",
        .summary = "(x − zero_point) × scale, as float32, as in ONNX.",
        .ports = {{"x", "Integers."}},
        .attributes = gridAttributes(),
        .infer =
            [](const Attributes& attrs, const InputSpecs& inputs) {
                const TensorSpec& x = inputs.at("x");
                if (!isInteger(x.dtype)) fail("x must hold integers, got {}", nameOf(x.dtype));
                checkZeroPoint(attrs, x.dtype);
                return TensorSpec{DType::Float32, x.shape};
            },
        .run =
            [](Call& call) {
                const Tensor steps = combine(call, Subtract, call.input("x"), zeroPointOf(call));
                call.set(combine(call, Multiply, castTo(call, steps, DType::Float32), scaleOf(call)));
            },
        .gradient = [](Backward& back) { return combine(back, Multiply, back.incoming, scaleOf(back)); },
        .elementwise = true,
    };
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.insert(ops.end(), {quantize(), dequantize()});
}

} // namespace loupe::ops::quantization
