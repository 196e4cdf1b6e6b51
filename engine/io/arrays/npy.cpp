#include "engine/io/arrays/npy.h"

#include "engine/io/text/encoding.h"
#include "engine/io/write_file.h"
#include "kernels/error.h"

namespace loupe {
namespace {

std::string headerFor(const std::string& descr, const TensorSpec& spec) {
    const Shape& shape = spec.shape;
    std::string extents;
    for (const Index extent : shape) extents += fmt::format("{}{}", extents.empty() ? "" : ", ", extent);
    std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", descr,
                                   extents, shape.size() == 1 ? "," : "");
    if (descr[1] == 'V') text += fmt::format(" # {}", nameOf(spec.dtype));
    // The values start at a multiple of 64 bytes.
    constexpr std::size_t prefixBytes = 10;
    text.append(63 - (prefixBytes + text.size()) % 64, ' ') += '\n';
    return std::string("\x93NUMPY\x01\x00", 8) + char(text.size() & 0xFF) + char(text.size() >> 8) + text;
}

struct Parts {
    std::string header;
    Buffer values;

    std::string_view bytes() const { return {values.as<char>(), values.bytes()}; }
};

Parts stringParts(const Tensor& tensor) {
    std::vector<std::string> wide;
    std::size_t itemBytes = 4;
    for (const std::string_view text : tensor.values<std::string_view>()) {
        wide.push_back(io::recoded(text, "UTF-8", "UTF-32LE"));
        itemBytes = std::max(itemBytes, wide.back().size());
    }
    const Buffer items = Buffer::zeros(itemBytes * wide.size());
    for (std::size_t i = 0; i < wide.size(); ++i) wide[i].copy(items.as<char>() + i * itemBytes, itemBytes);
    return {headerFor(fmt::format("<U{}", itemBytes / 4), tensor.spec()), items};
}

Parts partsOf(const Tensor& tensor) {
    if (tensor.dtype() == DType::String) return stringParts(tensor);
    const std::string descr = (sizeOf(tensor.dtype()) == 1 ? "|" : "<") + npyCode(tensor.dtype());
    return {headerFor(descr, tensor.spec()), tensor.buffer()};
}

} // namespace

std::string npyCode(DType dtype) {
    const bool opaque = isNarrowFloat(dtype) && dtype != DType::Float16;
    constexpr std::string_view letterByKind = "biufcU";
    return fmt::format("{}{}", opaque ? 'V' : letterByKind[static_cast<int>(infoOf(dtype).kind)],
                       sizeOf(dtype));
}

void saveNpy(const std::filesystem::path& path, const Tensor& tensor, const std::stop_token& stop) {
    const Parts parts = partsOf(tensor);
    writeFileAtomically(path, {parts.header, parts.bytes()}, stop);
}

std::string npyFileBytes(const Tensor& tensor) {
    Parts parts = partsOf(tensor);
    return std::move(parts.header.append(parts.bytes()));
}

} // namespace loupe
