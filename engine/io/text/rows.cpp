#include "engine/io/text/rows.h"

#include <algorithm>

#include "engine/io/text/cells.h"

namespace loupe::io {
namespace {

constexpr std::size_t mostRows = 10'000'000;

/// Walks over the text, and removes quoting in place.
class Scanner {
public:
    Scanner(std::string& text, char separator)
        : at_(text.data()), end_(text.data() + text.size()), separator_(separator) {}

    bool done() const { return at_ == end_; }
    std::size_t remaining() const { return end_ - at_; }
    std::uint32_t line() const { return line_; }
    /// Returns the line where a quote opened and never closed, or 0.
    std::uint32_t openQuote() const { return openQuote_; }

    void readRow(std::vector<std::string_view>& cells) {
        skipBlanks();
        const bool comment = !done() && *at_ == '#';
        while (true) {
            cells.push_back(!done() && *at_ == '"' && !comment ? quotedCell() : plainCell());
            if (separator_ == ' ') skipBlanks();
            if (atLineEnd()) break;
            if (separator_ != ' ') ++at_;
            skipBlanks();
        }
        if (!done() && *at_++ == '\r' && !done() && *at_ == '\n') ++at_;
        ++line_;
    }

private:
    bool atLineEnd() const { return done() || *at_ == '\n' || *at_ == '\r'; }
    bool atCellEnd() const {
        return atLineEnd() || *at_ == separator_ || (separator_ == ' ' && *at_ == '\t');
    }

    void skipBlanks() {
        while (!done() && (*at_ == ' ' || (*at_ == '\t' && separator_ != '\t'))) ++at_;
    }

    std::string_view plainCell() {
        const char* start = at_;
        while (!atCellEnd()) ++at_;
        return trimmed({start, at_});
    }

    std::string_view quotedCell() {
        openQuote_ = line_;
        char* const start = at_++;
        char* out = start;
        while (!done()) {
            const char c = *at_++;
            if (c == '"' && (done() || *at_ != '"')) {
                openQuote_ = 0;
                break;
            }
            if (c == '"') ++at_;
            line_ += c == '\n';
            *out++ = c;
        }
        while (!atCellEnd()) *out++ = *at_++;
        return trimmed({start, out});
    }

    char* at_;
    char* end_;
    char separator_;
    std::uint32_t line_ = 1;
    std::uint32_t openQuote_ = 0;
};

/// Returns how many bytes of the first rows fall into numbers, or lists of them, when cut at this separator.
std::size_t numericBytes(std::string sample, char separator) {
    std::size_t bytes = 0;
    Scanner scanner(sample, separator);
    while (!scanner.done() && scanner.line() < 500) {
        std::vector<std::string_view> cells;
        scanner.readRow(cells);
        if (cells.size() < 2) continue;
        for (const std::string_view cell : cells) {
            const bool list = (cell.starts_with('[') && cell.ends_with(']')) ||
                              (cell.starts_with('(') && cell.ends_with(')'));
            if (list || isNumber(cell)) bytes += cell.size();
        }
    }
    return bytes;
}

char likelySeparator(std::string_view text) {
    // The rarest come first: names and numbers often hold spaces and commas, and seldom tabs.
    constexpr std::string_view candidates = "\t;|, ";
    const std::string sample(text.substr(0, 1 << 16));
    std::array<std::size_t, candidates.size()> scores{};
    for (std::size_t i = 0; i < candidates.size(); ++i) scores[i] = numericBytes(sample, candidates[i]);
    const std::size_t best = std::ranges::max(scores);
    for (std::size_t i = 0; i < candidates.size(); ++i) {
        if (scores[i] * 10 >= best * 7 && sample.find(candidates[i]) != sample.npos) return candidates[i];
    }
    return ',';
}

/// With decimal commas, lines that hold one comma each are one column.
char separatorOf(std::string_view text, Source& source) {
    const char likely = likelySeparator(text);
    if (likely != ',' || !source.options.is("decimal", "comma")) return likely;
    const auto isOneCell = [](std::string_view line) { return std::ranges::count(line, ',') <= 1; };
    return std::ranges::all_of(split(text.substr(0, 1 << 16), "\r\n"), isOneCell) ? ';' : ',';
}

} // namespace

Rows::Rows(std::string text, Source& source)
    : text_(std::move(text)), separator_(separatorOf(text_, source)) {
    std::size_t lines = 1;
    std::size_t separators = 0;
    std::size_t filledLines = 0;
    char previous = '\n';
    for (const char c : text_) {
        filledLines += (previous == '\n' || previous == '\r') && c != '\n' && c != '\r';
        lines += c == '\r' || (c == '\n' && previous != '\r');
        separators += c == separator_ && (c != ' ' || previous != ' ');
        previous = c;
    }
    if (filledLines > mostRows + 1) {
        fail("{} rows below the first are over the limit of {}", grouped(Index(filledLines - 1)),
             grouped(mostRows));
    }
    if ((lines + separators) * sizeof(std::string_view) + lines * sizeof(Row) > memoryBudget()) {
        fail("a table of {} is over the memory budget of {} MiB", counted(Index(lines + separators), "cell"),
             memoryBudget() >> 20);
    }
    cells_.reserve(lines + separators);
    rows_.reserve(lines);

    source.beginStage(0.5);
    Scanner scanner(text_, separator_);
    while (!scanner.done()) {
        const std::uint32_t line = scanner.line();
        if (line % 256 == 0) source.advance(text_.size() - scanner.remaining(), text_.size());
        const std::size_t first = cells_.size();
        scanner.readRow(cells_);
        if (scanner.openQuote() != 0) fail("line {}: a quote is never closed", scanner.openQuote());
        if (withoutEmptyEnd(Cells(cells_).subspan(first)).empty()) {
            cells_.resize(first);
        } else {
            rows_.push_back({first, static_cast<std::uint32_t>(cells_.size() - first), line});
        }
    }
    source.beginStage(1);
}

Rows::Cells withoutEmptyEnd(Rows::Cells cells) {
    while (!cells.empty() && cells.back().empty()) cells = cells.first(cells.size() - 1);
    return cells;
}

} // namespace loupe::io
