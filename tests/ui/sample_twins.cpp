#include "tests/ui/sample_twins.h"

#include <onnx/onnx_pb.h>

#include <fstream>

#include "engine/words.h"
#include "kernels/error.h"

namespace loupe {
namespace {

onnx::ModelProto sampleDetector() {
    onnx::ModelProto model;
    std::ifstream file(SOURCE_DIR "/datasets/coin-detector.onnx", std::ios::binary);
    if (!model.ParseFromIstream(&file)) fail("cannot read the sample detector");
    return model;
}

void write(const onnx::ModelProto& model, const std::string& path) {
    std::ofstream file(path, std::ios::binary);
    if (!model.SerializeToOstream(&file)) fail("cannot write {}", path);
}

void addNode(onnx::GraphProto& graph, const std::string& op, const Words& inputs, const std::string& output) {
    onnx::NodeProto& node = *graph.add_node();
    node.set_op_type(op);
    for (const std::string& input : inputs) node.add_input(input);
    node.add_output(output);
}

void addWeights(onnx::GraphProto& graph, const std::string& name, const std::vector<int>& shape,
                float value) {
    onnx::TensorProto& weights = *graph.add_initializer();
    weights.set_name(name);
    weights.set_data_type(onnx::TensorProto::FLOAT);
    int count = 1;
    for (const int extent : shape) {
        weights.add_dims(extent);
        count *= extent;
    }
    weights.mutable_float_data()->Resize(count, value);
}

} // namespace

void writeClippedDetector(const std::string& path) {
    onnx::ModelProto model = sampleDetector();
    onnx::GraphProto& graph = *model.mutable_graph();
    const auto nodes = graph.node();
    graph.clear_node();
    onnx::TensorProto& zero = *graph.add_initializer();
    zero.set_name("zero");
    zero.set_data_type(onnx::TensorProto::UINT8);
    zero.add_int32_data(0);
    int rounded = 0;
    for (const onnx::NodeProto& node : nodes) {
        *graph.add_node() = node;
        if (node.op_type() != "Relu") continue;
        const std::string& name = node.output(0);
        graph.mutable_node()->rbegin()->set_output(0, name + "_float");
        addWeights(graph, name + "_scale", {}, ++rounded == 5 ? 0.001F : 0.05F);
        addNode(graph, "QuantizeLinear", {name + "_float", name + "_scale", "zero"}, name + "_bytes");
        addNode(graph, "DequantizeLinear", {name + "_bytes", name + "_scale", "zero"}, name);
    }
    write(model, path);
}

void writeLargeDetector(const std::string& path) {
    constexpr int side = 7900;
    onnx::ModelProto model = sampleDetector();
    onnx::GraphProto& graph = *model.mutable_graph();
    graph.mutable_node()->rbegin()->set_output(0, "unchanged");
    addWeights(graph, "widening", {3, side}, 1);
    addWeights(graph, "large", {side, side}, 1e-4F);
    addWeights(graph, "narrowing", {side, 1}, 0);
    addNode(graph, "GlobalAveragePool", {graph.input(0).name()}, "pooled");
    addNode(graph, "Flatten", {"pooled"}, "colour");
    addNode(graph, "MatMul", {"colour", "widening"}, "wide");
    addNode(graph, "MatMul", {"wide", "large"}, "mixed");
    addNode(graph, "MatMul", {"mixed", "narrowing"}, "zero");
    addNode(graph, "Add", {"unchanged", "zero"}, graph.output(0).name());
    write(model, path);
}

} // namespace loupe
