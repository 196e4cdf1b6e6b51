#include "engine/edit/filter_presets.h"

#include <algorithm>
#include <cmath>

#include "engine/op_api/op.h"
#include "kernels/error.h"

namespace loupe {
namespace {

/// `down` and `across` are measured from the centre, which falls between taps for an even size.
double tap(std::string_view preset, double down, double across, double radius) {
    const double squared = down * down + across * across;
    if (preset == "cross") return std::abs(down) < 1 || std::abs(across) < 1;
    // The disk reaches a little past the radius, or it would end in four lone taps.
    if (preset == "disk") return squared <= (radius + 0.4) * (radius + 0.4);
    if (preset == "paraboloid") return 0 - squared;
    return 1;
}

} // namespace

const std::vector<FilterPreset>& filterPresets() {
    static const std::vector<FilterPreset> presets{
        {"square", "Square"},       {"cross", "Cross"},          {"disk", "Disk"},
        {"row", "Horizontal line"}, {"column", "Vertical line"}, {"paraboloid", "Paraboloid weights", true}};
    return presets;
}

Source presetFilter(std::string_view preset, Index size, DType weightType) {
    const auto found = std::ranges::find(filterPresets(), preset, &FilterPreset::name);
    if (found == filterPresets().end()) throw Error(unknownWord("preset", preset, namesOf(filterPresets())));
    if (size < 1 || size > maxPresetSize)
        fail("a filter's size is from 1 to {}, got {}", maxPresetSize, size);

    const Index rows = preset == "row" ? 1 : size;
    const Index columns = preset == "column" ? 1 : size;
    const auto centre = [](Index extent) { return static_cast<double>(extent - 1) / 2; };
    std::vector<double> taps;
    for (Index row = 0; row < rows; ++row) {
        for (Index column = 0; column < columns; ++column) {
            taps.push_back(tap(preset, row - centre(rows), column - centre(columns), centre(size)));
        }
    }
    return {.literal = Tensor::ofNumbers(found->weighted ? weightType : DType::Bool, {rows, columns}, taps),
            .preset = std::string(preset)};
}

std::optional<PresetInUse> presetOf(const Source& source) {
    if (!source.literal || source.literal->rank() != 2) {
        return std::nullopt;
    }
    for (const FilterPreset& preset : filterPresets()) {
        if (source.preset == preset.name) {
            return PresetInUse{preset.name, std::ranges::max(source.literal->shape())};
        }
    }
    return std::nullopt;
}

} // namespace loupe
