#pragma once

#include "ui/render/pane.h"

// Each of these layers says what the colours of the pane's picture mean.
namespace loupe {

/// Shows the colour bar, with the histogram and the statistics.
class ColourBarLayer : public Layer {
public:
    explicit ColourBarLayer(Reference key) : rangeKey(std::move(key)) {}

    void paintFooter(Footer& footer) const override;
    void addPrintedKeys(TextFlow& flow, const Pane& pane) const override;

    /// The view keeps a range that the user sets under this key.
    const Reference rangeKey;
};

/// Says that the colours are those of the file's palette.
class PaletteLayer : public Layer {
public:
    void paintFooter(Footer& footer) const override;
};

struct LegendKey {
    QString label;
    QColor colour;
};

/// Names the colours of a map of codes.
class CodeLegendLayer : public Layer {
public:
    CodeLegendLayer(std::vector<LegendKey> legend, std::shared_ptr<const Picture> explained)
        : keys(std::move(legend)), values(std::move(explained)) {}

    void paintFooter(Footer& footer) const override;
    void addPrintedKeys(TextFlow& flow, const Pane& pane) const override;

    const std::vector<LegendKey> keys;
    /// The table lists these values, which the codes are about, unless this is null. It cannot be painted.
    const std::shared_ptr<const Picture> values;
};

} // namespace loupe
