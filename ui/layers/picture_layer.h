#pragma once

#include "ui/render/pane.h"

namespace loupe {

/// Paints a plane of a tensor, and gives the pane its extent.
class PictureLayer : public Layer {
public:
    explicit PictureLayer(std::shared_ptr<const Picture> picture) : picture_(std::move(picture)) {}

    std::optional<QRectF> extent() const override { return QRectF({0, 0}, picture_->size()); }
    std::shared_ptr<const Picture> picture() const override { return picture_; }
    void paint(const PaintContext& context) const override;
    std::shared_ptr<const Layer> recoloured(const Recolouring& recolour) const override;

private:
    std::shared_ptr<const Picture> picture_;
};

/// Writes the values of the pane's picture in its pixels, once those are large enough.
class ValueLabelLayer : public Layer {
public:
    void paint(const PaintContext& context) const override;
};

/// Lets the user pick a pixel of a plane, and rings it.
class PixelPickLayer : public Layer {
public:
    explicit PixelPickLayer(Plane plane) : plane_(std::move(plane)) {}

    void paintOverlay(const PaintContext& context) const override;
    std::optional<Pick> pickAt(QPointF point, double reach, const Pick& former) const override;
    std::optional<Pick> pickBeside(const Pick& former, QPoint direction, QPointF centre) const override;
    std::optional<QRectF> areaOf(const Pick& pick) const override;

private:
    std::optional<Pick> pickOf(QPoint pixel) const;

    Plane plane_;
};

/// Adds a picture whose values can be read and picked.
void addValueLayers(Pane& pane, const std::shared_ptr<const Picture>& picture);

} // namespace loupe
