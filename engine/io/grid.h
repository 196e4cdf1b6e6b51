#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace loupe::io {

/// A grid gives a text table, an array or a JSON list as rows and columns, so that all are read by the same
/// rules.
class Grid {
public:
    virtual ~Grid() = default;

    virtual std::size_t rows() const = 0;
    virtual std::size_t columns() const = 0;
    /// Returns nothing for a word or an empty cell.
    virtual std::optional<double> number(std::size_t row, std::size_t column) const = 0;
    virtual std::string text(std::size_t row, std::size_t column) const = 0;
    /// Returns text for a message, such as `line 3, column "x1"`.
    virtual std::string place(std::size_t row, std::size_t column) const = 0;

    /// Throws Error with the place and the text of a cell that is not a number.
    double requireNumber(std::size_t row, std::size_t column) const;
};

} // namespace loupe::io
