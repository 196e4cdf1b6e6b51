#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/export/scripts/writer.h"
#include "engine/ops/dilation/windows.h"

namespace loupe::scripts {
namespace {

using enum DType;

void writeNumPyCast(Writer& writer, DType from, DType to) {
    const auto converted = [&](DType dtype) {
        if (!numPyLacks(dtype))
            return fmt::format(".astype(\"{}\")", dtype == String ? "str" : nameOf(dtype));
        writer.import("import ml_dtypes");
        writer.note(fmt::format("NumPy has no {}, so the script takes it from the package ml_dtypes.",
                                nameOf(dtype)));
        return fmt::format(".astype(ml_dtypes.{})", nameOf(dtype));
    };
    writer.add(fmt::format("theirs = x{}{}{}", numPyLacks(from) ? converted(from) : "", converted(to),
                           numPyLacks(to) ? converted(Float32) : ""));
    if (to == String || from == String)
        writer.note("NumPy spells some numbers in its own way, such as 1.0 and True.");
}

std::string onnxType(DType dtype) {
    static const std::map<DType, std::string_view> unlike{
        {Float32, "FLOAT"}, {Float64, "DOUBLE"}, {Float8E4M3, "FLOAT8E4M3FN"}, {Float8E5M2, "FLOAT8E5M2"}};
    std::string name(unlike.contains(dtype) ? unlike.at(dtype) : nameOf(dtype));
    for (char& c : name) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    return "TensorProto." + name;
}

void writeOnnxCast(Writer& writer, DType from, DType to) {
    writer.import("import onnxruntime as ort\nfrom onnx import TensorProto, helper");
    // NumPy holds what it lacks as float32, which is exact.
    std::vector<DType> chain{numPyLacks(from) ? Float32 : from};
    if (numPyLacks(from)) chain.push_back(from);
    chain.push_back(to);
    if (numPyLacks(to)) chain.push_back(Float32);
    writer.add("nodes = [");
    for (std::size_t i = 1; i < chain.size(); ++i) {
        writer.add(fmt::format(R"(    helper.make_node("Cast", ["t{}"], ["t{}"], to={}{}),)", i - 1, i,
                               onnxType(chain[i]),
                               isFloat(chain[i]) && sizeOf(chain[i]) == 1 ? ", saturate=0" : ""));
    }
    writer.add(fmt::format(R"(]
graph = helper.make_graph(nodes, "cast", [helper.make_tensor_value_info("t0", {}, None)],
                          [helper.make_tensor_value_info("t{}", {}, None)])
model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 19)])
options = ort.SessionOptions()
options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
session = ort.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
theirs = session.run(None, {{"t0": x}})[0]{})",
                           onnxType(chain.front()), chain.size() - 1, onnxType(chain.back()),
                           to == String ? ".astype(str)" : ""));
}

void writeOpenCvCast(Writer& writer, DType from, DType to) {
    static const std::map<DType, std::string_view> depths{{UInt8, "8U"},   {Int8, "8S"},   {UInt16, "16U"},
                                                          {Int16, "16S"},  {Int32, "32S"}, {Float32, "32F"},
                                                          {Float64, "64F"}};
    writer.import("import cv2");
    writer.add("# Python has no Mat::convertTo. Adding zeros converts with the same saturate_cast.");
    writer.add(from == Float16 ? "row = cv2.convertFp16(x.reshape(1, -1).view(\"int16\"))"
                               : "row = x.reshape(1, -1)");
    const std::string sum = fmt::format("cv2.add(row, np.zeros_like(row), dtype=cv2.CV_{})",
                                        depths.at(to == Float16 ? Float32 : to));
    writer.add(fmt::format("theirs = {}.reshape(x.shape)",
                           to == Float16 ? "cv2.convertFp16(" + sum + ").view(\"float16\")" : sum));
}

void writeCaffe2Cast(Writer& writer, DType to) {
    writer.import("import torch\nfrom caffe2.python import core, workspace");
    writer.note("Caffe2 left PyTorch at version 2, and this script has not been tried on it.");
    writer.add(fmt::format(R"(workspace.FeedBlob("x", x)
workspace.RunOperatorOnce(core.CreateOperator("Cast", ["x"], ["y"], to=core.DataType.{}))
theirs = workspace.FetchBlob("y"){})",
                           onnxType(to).substr(std::strlen("TensorProto.")),
                           to == String ? ".astype(str)" : ""));
}

/// The filter as [span, span, C], with its taps spaced out and `value` of each.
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
    const bool flat = filter.dtype() == Bool;
    const Tensor kernel = spreadOut(filter, g, UInt8, [&](double weight) {
        if (!flat && weight != 0 && weight != -INFINITY)
            writer.note("OpenCV's filters are masks, so the script leaves the weights out.");
        return flat ? weight != 0 : weight != -INFINITY;
    });
    return fmt::format("cv2.{}(np.ascontiguousarray(plane), {}{})",
                       step.op == "erosion2d" ? "erode" : "dilate", writer.data("kernel", kernel).text,
                       channel);
}

std::string sciPyPlane(Writer& writer, const Step& step, const WindowGeometry& g, std::string_view channel) {
    writer.import("import scipy.ndimage");
    const Tensor& filter = writer.atPort(step, "filter");
    const bool flat = filter.dtype() == Bool;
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
    return fmt::format("scipy.ndimage.grey_{}(plane{}, mode=\"reflect\")",
                       step.op == "erosion2d" ? "erosion" : "dilation", arguments);
}

} // namespace

void writeArrayCast(Writer& writer, const Step& step) {
    const Tensor& x = writer.atPort(step, "x");
    const DType to = writer.result.reports.at(step.name).spec.dtype;
    const Likeness& likeness = *opOf(step).findLikeness(writer.framework);
    if (!writer.is("numpy") && (likeness.lacksInput(x.dtype()) || likeness.lacksResult(to)))
        fail("{} has no cast from {} to {}", writer.title(), nameOf(x.dtype()), nameOf(to));
    writer.rulesFor(step, {"to", "type_numbers", "straight_through"});
    writer.data("x", x);
    if (writer.is("numpy")) return writeNumPyCast(writer, x.dtype(), to);
    if (writer.is("opencv")) return writeOpenCvCast(writer, x.dtype(), to);
    writer.is("caffe2") ? writeCaffe2Cast(writer, to) : writeOnnxCast(writer, x.dtype(), to);
}

void writeArrayMorphology(Writer& writer, const Step& step) {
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
    if (op.findLikeness(writer.framework)->lacksInput(x.dtype())) {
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

} // namespace loupe::scripts
