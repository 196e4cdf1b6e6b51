#include <nlohmann/json.hpp>

#include "engine/io/arrays/arrays.h"
#include "engine/io/boxes/array_boxes.h"
#include "engine/io/boxes/columns.h"
#include "engine/io/boxes/json_boxes.h"
#include "engine/io/boxes/tool_json.h"
#include "engine/io/literal.h"
#include "engine/io/loader/text_file.h"
#include "engine/io/models/readers.h"

namespace loupe::io {
namespace {

/// Reads lists within lists, as NumPy's tolist() makes them. The innermost are the rows.
class NestedLists : public Grid {
public:
    explicit NestedLists(JsonValue root) {
        for (JsonValue inner = root; inner.is_array();) {
            const std::vector<JsonValue> items = itemsOf(inner);
            shape.push_back(std::ssize(items));
            if (items.empty()) break;
            inner = items[0];
        }
        checkedBytes(DType::UInt8, shape);
        flatten(root, 0);
    }

    std::size_t rows() const override { return elementCount(shape, 0, shape.size() - 1); }
    std::size_t columns() const override { return shape.back(); }
    std::optional<double> number(std::size_t row, std::size_t column) const override {
        return numberOf(cells_[row * columns() + column]);
    }
    std::string text(std::size_t row, std::size_t column) const override {
        return textOf(cells_[row * columns() + column]);
    }
    std::string place(std::size_t row, std::size_t column) const override {
        return placeOf(row * columns() + column, shape.size());
    }

    Shape shape;

private:
    std::string placeOf(std::size_t element, std::size_t axes) const {
        std::string text;
        for (std::size_t a = 0; a < axes; ++a) {
            text += fmt::format("[{}]", element / std::max<Index>(1, elementCount(shape, a + 1)) % shape[a]);
        }
        return text;
    }

    void flatten(JsonValue value, std::size_t axis) {
        if (axis == shape.size()) return cells_.push_back(value);
        const std::vector<JsonValue> items = itemsOf(value);
        if (!value.is_array() || std::ssize(items) != shape[axis]) {
            fail("{}: expected a list of {} like the first, got {}", placeOf(cells_.size(), axis),
                 shape[axis], excerpt(textOf(value)));
        }
        for (const JsonValue item : items) flatten(item, axis + 1);
    }

    std::vector<JsonValue> cells_;
};

bool isNestedLists(JsonValue root) {
    JsonValue inner = root;
    while (inner.is_array() && !inner.at(0).error()) inner = inner.at(0).value_unsafe();
    return root.is_array() && !inner.is_object() && !inner.is_array();
}

LoadedFile readNestedLists(JsonValue root, Source& source) {
    const NestedLists lists(root);
    FileOptions& options = source.options;
    const bool array = options.has("dtype") || (options.has("format") && !options.is("format", "boxes"));
    if (!array && lists.shape.size() == 2 && lists.columns() >= 4 &&
        (lists.columns() <= 8 || wantsBoxes(options))) {
        try {
            BoxList list = readUnnamedColumns(lists, {}, source);
            list.format = "JSON";
            return finishBoxes(std::move(list), source);
        } catch (const AmbiguousFile& ambiguity) {
            throwWithTableReading(ambiguity, options);
        }
    }
    options.useIfEquals("format", "table");
    return finishArray(
        {.format = "JSON lists", .tensor = readNumbers(lists, 0, source).reshaped(lists.shape)}, source);
}

} // namespace

LoadedFile readJson(const std::string& text, Source& source) {
    if (auto list = readLongJsonList(text, source)) return finishBoxes(std::move(*list), source);
    const JsonDocument document(text);
    const JsonValue root = document.root();
    if (memberOf(root, "values") && (memberOf(root, "dtype") || memberOf(root, "shape"))) {
        const Json literal = parseJson(document.rewritten() ? *document.rewritten() : text);
        return finishArray({.format = "JSON tensor", .tensor = tensorFromJson(literal)}, source);
    }
    if (memberOf(root, "modelTopology")) return readTfjsModel(text, source);
    if (memberOf(root, "steps") && memberOf(root, "inputs"))
        fail("it is an experiment, not an input for one");
    if (isNestedLists(root)) return readNestedLists(root, source);
    if (auto list = readLabellingToolJson(root, source)) return finishBoxes(std::move(*list), source);
    return finishBoxes(readJsonBoxes(root, source), source);
}

} // namespace loupe::io
