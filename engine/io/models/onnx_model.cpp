#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <set>

#include "engine/io/arrays/arrays.h"
#include "engine/io/models/onnx_edits.h"
#include "engine/io/models/readers.h"

namespace loupe::io {
namespace {

/// The tensors of a graph point into it.
using SharedModel = std::shared_ptr<const onnx::ModelProto>;

std::function<Tensor()> lazily(const SharedModel& owner, const onnx::TensorProto& tensor) {
    return [held = std::shared_ptr<const onnx::TensorProto>(owner, &tensor)] {
        const Buffer bytes = Buffer::allocate(held->ByteSizeLong());
        held->SerializeToArray(bytes.data(), static_cast<int>(bytes.bytes()));
        return within("constant " + excerpt(held->name()), [&] { return parseOnnxTensor(bytes).tensor; });
    };
}

std::optional<Setting> settingOf(const onnx::AttributeProto& attribute) {
    if (attribute.name() == "to" && onnxDTypeOf(attribute.i()))
        return std::string(nameOf(*onnxDTypeOf(attribute.i())));
    switch (attribute.type()) {
        case onnx::AttributeProto::FLOAT: return double{attribute.f()};
        case onnx::AttributeProto::INT: return std::int64_t{attribute.i()};
        case onnx::AttributeProto::STRING: return attribute.s();
        case onnx::AttributeProto::FLOATS:
            return std::vector<double>(attribute.floats().begin(), attribute.floats().end());
        case onnx::AttributeProto::INTS:
            return std::vector<double>(attribute.ints().begin(), attribute.ints().end());
        default: return std::nullopt;
    }
}

/// Returns nothing for a sparse or a string constant, which only a runtime reads.
std::function<Tensor()> valueOfConstant(const SharedModel& owner, const onnx::AttributeProto& attribute) {
    if (attribute.has_t()) return lazily(owner, attribute.t());
    Tensor value;
    if (attribute.name() == "value_float") {
        value = Tensor::scalar(DType::Float32, attribute.f());
    } else if (attribute.name() == "value_floats") {
        value = Tensor::ofNumbers(DType::Float32, {attribute.floats_size()},
                                  {attribute.floats().begin(), attribute.floats().end()});
    } else if (attribute.name() == "value_int") {
        value = {DType::Int64, {}, Buffer::copyOf(std::vector<Index>{attribute.i()})};
    } else if (attribute.name() == "value_ints") {
        value = {DType::Int64,
                 {attribute.ints_size()},
                 Buffer::copyOf(std::vector<Index>(attribute.ints().begin(), attribute.ints().end()))};
    } else {
        return nullptr;
    }
    return [value] { return value.detached(); };
}

/// Returns the tensors that the graph reads and does not define.
std::set<std::string> readGraph(const SharedModel& owner, const onnx::GraphProto& proto, Graph& graph) {
    for (const onnx::TensorProto& tensor : proto.initializer())
        graph.constants[tensor.name()] = lazily(owner, tensor);
    for (const onnx::ValueInfoProto& output : proto.output()) graph.outputs.push_back(output.name());
    std::set<std::string> outside(graph.outputs.begin(), graph.outputs.end());
    for (const onnx::NodeProto& stored : proto.node()) {
        const bool isStandard = stored.domain().empty() || stored.domain() == "ai.onnx";
        GraphNode node{stored.name(),
                       isStandard ? stored.op_type() : stored.domain() + '.' + stored.op_type(),
                       {stored.input().begin(), stored.input().end()},
                       {stored.output().begin(), stored.output().end()}};
        if (isStandard && stored.op_type() == "Constant" && stored.attribute_size() == 1 &&
            stored.output_size() == 1) {
            if (auto value = valueOfConstant(owner, stored.attribute(0))) {
                graph.constants[stored.output(0)] = std::move(value);
                continue;
            }
        }
        for (const onnx::AttributeProto& attribute : stored.attribute()) {
            if (const auto setting = settingOf(attribute)) node.attrs[attribute.name()] = *setting;
            if (attribute.has_t()) node.tensors[attribute.name()] = lazily(owner, attribute.t());
            if (!attribute.has_g()) continue;
            const auto body = std::make_shared<Graph>();
            std::ranges::copy(readGraph(owner, attribute.g(), *body), std::back_inserter(node.captured));
            node.bodies[attribute.name()] = body;
        }
        for (const std::string& name : node.reads()) outside.insert(name);
        graph.nodes.push_back(std::move(node));
    }
    for (const GraphNode& node : graph.nodes) {
        for (const std::string& name : node.outputs) outside.erase(name);
    }
    for (const auto& [name, value] : graph.constants) outside.erase(name);
    for (const onnx::ValueInfoProto& input : proto.input()) outside.erase(input.name());
    for (const onnx::SparseTensorProto& sparse : proto.sparse_initializer())
        outside.erase(sparse.values().name());
    graph.sortNodes();
    return outside;
}

std::size_t checkedNodeCount(const onnx::GraphProto& graph) {
    std::size_t count = graph.node_size();
    for (const onnx::NodeProto& node : graph.node()) {
        for (const onnx::AttributeProto& attribute : node.attribute()) {
            if (attribute.has_g()) count += checkedNodeCount(attribute.g());
        }
        requireNodeCount(count);
    }
    return count;
}

DeclaredTensor declarationOf(const onnx::ValueInfoProto& value) {
    const onnx::TypeProto_Tensor& type = value.type().tensor_type();
    DeclaredTensor declared{value.name(), onnxDTypeOf(type.elem_type())};
    if (type.has_shape()) declared.shape.emplace();
    for (const auto& extent : type.shape().dim())
        declared.shape->push_back(extent.dim_value() > 0 ? extent.dim_value() : -1);
    return declared;
}

} // namespace

bool looksLikeOnnxModel(std::string_view head) {
    // ir_version is followed by the producer, the domain, a version, a doc string, the graph or an opset.
    constexpr std::string_view secondTags = "\x12\x1A\x22\x28\x32\x3A\x42";
    return head.size() > 3 && head[0] == '\x08' && head[1] >= 3 && head[1] < 32 &&
           secondTags.find(head[2]) != secondTags.npos;
}

LoadedFile readOnnxModel(Source& source) {
    if (source.file.size() > INT32_MAX) fail("the model is over the limit of 2 GiB");
    const auto proto = std::make_shared<onnx::ModelProto>();
    const std::string bytes = source.readAll();
    const auto parsesWithin = [&](int levels) {
        google::protobuf::io::CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                      static_cast<int>(bytes.size()));
        stream.SetRecursionLimit(levels);
        return proto->ParseFromCodedStream(&stream) && stream.ConsumedEntireMessage();
    };
    // A subgraph is three messages deep, and a tensor's shape a few more.
    const bool isWhole = parsesWithin(3 * deepestGraph + 4);
    if (!isWhole && parsesWithin(30 * deepestGraph))
        fail("its subgraphs are nested over the limit of {} deep", deepestGraph);
    if (!isWhole || !proto->has_graph() || proto->opset_import().empty())
        fail(
            "it is not a whole ONNX model: the file is cut short or damaged, at {}; copy or download it "
            "again",
            counted(static_cast<Index>(source.file.size()), "byte"));
    checkedNodeCount(proto->graph());
    const auto model = std::make_shared<ModelGraph>();
    model->companions = embedExternalData(*proto, source);
    inlineFunctions(*proto);
    const std::set<std::string> undefined = readGraph(proto, proto->graph(), *model);
    if (!undefined.empty())
        fail("the graph reads {}, which nothing in it makes", excerpt(*undefined.begin()));

    model->framework = "onnxruntime";
    model->bytes = proto->ByteSizeLong();
    for (const onnx::OperatorSetIdProto& opset : proto->opset_import()) {
        if (opset.domain().empty() || opset.domain() == "ai.onnx") model->opset = opset.version();
    }
    for (const onnx::ValueInfoProto& input : proto->graph().input()) {
        if (!model->constants.contains(input.name())) model->inputs.push_back(declarationOf(input));
    }
    for (const onnx::ValueInfoProto& output : proto->graph().output())
        model->declaredOutputs.push_back(declarationOf(output));
    for (const auto& entry : proto->metadata_props()) model->metadata[entry.key()] = entry.value();
    model->serialise = [proto, graph = model.get()](const ModelPart& part) {
        return serialisedPart(*proto, *graph, part);
    };

    LoadedFile loaded{.kind = FileKind::Model, .format = "ONNX model", .model = model};
    loaded.notes.push_back(
        fmt::format("{}, opset {}", counted(std::ssize(model->nodes), "node"), model->opset));
    if (!proto->producer_name().empty()) loaded.notes.push_back("made by " + excerpt(proto->producer_name()));
    return loaded;
}

} // namespace loupe::io
