#include "engine/io/models/onnx_edits.h"

#include <algorithm>
#include <set>

#include "engine/io/arrays/arrays.h"
#include "engine/io/text/cells.h"

namespace loupe::io {
namespace {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

/// Tensors may lie in initializers, attributes, bodies and functions, so every field is looked at.
void forEachTensorIn(google::protobuf::Message& message,
                     const std::function<void(onnx::TensorProto&)>& visit) {
    if (message.GetDescriptor() == onnx::TensorProto::descriptor())
        return visit(static_cast<onnx::TensorProto&>(message));
    const google::protobuf::Reflection& reflection = *message.GetReflection();
    std::vector<const google::protobuf::FieldDescriptor*> fields;
    reflection.ListFields(message, &fields);
    for (const auto* field : fields) {
        if (!field->message_type() || field->message_type() == onnx::ValueInfoProto::descriptor()) continue;
        if (!field->is_repeated()) forEachTensorIn(*reflection.MutableMessage(&message, field), visit);
        for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i)
            forEachTensorIn(*reflection.MutableRepeatedMessage(&message, field, i), visit);
    }
}

/// This gives a function's nodes the names and attributes of one call.
class CallBinder {
public:
    CallBinder(const onnx::NodeProto& call, const onnx::FunctionProto& function, int number)
        : call_(call), prefix_(fmt::format("{}{}/", function.name(), number)) {
        for (int i = 0; i < function.input_size(); ++i)
            actual_[function.input(i)] = i < call.input_size() ? call.input(i) : "";
        for (int i = 0; i < std::min(function.output_size(), call.output_size()); ++i) {
            if (!call.output(i).empty()) actual_[function.output(i)] = call.output(i);
        }
    }

    void bind(onnx::NodeProto& node) const {
        rename(*node.mutable_name());
        for (std::string& name : *node.mutable_input()) rename(name);
        for (std::string& name : *node.mutable_output()) rename(name);
        auto own = std::exchange(*node.mutable_attribute(), {});
        for (onnx::AttributeProto& attribute : own) {
            if (attribute.has_g()) bind(*attribute.mutable_g());
            if (attribute.ref_attr_name().empty()) *node.add_attribute() = attribute;
            for (const onnx::AttributeProto& given : call_.attribute()) {
                if (given.name() == attribute.ref_attr_name())
                    (*node.add_attribute() = given).set_name(attribute.name());
            }
        }
    }

private:
    void rename(std::string& name) const {
        if (!name.empty()) name = actual_.contains(name) ? actual_.at(name) : prefix_ + name;
    }
    void bind(onnx::GraphProto& body) const {
        for (onnx::NodeProto& node : *body.mutable_node()) bind(node);
        for (onnx::TensorProto& tensor : *body.mutable_initializer()) rename(*tensor.mutable_name());
        for (auto* values : {body.mutable_input(), body.mutable_output(), body.mutable_value_info()}) {
            for (onnx::ValueInfoProto& value : *values) rename(*value.mutable_name());
        }
    }

    const onnx::NodeProto& call_;
    std::string prefix_;
    std::map<std::string, std::string> actual_;
};

struct Inliner {
    Nodes inlined(Nodes nodes, int depth) {
        if (depth > deepestGraph)
            fail("its functions and subgraphs are nested over the limit of {} deep", deepestGraph);
        Nodes result;
        for (onnx::NodeProto& node : nodes) {
            requireNodeCount(++nodesSeen);
            const auto called =
                std::ranges::find_if(model.functions(), [&](const onnx::FunctionProto& function) {
                    return function.name() == node.op_type() && function.domain() == node.domain();
                });
            if (called == model.functions().end()) {
                for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
                    if (attribute.has_g())
                        *attribute.mutable_g()->mutable_node() = inlined(attribute.g().node(), depth + 1);
                }
                result.Add(std::move(node));
                continue;
            }
            const CallBinder binder(node, *called, ++calls);
            Nodes body = called->node();
            for (onnx::NodeProto& inner : body) binder.bind(inner);
            result.MergeFrom(inlined(std::move(body), depth + 1));
        }
        return result;
    }

    const onnx::ModelProto& model;
    int calls = 0;
    int nodesSeen = 0;
};

void describe(onnx::ValueInfoProto& value, const std::string& name, const TensorSpec& spec) {
    value.set_name(name);
    onnx::TypeProto_Tensor& type = *value.mutable_type()->mutable_tensor_type();
    type.set_elem_type(onnxCodeOf(spec.dtype));
    type.mutable_shape();
    for (const Index extent : spec.shape) type.mutable_shape()->add_dim()->set_dim_value(extent);
}

} // namespace

