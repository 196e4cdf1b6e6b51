#pragma once

#include "ui/render/pane.h"

namespace loupe {

/// Points from each window's centre towards its winning tap, over a picture of winners that is zoomed in.
class TapArrowLayer : public Layer {
public:
    /// `offsets` are in output pixels, and in the order of the taps in the filter as it was given.
    TapArrowLayer(std::vector<QPointF> offsets, Tensor ties)
        : offsets_(std::move(offsets)), ties_(std::move(ties)) {}

    void paint(const PaintContext& context) const override;

private:
    std::vector<QPointF> offsets_;
    Tensor ties_;
};

} // namespace loupe
