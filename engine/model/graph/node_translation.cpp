#include "engine/model/graph/node_translation.h"

#include <algorithm>

namespace loupe {
namespace {

/// Exporters name most tensors by a number or a path, which says less than the op does.
std::string stemFor(const GraphNode& node) {
    const std::string name = node.outputs.empty() ? "" : node.outputs.front();
    const bool readsWell =
        name.size() > 2 && name.size() <= 24 && name == plainName(name) && name.find("tmp") == name.npos &&
        std::ranges::none_of(name, [](unsigned char byte) { return std::isdigit(byte) != 0; });
    return readsWell ? name : "";
}

Index clampedInteger(double number) {
    if (std::isnan(number)) fail("it has NaN for a whole number");
    return static_cast<Index>(std::clamp(number, -0x1p62, 0x1p62));
}

} // namespace

NodeTranslation::NodeTranslation(Tracer& tracer, const ModelGraph& graph, const GraphNode& translated,
                                 std::vector<std::optional<Traced>> inputs)
    : model(graph),
      node(translated),
      tracer_(tracer),
      inputs_(std::move(inputs)),
      stem_(stemFor(translated)) {}

const Traced& NodeTranslation::operator[](std::size_t input) const {
    if (!has(input)) fail("it lacks input {}", input);
    return *inputs_[input];
}

double NodeTranslation::number(std::string_view attribute, double otherwise) const {
    const auto found = node.attrs.find(attribute);
    return found == node.attrs.end() ? otherwise : numberIn(found->second).value_or(otherwise);
}

Index NodeTranslation::integer(std::string_view attribute, Index otherwise) const {
    return clampedInteger(number(attribute, static_cast<double>(otherwise)));
}

std::string NodeTranslation::word(std::string_view attribute, std::string otherwise) const {
    const auto found = node.attrs.find(attribute);
    return found == node.attrs.end() ? std::move(otherwise) : settingText(found->second);
}

std::vector<double> NodeTranslation::list(std::string_view attribute) const {
    const auto found = node.attrs.find(attribute);
    if (found == node.attrs.end()) return {};
    const auto* numbers = std::get_if<std::vector<double>>(&found->second);
    return numbers ? *numbers : std::vector{number(attribute, 0)};
}

std::optional<Traced> NodeTranslation::parameter(std::string_view attribute, std::size_t input) const {
    if (has(input)) return inputs_[input];
    if (!node.attrs.contains(attribute)) return std::nullopt;
    const std::vector<double> numbers = list(attribute);
    return tracedConstant(Tensor::ofNumbers(DType::Float64, {std::ssize(numbers)}, numbers));
}

Traced NodeTranslation::add(const std::string& op, const TracedPorts& inputs, const Settings& attrs) {
    return tracer_.add(stem_, op, inputs, attrs);
}

TracedList NodeTranslation::add(const std::string& op, const TracedPorts& inputs, const Settings& attrs,
                                const Words& outputs) {
    return tracer_.add(stem_, op, inputs, attrs, outputs);
}

TracedList NodeTranslation::addWired(const std::string& op, TracedPorts inputs, const TracedPorts& wirables,
                                     Settings attrs, const Words& outputs) {
    for (const auto& [name, value] : wirables) {
        const Attribute& attribute = *findOp(op)->findAttribute(name);
        if (value.isConstant()) {
            attrs[name] = attribute.validated(settingIn(value.tensor, attribute));
        } else {
            inputs[name] = value;
        }
    }
    return add(op, inputs, attrs, outputs);
}

Traced NodeTranslation::cast(const Traced& x, DType to) {
    return x.dtype() == to ? x : add("cast", {{"x", x}}, {{"to", std::string(nameOf(to))}});
}

Traced NodeTranslation::shapeOf(const Traced& x) {
    return asIndices(x.hasFixedShape ? integerList({x.shape().begin(), x.shape().end()})
                                     : add("shape", {{"x", x}}));
}

Traced NodeTranslation::concat(const TracedList& parts, Index axis) {
    if (parts.size() == 1) return parts.front();
    TracedPorts ports;
    for (const Traced& part : parts) ports.emplace(fmt::format("x{}", ports.size() + 1), part);
    return add("concat", ports, {{"axis", axis}, {"count", std::ssize(parts)}});
}

std::vector<double> constantNumbers(const Traced& value) {
    if (!value.isConstant() || !isReal(value.dtype()))
        fail("one of its parameters is computed while the graph runs");
    std::vector<double> numbers;
    for (Index i = 0; i < value.tensor.size(); ++i) numbers.push_back(value.tensor.number(i));
    return numbers;
}

Index constantInteger(const Traced& value) {
    const std::vector<double> numbers = constantNumbers(value);
    if (numbers.size() != 1) fail("it has {} where one number belongs", specText(value.tensor.spec()));
    return clampedInteger(numbers.front());
}

Traced integerList(const std::vector<double>& numbers) {
    std::vector<Index> integers;
    std::ranges::transform(numbers, std::back_inserter(integers), clampedInteger);
    return tracedConstant({DType::Int64, {std::ssize(integers)}, Buffer::copyOf(integers)});
}

const OpRow* rowFor(const ModelGraph& model, const GraphNode& node) {
    static const std::vector<OpRow> table = [] {
        std::vector<OpRow> rows;
        for (const auto part : {arithmeticRows, shapeRows, selectionRows})
            std::ranges::copy(part(), std::back_inserter(rows));
        return rows;
    }();
    const auto found = std::ranges::find_if(table, [&](const OpRow& row) {
        return std::ranges::count(model.opset > 0 ? row.onnx : row.tensorflow, node.op) > 0;
    });
    return found == table.end() ? nullptr : &*found;
}

} // namespace loupe
