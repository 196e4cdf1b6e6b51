#pragma once

#include "ui/render/pane.h"

// Each of these layers marks places on the picture beneath it.
namespace loupe {

/// Tints some elements, and names them in the legend. The picture is a stencil in `tint()`.
class TintLayer : public Layer {
public:
    TintLayer(std::shared_ptr<const Picture> stencil, QString key)
        : marks(std::move(stencil)), key_(std::move(key)) {}

    static QRgb tint();

    std::shared_ptr<const Picture> picture() const override { return marks; }
    bool usesBackdrop() const override { return true; }
    void paint(const PaintContext& context) const override;
    void paintFooter(Footer& footer) const override;
    void addPrintedKeys(TextFlow& flow, const Pane& pane) const override;

    const std::shared_ptr<const Picture> marks;

private:
    QString key_;
};

/// Tints the elements that a list of indices names. A pick asks about that list, and the table shows it.
class MarksLayer : public TintLayer {
public:
    MarksLayer(std::shared_ptr<const Picture> stencil, Tensor rows)
        : TintLayer(std::move(stencil), "found"), indices(std::move(rows)) {}

    /// Each row is the index of one marked element, in row-major order.
    const Tensor indices;
};

/// Tints the blocks of a result that send a gradient back.
class SeedLayer : public Layer {
public:
    explicit SeedLayer(std::vector<QRect> seeded) : blocks(std::move(seeded)) {}

    void paint(const PaintContext& context) const override;
    void paintFooter(Footer& footer) const override;
    void addPrintedKeys(TextFlow& flow, const Pane& pane) const override;

    const std::vector<QRect> blocks;
};

/// Rings places, so that they can be found at any zoom.
class HighlightLayer : public Layer {
public:
    explicit HighlightLayer(std::vector<QRectF> ringed) : places(std::move(ringed)) {}

    void paintOverlay(const PaintContext& context) const override;

    const std::vector<QRectF> places;
};

} // namespace loupe
