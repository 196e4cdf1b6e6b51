#include <charconv>
#include <cmath>

#include "engine/io/arrays/arrays.h"
#include "engine/io/text/cells.h"
#include "kernels/scalar.h"

namespace loupe::io {
namespace {

/// Returns whether the number is a float32, or the shortest text of one, as 0.1 is.
bool survivesFloat32(double value) {
    const auto single = static_cast<float>(value);
    if (single == value || std::isnan(value)) return true;
    if (value == std::trunc(value) && std::abs(value) < 0x1p63) return false;
    char text[32];
    return numberInText({text, std::to_chars(text, text + sizeof text, single).ptr}) == value;
}

/// Whole numbers past 2^53 need more than a double.
Exact exactAt(const Grid& grid, std::size_t row, std::size_t column) {
    if (const auto value = grid.number(row, column)) {
        if (std::abs(*value) < 0x1p53) return *value;
        const std::string text = grid.text(row, column);
        if (const auto integer = integerIn(text)) return *integer;
        std::uint64_t asUnsigned = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), asUnsigned);
        return error == std::errc() && end == text.data() + text.size() ? Exact(asUnsigned) : *value;
    }
    const std::string word = lowered(grid.text(row, column));
    return word == "true" ? 1 : word == "false" ? 0 : grid.requireNumber(row, column);
}

template <class Visit>
void forEachCell(const Grid& grid, std::size_t firstColumn, Source& source, Visit visit) {
    const std::size_t count = grid.rows() * (grid.columns() - firstColumn);
    for (std::size_t row = 0, i = 0; row < grid.rows(); ++row) {
        for (std::size_t column = firstColumn; column < grid.columns(); ++column, ++i) {
            source.advanceSometimes(i, count);
            visit(row, column, Index(i), exactAt(grid, row, column));
        }
    }
}

DType narrowestDType(const Grid& grid, std::size_t firstColumn, Source& source) {
    bool single = true;
    bool fitsDouble = true;
    bool whole = true;
    source.beginStage(0.75);
    forEachCell(grid, firstColumn, source, [&](std::size_t, std::size_t, Index, Exact value) {
        fitsDouble = fitsDouble && (static_cast<double>(value) == value || std::isnan(value));
        single = single && fitsDouble && survivesFloat32(static_cast<double>(value));
        whole = whole && value == std::trunc(value) && std::abs(value) <= INT64_MAX;
    });
    source.beginStage(1);
    return single ? DType::Float32 : fitsDouble || !whole ? DType::Float64 : DType::Int64;
}

} // namespace

Tensor readNumbers(const Grid& grid, std::size_t firstColumn, Source& source) {
    const std::optional<DType> given = source.options.dtype();
    return readNumbersAs(given ? *given : narrowestDType(grid, firstColumn, source), grid, firstColumn,
                         source);
}

Tensor readNumbersAs(DType dtype, const Grid& grid, std::size_t firstColumn, Source& source) {
    if (!isReal(dtype)) fail("a table of numbers cannot be read as {}", nameOf(dtype));
    const Shape shape{Index(grid.rows()), Index(grid.columns() - firstColumn)};
    const Buffer buffer = allocateFor(dtype, shape);
    const Exact lowest = lowestOf(dtype);
    const Exact highest = highestOf(dtype);
    forEachCell(grid, firstColumn, source, [&](std::size_t row, std::size_t column, Index i, Exact value) {
        if (!isFloat(dtype) && !(value == std::trunc(value) && value >= lowest && value <= highest)) {
            fail("{}: {} cannot hold {}", grid.place(row, column), nameOf(dtype), grid.text(row, column));
        }
        storeExact(dtype, buffer.data(), i, value);
    });
    return {dtype, shape, buffer};
}

} // namespace loupe::io
