// This file finds the header and the data among the rows of a Table.
#include <algorithm>

#include "engine/io/text/cells.h"
#include "engine/io/text/table.h"

namespace loupe::io {
namespace {

/// A header is looked for in this many rows.
constexpr std::size_t topRows = 100;

bool isComment(Rows::Cells cells) {
    return cells[0].starts_with('#') || cells[0].starts_with("//");
}

std::size_t numbersAmong(Rows::Cells cells) {
    return std::ranges::count_if(cells, isNumber);
}

std::size_t filledAmong(Rows::Cells cells) {
    return cells.size() - std::ranges::count(cells, std::string_view());
}

/// NumPy writes its header as a comment.
Words namesIn(Rows::Cells cells, char separator) {
    Words names(cells.begin(), cells.end());
    if (names[0].starts_with('#')) names[0] = std::string(trimmed(cells[0].substr(1)));
    if (separator == ' ' && names[0].empty()) names.erase(names.begin());
    while (!names.empty() && names.back().empty()) names.pop_back();
    return names;
}

/// pandas calls columns that have no names 0, 1, 2...
bool countsFromZero(Rows::Cells cells) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
        if (cells[i] != std::to_string(i)) return false;
    }
    return cells.size() >= 2;
}

bool allWhole(Rows::Cells cells) {
    return std::ranges::all_of(cells, [](std::string_view cell) { return integerIn(cell).has_value(); });
}

template <class T>
T mostCommon(const std::vector<T>& values) {
    std::map<T, std::size_t> counts;
    T best{};
    for (const T& value : values) {
        if (++counts[value] > counts[best]) best = value;
    }
    return best;
}

} // namespace

Table::Table(const Rows& text, Source& source, HeaderTest isKnown) : text_(text), source_(source) {
    const std::size_t start = findStart(isKnown);
    if (headerRow_) header_ = namesIn(text_[*headerRow_], separator());
    if (const std::size_t titles = headerRow_.value_or(start); titles > 0) {
        notes_.push_back(counted(Index(titles), "title row") + " skipped");
    }
    collectBody(start);
    dropFooter();
    if (separator() == ' ') joinNamesWithSpaces();
    alignHeader();
    findDecimalMark();
}

std::size_t Table::findStart(HeaderTest isKnown) {
    const std::optional<bool> hasHeader = source_.options.flag("header");
    const std::size_t top = std::min(text_.size(), topRows);
    std::vector<std::size_t> counts;
    bool inData = false;
    for (std::size_t row = 0; row < top; ++row) {
        const std::size_t count = isComment(text_[row]) ? 0 : numbersAmong(text_[row]);
        if (count > 0) counts.push_back(count);
        // The last header above the data counts: a title may name the columns too.
        inData = inData || (count >= 4 && count * 2 > text_[row].size()) || (count > 0 && headerRow_);
        const Rows::Cells below = row + 1 < text_.size() ? text_[row + 1] : Rows::Cells();
        if (!inData && hasHeader != false && isKnown(namesIn(text_[row], separator()), below))
            headerRow_ = row;
    }
    if (headerRow_) return *headerRow_ + 1;

    // A title may hold a number or two. A row with more is data, even if one of its cells is a word.
    std::ranges::reverse(counts);
    const std::size_t usual = std::min<std::size_t>(mostCommon(counts), 8);
    std::size_t start = 0;
    for (; start < top; ++start) {
        const std::size_t numbers = numbersAmong(text_[start]);
        const bool title = numbers == 0 || (numbers * 2 < usual && numbers < filledAmong(text_[start]));
        if (!title && !isComment(text_[start])) break;
    }
    if (start == top) fail("there are no rows of numbers in this text");
    if (hasHeader == false) return start;

    const Rows::Cells first = withoutEmptyEnd(text_[start]);
    const Rows::Cells second = withoutEmptyEnd(text_[std::min(start + 1, text_.size() - 1)]);
    if (first[0].empty() && !second[0].empty() && countsFromZero(first.subspan(1))) {
        headerRow_ = start;
        return start + 1;
    }
    if (start > 0 && separator() == ',' && first.size() == 2 && text_[start - 1].size() == 1 &&
        !isComment(text_[start - 1]) && allWhole(first) && allWhole(second) &&
        !source_.options.word("decimal")) {
        throw AmbiguousFile(
            fmt::format("line {} may be two numbers, or one with a decimal comma; set the option \"decimal\" "
                        "to point or comma",
                        text_.line(start)),
            {source_.options.reading("One column, with decimal commas", {{"decimal", "comma"}}),
             source_.options.reading("Two columns", {{"decimal", "point"}})});
    }
    // Whole numbers that go on counting are data, and so is a short start such as 0, 1.
    const bool plainlyData =
        allWhole(second) &&
        (first.size() < 3 || second[0] == std::to_string(first.size()) || countsFromZero(second));
    if (countsFromZero(first) && !hasHeader && !plainlyData) {
        throw AmbiguousFile(fmt::format("line {} counts 0, 1, 2..., so it may be a header or data; set the "
                                        "option \"header\" to true or false",
                                        text_.line(start)),
                            {source_.options.reading("The first row is a header", {{"header", true}}),
                             source_.options.reading("The first row is data", {{"header", false}})});
    }
    if (start > 0 && !countsFromZero(first)) {
        const Words above = namesIn(text_[start - 1], separator());
        const bool fits = above.size() == first.size() ||
                          (separator() != ' ' && above.size() > 1 && above.size() + 1 == first.size());
        if (fits) headerRow_ = start - 1;
    }
    if (hasHeader == true && !headerRow_) headerRow_ = start++;
    return start;
}

