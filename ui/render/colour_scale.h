#pragma once

#include <QRgb>
#include <optional>

#include "engine/graph/view_state.h"
#include "engine/tensor/statistics.h"

namespace loupe {

/// A tone says what a tensor's values mean, which decides how they are coloured.
enum class Tone {
    /// The values are like a photo, where 0 to 1 and 0 to 255 are the usual ranges.
    Intensity,
    /// The values are mostly small with a few peaks, so small values get more of the colours.
    Gradient,
    /// The values are differences, which diverge around 0 even if they have one sign.
    Difference,
    /// The values number objects, so neighbours get colours far apart, and 0 none.
    Labels,
};

/// Holds what the user chose in place of the fitted scale.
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

    /// Returns a level from 0 to 255 for a finite value.
    int levelOf(double value) const;
    /// Finds the levels of many values, and returns whether all were finite.
    bool levelsOf(std::span<const double> values, int* levels) const;
    /// Returns the colour of each level.
    const std::array<QRgb, 256>& colours() const;
    /// NaN and the infinities have colours that no map holds.
    QRgb colourOf(double value) const;
};

} // namespace loupe
