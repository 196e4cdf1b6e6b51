#include "ui/scene/op_panels.h"

#include <algorithm>
#include <cmath>

namespace loupe {

const OpPanels& panelsOf(std::string_view op) {
    static const OpPanels none;
    const auto line = std::ranges::find(opTable(), op, &OpLine::op);
    return line == opTable().end() ? none : line->panels;
}

bool ToolContext::serves(const Step* step) const {
    return step && &panelsOf(step->op) == &panels;
}

std::vector<QWidget*> makeTools(ToolPlace place, Document& document, Presenter& presenter, Canvas& canvas) {
    std::vector<QWidget*> widgets;
    for (const OpLine& line : opTable()) {
        for (const OpPanels::Tool& tool : line.panels.tools) {
            if (tool.place == place) widgets.push_back(tool.make({document, presenter, canvas, line.panels}));
        }
    }
    return widgets;
}

int diagramHeight(const Explanation& explanation, int width) {
    const auto& diagram = panelsOf(explanation.op).diagram;
    return diagram ? static_cast<int>(std::ceil(diagram->height(explanation, width))) : 0;
}

void paintDiagram(QPainter& painter, const Explanation& explanation, const QRectF& area) {
    if (diagramHeight(explanation, static_cast<int>(area.width())) == 0) return;
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    panelsOf(explanation.op).diagram->paint(painter, explanation, area);
    painter.restore();
}

} // namespace loupe
