#pragma once

#include <onnx/onnx_pb.h>

#include "engine/analysis/runs.h"
#include "engine/io/arrays/arrays.h"
#include "engine/model/open_model.h"
#include "tests/engine/pipeline.h"
#include "tests/io/scratch.h"

// The suites that open models build their own small ones with these.
namespace loupe::testing {

/// Builds an ONNX model, or the body of an If, a Loop or a function.
class OnnxBuilder {
public:
    OnnxBuilder() {
        model.set_ir_version(8);
        model.add_opset_import()->set_version(13);
        graph().set_name("test");
    }

    /// An extent of -1 is left open.
    OnnxBuilder& input(const std::string& name, DType dtype, const Shape& shape) {
        onnx::TypeProto_Tensor& type = declare(*graph().add_input(), name, dtype);
        type.mutable_shape();
        for (const Index extent : shape) {
            auto& dimension = *type.mutable_shape()->add_dim();
            if (extent >= 0) dimension.set_dim_value(extent);
        }
        return *this;
    }
    OnnxBuilder& output(const std::string& name, DType dtype = DType::Float32) {
        declare(*graph().add_output(), name, dtype);
        return *this;
    }
    OnnxBuilder& constant(const std::string& name, const Tensor& value) {
        onnx::TensorProto& stored = *graph().add_initializer();
        stored.set_name(name);
        stored.set_data_type(io::onnxCodeOf(value.dtype()));
        for (const Index extent : value.shape()) stored.add_dims(extent);
        const auto bytes = value.values<char>();
        stored.set_raw_data(bytes.data(), bytes.size());
        return *this;
    }
    OnnxBuilder& constant(const std::string& name, DType dtype, const Shape& shape,
                          const std::vector<double>& values) {
        return constant(name, Tensor::ofNumbers(dtype, shape, values));
    }
    OnnxBuilder& node(const std::string& op, const Words& inputs, const std::string& result,
                      const std::map<std::string, std::variant<int, Shape>>& attrs = {}) {
        onnx::NodeProto& added = *graph().add_node();
        added.set_op_type(op);
        for (const std::string& name : inputs) added.add_input(name);
        added.add_output(result);
        for (const auto& [name, value] : attrs) {
            if (const int* number = std::get_if<int>(&value)) {
                attribute(name, onnx::AttributeProto::INT).set_i(*number);
            } else {
                const Shape& list = std::get<Shape>(value);
                attribute(name, onnx::AttributeProto::INTS).mutable_ints()->Add(list.begin(), list.end());
            }
        }
        return *this;
    }
    OnnxBuilder& cast(const std::string& source, const std::string& result, DType to) {
        return node("Cast", {source}, result, {{"to", io::onnxCodeOf(to)}});
    }
    /// Adds a 1×1 convolution to one channel, which only a runtime can run.
    OnnxBuilder& conv(const std::string& source, const std::string& result,
                      const std::vector<double>& weights, DType dtype = DType::Float32) {
        return constant(result + "_weights", dtype, {1, std::ssize(weights), 1, 1}, weights)
            .node("Conv", {source, result + "_weights"}, result, {{"kernel_shape", Shape{1, 1}}});
    }
    /// Gives the last node a body.
    OnnxBuilder& body(const std::string& name, const OnnxBuilder& inner) {
        *attribute(name, onnx::AttributeProto::GRAPH).mutable_g() = inner.model.graph();
        return *this;
    }
    OnnxBuilder& metadata(const std::string& key, const std::string& value) {
        auto& entry = *model.add_metadata_props();
        entry.set_key(key);
        entry.set_value(value);
        return *this;
    }

    onnx::GraphProto& graph() { return *model.mutable_graph(); }
    onnx::NodeProto& lastNode() { return *graph().mutable_node(graph().node_size() - 1); }
    onnx::AttributeProto& attribute(const std::string& name, onnx::AttributeProto::AttributeType type) {
        onnx::AttributeProto& added = *lastNode().add_attribute();
        added.set_name(name);
        added.set_type(type);
        return added;
    }

