#include "engine/io/box_format.h"

#include <algorithm>

#include "kernels/error.h"

namespace loupe::io {

Box BoxFormat::corners(const Box& stored) const {
    const auto [x, y, u, v] = Box{stored[order[0]], stored[order[1]], stored[order[2]], stored[order[3]]};
    if (kind == Kind::CornerAndSize) return {x, y, x + u, y + v};
    if (kind == Kind::CentreAndSize) return {x - u / 2, y - v / 2, x + u / 2, y + v / 2};
    return {x, y, u, v};
}

std::string BoxFormat::label() const {
    return fmt::format("{}: {}", meaning, columns);
}

Words boxFormatNames() {
    Words names;
    for (const BoxFormat& format : boxFormats) names.emplace_back(format.name);
    return names;
}

const BoxFormat& boxFormatNamed(std::string_view name) {
    const auto* found = std::ranges::find(boxFormats, name, &BoxFormat::name);
    if (found == boxFormats.end()) throw Error(unknownWord("box_format", name, boxFormatNames()));
    return *found;
}

} // namespace loupe::io
