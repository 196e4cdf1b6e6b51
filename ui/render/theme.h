#pragma once

#include <QColor>
#include <QFont>

#include "engine/analysis/box_facts.h"

// The colours and fonts of everything painted by hand. resources/theme.qss dresses the stock widgets.
namespace loupe::theme {

inline constexpr QColor canvas{0x17, 0x19, 0x1d};
inline constexpr QColor well{0x10, 0x11, 0x14};
inline constexpr QColor panel{0x1f, 0x22, 0x29};
inline constexpr QColor raised{0x28, 0x2c, 0x35};
inline constexpr QColor line{0x36, 0x3b, 0x46};
inline constexpr QColor selection{0x25, 0x35, 0x4e};
inline constexpr QColor text{0xe6, 0xe8, 0xec};
inline constexpr QColor muted{0x93, 0x9a, 0xa7};
inline constexpr QColor accent{0x4c, 0x8d, 0xff};
inline constexpr QColor link{0x7f, 0xae, 0xff};
inline constexpr QColor warning{0xf5, 0xa5, 0x24};
inline constexpr QColor error{0xff, 0x7b, 0x72};

inline constexpr QColor candidate{0x56, 0xb4, 0xe9};
inline constexpr QColor kept{0x2e, 0xd3, 0x9a};
inline constexpr QColor suppressed = warning;

inline constexpr QColor notANumber{0xff, 0x2b, 0xd6};
inline constexpr QColor plusInfinity{0xff, 0x26, 0x26};
inline constexpr QColor minusInfinity{0x00, 0xff, 0xe1};

inline QColor colourOf(BoxFate fate) {
    return fate == BoxFate::Kept ? kept : fate == BoxFate::Suppressed ? suppressed : muted;
}

inline QColor faded(QColor colour, double opacity) {
    colour.setAlphaF(static_cast<float>(opacity));
    return colour;
}

inline QFont sans(int pixels = 13, QFont::Weight weight = QFont::Normal) {
    QFont font("Inter");
    font.setPixelSize(pixels);
    font.setWeight(weight);
    // Shaping would turn "y1 x2" into "y1 ×2".
    font.setStyleStrategy(QFont::PreferNoShaping);
    return font;
}

inline QFont mono(int pixels = 12) {
    QFont font("JetBrains Mono");
    font.setStyleHint(QFont::Monospace);
    font.setPixelSize(pixels);
    return font;
}

} // namespace loupe::theme
