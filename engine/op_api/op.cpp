#include "engine/op_api/op.h"

#include <algorithm>

#include "kernels/error.h"

namespace loupe {
namespace {

template <class T>
const T* findBy(const std::vector<T>& elements, std::string_view name, std::string T::*member) {
    const auto found = std::ranges::find(elements, name, member);
    return found == elements.end() ? nullptr : &*found;
}

} // namespace

Settings FrameworkRules::rulesFor(const Settings& own) const {
    const auto found = std::ranges::find_if(cases, [&](const Case& each) { return each.applies(own); });
    return found == cases.end() ? rules : found->rules;
}

bool FrameworkRules::lacksResult(DType dtype) const {
    return std::ranges::count(lacks, dtype) > 0;
}

bool FrameworkRules::lacksInput(DType dtype) const {
    return lacksResult(dtype) || std::ranges::count(lacksAsInput, dtype) > 0;
}

const Port* Signature::findPort(std::string_view port) const {
    return findBy(ports, port, &Port::name);
}

const Attribute* Op::findAttribute(std::string_view attribute) const {
    return findBy(attributes, attribute, &Attribute::name);
}

const FrameworkRules* Op::findFramework(std::string_view framework) const {
    return findBy(frameworks, framework, &FrameworkRules::framework);
}

const ExtraOutput* Signature::findOutput(std::string_view output) const {
    return findBy(extraOutputs, output, &ExtraOutput::name);
}

Signature Op::signatureFor(const Settings& own) const {
    Signature signature{ports, extraOutputs};
    for (const Attribute& attribute : attributes) {
        if (attribute.wirable)
            signature.ports.push_back({attribute.name, attribute.help, PortRole::AttributeValue, true});
    }
    if (!extendSignature) return signature;
    Settings inForce;
    for (const Attribute& attribute : attributes) {
        if (attribute.byDefault) inForce[attribute.name] = attribute.validated(*attribute.byDefault);
        try {
            if (own.contains(attribute.name))
                inForce[attribute.name] = attribute.validated(own.at(attribute.name));
        } catch (const Error& error) {
            signature.problem = error.what();
        }
    }
    extendSignature(Attributes(std::move(inForce)), signature);
    return signature;
}

Attributes Op::resolve(const Settings& own, std::string_view like) const {
    Settings given = own;
    if (const FrameworkRules* rules = findFramework(like)) {
        given.merge(rules->rulesFor(own));
    } else if (!like.empty()) {
        Words known;
        for (const FrameworkRules& other : frameworks) known.push_back(other.framework);
        if (known.empty())
            fail("{} cannot be like \"{}\": it has no frameworks, so leave like out", name, like);
        fail("{} cannot be like \"{}\"; its frameworks are {}", name, like, listed(known, "and"));
    }

    Settings inForce;
    for (const auto& [key, value] : given) {
        const Attribute* attribute = findAttribute(key);
        if (!attribute) throw Error(unknownWord("attribute", key, namesOf(attributes)));
        inForce[key] = attribute->validated(value);
    }
    for (const Attribute& attribute : attributes) {
        if (inForce.contains(attribute.name)) continue;
        if (attribute.required())
            fail("{} is missing; it must be {}", attribute.name, attribute.expectation());
        if (attribute.byDefault) inForce[attribute.name] = attribute.validated(*attribute.byDefault);
    }
    return Attributes(std::move(inForce));
}

Setting settingIn(const Tensor& tensor, const Attribute& attribute) {
    const bool takesList = attribute.type == AttributeType::Integers;
    if (!isReal(tensor.dtype()) || (takesList ? tensor.size() > 2 * maxRank : tensor.size() != 1))
        fail("{} must be {}, got a tensor of {}", attribute.name, attribute.expectation(),
             specText(tensor.spec()));
    if (!takesList) return tensor.number(0);
    std::vector<double> numbers;
    for (Index i = 0; i < tensor.size(); ++i) numbers.push_back(tensor.number(i));
    return numbers;
}

const Op* findOp(std::string_view name) {
    return findBy(allOps(), name, &Op::name);
}

std::string frameworkTitle(std::string_view framework) {
    static const std::map<std::string_view, std::string_view> titles{
        {"caffe2", "Caffe2"},
        {"numpy", "NumPy"},
        {"onnxruntime", "ONNX Runtime"},
        {"opencv", "OpenCV"},
        {"pillow", "Pillow"},
        {"scipy", "SciPy"},
        {"tensorflow", "TensorFlow"},
        {"tfjs", "TF.js"},
        {"torch", "PyTorch"},
        {"ultralytics", "Ultralytics"},
        {"mmcv", "MMCV"},
        {"tensorflow1", "TensorFlow 1"},
        {"tensorflow2", "TensorFlow 2"},
        {"tensorflow_padded", "TensorFlow's padded NMS"},
    };
    const auto found = titles.find(framework);
    return std::string(found == titles.end() ? framework : found->second);
}

std::string frameworkFamily(std::string_view framework) {
    return std::string(framework.starts_with("tensorflow") ? "tensorflow" : framework);
}

} // namespace loupe