void Table::collectBody(std::size_t start) {
    const auto isHeaderAgain = [&](std::size_t row) {
        return headerRow_ && std::ranges::equal(text_[row], text_[*headerRow_]) &&
               numbersAmong(text_[row]) == 0;
    };
    std::size_t comments = 0;
    for (std::size_t row = start; row < text_.size(); ++row) {
        source_.advanceSometimes(row, 8 * text_.size());
        const Rows::Cells cells = text_[row];
        // A class may be called "#1", and a spreadsheet writes #N/A.
        const bool namedWithHash = cells[0].size() > 1 && cells[0][1] != ' ' &&
                                   !isNumber(cells[0].substr(1, 1)) && numbersAmong(cells) >= 3;
        const bool rule = row == start && std::ranges::all_of(cells, [](std::string_view cell) {
                              return cell.find_first_not_of("-=:+") == cell.npos;
                          });
        if (isComment(cells) && !namedWithHash) {
            ++comments;
        } else if (!rule && !isHeaderAgain(row)) {
            body_.push_back(row);
        }
    }
    if (comments > 0) notes_.push_back(counted(Index(comments), "comment line") + " skipped");
}

/// A remark under the table is set apart, or is a sentence. A lone word may be a row that was cut short.
void Table::dropFooter() {
    while (body_.size() > 1 && filledAmong(text_[body_[0]]) > 2) {
        const std::size_t row = body_.back();
        const Rows::Cells cells = text_[row];
        const bool apart = text_.line(row) > text_.line(row - 1) + 1;
        const bool padded = cells.size() > 2 && filledAmong(cells) == 1;
        const bool sentence = cells[0].find(' ') != std::string_view::npos && filledAmong(cells) == 1;
        // "total" is also a class on receipts, but there its row is like the others.
        const Rows::Cells first = text_[body_[0]];
        const bool total = (lowered(cells[0]) == "total" || lowered(cells[0]) == "sum") &&
                           (isNumber(first[0]) || filledAmong(cells) < filledAmong(first));
        if (!total && (numbersAmong(cells) > 0 || !(apart || padded || sentence))) break;
        notes_.push_back(fmt::format("{} on line {} skipped", total ? "total" : "remark", text_.line(row)));
        body_.pop_back();
    }
}

/// "traffic light" is one cell, unless the header has a column for each word.
void Table::joinNamesWithSpaces() {
    std::size_t narrowest = header_.empty() ? SIZE_MAX : header_.size();
    for (std::size_t row = 0; row < rows() && header_.empty(); ++row)
        narrowest = std::min(narrowest, width(row));
    for (std::size_t row = 0; row < rows(); ++row) {
        const Rows::Cells cells = cellsOf(row);
        if (cells.size() <= narrowest) continue;
        std::vector<std::string_view> joined;
        std::size_t spare = cells.size() - narrowest;
        // Words are joined from the right, since a file name comes before a class name.
        for (std::size_t i = cells.size(); i-- > 0;) {
            const bool join = spare > 0 && !joined.empty() && !isNumber(cells[i]) &&
                              !isNumber(joined.back()) &&
                              cells[i].data() + cells[i].size() + 1 == joined.back().data();
            if (join) {
                joined.back() = {cells[i].data(), cells[i].size() + 1 + joined.back().size()};
                --spare;
            } else {
                joined.push_back(cells[i]);
            }
        }
        if (joined.size() < cells.size()) joinedRows_[row].assign(joined.rbegin(), joined.rend());
    }
}

void Table::alignHeader() {
    const auto firstColumnIs = [&](auto holds) {
        for (std::size_t row = 0; row < rows(); ++row) {
            if (!holds(row)) return false;
        }
        return rows() > 0;
    };
    while ((header_.empty() || header_[0].empty()) &&
           firstColumnIs([&](std::size_t row) { return cell(row, 0).empty(); })) {
        ++margin_;
        if (!header_.empty()) header_.erase(header_.begin());
    }

    // R, and pandas when it prints, leave the index out of the header. An unquoted decimal comma also adds a
    // cell, so the extra cell is an index only if it counts the rows.
    const Index origin = rows() > 0 && cell(0, 0) == "1" ? 1 : 0;
    const bool unnamedIndex = !header_.empty() && firstColumnIs([&](std::size_t row) {
        const auto index = integerIn(cell(row, 0));
        return width(row) == header_.size() + 1 && index == Index(row) + origin;
    });
    if (unnamedIndex) header_.insert(header_.begin(), "");

    // The last columns may have values and no name.
    if (!header_.empty() && rows() > 0 && !unnamedIndex &&
        text_[*headerRow_].size() == text_[body_[0]].size()) {
        header_.resize(std::max(header_.size(), width(0)));
    }

    std::vector<std::size_t> widths;
    for (std::size_t row = 0; row < std::min(rows(), topRows); ++row) widths.push_back(width(row));
    columns_ = header_.empty() ? mostCommon(widths) : header_.size();
}

bool Table::holdsOnlyNumbers() const {
    return rows() > 0 && numbersAmong(cellsOf(0)) == columns_;
}

} // namespace loupe::io
