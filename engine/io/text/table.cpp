#include "engine/io/text/table.h"

#include "engine/io/text/cells.h"
#include "engine/io/text/csv_cell.h"

namespace loupe::io {

void Table::findDecimalMark() {
    if (const auto given = source_.options.word("decimal")) {
        decimal_ = *given == "comma" ? ',' : '.';
        decimalGiven_ = true;
    }
    bool points = false;
    bool commas = false;
    for (std::size_t row = 0; row < rows() && !decimalGiven_; ++row) {
        source_.advanceSometimes(row, 4 * rows());
        for (const std::string_view text : cellsOf(row)) {
            if (!points && text.find('.') != text.npos)
                points = numberInText(text, '.') && !numberInText(text, ',');
            if (!commas && text.find(',') != text.npos)
                commas = numberInText(text, ',') && !numberInText(text, '.');
        }
    }
    if (points != commas) decimal_ = commas ? ',' : '.';
    if (commas || decimal_ == ',')
        notes_.emplace_back(points ? "decimal points and commas" : "decimal commas");
}

Rows::Cells Table::cellsOf(std::size_t row) const {
    const auto found = joinedRows_.find(row);
    const Rows::Cells cells = found == joinedRows_.end() ? text_[body_[row]] : Rows::Cells(found->second);
    return cells.subspan(std::min(margin_, cells.size()));
}

std::string_view Table::cell(std::size_t row, std::size_t column) const {
    const Rows::Cells cells = cellsOf(row);
    return column < cells.size() ? cells[column] : std::string_view();
}

std::size_t Table::width(std::size_t row) const {
    return withoutEmptyEnd(cellsOf(row)).size();
}

std::optional<double> Table::number(std::size_t row, std::size_t column) const {
    const std::string_view text = cell(row, column);
    const bool hasComma = text.find(',') != text.npos;
    if (decimal_ != 0 && (decimalGiven_ || decimal_ == ',' || !hasComma)) return numberInText(text, decimal_);
    const auto withPoint = numberInText(text, '.');
    // 1.234 is likely to mean 1234 only where semicolons divide the cells.
    if (!hasComma && (separator() != ';' || text.find('.') == text.npos)) return withPoint;
    const auto withComma = numberInText(text, ',');
    if (!withPoint || !withComma || decimal_ == '.') return withPoint ? withPoint : withComma;
    throw AmbiguousFile(fmt::format("{}: {} may be {} or {}; set the option \"decimal\" to point or comma",
                                    place(row, column), excerpt(text), *withPoint, *withComma),
                        {source_.options.reading("Decimal point", {{"decimal", "point"}}),
                         source_.options.reading("Decimal comma", {{"decimal", "comma"}})});
}

std::string Table::text(std::size_t row, std::size_t column) const {
    return std::string(withoutFormulaGuard(cell(row, column)));
}

std::string Table::place(std::size_t row, std::size_t column) const {
    const bool named = column < header_.size() && !header_[column].empty();
    return fmt::format("line {}, column {}", text_.line(body_[row]),
                       named ? excerpt(header_[column]) : std::to_string(margin_ + column + 1));
}

void Table::requireRectangular() const {
    // Some writers leave out the cells of last columns that are empty throughout.
    std::size_t filled = 0;
    for (std::size_t row = 0; row < rows(); ++row) filled = std::max(filled, std::min(width(row), columns_));
    for (std::size_t row = 0; row < rows(); ++row) {
        const bool tooLong = width(row) > columns_;
        if (!tooLong && cellsOf(row).size() >= filled) continue;
        fail("line {} has {}, but {} {}{}", text_.line(body_[row]), counted(Index(width(row)), "field"),
             header_.empty() ? "the other lines have" : "the header has", columns_,
             tooLong && separator() == ',' ? "; a value with a comma in it needs quotes" : "");
    }
}

} // namespace loupe::io
