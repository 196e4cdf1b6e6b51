#include "engine/runtime/fingerprint.h"

#include <fmt/format.h>
#include <xxhash.h>

namespace loupe {
namespace {

std::string hashOf(const void* data, std::size_t bytes) {
    const XXH128_hash_t hash = XXH3_128bits(data, bytes);
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

} // namespace

Fingerprint& Fingerprint::add(std::string_view part) {
    text_ += fmt::format("{}:{}", part.size(), part);
    return *this;
}

Fingerprint& Fingerprint::add(const Tensor& tensor) {
    add(specText(tensor.spec()));
    if (tensor.dtype() != DType::String) return add(hashOf(tensor.data(), tensor.buffer().bytes()));
    for (const std::string_view text : tensor.values<std::string_view>()) add(text);
    return *this;
}

std::string Fingerprint::finish() const {
    return hashOf(text_.data(), text_.size());
}

} // namespace loupe
