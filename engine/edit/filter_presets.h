#pragma once

#include "engine/graph/experiment.h"

namespace loupe {

struct FilterPreset {
    /// A Source keeps this as its `preset`.
    std::string name;
    std::string label;
    /// Its weights are added to the pixels, whereas the others are flat masks.
    bool weighted = false;
};

const std::vector<FilterPreset>& filterPresets();

inline constexpr Index maxPresetSize = 255;

/// Returns a literal that is `size` taps across. A mask is bool, and weights take `weightType`. Throws Error.
Source presetFilter(std::string_view preset, Index size, DType weightType = DType::Float32);

struct PresetInUse {
    std::string name;
    Index size = 0;
};

/// Returns what a source was made from, if it was made from a preset.
std::optional<PresetInUse> presetOf(const Source& source);

} // namespace loupe
