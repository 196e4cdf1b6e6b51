#include "ui/forms/typed_value.h"

#include <QRegularExpression>
#include <cmath>

#include "engine/io/literal.h"
#include "kernels/error.h"
#include "kernels/scalar.h"
#include "ui/common/text.h"

namespace loupe {
namespace {

class Parser {
public:
    explicit Parser(const QString& text) {
        static const QRegularExpression token(R"([\[\]]|[^\[\],\s]+)");
        for (auto matches = token.globalMatch(text); matches.hasNext();) tokens_ << matches.next().captured();
        if (!tokens_.isEmpty()) dtype = dtypeNamed(tokens_.front().toStdString());
        if (dtype) tokens_.removeFirst();
        if (tokens_.isEmpty()) fail("type a number, or an array such as [[0, 1], [1, 0]]");
        shape = readValue(0);
        if (!tokens_.isEmpty()) fail("put several numbers in brackets, with a point for decimals: [0.5, 2]");
    }

    std::optional<DType> dtype;
    Shape shape;
    std::vector<Exact> values;
    bool onlyFlags = true;

private:
    Shape readValue(int depth) {
        const QString token = tokens_.takeFirst();
        if (token != "[") {
            values.push_back(numberOf(token.toLower()));
            return {};
        }
        if (depth == maxRank) fail("an array has at most {} axes", maxRank);
        Shape inner;
        Index count = 0;
        for (; !tokens_.isEmpty() && tokens_.front() != "]"; ++count) {
            const Shape each = readValue(depth + 1);
            if (count > 0 && each != inner) fail("the rows differ in length");
            inner = each;
        }
        if (tokens_.isEmpty()) fail("a ] is missing");
        tokens_.removeFirst();
        inner.insert(inner.begin(), count);
        return inner;
    }

    Exact numberOf(const QString& token) {
        if (token == "true" || token == "false") return token == "true";
        onlyFlags = false;
        bool ok = false;
        if (const qlonglong whole = token.toLongLong(&ok); ok && whole != 0) return whole;
        if (const qulonglong whole = token.toULongLong(&ok); ok && whole != 0) return whole;
        const double number = token.toDouble(&ok);
        if (!ok) fail("\"{}\" is not a number", token.left(40).toStdString());
        return number;
    }

    QStringList tokens_;
};

bool holds(DType dtype, const std::vector<Exact>& values) {
    if (!isReal(dtype)) return false;
    return isFloat(dtype) || std::ranges::all_of(values, [&](Exact value) {
               return value == std::trunc(value) && value >= lowestOf(dtype) && value <= highestOf(dtype);
           });
}

QString nested(const Tensor& tensor, int axis, Index& next) {
    if (axis == tensor.rank()) return qt(elementText(tensor, next++));
    QStringList parts;
    for (Index i = 0; i < tensor.shape()[axis]; ++i) parts << nested(tensor, axis + 1, next);
    return '[' + parts.join(", ") + ']';
}

} // namespace

Tensor parseTypedValue(const QString& text, DType preferred) {
    const Parser parsed(text);
    if (parsed.onlyFlags && !parsed.values.empty()) preferred = DType::Bool;
    const DType dtype = parsed.dtype.value_or(holds(preferred, parsed.values) ? preferred : DType::Float32);
    if (!holds(dtype, parsed.values)) fail("{} cannot hold these values", nameOf(dtype));
    const Buffer buffer = allocateFor(dtype, parsed.shape);
    for (Index i = 0; i < std::ssize(parsed.values); ++i)
        storeExact(dtype, buffer.data(), i, parsed.values[i]);
    return {dtype, parsed.shape, buffer};
}

bool isTypeable(const Tensor& tensor) {
    return isReal(tensor.dtype()) && tensor.size() <= 1024 && (tensor.size() > 0 || tensor.rank() == 1);
}

QString typedValueText(const Tensor& tensor) {
    Index next = 0;
    return (tensor.rank() > 0 ? qt(nameOf(tensor.dtype())) + ' ' : QString()) + nested(tensor, 0, next);
}

} // namespace loupe
