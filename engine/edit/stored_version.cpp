#include "engine/edit/stored_version.h"

#include <algorithm>
#include <cstring>

namespace loupe {
namespace {

/// Ends are compared in blocks of this size, and a tensor of a few blocks is kept whole.
constexpr std::size_t patchBlock = 1024;

std::string_view rawBytesOf(const Tensor& tensor) {
    return {static_cast<const char*>(tensor.data()), tensor.buffer().bytes()};
}

} // namespace

void StoredVersion::compactAgainst(const Experiment& neighbour) {
    for (auto& [name, source] : experiment_.inputs) {
        if (!source.literal || source.literal->dtype() == DType::String ||
            source.literal->buffer().bytes() < 64 * patchBlock)
            continue;
        const Input* other = neighbour.findInput(name);
        if (!other || !other->source.literal || other->source.literal->dtype() == DType::String) continue;
        const std::string_view own = rawBytesOf(*source.literal), theirs = rawBytesOf(*other->source.literal);
        const std::size_t shared = std::min(own.size(), theirs.size());
        std::size_t head = own.data() == theirs.data() ? shared : 0, tail = 0;
        while (head + patchBlock <= shared && own.substr(head, patchBlock) == theirs.substr(head, patchBlock))
            head += patchBlock;
        const auto beforeTail = [&](std::string_view bytes) {
            return bytes.substr(bytes.size() - tail - patchBlock, patchBlock);
        };
        while (head + tail + patchBlock <= shared && beforeTail(own) == beforeTail(theirs))
            tail += patchBlock;
        patches_[name] = {source.literal->spec(), head, tail,
                          std::string(own.substr(head, own.size() - head - tail))};
        source.literal.reset();
    }
}

Experiment StoredVersion::whole(const Experiment& neighbour) const {
    Experiment experiment = experiment_;
    for (const auto& [name, patch] : patches_) {
        const Tensor& other = neighbour.findInput(name)->source.literal.value();
        std::optional<Tensor>& literal = experiment.findInput(name)->source.literal = other;
        const std::string_view theirs = rawBytesOf(other);
        if (patch.spec == other.spec() && patch.middle.empty()) continue;
        const Buffer bytes = Buffer::allocate(patch.head + patch.middle.size() + patch.tail);
        char* end = std::ranges::copy(theirs.substr(0, patch.head), bytes.as<char>()).out;
        std::ranges::copy(theirs.substr(theirs.size() - patch.tail),
                          std::ranges::copy(patch.middle, end).out);
        literal = Tensor(patch.spec.dtype, patch.spec.shape, bytes);
    }
    return experiment;
}

} // namespace loupe
