#include <google/protobuf/stubs/strutil.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "engine/io/json.h"
#include "engine/io/models/model_graph.h"
#include "engine/io/models/readers.h"
#include "engine/io/text/cells.h"

namespace loupe::io {
namespace {

/// Protocol buffers write a 64-bit integer as a string, and an infinity as a word.
double protoNumber(const Json& value) {
    if (!value.is_string()) return value.get<double>();
    const auto text = value.get<std::string>();
    if (text.ends_with("Infinity")) return text.starts_with('-') ? -INFINITY : INFINITY;
    const std::optional<Index> integer = integerIn(text);
    if (!integer) fail("expected a number, got {}", excerpt(text));
    return static_cast<double>(*integer);
}

/// TF.js has one float and one integer dtype, and reads the wider ones as those.
std::optional<DType> tfjsDType(const Json& type) {
    const std::string name = type.is_string() ? type.get<std::string>() : jsonText(type);
    if (name == "DT_BOOL" || name == "10") return DType::Bool;
    if (name == "DT_FLOAT" || name == "DT_DOUBLE" || name == "DT_HALF" || name == "1" || name == "2")
        return DType::Float32;
    if (name.find("INT") != name.npos || name == "3" || name == "4" || name == "9") return DType::Int32;
    return std::nullopt;
}

std::optional<Setting> settingOfAttr(const Json& attr) {
    if (attr.contains("i"))
        return static_cast<std::int64_t>(std::clamp(protoNumber(attr["i"]), -0x1p62, 0x1p62));
    if (attr.contains("f")) return protoNumber(attr["f"]);
    if (attr.contains("b")) return std::int64_t{attr["b"].get<bool>()};
    if (attr.contains("type") && tfjsDType(attr["type"]))
        return std::string(nameOf(*tfjsDType(attr["type"])));
    if (attr.contains("s")) {
        std::string text;
        if (attr["s"].is_string()) google::protobuf::Base64Unescape(attr["s"].get<std::string>(), &text);
        for (const Json& byte : attr["s"].is_array() ? attr["s"] : Json::array()) text += byte.get<char>();
        return text;
    }
    if (!attr.contains("list")) return std::nullopt;
    std::vector<double> numbers;
    for (const Json& entry : attr["list"].value("i", Json::array())) numbers.push_back(protoNumber(entry));
    return numbers;
}

/// A node's first output goes by the node's own name.
std::string tensorNamed(std::string name) {
    if (name.ends_with(":0")) name.resize(name.size() - 2);
    return name;
}

DeclaredTensor placeholderOf(const std::string& name, const Json& attrs) {
    DeclaredTensor declared{name, tfjsDType(attrs.at("dtype").at("type"))};
    const Json shape = attrs.value(Json::json_pointer("/shape/shape"), Json{{"unknownRank", true}});
    if (shape.contains("unknownRank")) return declared;
    declared.shape.emplace();
    for (const Json& extent : shape.value("dim", Json::array()))
        declared.shape->push_back(static_cast<Index>(
            std::clamp<double>(protoNumber(extent.value("size", Json(0))), -1, maxElements)));
    return declared;
}

void readNode(const Json& stored, ModelGraph& model) {
    GraphNode node{stored.at("name").get<std::string>(), stored.at("op").get<std::string>()};
    const Json attrs = stored.value("attr", Json::object());
    const std::string& kind = node.op;
    if (kind == "Const" || kind == "NoOp") return;
    if (kind == "Placeholder") return model.inputs.push_back(placeholderOf(node.name, attrs));
    for (const Json& input : stored.value("input", Json::array())) {
        // A control input only orders the work.
        if (!input.get<std::string>().starts_with('^'))
            node.inputs.push_back(tensorNamed(input.get<std::string>()));
    }
    for (const auto& attr : attrs.items()) {
        if (const auto setting = settingOfAttr(attr.value())) node.attrs[attr.key()] = *setting;
    }
    node.outputs = {node.name};
    model.nodes.push_back(std::move(node));
}

/// The file does not list a node's outputs, so each has those that something reads.
void addReadOutputs(ModelGraph& model) {
    constexpr Index mostOutputs = 1024;
    std::map<std::string, GraphNode*> nodes;
    Words read = model.outputs;
    for (GraphNode& node : model.nodes) {
        nodes[node.name] = &node;
        read.insert(read.end(), node.inputs.begin(), node.inputs.end());
    }
    for (const std::string& tensor : read) {
        if (model.constants.contains(tensor) || model.findInput(tensor) || nodes.contains(tensor)) continue;
        const std::size_t colon = tensor.rfind(':');
        const auto node = nodes.find(tensor.substr(0, colon));
        const Index number = node == nodes.end() ? -1 : integerIn(tensor.substr(colon + 1)).value_or(-1);
        if (number < 0 || number >= mostOutputs)
            fail("the graph reads {}, which nothing in it makes", excerpt(tensor));
        Words& outputs = node->second->outputs;
        while (std::ssize(outputs) <= number)
            outputs.push_back(fmt::format("{}:{}", node->first, outputs.size()));
    }
}

void findOutputs(const Json& root, ModelGraph& model) {
    const Json outputs =
        root.value(Json::json_pointer("/signature/outputs"),
                   root.value(Json::json_pointer("/userDefinedMetadata/signature/outputs"), Json::object()));
    for (const auto& output : outputs.items()) {
        const std::string tensor = tensorNamed(output.value().value("name", output.key())),
                          key = tensorNamed(output.key());
        const bool isFree = !model.producerOf(key) && !model.findInput(key) && !model.constants.contains(key);
        if (key != tensor && isFree) model.nodes.push_back({key, "Identity", {tensor}, {key}});
        model.outputs.push_back(isFree ? key : tensor);
    }
    if (!outputs.empty()) return;
    std::set<std::string> read;
    for (const GraphNode& node : model.nodes) {
        for (const std::string& input : node.inputs) read.insert(input.substr(0, input.rfind(':')));
    }
    for (const GraphNode& node : model.nodes) {
        if (!read.contains(node.name)) model.outputs.push_back(node.name);
    }
}

/// Takes one weight off the front of `bytes`.
Tensor takeWeight(const Json& entry, std::string_view& bytes) {
    const auto dtypeIn = [](const Json& object) {
        const std::optional<DType> dtype = dtypeNamed(object.at("dtype").get<std::string>());
        if (!dtype) fail("a weight has the unknown dtype {}", jsonExcerpt(object["dtype"]));
        return *dtype;
    };
    const auto take = [&](std::size_t count) {
        if (count > bytes.size())
            fail("its weight shards are cut short, within {}", jsonExcerpt(entry.at("name")));
        return std::exchange(bytes, bytes.substr(count)).substr(0, count);
    };
    const auto shape = entry.at("shape").get<Shape>();
    const Json quantization = entry.value("quantization", Json());
    const DType dtype = dtypeIn(entry), stored = quantization.is_null() ? dtype : dtypeIn(quantization);
    const std::size_t size = checkedBytes(stored, shape);
    if (stored == DType::String) {
        Words texts;
        while (std::ssize(texts) < elementCount(shape)) {
            std::uint32_t length = 0;
            std::memcpy(&length, take(sizeof length).data(), sizeof length);
            texts.emplace_back(take(length));
        }
        return Tensor::ofStrings(shape, texts);
    }
    const std::string_view raw = take(size);
    const Tensor values(stored == DType::Bool ? DType::UInt8 : stored, shape,
                        Buffer::copyOf(std::vector<char>(raw.begin(), raw.end())));
    if (values.dtype() == dtype) return values;
    if (!isReal(dtype)) fail("a weight of {} cannot be quantised", nameOf(dtype));
    const double scale = quantization.is_null() ? 1 : quantization.value("scale", 1.0),
                 lowest = quantization.is_null() ? 0 : quantization.value("min", 0.0);
    std::vector<double> numbers(values.size());
    for (Index i = 0; i < values.size(); ++i) {
        const double number = values.number(i) * scale + lowest;
        numbers[i] = isFloat(dtype) ? number : std::isfinite(number) ? std::round(number) : 0;
    }
    return Tensor::ofNumbers(dtype, shape, numbers);
}

void readWeights(const Json& group, ModelGraph& model, Source& source) {
    std::string shards;
    for (const Json& path : group.at("paths")) {
        source.advance(0, 0);
        shards += within("its weights", [&] {
            const std::filesystem::path shard = companionOf(source.path, path.get<std::string>());
            std::error_code absent;
            if (const auto size = file_size(shard, absent);
                !absent && model.bytes + shards.size() + size > INT32_MAX)
                fail("the model is over the limit of 2 GiB");
            return readWholeFile(shard);
        });
        model.companions.push_back(std::filesystem::path(path.get<std::string>()).lexically_normal());
    }
    model.bytes += shards.size();
    std::string_view rest = shards;
    for (const Json& entry : group.at("weights"))
        model.constants[entry.at("name").get<std::string>()] = [weight = takeWeight(entry, rest)] {
            return weight.detached();
        };
}

} // namespace

LoadedFile readTfjsModel(const std::string& text, Source& source) try {
    const Json root = parseJson(text);
    if (!root.at("modelTopology").contains("node"))
        fail("it is a TF.js layers model; convert it with --output_format tfjs_graph_model, or to ONNX");
    requireNodeCount(root["modelTopology"]["node"].size());
    const auto model = std::make_shared<ModelGraph>();
    model->framework = "tfjs";
    for (const Json& group : root.value("weightsManifest", Json::array())) readWeights(group, *model, source);
    for (const Json& node : root["modelTopology"]["node"]) readNode(node, *model);
    findOutputs(root, *model);
    addReadOutputs(*model);
    model->sortNodes();
    for (const std::string& output : model->outputs) model->declaredOutputs.push_back({output});
    return {.kind = FileKind::Model,
            .format = "TF.js graph model",
            .model = model,
            .notes = {counted(std::ssize(model->nodes), "node")}};
} catch (const Json::exception& error) {
    const std::string_view message = error.what();
    fail("it is a damaged TF.js model: {}", message.substr(message.find("] ") + 2, 200));
}

} // namespace loupe::io
