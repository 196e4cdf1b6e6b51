#pragma once

#include <optional>

#include "engine/graph/reference.h"
#include "engine/op_api/attribute.h"

namespace loupe {

/// A saved value that makes no sense to this release. It is saved again as it came, and using it fails.
struct Unreadable {
    std::string json;
    std::string problem;
};

/// An enlarged detail in the corner of each picture.
struct Inset {
    /// The centre is in fractions of what each picture shows.
    double x = 0.5;
    double y = 0.5;
    double zoom = 3;
};

/// A grid of pinned views, laid out for print.
struct Figure {
    /// Files, flags and fields all take these ranges.
    static constexpr Range widths{30, 1000}, fontSizes{4, 36}, scales{0.1, 20}, zooms{1.5, 200};
    /// A PNG is this wide at a scale of 1.
    static constexpr int pixels = 1600;

    std::string name;
    std::string title;
    /// The pins are named in reading order.
    Words pins;
    /// 0 leaves it to the number of pins.
    int columns = 0;
    bool sharedScale = false;
    /// It leaves out Before, and any other pane beside the one that a view is about.
    bool mainPaneOnly = false;
    std::optional<Inset> inset;
    double millimetres = 170;
    double points = 8;
    double scale = 1;
    bool dark = false;
    Annotations annotations;
    std::optional<Unreadable> unreadable;

    /// Returns the width in the renderer's units at which its text comes out at the font size.
    double units() const { return millimetres / 25.4 * 72 * 12 / points; }
};

} // namespace loupe
