#pragma once

#include <QRectF>

#include "engine/analysis/explain/explanation.h"

class QPainter;

// An explanation's facts as a picture: the grid of sums, the bits, the branches or the slopes.
namespace loupe {

/// 0 for facts that have no diagram.
int diagramHeight(const Explanation& explanation, int width);
void paintDiagram(QPainter& painter, const Explanation& explanation, const QRectF& area);

} // namespace loupe
