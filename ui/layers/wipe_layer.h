#pragma once

#include "ui/render/pane.h"

namespace loupe {

/// Covers the pane with another of the same extent, to the right of a fraction of its frame.
class WipeLayer : public Layer {
public:
    WipeLayer(Pane pane, double fraction) : other(std::move(pane)), at(fraction) {}

    std::shared_ptr<const Picture> picture() const override { return other.picture(); }
    void paintOverlay(const PaintContext& context) const override;
    std::shared_ptr<const Layer> recoloured(const Recolouring& recolour) const override;

    const Pane other;
    const double at;
};

} // namespace loupe
