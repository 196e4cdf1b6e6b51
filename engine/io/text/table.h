#pragma once

#include "engine/io/grid.h"
#include "engine/io/text/rows.h"

namespace loupe::io {

/// A table is the data in delimited text, without its titles, header, comments, margins or footer.
class Table : public Grid {
public:
    /// Recognises a header by its names and the row below.
    using HeaderTest = bool (*)(const Words& names, Rows::Cells below);

    /// A header that `isKnown` does not recognise is told from the data by having no numbers.
    Table(const Rows& text, Source& source, HeaderTest isKnown);

    std::size_t rows() const override { return body_.size(); }
    std::size_t columns() const override { return columns_; }
    std::optional<double> number(std::size_t row, std::size_t column) const override;
    std::string text(std::size_t row, std::size_t column) const override;
    std::string place(std::size_t row, std::size_t column) const override;

    /// Returns one name for each column, or none.
    const Words& header() const { return header_; }
    /// Counts the cells of this row up to the last that is not empty.
    std::size_t width(std::size_t row) const;
    char separator() const { return text_.separator(); }
    const Words& notes() const { return notes_; }

    /// Looks at the first row only.
    bool holdsOnlyNumbers() const;

    /// Throws Error for the first row that is longer or shorter than the rest.
    void requireRectangular() const;

private:
    Rows::Cells cellsOf(std::size_t row) const;
    std::string_view cell(std::size_t row, std::size_t column) const;
    std::size_t findStart(HeaderTest isKnown);
    void collectBody(std::size_t start);
    void dropFooter();
    void joinNamesWithSpaces();
    void alignHeader();
    void findDecimalMark();

    const Rows& text_;
    Source& source_;
    Words header_;
    std::optional<std::size_t> headerRow_;
    std::vector<std::size_t> body_;
    /// These rows replace those of the text, because a name with spaces in it was joined into one cell.
    std::map<std::size_t, std::vector<std::string_view>> joinedRows_;
    std::size_t margin_ = 0;
    std::size_t columns_ = 0;
    /// This is the decimal mark, or 0 where the table does not settle it.
    char decimal_ = 0;
    bool decimalGiven_ = false;
    Words notes_;
};

} // namespace loupe::io
