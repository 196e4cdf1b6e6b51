#include <cstring>

#include "engine/export/scripts/dialect.h"
#include "engine/ops/cast/hooks.h"

namespace loupe::ops::cast {
namespace {

using namespace scripts;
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
    // NumPy holds what it lacks as float32, which is exact so long as the cast back does not saturate.
    std::vector<DType> chain{numPyLacks(from) ? Float32 : from};
    if (numPyLacks(from)) chain.push_back(from);
    chain.push_back(to);
    if (numPyLacks(to)) chain.push_back(Float32);
    writer.add("nodes = [");
    for (std::size_t i = 1; i < chain.size(); ++i) {
        writer.add(fmt::format(R"(    helper.make_node("Cast", ["t{}"], ["t{}"], to={}{}),)", i - 1, i,
                               onnxType(chain[i]),
                               i == 1 && numPyLacks(from) && sizeOf(from) == 1 ? ", saturate=0" : ""));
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

void writeArrayCast(Writer& writer, const Step& step) {
    const Tensor& x = writer.atPort(step, "x");
    const DType to = writer.result.reports.at(step.name).spec.dtype;
    const FrameworkRules& rules = *opOf(step).findFramework(writer.framework);
    if (!writer.is("numpy") && (rules.lacksInput(x.dtype()) || rules.lacksResult(to)))
        fail("{} has no cast from {} to {}", writer.title(), nameOf(x.dtype()), nameOf(to));
    writer.rulesFor(step, {"to", "type_numbers", "straight_through"});
    writer.data("x", x);
    if (writer.is("numpy")) return writeNumPyCast(writer, x.dtype(), to);
    if (writer.is("opencv")) return writeOpenCvCast(writer, x.dtype(), to);
    writer.is("caffe2") ? writeCaffe2Cast(writer, to) : writeOnnxCast(writer, x.dtype(), to);
}

std::string expression(Dialect& dialect, const StepCall& call) {
    const Value& x = call.operand("x");
    const DType to = dialect.writer.result.reports.at(call.step.name).spec.dtype;
    if (call.result.dtype != to || (to == String) != (x.spec.dtype == String))
        fail("{} has no cast from {} to {}", dialect.writer.title(), nameOf(x.spec.dtype), nameOf(to));
    dialect.writer.rulesFor(call.step, {"to", "type_numbers"});
    return dialect.cast(x, to).text;
}

} // namespace

ScriptHooks scriptHooks() {
    return {.expression = expression,
            .write = writeArrayCast,
            .defaultFramework = [](const Experiment&, const Step&) { return std::string("numpy"); }};
}

} // namespace loupe::ops::cast
