#include "engine/export/scripts/literals.h"

#include <fmt/format.h>

#include <cmath>

#include "engine/io/literal.h"

namespace loupe::scripts {

constexpr std::size_t lineWidth = 100;

std::string literalOf(std::string_view text) {
    std::string literal = jsonString(text);
    for (const auto& [mark, escape] : {std::pair{"\u2028", "\\u2028"}, {"\u2029", "\\u2029"}}) {
        for (std::size_t at = 0; (at = literal.find(mark, at)) != literal.npos;)
            literal.replace(at, 3, escape);
    }
    return literal;
}

std::string listText(const Shape& numbers) {
    return fmt::format("[{}]", fmt::join(numbers, ", "));
}

std::string numberText(Language language, double number) {
    if (std::isnan(number)) return language == Language::JavaScript ? "NaN" : "np.nan";
    if (std::isinf(number))
        return std::string(number < 0 ? "-" : "") +
               (language == Language::JavaScript ? "Infinity" : "np.inf");
    const std::string text = fmt::format("{}", number);
    return text.find_first_of(".e") == text.npos ? text + ".0" : text;
}

DType nearestInTfjs(DType dtype) {
    if (isInteger(dtype)) return DType::Int32;
    return isFloat(dtype) ? DType::Float32 : isComplex(dtype) ? DType::Complex64 : dtype;
}

Words literalsOf(Language language, const Tensor& tensor) {
    const Tensor parts(partOf(tensor.dtype()), {tensor.size() * (isComplex(tensor.dtype()) ? 2 : 1)},
                       tensor.buffer());
    Words literals;
    for (Index i = 0; i < parts.size(); ++i) {
        const std::string text = elementText(parts, i);
        if (parts.dtype() == DType::String) {
            literals.push_back(literalOf(text));
        } else if (parts.dtype() == DType::Bool) {
            literals.emplace_back(text == "true" ? "1" : "0");
        } else if (!std::isfinite(parts.number(i))) {
            literals.push_back(numberText(language, parts.number(i)));
        } else {
            literals.push_back(text == "-0" ? "-0.0" : text);
        }
    }
    return literals;
}

std::string wrappedList(const Words& items) {
    std::string text = fmt::format("[{}]", fmt::join(items, ", "));
    if (text.size() < lineWidth / 2) return text;
    text = "[";
    for (std::size_t lineStart = 0; const std::string& item : items) {
        if (lineStart == 0 || text.size() - lineStart + item.size() > lineWidth) {
            text += "\n   ";
            lineStart = text.size() - 3;
        }
        text += ' ' + item + ',';
    }
    return text + "\n]";
}

bool numPyLacks(DType dtype) {
    return isNarrowFloat(dtype) && dtype != DType::Float16;
}

Tensor asNumPyHoldsIt(const Tensor& tensor) {
    if (!numPyLacks(tensor.dtype())) return tensor;
    const Buffer wide = allocateFor(DType::Float32, tensor.shape());
    for (Index i = 0; i < tensor.size(); ++i) wide.as<float>()[i] = static_cast<float>(tensor.number(i));
    return {DType::Float32, tensor.shape(), wide};
}

std::string arrayText(const Tensor& tensor) {
    const DType dtype = tensor.dtype();
    std::string text = fmt::format("np.array({}, \"{}\")", wrappedList(literalsOf(Language::Python, tensor)),
                                   dtype == DType::String ? "str" : nameOf(partOf(dtype)));
    if (isComplex(dtype)) text += fmt::format(".view(\"{}\")", nameOf(dtype));
    return tensor.rank() == 1 ? text : fmt::format("{}.reshape({})", text, listText(tensor.shape()));
}

std::string tfjsTensorText(const std::string& values, const TensorSpec& spec) {
    const std::string shape = listText(spec.shape);
    if (!isComplex(spec.dtype))
        return fmt::format("tf.tensor({}, {}, \"{}\")", values, shape, nameOf(nearestInTfjs(spec.dtype)));
    return fmt::format(
        "tf.complex(...[0, 1].map((part) => tf.tensor({}.filter((_, i) => i % 2 === part), {})))", values,
        shape);
}

} // namespace loupe::scripts
