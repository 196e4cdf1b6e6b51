#include "engine/io/arrays/printed_array.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "engine/io/arrays/arrays.h"
#include "engine/io/text/cells.h"

namespace loupe::io {
namespace {

/// Each opens a print, and names the library that makes it.
constexpr std::pair<std::string_view, std::string_view> printOpenings[] = {
    {"tensor(", "PyTorch"},        {"array(", "NumPy"},
    {"np.array(", "NumPy"},        {"Array(", "JAX"},
    {"torch.tensor(", "PyTorch"},  {"tf.Tensor(", "TensorFlow"},
    {"<tf.Tensor:", "TensorFlow"}, {"<tf.Variable", "TensorFlow"}};
constexpr std::string_view betweenCells = " \t\r\n,", endsOfACell = " \t\r\n,;[]()>";

const std::pair<std::string_view, std::string_view>* openingOf(std::string_view text) {
    const auto found = std::ranges::find_if(
        printOpenings, [&](const auto& opening) { return text.starts_with(opening.first); });
    return found == std::end(printOpenings) ? nullptr : found;
}

/// Drops the lines of a prompt or a shape, and a label such as "boxes:" or "Out[3]:".
std::string_view withoutLabel(std::string_view text) {
    const auto isAside = [](std::string_view line) {
        return line.starts_with(">>>") || line.starts_with("In [") || line.starts_with("torch.Size(") ||
               (line.starts_with('(') && line.find_first_not_of("(0123456789, )\r") == line.npos);
    };
    while (text.find('\n') != text.npos && isAside(text.substr(0, text.find('\n'))))
        text = trimmed(text.substr(text.find('\n')));
    if (text.starts_with("Out[")) return trimmed(text.substr(text.find(':') + 1));
    const auto isPlain = [](unsigned char c) {
        return std::isalnum(c) != 0 ||
               std::string_view("_.:= \r\n").find(static_cast<char>(c)) != std::string_view::npos;
    };
    // The label's last word is the start of the print, if that is a call such as tensor(...).
    const std::size_t end = std::ranges::find_if_not(text, isPlain) - text.begin();
    const std::size_t start =
        text.substr(end).starts_with('(') ? text.substr(0, end).find_last_of(":= \r\n") + 1 : end;
    return text.empty() || std::isalpha(static_cast<unsigned char>(text.front())) == 0 ? text
                                                                                       : text.substr(start);
}

bool isPrintedCell(std::string_view cell) {
    return cell == "True" || cell == "False" || cell == "..." || numberInText(cell).has_value();
}

/// A bare list is a print if it holds only numbers, and JSON would not write them so.
bool isBarePrint(std::string_view text) {
    if (!text.starts_with('[') && !text.starts_with('(')) return false;
    const std::size_t first = text.find_first_not_of("[( \t\r\n");
    if (first != text.npos && openingOf(text.substr(first)))
        return text.substr(first).find('[') != text.npos || text.starts_with('[');
    if (!text.starts_with('[')) return false;
    // A print looks the same throughout, so its start is enough, less a cell that may be cut there.
    constexpr std::size_t longestLookedAt = 1 << 16;
    if (text.size() > longestLookedAt) text = text.substr(0, text.find_last_of(endsOfACell, longestLookedAt));
    bool isJson = text.find(';') == text.npos;
    const char* lastEnd = nullptr;
    for (const std::string_view cell : split(text, " \t\r\n,;[]()")) {
        if (cell.starts_with("np.")) {
            isJson = false;
            continue;
        }
        if (!isPrintedCell(cell)) return false;
        // Lines of JSON have no comma between them, but neither are they inside one list.
        const std::string_view gap(lastEnd ? lastEnd : cell.data(), cell.data());
        const bool followsComma =
            !lastEnd ||
            gap.find_first_of(text.starts_with("[[") && text.find(',') == text.npos ? "," : ",]") != gap.npos;
        isJson = isJson && followsComma && !cell.ends_with('.') && cell != "True" && cell != "False" &&
                 !cell.ends_with("nan") && !cell.ends_with("inf");
        lastEnd = cell.data() + cell.size();
    }
    return !isJson;
}

/// Takes the cells of a print in order, and works out its shape from the brackets.
class PrintParser : public Grid {
public:
    explicit PrintParser(std::string_view text) : text_(text), rest_(text) {
        std::vector<Shape> items;
        // A loop prints one row, or one image, after another.
        while (skipSeparators(), !rest_.empty()) items.push_back(item(0));
        shape = items.size() == 1 ? items.front() : listOf(items);
    }

    std::size_t rows() const override { return 1; }
    std::size_t columns() const override { return cells.size(); }
    std::optional<double> number(std::size_t, std::size_t cell) const override {
        return numberInText(cells[cell]);
    }
    std::string text(std::size_t, std::size_t cell) const override { return std::string(cells[cell]); }
    std::string place(std::size_t, std::size_t cell) const override { return lineAt(cells[cell].data()); }

