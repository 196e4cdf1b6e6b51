#include "engine/io/boxes/column_profile.h"

#include "engine/io/images/folder.h"

namespace loupe::io {

std::size_t sampleStep(const Grid& grid) {
    return 1 + grid.rows() * grid.columns() / 200'000;
}

std::vector<ColumnProfile> profilesOf(const Grid& grid) {
    std::vector<ColumnProfile> profiles(grid.columns());
    for (std::size_t column = 0; column < profiles.size(); ++column) {
        ColumnProfile& profile = profiles[column];
        const double origin = grid.rows() > 0 && grid.number(0, column) == 1 ? 1 : 0;
        std::ptrdiff_t numbersOverWords = 0;
        for (std::size_t row = 0; row < grid.rows(); row += sampleStep(grid)) {
            const auto value = grid.number(row, column);
            numbersOverWords += value ? 1 : -1;
            profile.countsRows = profile.countsRows && value == origin + static_cast<double>(row);
            if (!value) profile.fileNames = hasImageExtension(grid.text(row, column));
            if (!value || std::isnan(*value)) continue;
            profile.whole = profile.whole && *value == std::trunc(*value);
            profile.lowest = std::min(profile.lowest, *value);
            profile.highest = std::max(profile.highest, *value);
        }
        profile.numeric = numbersOverWords >= 0;
    }
    return profiles;
}

} // namespace loupe::io