std::vector<std::filesystem::path> embedExternalData(onnx::ModelProto& model, Source& source) {
    std::set<std::filesystem::path> locations;
    std::uint64_t total = source.file.size();
    forEachTensorIn(model, [&](onnx::TensorProto& tensor) {
        if (tensor.data_location() != onnx::TensorProto::EXTERNAL) return;
        std::map<std::string, std::string> entries;
        for (const auto& entry : tensor.external_data()) entries[entry.key()] = entry.value();
        const std::string& location = entries["location"];
        const std::filesystem::path path = companionOf(source.path, location);
        within("its weights in " + excerpt(location), [&] {
            const InputFile file(path);
            const auto offset = static_cast<std::uint64_t>(integerIn(entries["offset"]).value_or(0));
            const auto length = static_cast<std::uint64_t>(
                integerIn(entries["length"]).value_or(static_cast<Index>(file.size() - offset)));
            if (offset > file.size() || length > file.size() - offset) fail("the file is cut short");
            if ((total += length) > INT32_MAX) fail("the model is over the limit of 2 GiB");
            source.advance(0, 0);
            tensor.mutable_raw_data()->resize(length);
            file.read(offset, tensor.mutable_raw_data()->data(), length);
        });
        tensor.clear_external_data();
        tensor.clear_data_location();
        locations.insert(std::filesystem::path(location).lexically_normal());
    });
    return {locations.begin(), locations.end()};
}

void inlineFunctions(onnx::ModelProto& model) {
    if (model.functions().empty()) return;
    Nodes& nodes = *model.mutable_graph()->mutable_node();
    nodes = Inliner{model}.inlined(std::move(nodes), 0);
    for (const onnx::FunctionProto& function : model.functions()) {
        for (const onnx::OperatorSetIdProto& used : function.opset_import()) {
            if (std::ranges::count(model.opset_import(), used.domain(), &onnx::OperatorSetIdProto::domain) ==
                0)
                *model.add_opset_import() = used;
        }
    }
    model.clear_functions();
}

std::string serialisedPart(const onnx::ModelProto& model, const ModelGraph& graph, const ModelPart& part) {
    onnx::ModelProto cut;
    // Before version 4, every initializer had to be listed as an input too.
    cut.set_ir_version(std::max<std::int64_t>(model.ir_version(), 4));
    *cut.mutable_opset_import() = model.opset_import();
    onnx::GraphProto& body = *cut.mutable_graph();
    body.set_name(model.graph().name());

    Words given;
    for (const auto& [name, spec] : part.inputs) describe(*body.add_input(), given.emplace_back(name), spec);
    std::set<std::string> needed(part.outputs.begin(), part.outputs.end()), made;
    const std::vector<bool> behind = graph.nodesBehind(part.outputs, given);
    for (std::size_t place = 0; place < behind.size(); ++place) {
        if (!behind[place]) continue;
        for (const std::string& name : graph.nodes[place].reads()) needed.insert(name);
        made.insert(graph.nodes[place].outputs.begin(), graph.nodes[place].outputs.end());
    }
    made.erase("");
    for (const std::string& name : given) needed.erase(name);
    for (const std::string& name : needed) {
        if (graph.findInput(name)) fail("the network also needs its input {}", excerpt(name));
        if (graph.constants.contains(name)) made.insert(name);
    }
    for (const std::string& name : part.outputs) {
        if (!made.contains(name) && std::ranges::count(given, name) == 0)
            throw Error(unknownTensor(graph, name));
        body.add_output()->set_name(name);
    }

    for (const onnx::NodeProto& node : model.graph().node()) {
        if (std::ranges::none_of(node.output(), [&](const std::string& name) { return made.contains(name); }))
            continue;
        // A node with several outputs may be needed although one of them is fed.
        for (std::string& name : *(*body.add_node() = node).mutable_output()) {
            if (std::ranges::count(given, name) > 0) name += "/unused";
        }
    }
    for (const onnx::TensorProto& tensor : model.graph().initializer()) {
        if (needed.contains(tensor.name())) *body.add_initializer() = tensor;
    }
    *body.mutable_sparse_initializer() = model.graph().sparse_initializer();
    return cut.SerializeAsString();
}

} // namespace loupe::io
