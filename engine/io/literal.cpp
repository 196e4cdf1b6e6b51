#include "engine/io/literal.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "engine/words.h"
#include "kernels/error.h"
#include "kernels/scalar.h"

namespace loupe {
namespace {

const Json& member(const Json& literal, const char* key) {
    if (!literal.contains(key)) fail("\"{}\" is missing; a tensor has dtype, shape and values", key);
    return literal[key];
}

DType dtypeIn(const Json& value) {
    const std::string name = value.is_string() ? value.get<std::string>() : jsonText(value);
    if (const auto dtype = dtypeNamed(name)) return *dtype;
    Words names;
    for (const DTypeInfo& info : allDTypes) names.emplace_back(info.name);
    throw Error(unknownWord("dtype", name, names));
}

Shape shapeIn(const Json& value) {
    const auto isExtent = [](const Json& extent) {
        return extent.is_number_unsigned() && extent <= INT64_MAX;
    };
    if (!value.is_array() || !std::ranges::all_of(value, isExtent)) {
        fail("shape must be a list of whole numbers from 0 up, got {}", jsonExcerpt(value));
    }
    return value.get<Shape>();
}

std::optional<Exact> exactIn(const Json& value) {
    if (value.is_number_unsigned()) return value.get<std::uint64_t>();
    // The parser makes a signed zero only from "-0".
    if (value.is_number_integer()) return value == 0 ? Exact(-0.0) : Exact(value.get<std::int64_t>());
    if (value.is_number()) return value.get<double>();
    if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
    if (value == "nan" || value == "NaN") return NAN;
    if (value == "inf" || value == "Infinity") return INFINITY;
    if (value == "-inf" || value == "-Infinity") return -INFINITY;
    return std::nullopt;
}

bool storeReal(DType dtype, void* data, Index index, const Json& value) {
    const std::optional<Exact> number = exactIn(value);
    if (!number) return false;
    const bool fits =
        *number == std::trunc(*number) && *number >= lowestOf(dtype) && *number <= highestOf(dtype);
    if (!isFloat(dtype) && !fits) return false;
    storeExact(dtype, data, index, *number);
    return true;
}

bool storeElement(DType dtype, void* data, Index index, const Json& value) {
    if (!isComplex(dtype)) return storeReal(dtype, data, index, value);
    return value.is_array() && value.size() == 2 && storeReal(partOf(dtype), data, 2 * index, value[0]) &&
           storeReal(partOf(dtype), data, 2 * index + 1, value[1]);
}

std::string floatText(DType dtype, Exact value) {
    if (std::isnan(value)) return "nan";
    if (dtype == DType::Float64) return fmt::format("{}", static_cast<double>(value));

    // JSON readers go through a double, and that second rounding can miss the shortest text's float.
    const auto single = static_cast<float>(value);
    std::string text = fmt::format("{}", single);
    double readBack = 0;
    std::from_chars(text.data(), text.data() + text.size(), readBack);
    return static_cast<float>(readBack) == single ? text : fmt::format("{:.9g}", single);
}

std::string realText(DType dtype, const void* data, Index index, bool asJson) {
    const Exact value = loadExact(dtype, data, index);
    if (dtype == DType::Bool) return value != 0 ? "true" : "false";
    if (isSigned(dtype)) return std::to_string(static_cast<std::int64_t>(value));
    if (isInteger(dtype)) return std::to_string(static_cast<std::uint64_t>(value));
    std::string text = floatText(dtype, value);
    if (asJson && !std::isfinite(value)) return '"' + text + '"';
    return asJson && text == "-0" ? "-0.0" : text;
}

std::string formatElement(const Tensor& tensor, Index index, bool asJson) {
    if (tensor.dtype() == DType::String) {
        const std::string_view text = tensor.values<std::string_view>()[index];
        return asJson ? jsonString(text) : std::string(text);
    }
    const DType part = partOf(tensor.dtype());
    if (!isComplex(tensor.dtype())) return realText(part, tensor.data(), index, asJson);
    return fmt::format("[{}, {}]", realText(part, tensor.data(), 2 * index, asJson),
                       realText(part, tensor.data(), 2 * index + 1, asJson));
}

} // namespace

Tensor tensorFromJson(const Json& literal) {
    const DType dtype = dtypeIn(member(literal, "dtype"));
    const Shape shape = shapeIn(member(literal, "shape"));
    const Json& values = member(literal, "values");
    checkedBytes(dtype, shape);
    const Index count = elementCount(shape);
    if (!values.is_array()) fail("values must be a flat list, got {}", values.type_name());
    if (std::ssize(values) != count) {
        fail("shape {} needs {} in a flat list, got {}", shapeText(shape), counted(count, "value"),
             values.size());
    }

    const auto refuse = [&](Index index) {
        fail("values[{}] is {}, which {} cannot hold", index, jsonExcerpt(values[index]), nameOf(dtype));
    };
    if (dtype == DType::String) {
        for (Index i = 0; i < count; ++i) {
            if (!values[i].is_string()) refuse(i);
        }
        return Tensor::ofStrings(shape, values.get<std::vector<std::string>>());
    }
    const Buffer buffer = allocateFor(dtype, shape);
    for (Index i = 0; i < count; ++i) {
        if (!storeElement(dtype, buffer.data(), i, values[i])) refuse(i);
    }
    return {dtype, shape, buffer};
}

std::string literalMembers(const Tensor& tensor, const std::function<void(Index)>& onProgress) {
    std::string text;
    writeLiteralMembers([&](std::string_view piece) { text += piece; }, tensor, onProgress);
    return text;
}

void writeLiteralMembers(const TextSink& write, const Tensor& tensor,
                         const std::function<void(Index)>& onProgress) {
    write(fmt::format(R"("dtype": "{}", "shape": [{}], "values": [)", nameOf(tensor.dtype()),
                      fmt::join(tensor.shape(), ", ")));
    std::string piece;
    for (Index i = 0, count = tensor.size(); i < count; ++i) {
        if (onProgress) onProgress(i);
        if (i > 0) piece += ", ";
        const float single =
            tensor.dtype() == DType::Float32 ? static_cast<const float*>(tensor.data())[i] : 0;
        // Within this range the shortest digits always read back, which spares millions of boxes the check.
        if (std::fabs(single) > 1e-4F && std::fabs(single) < 1e7F) {
            char digits[32];
            piece.append(digits,
                         std::to_chars(digits, std::end(digits), single, std::chars_format::fixed).ptr);
        } else {
            piece += formatElement(tensor, i, true);
        }
        if (piece.size() > 65536) write(std::exchange(piece, {}));
    }
    write(piece);
    write("]");
}

std::string elementText(const Tensor& tensor, Index index) {
    return formatElement(tensor, index, false);
}

} // namespace loupe
