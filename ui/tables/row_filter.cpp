#include "ui/tables/row_filter.h"

#include <QRegularExpression>
#include <cmath>
#include <optional>

#include "engine/words.h"
#include "kernels/error.h"

namespace loupe {
namespace {

std::optional<double> numberOf(const QString& text) {
    if (text == "true" || text == "false") return text == "true" ? 1 : 0;
    bool isNumber = false;
    const double number = text.toDouble(&isNumber);
    return isNumber ? std::optional(number) : std::nullopt;
}

} // namespace

RowFilter::RowFilter(const QString& text, const QStringList& columns, const QString& usual) {
    static const QRegularExpression separator(R"(,|\s+and\s+)");
    static const QRegularExpression comparison(R"(^(?:([^<>=!]*?)\s*(<=|>=|!=|==|=|<|>))?\s*(.*)$)");
    Words known;
    for (const QString& column : columns) known.push_back(column.toLower().toStdString());
    for (const QString& part : text.toLower().split(separator)) {
        if (part.trimmed().isEmpty()) continue;
        const QRegularExpressionMatch match = comparison.match(part.trimmed());
        const std::string column = (match.captured(1).isEmpty() ? usual : match.captured(1)).toStdString();
        const QString sign = match.captured(2).isEmpty() ? "=" : match.captured(2);
        const auto place = std::ranges::find(known, column);
        if (place == known.end()) throw Error(unknownWord("column", column, known));
        if (const auto number = numberOf(match.captured(3))) {
            const bool differs = sign == "!=";
            terms_.push_back({static_cast<int>(place - known.begin()), differs || sign.startsWith('<'),
                              !differs && sign.endsWith('='), differs || sign.startsWith('>'), *number});
        } else if (sign.startsWith('=') && !match.captured(3).isEmpty()) {
            words_ << match.captured(3);
        } else {
            fail("a number has to follow {}", sign.toStdString());
        }
    }
}

bool RowFilter::Term::holds(double value) const {
    if (std::isnan(value) || std::isnan(number))
        return std::isnan(value) == std::isnan(number) ? whenEqual : whenLess && whenGreater;
    // 0.1 means the 0.1 that a float32 shows.
    const bool asShown =
        number != std::trunc(number) && std::abs(number) < 1e38 && value == static_cast<float>(number);
    return value == number || asShown ? whenEqual : value < number ? whenLess : whenGreater;
}

} // namespace loupe
