#include <algorithm>
#include <cmath>

#include "engine/export/scripts/writer.h"
#include "engine/ops/morphology/hooks.h"
#include "engine/ops/morphology/windows.h"

namespace loupe::ops::morphology {
namespace {

using namespace scripts;
using enum DType;

/// Returns the filter as [span, span, C], with its taps spaced out and `value` of each.
template <class Function>
Tensor spreadOut(const Tensor& filter, const WindowGeometry& g, DType dtype, Function value) {
    const Index channels = filter.rank() == 3 ? g.channels : 1;
    const Shape shape{g.rows.span(), g.columns.span(), channels};
    checkedBytes(Float64, shape);
    std::vector<double> values(elementCount(shape));
    for (Index i = 0; i < filter.size(); ++i) {
        const Shape at = indexOf({g.rows.taps, g.columns.taps, channels}, i);
        values[flatIndex(shape, {at[0] * g.rows.dilation, at[1] * g.columns.dilation, at[2]})] =
            value(filter.number(i));
    }
    return Tensor::ofNumbers(dtype, filter.rank() == 3 ? shape : Shape{shape[0], shape[1]}, values);
}

/// The framework gives a window at every pixel. This picks ours from those, if they are all among them.
std::optional<std::string> sliceOf(const WindowAxis& ours, const WindowAxis& dense) {
    const Index first = dense.padding - ours.padding;
    const Index end = first + (ours.output - 1) * ours.stride + 1;
    if (first < 0 || end > dense.output) return std::nullopt;
    if (ours.output == dense.output) return ":";
    return fmt::format("{}:{}{}", first, end, ours.stride > 1 ? fmt::format(":{}", ours.stride) : "");
}

std::string openCvPlane(Writer& writer, const Step& step, const WindowGeometry& g, std::string_view channel) {
    writer.import("import cv2");
    const Tensor& filter = writer.atPort(step, "filter");
    const Tensor kernel = spreadOut(filter, g, UInt8, [&](double tap) {
        return filter.dtype() == UInt8 ? tap : tap != 0 && tap > -INFINITY;
    });
    return fmt::format("cv2.{}(np.ascontiguousarray(plane), {}{})", erodes(step) ? "erode" : "dilate",
                       writer.data("kernel", kernel).text, channel);
}

std::string sciPyPlane(Writer& writer, const Step& step, const WindowGeometry& g, std::string_view channel) {
    writer.import("import scipy.ndimage");
    const Tensor& filter = writer.atPort(step, "filter");
    const bool flat = filter.dtype() == Bool;
    if (writer.atPort(step, "x").dtype() == Bool)
        return fmt::format("scipy.ndimage.binary_{}(plane, {}{})", erodes(step) ? "erosion" : "dilation",
                           writer.data("structure", spreadOut(filter, g, Bool, std::identity())).text,
                           channel);
    std::string arguments;
    if (flat || g.rows.dilation > 1 || g.columns.dilation > 1) {
        const Tensor footprint =
            spreadOut(filter, g, Bool, [&](double weight) { return !flat || weight != 0; });
        arguments += fmt::format(", footprint={}{}", writer.data("footprint", footprint).text, channel);
    }
    if (!flat) {
        const Tensor weights = spreadOut(filter, g, writer.atPort(step, "x").dtype(), std::identity());
        arguments += fmt::format(", structure={}{}", writer.data("weights", weights).text, channel);
    }
    return fmt::format("scipy.ndimage.grey_{}(plane{})", erodes(step) ? "erosion" : "dilation", arguments);
}

} // namespace

void writeArrayScript(scripts::Writer& writer, const Step& step) {
    const Op& op = opOf(step);
    const Tensor& x = writer.atPort(step, "x");
    const Tensor& filter = writer.atPort(step, "filter");
    const Attributes attrs =
        writer.rulesFor(step, {"strides", "dilations", "padding", "data_format", "empty_window_gradient"});
    const InputSpecs specs{{"x", x.spec()}, {"filter", filter.spec()}};
    const WindowGeometry g = geometryOf(attrs, specs);
    const WindowGeometry dense = geometryOf(
        op.resolve({{"dilations", attrs.at("dilations")}, {"data_format", attrs.at("data_format")}},
                   writer.framework),
        specs);

    const auto rows = sliceOf(g.rows, dense.rows);
    const auto columns = sliceOf(g.columns, dense.columns);
    if (!rows || !columns)
        writer.note(fmt::format("{} cannot pad so widely, and gives a result of x's size.", writer.title()));
    const std::string slice =
        !rows || !columns || *rows + *columns == "::" ? "" : fmt::format("[{}, {}]", *rows, *columns);

    writer.data("x", x);
    if (op.findFramework(writer.framework)->lacksInput(x.dtype())) {
        writer.note(fmt::format("{} has no {} of {}, so the script works in float64.", writer.title(),
                                step.op, nameOf(x.dtype())));
        writer.add("x = x.astype(\"float64\")");
    }
    const std::string_view channel = filter.rank() == 3 ? "[:, :, c]" : "";
    const std::string plane = (writer.is("opencv") ? openCvPlane : sciPyPlane)(writer, step, g, channel);
    const bool channelsFirst = attrs.is("data_format", "NCHW") && x.rank() > 2;
    const Shape batched = channelsFirst ? Shape{g.batch, g.channels, g.rows.input, g.columns.input}
                                        : Shape{g.batch, g.rows.input, g.columns.input, g.channels};
    writer.add(fmt::format(R"(images = x.reshape({}){}
planes = [[{}{} for c, plane in enumerate(image)] for image in images]
theirs = np.array(planes){}{})",
                           listText(batched), channelsFirst ? "" : ".transpose(0, 3, 1, 2)", plane, slice,
                           channelsFirst ? "" : ".transpose(0, 2, 3, 1)",
                           x.rank() == 4   ? ""
                           : x.rank() == 3 ? "[0]"
                                           : "[0, :, :, 0]"));
}

} // namespace loupe::ops::morphology
