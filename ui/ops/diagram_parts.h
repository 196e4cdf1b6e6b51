#pragma once

#include "ui/scene/op_panels.h"

namespace loupe {

inline constexpr double diagramLineHeight = 20;

/// Centres a number, in as many digits as fit.
void paintNumber(QPainter& painter, const QRectF& room, const std::string& exact, const QString& prefix = {});
void paintCell(QPainter& painter, const QRectF& room, const QColor& fill, const QPen& outline);

/// Returns a diagram that shows only explanations with facts of one type.
template <class Facts>
OpPanels::Diagram diagramOf(double (*height)(const Facts&, double width),
                            void (*paint)(QPainter&, const Facts&, const QRectF& area)) {
    return {[height](const Explanation& explanation, double width) {
                const auto* facts = explanation.factsAs<Facts>();
                return facts ? height(*facts, width) : 0;
            },
            [paint](QPainter& painter, const Explanation& explanation, const QRectF& area) {
                paint(painter, *explanation.factsAs<Facts>(), area);
            }};
}

} // namespace loupe
