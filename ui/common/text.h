#pragma once

#include <QStringList>
#include <filesystem>
#include <string_view>

#include "engine/words.h"

namespace loupe {

inline QString qt(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

inline QString joined(const Words& words, const QString& separator = " ") {
    QStringList parts;
    for (const std::string& word : words) parts << qt(word);
    return parts.join(separator);
}

inline QString fileNameOf(const std::filesystem::path& path) {
    return qt(path.filename().string());
}

/// Qt guesses whether a tooltip is markup, so text from users and files is always marked up as itself.
inline QString plainTip(const QString& text) {
    return text.isEmpty() ? text : "<qt>" + text.toHtmlEscaped().replace('\n', "<br>") + "</qt>";
}

/// Escapes text for a button or a menu, where & would mark a shortcut.
inline QString plainLabel(QString text) {
    return text.replace('&', "&&");
}

/// The engine's messages start in lower case, to follow a place.
inline QString capitalised(QString text) {
    if (!text.isEmpty()) text[0] = text[0].toUpper();
    return text;
}

/// Rounds to about four digits, for labels where the exact value would not fit.
inline QString shortNumber(double value) {
    return QString::number(value, 'g', qAbs(value) >= 1e4 && qAbs(value) < 1e6 ? 6 : 4);
}

/// Replaces the control characters that XML forbids and fonts lack. Line breaks stay.
inline QString legible(QString text) {
    text.replace("\r\n", "\n");
    for (QChar& each : text) {
        if (each == '\t') each = ' ';
        if (each == QChar::LineSeparator || each == QChar::ParagraphSeparator) each = '\n';
        if ((each.category() == QChar::Other_Control && each != '\n') || each.unicode() >= 0xfffe)
            each = QChar::ReplacementCharacter;
    }
    return text;
}

} // namespace loupe
