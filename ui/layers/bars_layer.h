#pragma once

#include "ui/render/pane.h"

namespace loupe {

/// Lists a few named chances from 0 to 1, each with a bar.
class BarsLayer : public DiagramLayer {
public:
    struct Bar {
        QString label;
        double chance;
    };
    explicit BarsLayer(std::vector<Bar> listed) : bars(std::move(listed)) {}

    double height(Medium) const override;
    void paintDiagram(QPainter& painter, const QRectF& room) const override;

    const std::vector<Bar> bars;
};

} // namespace loupe
