#include <cmath>

#include "kernels/error.h"
#include "tests/fuzz/targets.h"
#include "ui/common/text.h"
#include "ui/forms/typed_value.h"
#include "ui/tables/row_filter.h"

namespace loupe::fuzz {
namespace {

void checkRetyping(const Tensor& value) {
    if (!isTypeable(value)) return;
    const QString shown = typedValueText(value);
    Tensor again;
    require(accepted([&] { again = parseTypedValue(shown, value.dtype()); }) &&
                again.spec() == value.spec() && typedValueText(again) == shown,
            "a value, entered again as it is shown, stays the same");
}

void filterRows(const QString& text) {
    const QStringList columns{"axis 0", "value", "IoU"};
    const RowFilter filter(text, columns, "value");
    for (const double number : {0.0, 0.1, -HUGE_VAL, std::nan("")}) {
        filter.passes([&](int column) {
            require(column >= 0 && column < columns.size(), "a filter asks only for the table's columns");
            return number;
        });
    }
}

} // namespace

bool feedTypedText(std::string_view input) {
    if (input.empty()) return false;
    const DType preferred = allDTypes[std::uint8_t(input[0]) % std::size(allDTypes)].dtype;
    const QString text = qt(input.substr(1));
    const bool isValue = accepted([&] { checkRetyping(parseTypedValue(text, preferred)); });
    return accepted([&] { filterRows(text); }) || isValue;
}

Words typedSeeds() {
    // The fuzzer cannot see the comparisons within Qt, so it is given every word.
    Words seeds{" 128",
                " [[0, 1], [1, -inf]]",
                " [true false]",
                " [nan, -0.0, 1e-45]",
                " []",
                " > 0.5",
                " axis 0 = 12, value != nan and iou <= 1e39",
                " suppressed, cat"};
    for (const DTypeInfo& info : allDTypes) seeds.push_back(fmt::format(" {} [[0, 1], [1, 1]]", info.name));
    return seeds;
}

} // namespace loupe::fuzz
