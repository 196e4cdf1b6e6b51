#pragma once

#include <QRgb>
#include <optional>

#include "engine/tensor/statistics.h"

namespace loupe {

enum class ColourMap { Grey, Sequential, Diverging };

/// What a tensor's values mean, which decides how they are coloured.
enum class Tone {
    /// Like a photo, where 0 to 1 and 0 to 255 are the usual ranges.
    Intensity,
    /// Mostly small with a few peaks, so small values get more of the colours.
    Gradient,
    /// A difference, which diverges around 0 even if it has one sign.
    Difference,
};

/// What the user chose in place of the fitted scale.
struct ColourChoice {
    std::optional<ColourMap> map;
    std::optional<std::pair<double, double>> range;
};

struct ColourScale {
    ColourMap map = ColourMap::Grey;
    double lowest = 0;
    double highest = 1;
    bool boostsSmallValues = false;

    static ColourScale fitting(DType dtype, const Statistics& statistics, Tone tone);

    /// From 0 to 255, for a finite value.
    int levelOf(double value) const;
    /// The same for many. Returns whether all were finite.
    bool levelsOf(std::span<const double> values, int* levels) const;
    /// By level.
    const std::array<QRgb, 256>& colours() const;
    /// NaN and the infinities have colours that no map holds.
    QRgb colourOf(double value) const;
};

} // namespace loupe
