#pragma once

#include "ui/render/pane.h"

namespace loupe {

/// Paints boxes, and lets the user pick one.
class BoxLayer : public Layer {
public:
    BoxLayer(std::shared_ptr<const PlacedBoxes> boxes, BoxStyle boxStyle)
        : style(boxStyle), boxes_(std::move(boxes)) {}

    std::optional<QRectF> extent() const override { return boxes_->extent; }
    std::shared_ptr<const PlacedBoxes> boxes() const override { return boxes_; }
    bool usesBackdrop() const override { return true; }
    void paint(const PaintContext& context) const override;
    void paintOverlay(const PaintContext& context) const override;
    void paintLabels(const PaintContext& context) const override;
    void addKeysOfPick(TextFlow& flow, const Pick& pick) const override;
    void paintFooter(Footer& footer) const override;
    void addPrintedKeys(TextFlow& flow, const Pane& pane) const override;
    /// A printed picture has less room for boxes and their scores than a screen has.
    double printScale() const override { return style == BoxStyle::PickedOnly ? 1 : 0.75; }
    std::optional<Pick> pickAt(QPointF point, double reach, const Pick& former) const override;
    std::optional<Pick> pickBeside(const Pick& former, QPoint direction, QPointF centre) const override;
    std::optional<QRectF> areaOf(const Pick& pick) const override;

    const BoxStyle style;

private:
    /// On a detector's answer, a click may mean an object that has no box.
    bool picksPlaces() const { return boxes_->source == BoxSource::Listed; }

    std::shared_ptr<const PlacedBoxes> boxes_;
};

/// Paints the boxes as their file describes them, beneath a BoxLayer whose step reads the numbers another
/// way.
class FileBoxesLayer : public Layer {
public:
    explicit FileBoxesLayer(std::shared_ptr<const PlacedBoxes> boxes) : inFile(std::move(boxes)) {}

    void paint(const PaintContext& context) const override;
    void paintFooter(Footer& footer) const override;
    void addPrintedKeys(TextFlow& flow, const Pane& pane) const override;

    const std::shared_ptr<const PlacedBoxes> inFile;
};

/// Returns the pane with any boxes drawn in another style.
Pane withBoxStyle(Pane pane, BoxStyle style);

} // namespace loupe
