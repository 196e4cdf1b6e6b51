#pragma once

#include <QColor>
#include <QFont>

// These are the colours and fonts of everything painted by hand. resources/theme.qss dresses the stock
// widgets.
#include "engine/boxes/decisions.h"

namespace loupe::theme {

struct Colours {
    QColor canvas, well, panel, raised, line, selection, text, muted, accent, link, good, warning, error;
};

extern const Colours dark;
extern const Colours light;

/// Returns the window's colours, unless this thread is within a `Scope`.
const Colours& now();
void setForWindow(const Colours& colours);

/// Paints in other colours on this thread, as an export does.
class Scope {
public:
    explicit Scope(const Colours& colours);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

private:
    const Colours* former_;
};

// What is drawn on a picture is the same in both themes, as the picture is.
inline constexpr QColor backdrop{0x10, 0x11, 0x14};
inline constexpr QColor candidate{0x56, 0xb4, 0xe9};
inline constexpr QColor kept{0x2e, 0xd3, 0x9a};
inline constexpr QColor suppressed{0xf5, 0xa5, 0x24};
inline constexpr QColor spurious{0xe8, 0x79, 0xc9};
inline constexpr QColor highlight{0xff, 0xf2, 0x4d};
inline constexpr QColor passedOver{0x93, 0x9a, 0xa7};

inline constexpr QColor notANumber{0xff, 0x2b, 0xd6};
inline constexpr QColor plusInfinity{0xff, 0x26, 0x26};
inline constexpr QColor minusInfinity{0x00, 0xff, 0xe1};

inline QColor colourOf(Fate fate) {
    return fate == Fate::Kept ? kept : fate == Fate::Suppressed ? suppressed : passedOver;
}

/// Returns a fate's colour for text and legends, which stand on a panel.
inline QColor inkOf(Fate fate) {
    return fate == Fate::Kept ? now().good : fate == Fate::Suppressed ? now().warning : now().muted;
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
