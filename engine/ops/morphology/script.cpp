#include <algorithm>
#include <cmath>

#include "engine/export/scripts/dialect.h"
#include "engine/ops/morphology/hooks.h"
#include "engine/ops/morphology/windows.h"

namespace loupe::ops::morphology {
namespace {

using namespace scripts;

/// A mask becomes weights of 0 and −∞.
Value weightsOf(Dialect& dialect, const Step& step, const Value& filter, DType dtype) {
    if (dialect.writer.atPort(step, "filter").dtype() != DType::Bool) return dialect.cast(filter, dtype);
    // A mask that is differentiated comes as floats, and its zeros must carry the gradient.
    const std::string zeros = filter.spec.dtype == DType::Bool
                                  ? "0.0"
                                  : dialect.call(dialect.pick("subtract", "", "sub"), {filter.text, "1.0"});
    const std::string weights = dialect.call("where", {dialect.cast(filter, DType::Bool).text, zeros,
                                                       numberText(dialect.writer.language(), -INFINITY)});
    return dialect.cast({weights, {DType::Float32, filter.spec.shape}}, dtype);
}

/// TensorFlow and TF.js take only NHWC, weights, and same or valid padding.
std::string expression(Dialect& dialect, const StepCall& call) {
    if (dialect.writer.is("torch")) fail("PyTorch has no {}", call.step.op);
    const bool erode = erodes(call.step);
    const Attributes attrs =
        dialect.writer.rulesFor(call.step, {"strides", "dilations", "padding", "data_format"});
    const Tensor& mask = dialect.writer.atPort(call.step, "filter");
    const WindowGeometry g =
        geometryOf(attrs, {{"x", dialect.writer.atPort(call.step, "x").spec()}, {"filter", mask.spec()}});
    const bool padded = !attrs.is("padding", "same") && !attrs.is("padding", "valid");

    DType dtype = call.result.dtype;
    const bool holes = mask.dtype() == DType::Bool && std::ranges::count(mask.values<std::uint8_t>(), 0) > 0;
    // Erosion negates, which an unsigned integer cannot stand.
    if (!isFloat(dtype) && (holes || padded || dtype == DType::Bool || (erode && !isSigned(dtype)))) {
        dtype = dialect.writer.isJavaScript() ? DType::Float32 : DType::Float64;
        dialect.writer.note(
            fmt::format("{} cannot do this {} in {}, so the script works in {}, where sums do not wrap.",
                        dialect.writer.title(), call.step.op, nameOf(call.result.dtype), nameOf(dtype)));
    }

    const ImageLayout layout(attrs, call.result.rank());
    const bool channelsFirst = attrs.is("data_format", "NCHW") && call.result.rank() > 2;
    Value x = dialect.cast(call.operand("x"), dtype);
    if (channelsFirst) x = dialect.transpose(x, call.result.rank() == 4 ? Shape{0, 2, 3, 1} : Shape{1, 2, 0});
    x = dialect.reshape(x, {g.batch, g.rows.input, g.columns.input, g.channels});
    if (padded) {
        Shape sides = attrs.integers("padding");
        sides.resize(4, sides[0]);
        x.text = fmt::format("tf.pad({}, [[0, 0], [{}, {}], [{}, {}], [0, 0]], {}{})", x.text, sides[0],
                             sides[1], sides[2], sides[3], dialect.pick("constant_values=", "", ""),
                             numberText(dialect.writer.language(), erode ? INFINITY : -INFINITY));
    }
    Value filter = weightsOf(dialect, call.step, call.operand("filter"), dtype);
    if (filter.spec.rank() == 2) {
        filter = dialect.reshape(filter, {g.rows.taps, g.columns.taps, 1});
        if (g.channels > 1) filter.text = dialect.call("tile", {filter.text, listText({1, 1, g.channels})});
    }
    x = dialect.keep("image", x);
    filter = dialect.keep("weights", filter);

    std::string text;
    if (dialect.writer.isJavaScript()) {
        text = dialect.call("dilation2d",
                            {erode ? dialect.call("neg", {x.text}) : x.text,
                             erode ? dialect.call("reverse", {filter.text, "[0, 1]"}) : filter.text,
                             listText({g.rows.stride, g.columns.stride}),
                             attrs.is("padding", "same") ? "\"same\"" : "\"valid\"",
                             listText({g.rows.dilation, g.columns.dilation})});
        if (erode) text = dialect.call("neg", {text});
    } else {
        text = dialect.call(
            "nn." + call.step.op,
            {x.text, filter.text, "strides=" + listText({1, g.rows.stride, g.columns.stride, 1}),
             attrs.is("padding", "same") ? "padding=\"SAME\"" : "padding=\"VALID\"", "data_format=\"NHWC\"",
             "dilations=" + listText({1, g.rows.dilation, g.columns.dilation, 1})});
    }
    Value y = dialect.keep("windows", {text, {dtype, layout.nhwc(call.result.shape)}});
    if (channelsFirst) y = dialect.transpose(y, {0, 3, 1, 2});
    return dialect.cast(dialect.reshape(y, call.result.shape), call.result.dtype).text;
}

} // namespace

ScriptHooks scriptHooks() {
    return {.expression = expression, .write = writeArrayScript, .torchLacksIt = true};
}

} // namespace loupe::ops::morphology
