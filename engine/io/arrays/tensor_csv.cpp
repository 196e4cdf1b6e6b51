#include "engine/io/arrays/tensor_csv.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/io/arrays/arrays.h"
#include "engine/io/literal.h"
#include "engine/io/text/cells.h"
#include "engine/io/text/csv_cell.h"

namespace loupe::io {
namespace {

constexpr std::string_view tensorHeading = "# tensor ";

/// The rows are the first axis, after any batch of one. Complex numbers take two cells.
Index cellsInRow(const TensorSpec& spec) {
    std::size_t axis = 0;
    while (axis + 2 < spec.shape.size() && spec.shape[axis] == 1) ++axis;
    return elementCount(spec.shape, axis + 1) * (isComplex(spec.dtype) ? 2 : 1);
}

/// Parses text such as "float32 [2 3]".
std::optional<TensorSpec> specIn(std::string_view line) {
    const std::size_t open = line.find('[');
    const std::size_t close = line.find(']', open);
    const auto dtype = dtypeNamed(trimmed(line.substr(0, open)));
    if (!dtype || close == line.npos) return std::nullopt;
    TensorSpec spec{*dtype, {}};
    for (const std::string_view text : split(line.substr(open + 1, close - open - 1), " ")) {
        const auto extent = integerIn(text);
        if (!extent || *extent < 0) return std::nullopt;
        spec.shape.push_back(*extent);
    }
    return spec;
}

/// Reads the cells below the comment. Unlike Rows it guesses no layout, and leaves quoted text as it is.
class TensorCsvCells : public Grid {
public:
    TensorCsvCells(std::string& text, std::size_t start, const TensorSpec& spec, Source& source)
        : width_(cellsInRow(spec)), at_(text.data() + start), end_(text.data() + text.size()) {
        line_ = 1 + std::count(text.data(), at_, '\n');
        const bool strings = spec.dtype == DType::String;
        const std::string_view body(at_, end_);
        // A spreadsheet that writes decimal commas divides the cells with semicolons or tabs.
        const bool commasDivide = strings || body.find_first_of(";\t") == body.npos;
        separators_ = commasDivide ? ",;\t" : ";\t";
        if (!commasDivide && body.find(',') != body.npos && body.find('.') == body.npos) decimal_ = ',';
        while (at_ != end_) {
            source.advanceSometimes(lines_.size(), body.size());
            readRow(strings);
        }
    }

    std::size_t rows() const override { return lines_.size(); }
    std::size_t columns() const override { return width_; }
    std::optional<double> number(std::size_t row, std::size_t column) const override {
        return numberInText(cells_[row * width_ + column], decimal_);
    }
    std::string text(std::size_t row, std::size_t column) const override {
        return std::string(withoutFormulaGuard(cells_[row * width_ + column]));
    }
    std::string place(std::size_t row, std::size_t column) const override {
        return fmt::format("line {}, column {}", lines_[row], column + 1);
    }

private:
    bool atLineEnd() const { return at_ == end_ || *at_ == '\n' || *at_ == '\r'; }

    std::string_view readCell(bool& quoted) {
        while (at_ != end_ && *at_ == ' ') ++at_;
        char* const start = at_;
        char* out = start;
        quoted = at_ != end_ && *at_ == '"';
        for (at_ += quoted; quoted; *out++ = *at_++) {
            if (at_ == end_) fail("line {}: a quote is never closed", line_);
            if (*at_ == '"' && (++at_ == end_ || *at_ != '"')) break;
        }
        line_ += std::count(start, out, '\n');
        while (!atLineEnd() && separators_.find(*at_) == separators_.npos) *out++ = *at_++;
        return quoted ? std::string_view(start, out) : trimmed({start, out});
    }

    void readRow(bool strings) {
        const std::size_t first = cells_.size();
        const std::size_t line = line_;
        std::size_t filled = 0;
        for (bool quoted = false;; ++at_) {
            const std::string_view cell = readCell(quoted);
            cells_.push_back(strings ? cell : trimmed(cell));
            const std::size_t count = cells_.size() - first;
            if (!cells_.back().empty() || (quoted && strings && count <= width_)) filled = count;
            if (atLineEnd()) break;
        }
        if (at_ != end_ && *at_++ == '\r' && at_ != end_ && *at_ == '\n') ++at_;
        ++line_;
        if (!strings && cells_[first].starts_with("# ")) filled = 0;
        if (filled > width_ || (filled > 0 && cells_.size() - first < width_)) {
            fail("line {} has {}, but the shape in the comment above needs {}", line,
                 counted(Index(filled), "field"), width_);
        }
        cells_.resize(filled == 0 ? first : first + width_);
        if (filled > 0) lines_.push_back(line);
    }

