#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/export/scripts/dialect.h"
#include "engine/ops/dilation/windows.h"

// Dilation and erosion in TensorFlow and TF.js, which take only NHWC, weights, and same or valid padding.
namespace loupe::scripts {

/// A mask becomes weights of 0 and −∞.
Value Dialect::weightsOf(const Step& step, const Value& filter, DType dtype) {
    if (writer_.atPort(step, "filter").dtype() != DType::Bool) return cast(filter, dtype);
    // A mask that is differentiated comes as floats, and its zeros must carry the gradient.
    const std::string zeros =
        filter.spec.dtype == DType::Bool ? "0.0" : call(pick("subtract", "", "sub"), {filter.text, "1.0"});
    const std::string weights =
        call("where", {cast(filter, DType::Bool).text, zeros, numberText(writer_.language(), -INFINITY)});
    return cast({weights, {DType::Float32, filter.spec.shape}}, dtype);
}

std::string Dialect::morphology(const Step& step, const Operands& operands, const TensorSpec& result) {
    if (writer_.is("torch")) fail("PyTorch has no {}", step.op);
    const bool erode = step.op == "erosion2d";
    const Attributes attrs = writer_.rulesFor(step, {"strides", "dilations", "padding", "data_format"});
    const Tensor& mask = writer_.atPort(step, "filter");
    const WindowGeometry g =
        geometryOf(attrs, {{"x", writer_.atPort(step, "x").spec()}, {"filter", mask.spec()}});
    const bool padded = !attrs.is("padding", "same") && !attrs.is("padding", "valid");

    DType dtype = result.dtype;
    const bool holes = mask.dtype() == DType::Bool && std::ranges::count(mask.values<std::uint8_t>(), 0) > 0;
    // Erosion negates, which an unsigned integer cannot stand.
    if (!isFloat(dtype) && (holes || padded || dtype == DType::Bool || (erode && !isSigned(dtype)))) {
        dtype = writer_.isJavaScript() ? DType::Float32 : DType::Float64;
        writer_.note(
            fmt::format("{} cannot do this {} in {}, so the script works in {}, where sums do not wrap.",
                        writer_.title(), step.op, nameOf(result.dtype), nameOf(dtype)));
    }

    const ImageLayout layout(attrs, result.rank());
    const bool channelsFirst = attrs.is("data_format", "NCHW") && result.rank() > 2;
    Value x = cast(operands.at("x"), dtype);
    if (channelsFirst) x = transpose(x, result.rank() == 4 ? Shape{0, 2, 3, 1} : Shape{1, 2, 0});
    x = reshape(x, {g.batch, g.rows.input, g.columns.input, g.channels});
    if (padded) {
        Shape sides = attrs.integers("padding");
        sides.resize(4, sides[0]);
        x.text = fmt::format("tf.pad({}, [[0, 0], [{}, {}], [{}, {}], [0, 0]], {}{})", x.text, sides[0],
                             sides[1], sides[2], sides[3], pick("constant_values=", "", ""),
                             numberText(writer_.language(), erode ? INFINITY : -INFINITY));
    }
    Value filter = weightsOf(step, operands.at("filter"), dtype);
    if (filter.spec.rank() == 2) {
        filter = reshape(filter, {g.rows.taps, g.columns.taps, 1});
        if (g.channels > 1) filter.text = call("tile", {filter.text, listText({1, 1, g.channels})});
    }
    x = keep("image", x);
    filter = keep("weights", filter);

    std::string text;
    if (writer_.isJavaScript()) {
        text = call("dilation2d", {erode ? call("neg", {x.text}) : x.text,
                                   erode ? call("reverse", {filter.text, "[0, 1]"}) : filter.text,
                                   listText({g.rows.stride, g.columns.stride}),
                                   attrs.is("padding", "same") ? "\"same\"" : "\"valid\"",
                                   listText({g.rows.dilation, g.columns.dilation})});
        if (erode) text = call("neg", {text});
    } else {
        text = call(
            "nn." + step.op,
            {x.text, filter.text, "strides=" + listText({1, g.rows.stride, g.columns.stride, 1}),
             attrs.is("padding", "same") ? "padding=\"SAME\"" : "padding=\"VALID\"", "data_format=\"NHWC\"",
             "dilations=" + listText({1, g.rows.dilation, g.columns.dilation, 1})});
    }
    Value y = keep("windows", {text, {dtype, layout.nhwc(result.shape)}});
    if (channelsFirst) y = transpose(y, {0, 3, 1, 2});
    return cast(reshape(y, result.shape), result.dtype).text;
}

} // namespace loupe::scripts