    std::vector<std::string_view> cells;
    Shape shape;
    std::string_view library = "NumPy";
    std::optional<DType> dtype;

private:
    std::string lineAt(const char* at) const {
        return fmt::format("line {}", 1 + std::count(text_.data(), at, '\n'));
    }
    void skipSeparators() {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(betweenCells), rest_.size()));
    }
    bool takes(char wanted) {
        skipSeparators();
        if (rest_.empty()) fail("the print is cut off before its last bracket; copy all of it");
        const bool isThere = rest_.front() == wanted;
        rest_.remove_prefix(isThere ? 1 : 0);
        return isThere;
    }

    Shape listOf(const std::vector<Shape>& items) const {
        Shape extents = items.empty() ? Shape{} : items.front();
        if (const auto odd = std::ranges::find_if(items, [&](const Shape& each) { return each != extents; });
            odd != items.end())
            fail("{}: item {} of the list that ends here is {}, and should be {} like the first",
                 lineAt(rest_.data()), odd - items.begin(), shapeText(*odd), shapeText(extents));
        extents.insert(extents.begin(), std::ssize(items));
        return extents;
    }

    Shape item(int depth) {
        if (depth > 2 * maxRank) fail("the print has more than {} axes", maxRank);
        if (takes('[')) return list(']', depth);
        if (takes('(')) return list(')', depth);
        if (const auto* opening = openingOf(rest_)) {
            library = opening->second;
            return wrapped(opening->first.size(), depth);
        }
        // NumPy 2 prints each number of a plain list as np.float32(0.5).
        if (rest_.starts_with("np.") && rest_.find('(') != rest_.npos)
            return wrapped(rest_.find('(') + 1, depth);
        const std::string_view cell =
            rest_.substr(0, std::max<std::size_t>(1, rest_.find_first_of(endsOfACell)));
        if (cell == "...")
            fail(
                "the print is truncated by \"...\", so most of its values are missing. Print it whole, after "
                "np.set_printoptions(threshold=sys.maxsize) or torch.set_printoptions(profile=\"full\"), or "
                "save it with np.save");
        if (!isPrintedCell(cell))
            fail("{}: expected a number in the print, got {}", lineAt(cell.data()), excerpt(cell));
        cells.push_back(cell);
        rest_.remove_prefix(cell.size());
        return {};
    }

    /// OpenCV ends each row with a semicolon, within one pair of brackets.
    Shape list(char closing, int depth) {
        std::vector<Shape> rows, items;
        while (!takes(closing)) {
            if (takes(';')) {
                library = "OpenCV";
                rows.push_back(listOf(std::exchange(items, {})));
            } else {
                items.push_back(item(depth + 1));
            }
        }
        if (rows.empty()) return listOf(items);
        rows.push_back(listOf(items));
        return listOf(rows);
    }

    Shape wrapped(std::size_t openingLength, int depth) {
        const bool isRepr = rest_.starts_with('<');
        const std::size_t numbers = isRepr ? rest_.find("numpy=") : 0;
        if (numbers == rest_.npos) fail("the print shows a tensor's shape and not its values");
        readDetails(rest_.substr(0, numbers));
        rest_.remove_prefix(isRepr ? numbers + std::string_view("numpy=").size() : openingLength);
        Shape extents = item(depth + 1);
        // What follows the values may hold brackets of its own, as shape=(2, 3) and grad_fn=<AddBackward0>
        // do.
        std::size_t end = 0;
        for (int open = 1; open > 0; ++end) {
            if (end == rest_.size()) fail("the print is cut off before its last bracket; copy all of it");
            open += rest_[end] == '(' || rest_[end] == '<'   ? 1
                    : rest_[end] == ')' || rest_[end] == '>' ? -1
                                                             : 0;
        }
        const Shape stated = readDetails(rest_.substr(0, end));
        rest_.remove_prefix(end);
        return extents == Shape{0} && elementCount(stated) == 0 ? stated : extents;
    }

    /// Takes the dtype, and returns the shape if one is stated.
    Shape readDetails(std::string_view details) {
        Shape stated;
        std::string_view key;
        for (const std::string_view word : split(details, " \t\r\n,=()<>'")) {
            if (key == "dtype") dtype = dtypeNamed(word.substr(word.rfind('.') + 1));
            const std::optional<Index> extent = integerIn(word);
            if (extent && (key == "shape" || key == "size")) stated.push_back(std::max<Index>(0, *extent));
            if (!extent) key = word;
        }
        return stated;
    }

    const std::string_view text_;
    std::string_view rest_;
};

