#include "engine/io/npy.h"

#include "engine/io/text/encoding.h"
#include "engine/io/write_file.h"
#include "kernels/error.h"

namespace loupe {
namespace {

std::string headerFor(const std::string& descr, const Shape& shape) {
    std::string extents;
    for (const Index extent : shape) extents += fmt::format("{}{}", extents.empty() ? "" : ", ", extent);
    std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", descr,
                                   extents, shape.size() == 1 ? "," : "");
    // The values start at a multiple of 64 bytes.
    constexpr std::size_t prefixBytes = 10;
    text.append(63 - (prefixBytes + text.size()) % 64, ' ') += '\n';
    return std::string("\x93NUMPY\x01\x00", 8) + char(text.size() & 0xFF) + char(text.size() >> 8) + text;
}

void saveStrings(const std::filesystem::path& path, const Tensor& tensor) {
    std::vector<std::string> wide;
    std::size_t itemBytes = 4;
    for (const std::string_view text : tensor.values<std::string_view>()) {
        wide.push_back(io::recoded(text, "UTF-8", "UTF-32LE"));
        itemBytes = std::max(itemBytes, wide.back().size());
    }
    const Buffer items = Buffer::zeros(itemBytes * wide.size());
    for (std::size_t i = 0; i < wide.size(); ++i) wide[i].copy(items.as<char>() + i * itemBytes, itemBytes);
    writeFileAtomically(path, {headerFor(fmt::format("<U{}", itemBytes / 4), tensor.shape()),
                               {items.as<char>(), items.bytes()}});
}

} // namespace

std::string npyCode(DType dtype) {
    const bool opaque = isNarrowFloat(dtype) && dtype != DType::Float16;
    constexpr std::string_view letterByKind = "biufcU";
    return fmt::format("{}{}", opaque ? 'V' : letterByKind[static_cast<int>(infoOf(dtype).kind)],
                       sizeOf(dtype));
}

void saveNpy(const std::filesystem::path& path, const Tensor& tensor) {
    if (tensor.dtype() == DType::String) return saveStrings(path, tensor);
    const std::string descr = (sizeOf(tensor.dtype()) == 1 ? "|" : "<") + npyCode(tensor.dtype());
    writeFileAtomically(path, {headerFor(descr, tensor.shape()),
                               {static_cast<const char*>(tensor.data()), tensor.buffer().bytes()}});
}

} // namespace loupe