    /// Each file has a new name, so that no cache takes it for an earlier one.
    Source saved(const Scratch& scratch, const std::string& folder = ".") const {
        static int count = 0;
        return {scratch.write(model.SerializeAsString(), fmt::format("{}/model{}.onnx", folder, ++count))
                    .lexically_normal()};
    }

    onnx::ModelProto model;

private:
    static onnx::TypeProto_Tensor& declare(onnx::ValueInfoProto& value, const std::string& name,
                                           DType dtype) {
        value.set_name(name);
        onnx::TypeProto_Tensor& type = *value.mutable_type()->mutable_tensor_type();
        type.set_elem_type(io::onnxCodeOf(dtype));
        return type;
    }
};

inline Tensor tensorIn(const Experiment& experiment, const std::string& name,
                       const Executor& executor = sharedExecutor()) {
    const Reference reference = Reference::parse(name);
    return requireTensor(experiment, executor.run({experiment, {}, {reference}}), reference);
}

/// Returns each detection's corners, score and class, as in "1 2 3 4 0.5 7 | ...".
inline QString detectionsIn(const Experiment& experiment) {
    const Tensor boxes = tensorIn(experiment, "detections.boxes"),
                 scores = tensorIn(experiment, "detections.scores"),
                 classes = tensorIn(experiment, "detections.classes");
    std::string text;
    for (Index i = 0; i < scores.size(); ++i) {
        if (i > 0) text += " | ";
        for (Index k = 0; k < 4; ++k) text += fmt::format("{:.5g} ", boxes.number(4 * i + k));
        text += fmt::format("{:.4g} {}", scores.number(i), elementText(classes, i));
    }
    return QString::fromStdString(text);
}

/// A planted model gives the same outputs for any photo. It takes 96×64, and its photo is 192×96, so a point
/// (x, y) is in the photo at (2x, 2y − 16) if letterboxed, (2x, 2y) if padded from the top left, and
/// (2x, 1.5y) if stretched.
namespace planted {

inline constexpr Index fedWidth = 96, fedHeight = 64;

using Row = std::vector<double>;
using Table = std::vector<Row>;
using Outputs = std::vector<std::pair<std::string, Tensor>>;

inline Source photo() {
    return {.literal = Tensor::zeros(DType::UInt8, {96, 192, 3})};
}

inline Row operator+(Row first, const Row& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

/// Returns [1, rows, columns].
inline Tensor byRows(const Table& table) {
    Row values;
    for (const Row& row : table) values.insert(values.end(), row.begin(), row.end());
    return Tensor::ofNumbers(DType::Float32, {1, std::ssize(table), std::ssize(table.front())}, values);
}

/// Returns [1, columns, rows].
inline Tensor byColumns(const Table& table) {
    Table turned(table.front().size());
    for (const Row& row : table) {
        for (std::size_t i = 0; i < row.size(); ++i) turned[i].push_back(row[i]);
    }
    return byRows(turned);
}

/// Returns decoded rows for strides 8, 16 and 32: each cell's own cxcywh, and then `rest`.
inline Table background(const Row& rest, int anchors = 1) {
    Table table;
    for (const double stride : {8, 16, 32}) {
        for (int anchor = 0; anchor < anchors; ++anchor) {
            for (double y = stride / 2; y < fedHeight; y += stride) {
                for (double x = stride / 2; x < fedWidth; x += stride)
                    table.push_back(Row{x, y, stride, stride} + rest);
            }
        }
    }
    return table;
}

/// The outputs depend on a convolution times 0, so that there is a network step.
inline OnnxBuilder modelGiving(const Outputs& outputs, const Shape& fed = {1, 3, fedHeight, fedWidth}) {
    OnnxBuilder builder;
    builder.input("images", DType::Float32, fed)
        .conv("images", "features", {1, 1, 1})
        .node("ReduceMax", {"features"}, "strongest", {{"keepdims", 0}})
        .constant("zero", DType::Float32, {}, {0})
        .node("Mul", {"strongest", "zero"}, "nothing");
    for (const auto& [name, value] : outputs)
        builder.cast("nothing", name + "_zero", value.dtype())
            .constant(name + "_planted", value)
            .node("Add", {name + "_zero", name + "_planted"}, name)
            .output(name, value.dtype());
    return builder;
}

} // namespace planted
} // namespace loupe::testing
