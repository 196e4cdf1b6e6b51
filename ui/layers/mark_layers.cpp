#include "ui/layers/mark_layers.h"

#include "ui/common/theme.h"
#include "ui/render/renderer.h"
#include "ui/render/tiles.h"

namespace loupe {

QRgb TintLayer::tint() {
    return theme::faded(theme::kept, 0.6).rgba();
}

void TintLayer::paint(const PaintContext& context) const {
    paintPicture(context.painter, *marks, context.toView, context.frame);
}

void TintLayer::paintFooter(Footer& footer) const {
    footer.first.addKey(key_, Qt::NoPen, theme::kept);
}

void TintLayer::addPrintedKeys(TextFlow& flow, const Pane&) const {
    flow.addKey(key_, Qt::NoPen, theme::kept);
}

void SeedLayer::paint(const PaintContext& context) const {
    QRegion region;
    for (const QRect& block : blocks) {
        const QRectF area = context.toView.mapRect(QRectF(block));
        region += (centred(area.size().expandedTo({5, 5}), area.center()) & context.frame).toRect();
    }
    for (const QRect& part : region) context.painter.fillRect(part, theme::faded(theme::kept, 0.55));
}

void SeedLayer::paintFooter(Footer& footer) const {
    if (blocks.empty()) {
        footer.first.add("Click or drag here to seed it.", theme::sans(13, QFont::DemiBold),
                         theme::now().warning);
    } else {
        footer.first.addKey("seeded", Qt::NoPen, theme::kept);
    }
}

void SeedLayer::addPrintedKeys(TextFlow& flow, const Pane&) const {
    flow.addKey("seeded", Qt::NoPen, theme::kept);
}

void HighlightLayer::paintOverlay(const PaintContext& context) const {
    context.painter.setBrush(Qt::NoBrush);
    context.painter.setPen(QPen(theme::highlight, places.size() > 100 ? 1 : 2));
    for (const QRectF& place : places) {
        const QRectF area =
            context.toView.mapRect(place).adjusted(-3, -3, 3, 3) & context.frame.adjusted(-4, -4, 4, 4);
        if (!area.isEmpty()) context.painter.drawRect(area);
    }
}

} // namespace loupe
