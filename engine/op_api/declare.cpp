#include "engine/op_api/declare.h"

#include <algorithm>

namespace loupe {

Attribute attributeOf(AttributeType type, std::string name, std::string label, Default byDefault,
                      std::string help) {
    Attribute attribute{
        .name = std::move(name), .label = std::move(label), .type = type, .help = std::move(help)};
    if (auto* unset = std::get_if<Unset>(&byDefault)) {
        attribute.whenUnset = std::move(unset->meaning);
    } else {
        attribute.byDefault = std::get<Setting>(std::move(byDefault));
    }
    return attribute;
}

Attribute flagAttribute(std::string name, std::string label, bool byDefault, std::string help) {
    return attributeOf(AttributeType::Flag, std::move(name), std::move(label), byDefault, std::move(help));
}

Attribute numberAttribute(std::string name, std::string label, Default byDefault, Range range,
                          std::optional<Range> slider, std::string help) {
    Attribute attribute = attributeOf(AttributeType::Number, std::move(name), std::move(label),
                                      std::move(byDefault), std::move(help));
    attribute.range = range;
    attribute.slider = slider;
    return attribute;
}

Attribute integerAttribute(std::string name, std::string label, Default byDefault, Range range,
                           std::string help) {
    Attribute attribute = attributeOf(AttributeType::Integer, std::move(name), std::move(label),
                                      std::move(byDefault), std::move(help));
    attribute.range = range;
    return attribute;
}

Attribute integersAttribute(std::string name, std::string label, Default byDefault, Range range,
                            std::vector<int> lengths, std::string help) {
    Attribute attribute =
        integerAttribute(std::move(name), std::move(label), std::move(byDefault), range, std::move(help));
    attribute.type = AttributeType::Integers;
    attribute.lengths = std::move(lengths);
    return attribute;
}

Attribute choiceAttribute(std::string name, std::string label, Default byDefault, std::vector<Choice> choices,
                          std::string help) {
    Attribute attribute = attributeOf(AttributeType::Choice, std::move(name), std::move(label),
                                      std::move(byDefault), std::move(help));
    attribute.choices = std::move(choices);
    return attribute;
}

Attribute rare(Attribute attribute) {
    attribute.rare = true;
    return attribute;
}

Attribute wirable(Attribute attribute) {
    attribute.wirable = true;
    return attribute;
}

std::vector<DType> dtypesOtherThan(const std::vector<DType>& dtypes) {
    std::vector<DType> others;
    for (const DTypeInfo& info : allDTypes) {
        if (std::ranges::count(dtypes, info.dtype) == 0) others.push_back(info.dtype);
    }
    return others;
}

const TensorSpec& realInput(const InputSpecs& inputs, const std::string& port) {
    const TensorSpec& spec = inputs.at(port);
    if (!isReal(spec.dtype)) fail("{} must be bool, an integer or a float, got {}", port, nameOf(spec.dtype));
    return spec;
}

Shape broadcastPorts(const InputSpecs& inputs, const Words& ports) {
    std::vector<Shape> shapes;
    Words described;
    for (const std::string& port : ports) {
        shapes.push_back(inputs.at(port).shape);
        described.push_back(fmt::format("{} is {}", port, shapeText(shapes.back())));
    }
    if (const auto shape = broadcastShape(shapes)) return *shape;
    fail("shapes do not broadcast: {}; from the last axis, extents must be equal or 1",
         listed(described, "and"));
}

std::size_t checkedAxis(Index axis, int rank) {
    if (rank == 0) fail("x is a scalar, so it has no axis {}", axis);
    if (axis < -rank || axis >= rank) fail("axis must be from {} to {}, got {}", -rank, rank - 1, axis);
    return axis < 0 ? axis + rank : axis;
}

} // namespace loupe