/// This is how many digits the cells of a print show.
struct PrintedDigits {
    explicit PrintedDigits(const std::vector<std::string_view>& cells) {
        for (const std::string_view cell : cells) {
            areFlags = areFlags && (cell == "True" || cell == "False");
            areWhole = areWhole && cell.find_first_not_of("+-0123456789") == cell.npos;
            const std::string_view mantissa = cell.substr(0, cell.find_first_of("eE"));
            const std::size_t point = mantissa.find('.'), first = mantissa.find_first_of("123456789");
            if (first != mantissa.npos)
                significant = std::max<Index>(
                    significant, std::ranges::count_if(
                                     mantissa.substr(first, mantissa.find_last_of("123456789") + 1 - first),
                                     [](char c) { return c != '.'; }));
            if (point == mantissa.npos) continue;
            showsZeros = showsZeros || mantissa.ends_with("00");
            areSixteenths = areSixteenths && isWhole(16 * numberInText(cell).value_or(0));
            Index& most = mantissa.size() < cell.size() ? scientificDecimals : decimals;
            most = std::max(most, static_cast<Index>(mantissa.size() - point - 1));
        }
    }

    Precision precision() const {
        constexpr double floatRounding = 0x1p-23;
        const auto halfOf = [](Index places) { return places > 0 ? 0.5 * std::pow(10.0, -places) : 0; };
        // NumPy drops the zeros at the end, so short or binary fractions are whole values and not rounded
        // ones.
        if (scientificDecimals == 0 && (decimals <= 1 || (areSixteenths && !showsZeros))) return {};
        return {halfOf(decimals),
                (decimals == 0 ? halfOf(scientificDecimals) : 0) + (isSingle() ? floatRounding : 0)};
    }
    bool isSingle() const { return significant <= 9; }
    DType dtype() const {
        return areFlags     ? DType::Bool
               : areWhole   ? DType::Int64
               : isSingle() ? DType::Float32
                            : DType::Float64;
    }

    bool areFlags = true, areWhole = true, areSixteenths = true, showsZeros = false;
    Index decimals = 0, scientificDecimals = 0, significant = 0;
};

} // namespace

std::optional<LoadedFile> readPrintedArray(std::string_view text, Source& source) {
    const std::string_view print = withoutLabel(text);
    const auto* opening = openingOf(print);
    // A table may hold cells such as tensor(0.9), which is no print of a whole array.
    const bool holdsArray =
        opening && (print.starts_with('<') || trimmed(print.substr(opening->first.size())).starts_with('[') ||
                    print.find(')') + 1 == print.size());
    if (!holdsArray && !isBarePrint(print)) return std::nullopt;

    const PrintParser parsed(print);
    const PrintedDigits digits(parsed.cells);
    const bool isTorchFloat = parsed.library == "PyTorch" && !digits.areWhole && !digits.areFlags;
    const DType dtype = source.options.dtype().value_or(
        parsed.dtype.value_or(isTorchFloat || parsed.cells.empty() ? DType::Float32 : digits.dtype()));
    source.options.useIfEquals("format", "table");
    LoadedFile array{.format = fmt::format("{} print", parsed.library),
                     .tensor = readNumbersAs(dtype, parsed, 0, source)};
    checkedBytes(dtype, parsed.shape);
    array.tensor = array.tensor.reshaped(parsed.shape);
    if (const auto shape = source.options.shape())
        array.tensor = array.tensor.reshaped(shapeHolding(*shape, array.tensor.size()));
    array.printed = isFloat(dtype) ? digits.precision() : Precision{};
    if (isNarrowFloat(dtype)) array.printed.relative += std::ldexp(1, -infoOf(dtype).fractionBits);
    return array;
}

std::optional<Archive> readPrintedDictionary(std::string_view text, Source& source) {
    text = withoutLabel(text);
    if (text.starts_with("[{") && text.ends_with("}]")) text = text.substr(1, text.size() - 2);
    const std::size_t firstValue = text.find("': ");
    if (!text.starts_with("{'") || !text.ends_with('}') || firstValue == text.npos ||
        !openingOf(text.substr(firstValue + 3)))
        return std::nullopt;
    if (text.find('{', 1) != text.npos)
        fail("the print holds the results of several images; print one of them");
    Archive archive{"printed dictionary"};
    std::vector<std::string_view> values;
    for (std::size_t colon = firstValue; colon != text.npos;) {
        const std::size_t key = text.rfind('\'', colon - 1) + 1, next = text.find("': ", colon + 1);
        const std::size_t end = next == text.npos ? text.size() - 1 : text.rfind(',', next);
        archive.keys.emplace_back(text.substr(key, colon - key));
        values.push_back(text.substr(colon + 3, end - std::min(end, colon + 3)));
        colon = next;
    }
    archive.read = [values, &source](std::size_t member) {
        std::optional<LoadedFile> array = readPrintedArray(values[member], source);
        if (!array) fail("it is no print of an array");
        return std::move(*array);
    };
    return archive;
}

} // namespace loupe::io