    std::size_t width_;
    char* at_;
    char* end_;
    std::size_t line_ = 1;
    std::string_view separators_;
    char decimal_ = '.';
    std::vector<std::string_view> cells_;
    std::vector<std::size_t> lines_;
};

Tensor stringsIn(const TensorCsvCells& cells, const Shape& shape) {
    Words strings;
    for (std::size_t row = 0; row < cells.rows(); ++row) {
        for (std::size_t column = 0; column < cells.columns(); ++column)
            strings.push_back(cells.text(row, column));
    }
    return Tensor::ofStrings(shape, std::move(strings));
}

std::string cellOf(const Tensor& parts, Index index) {
    if (parts.dtype() == DType::Bool) return parts.number(index) != 0 ? "1" : "0";
    if (parts.dtype() != DType::String) return elementText(parts, index);
    const std::string_view text = parts.values<std::string_view>()[index];
    if (text.find('\0') != text.npos)
        fail("element {} holds a zero byte, which CSV cannot; export it as .json", index);
    return quotedCsvCell(text);
}

} // namespace

std::string tensorCsv(const Tensor& tensor, const JobControl& control) {
    const Index count = tensor.size() * (isComplex(tensor.dtype()) ? 2 : 1);
    const Tensor parts(partOf(tensor.dtype()), {count}, tensor.buffer());
    const Index width = cellsInRow(tensor.spec());
    std::string text =
        fmt::format("{}{} [{}]\n", tensorHeading, nameOf(tensor.dtype()), fmt::join(tensor.shape(), " "));
    for (Index i = 0; i < count; ++i) {
        reportSometimes(control, i, count);
        text += cellOf(parts, i);
        text += (i + 1) % width == 0 ? '\n' : ',';
    }
    return text;
}

std::optional<LoadedFile> readTensorCsv(std::string& text, Source& source) {
    constexpr std::size_t searched = 1024;
    const std::size_t start = std::string_view(text).substr(0, searched).find(tensorHeading);
    if (start == text.npos) return std::nullopt;
    // A spreadsheet may have put the comment in quotes.
    const std::string_view above(text.data(), start - (start > 0 && text[start - 1] == '"'));
    if (!above.empty() && !above.ends_with('\n') && !above.ends_with('\r')) return std::nullopt;
    const std::size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    const auto spec = specIn(std::string_view(text).substr(start, end - start).substr(tensorHeading.size()));
    if (!spec) return std::nullopt;
    checkedBytes(spec->dtype, spec->shape);

    const TensorCsvCells cells(text, end, *spec, source);
    const DType dtype = source.options.dtype().value_or(spec->dtype);
    if (dtype != spec->dtype && !(isReal(dtype) && isReal(spec->dtype)))
        fail("\"dtype\" is {}, but the file says that it holds {}", nameOf(dtype), nameOf(spec->dtype));
    const Index count = elementCount(spec->shape);
    const Index rows = count == 0 ? 0 : count * (isComplex(dtype) ? 2 : 1) / cellsInRow(*spec);
    if (Index(cells.rows()) != rows) {
        fail("it has {}, but its comment says {}, which needs {}; correct or remove the comment",
             counted(Index(cells.rows()), "row"), specText(*spec), grouped(rows));
    }

    LoadedFile array{.format = "CSV tensor"};
    if (dtype == DType::String) {
        array.tensor = stringsIn(cells, spec->shape);
    } else if (count == 0) {
        array.tensor = Tensor::zeros(dtype, spec->shape);
    } else {
        array.tensor = {dtype, spec->shape, readNumbersAs(partOf(dtype), cells, 0, source).buffer()};
    }
    source.options.useIfEquals("format", "table");
    if (const auto shape = source.options.shape())
        array.tensor = array.tensor.reshaped(shapeHolding(*shape, count));
    return array;
}

} // namespace loupe::io
