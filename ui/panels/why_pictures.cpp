#include "ui/panels/why_pictures.h"

#include <QPainter>

#include "ui/common/theme.h"
#include "ui/layers/box_layer.h"
#include "ui/render/renderer.h"

namespace loupe {

CloseUpView::CloseUpView() {
    setObjectName("crop");
    setAccessibleName("Close-up");
    setMinimumHeight(130);
    setMaximumHeight(190);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Expanding);
}

void CloseUpView::show(CloseUp closeUp) {
    shown_ = std::move(closeUp);
    shown_.pane = withBoxStyle(shown_.pane, BoxStyle::PickedOnly);
    QWidget::show();
    update();
}

void CloseUpView::paintEvent(QPaintEvent*) {
    const auto& [pane, pick, focus, outlined] = shown_;
    QRectF part({0, 0}, QSizeF(size()).scaled(focus.size(), Qt::KeepAspectRatioByExpanding));
    part.moveCenter(focus.center());
    QRectF frame = rect();
    if (!pane.boxes()) {
        // Only whole pixels show, so that no value is cut in half.
        part = focus;
        frame.setSize(focus.size().scaled(size(), Qt::KeepAspectRatio));
    }
    QPainter painter(this);
    paintContents(painter, pane, part, frame, pick);
    if (!outlined) return;
    const double scale = frame.width() / part.width();
    painter.setPen(QPen(theme::now().accent, 2));
    painter.drawRect(QRectF((outlined->topLeft() - part.topLeft()) * scale, outlined->size() * scale));
}

Diagram::Diagram() {
    setObjectName("diagram");
    setAccessibleName("Diagram of the explanation");
}

void Diagram::show(std::shared_ptr<const Explanation> explanation) {
    explanation_ = std::move(explanation);
    resizeEvent(nullptr);
    setVisible(explanation_ && diagramHeight(*explanation_, width()) > 0);
    update();
}

void Diagram::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    if (explanation_) paintDiagram(painter, *explanation_, rect());
}

void Diagram::resizeEvent(QResizeEvent*) {
    if (explanation_) setFixedHeight(diagramHeight(*explanation_, width()));
}

} // namespace loupe
