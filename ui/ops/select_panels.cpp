#include "engine/ops/select/facts.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/ops/code_map.h"
#include "ui/ops/diagram_parts.h"
#include "ui/scene/op_panels.h"

namespace loupe {
namespace {

using ops::select::BranchFacts;

double branchesHeight(const BranchFacts&, double) {
    return 108;
}

void paintBranch(QPainter& painter, const QRectF& room, const QString& title, const Link& link, bool lit) {
    paintCell(painter, room, lit ? theme::faded(theme::kept, 0.2) : theme::now().raised,
              lit ? QPen(theme::now().good, 2) : QPen(theme::now().line));
    const QRectF half(room.left(), room.top() + 3, room.width(), room.height() / 2 - 3);
    painter.setFont(theme::sans(11));
    painter.setPen(theme::now().muted);
    painter.drawText(half, Qt::AlignCenter, title);
    painter.setFont(theme::mono());
    painter.setPen(theme::now().text);
    paintNumber(painter, half.translated(0, half.height()), link.value);
}

void paintBranches(QPainter& painter, const BranchFacts& facts, const QRectF& area) {
    const QSizeF size(area.width() / 2 - 8, 42);
    const QRectF condition({area.center().x() - size.width() / 2, area.top() + 1}, size);
    const QRectF x({area.left() + 1, area.bottom() - size.height() - 1}, size);
    const QRectF y({area.right() - size.width() - 1, x.top()}, size);
    for (const bool isX : {true, false}) {
        const bool taken = isX == facts.tookX;
        const QRectF& branch = isX ? x : y;
        painter.setPen(taken ? QPen(theme::now().good, 2) : QPen(theme::now().muted, 1, Qt::DotLine));
        painter.drawLine(QPointF(condition.center().x(), condition.bottom()),
                         QPointF(branch.center().x(), branch.top()));
        paintBranch(painter, branch, QString(isX ? "x" : "y") + (taken ? ", taken" : ", not taken"),
                    isX ? facts.x : facts.y, taken);
    }
    paintBranch(painter, condition, "condition", facts.condition, false);
}

std::vector<Pane> branchPanes(PaneBuilder& builder, const Step& step) {
    const std::vector<Index> counts = countCodes(*builder.result.find({step.name, "branch"}), 2);
    const auto label = [&](const char* port, Index count) {
        return qt(fmt::format("{} from {} ({})", grouped(count), port, step.inputs.at(port).text()));
    };
    const CodeMap map{
        .output = "branch",
        .subtitle = "the branch taken",
        .colours = {0, {plainCodeColour.rgb(), theme::kept.rgb()}},
        .legend = {{label("x", counts[1]), theme::kept}, {label("y", counts[0]), plainCodeColour}}};
    return codeMapPanes(builder, step, map, *mainSource(step));
}

} // namespace

OpPanels selectPanels() {
    return {.whyOutputs = {"branch"},
            .whyPanes = branchPanes,
            .diagram = diagramOf(branchesHeight, paintBranches)};
}

} // namespace loupe
