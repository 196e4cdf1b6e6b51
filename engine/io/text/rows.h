#pragma once

#include <span>

#include "engine/io/source.h"

namespace loupe::io {

/// Cuts delimited text into trimmed, unquoted cells. Rows with nothing in them are left out.
class Rows {
public:
    using Cells = std::span<const std::string_view>;

    /// Works out the separator: comma, semicolon, tab, bar or runs of spaces.
    Rows(std::string text, Source& source);
    Rows(const Rows&) = delete;
    Rows& operator=(const Rows&) = delete;

    std::size_t size() const { return rows_.size(); }
    Cells operator[](std::size_t row) const { return {cells_.data() + rows_[row].first, rows_[row].count}; }
    /// Returns the line where the row starts, counting from 1.
    std::size_t line(std::size_t row) const { return rows_[row].line; }
    char separator() const { return separator_; }

private:
    struct Row {
        std::size_t first;
        std::uint32_t count;
        std::uint32_t line;
    };

    std::string text_;
    char separator_;
    std::vector<std::string_view> cells_;
    std::vector<Row> rows_;
};

/// Returns the cells up to the last that is not empty.
Rows::Cells withoutEmptyEnd(Rows::Cells cells);

} // namespace loupe::io
