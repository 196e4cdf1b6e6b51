#include "ui/render/colour_scale.h"

#include <algorithm>
#include <cmath>

#include "engine/tensor/vectorised.h"
#include "ui/common/theme.h"

namespace loupe {
namespace {

using Table = std::array<QRgb, 256>;

Table through(const std::vector<QRgb>& stops) {
    Table table{};
    for (int level = 0; level < 256; ++level) {
        const double place = level / 255.0 * static_cast<double>(stops.size() - 1);
        const std::size_t stop = std::min(static_cast<std::size_t>(place), stops.size() - 2);
        const auto mix = [&](int (*part)(QRgb)) {
            return qRound(
                std::lerp(part(stops[stop]), part(stops[stop + 1]), place - static_cast<double>(stop)));
        };
        table[level] = qRgb(mix(qRed), mix(qGreen), mix(qBlue));
    }
    return table;
}

const Table& tableOf(ColourMap map) {
    static const std::array<Table, 3> tables{
        through({0x000000, 0xffffff}),
        // These are the stops of Viridis.
        through({0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725}),
        // Blue and orange stay apart in every kind of colour blindness.
        through({0xb5dcff, 0x4a90e2, 0x25456e, 0x1a1a1e, 0x70441a, 0xe08a28, 0xffdfa8})};
    return tables[static_cast<std::size_t>(map)];
}

LOUPE_VECTORISED bool findLevels(const ColourScale scale, const double* values, std::size_t count,
                                 int* levels) {
    // The values are halved, so that the widest range of float64 does not overflow.
    const double start = scale.lowest / 2, span = scale.highest / 2 - start;
    int strays = 0;
    const auto fill = [&](auto bend) __attribute__((always_inline)) {
        for (std::size_t i = 0; i < count; ++i) {
            strays |= static_cast<float>(values[i] * 0) != 0;
            const auto place = static_cast<float>((values[i] / 2 - start) / span);
            levels[i] = static_cast<int>(bend(place > 0 ? (place < 1 ? place : 1) : 0) * 255 + 0.5F);
        }
    };
    if (!scale.boostsSmallValues) {
        fill([](float place) { return place; });
    } else if (scale.map == ColourMap::Diverging) {
        fill([](float place) {
            return 0.5F + std::copysign(std::sqrt(std::abs(2 * place - 1)), place - 0.5F) / 2;
        });
    } else {
        fill([](float place) { return std::sqrt(place); });
    }
    return strays == 0;
}

} // namespace

ColourScale ColourScale::fitting(DType dtype, const Statistics& statistics, Tone tone) {
    const double low = statistics.lowest;
    const double high = statistics.highest;
    const bool gradient = tone == Tone::Gradient;
    if ((low < 0 && high > 0) || tone == Tone::Difference) {
        const double reach = low == 0 && high == 0 ? 1 : std::max(-low, high);
        return {ColourMap::Diverging, -reach, reach, gradient};
    }
    if (gradient)
        return {ColourMap::Sequential, std::min(low, 0.0),
                high <= 0 && low < 0 ? 0
                : high > 0           ? high
                                     : 1,
                low >= 0};
    // The usual ranges keep a photo's brightness the same from one step to the next.
    if (dtype == DType::Bool || (low >= 0 && high <= 1 && (high > 0.25 || high == 0))) return {};
    if (low >= 0 && high > 64 && high <= 255) return {ColourMap::Grey, 0, 255};
    if (low == high) return {ColourMap::Grey, std::min(low, 0.0), std::max(high, 0.0)};
    return {ColourMap::Grey, low, high};
}

int ColourScale::levelOf(double value) const {
    int level = 0;
    levelsOf({&value, 1}, &level);
    return level;
}

bool ColourScale::levelsOf(std::span<const double> values, int* levels) const {
    return findLevels(*this, values.data(), values.size(), levels);
}

const std::array<QRgb, 256>& ColourScale::colours() const {
    return tableOf(map);
}

QRgb ColourScale::colourOf(double value) const {
    if (std::isfinite(value)) return tableOf(map)[levelOf(value)];
    if (std::isnan(value)) return theme::notANumber.rgb();
    return value > 0 ? theme::plusInfinity.rgb() : theme::minusInfinity.rgb();
}

} // namespace loupe
