#include "ui/layers/wipe_layer.h"

#include <cmath>

#include "ui/render/renderer.h"

namespace loupe {

void WipeLayer::paintOverlay(const PaintContext& context) const {
    QPainter& painter = context.painter;
    const QRectF& frame = context.frame;
    const double x = std::round(frame.left() + frame.width() * at);
    painter.save();
    painter.setClipRect(QRectF(QPointF(x, frame.top()), frame.bottomRight()), Qt::IntersectClip);
    paintContents(painter, other, context.window, frame, context.pick);
    painter.fillRect(QRectF(x, frame.top(), 3, frame.height()), Qt::black);
    painter.fillRect(QRectF(x, frame.top(), 2, frame.height()), Qt::white);
    painter.restore();
}

std::shared_ptr<const Layer> WipeLayer::recoloured(const Recolouring& recolour) const {
    return std::make_shared<const WipeLayer>(other.recoloured(recolour), at);
}

} // namespace loupe
