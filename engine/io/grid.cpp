#include "engine/io/grid.h"

#include "engine/io/source.h"

namespace loupe::io {

double Grid::requireNumber(std::size_t row, std::size_t column) const {
    if (const auto value = number(row, column)) return *value;
    const std::string found = text(row, column);
    fail("{}: expected a number, got {}", place(row, column),
         found.empty() ? "an empty cell" : excerpt(found));
}

} // namespace loupe::io
