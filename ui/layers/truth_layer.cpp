#include "ui/layers/truth_layer.h"

#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/layers/box_layer.h"
#include "ui/render/box_painter.h"

namespace loupe {
namespace {

QPen penFor(TruthLayer::Verdict verdict) {
    using enum TruthLayer::Verdict;
    if (verdict == Missed) return {theme::suppressed, 2, Qt::DashLine, Qt::FlatCap, Qt::MiterJoin};
    if (verdict == Spurious) return {theme::spurious, 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin};
    return verdict == Found ? QPen(theme::faded(Qt::white, 0.75), 1)
                            : QPen(theme::passedOver, 1, Qt::DotLine);
}

} // namespace

void TruthLayer::paint(const PaintContext& context) const {
    const BoxLayer& boxes = *context.pane.find<BoxLayer>();
    if (boxes.style == BoxStyle::PickedOnly) return;
    context.painter.save();
    context.painter.setRenderHint(QPainter::Antialiasing, false);
    context.painter.setBrush(Qt::NoBrush);
    if (markOf(context.pick)) context.painter.setOpacity(0.55);
    for (const Mark& mark : marks_) {
        const double ring = mark.verdict == Verdict::Spurious ? 2 : 0;
        const QRectF area = context.toView.mapRect(mark.area).adjusted(-ring, -ring, ring, ring) &
                            context.frame.adjusted(-8, -8, 8, 8);
        context.painter.setPen(penFor(mark.verdict));
        if (!area.isNull()) context.painter.drawRect(area.toRect());
    }
    context.painter.restore();
    // This layer is on top so that it gets the click first, but the detections matter more.
    if (boxes.style == BoxStyle::Answers) boxes.paint(context);
}

void TruthLayer::paintOverlay(const PaintContext& context) const {
    if (const Mark* mark = markOf(context.pick); mark && mark->verdict == Verdict::Missed)
        paintOutline(context.painter, context.toView.mapRect(mark->area), theme::highlight, Qt::SolidLine);
}

void TruthLayer::paintFooter(Footer& footer) const {
    TextLine& line = footer.pane.boxes()->decisions ? footer.second : footer.first;
    for (const auto& [verdict, word] : {std::pair{Verdict::Found, "found"},
                                        {Verdict::Missed, "missed"},
                                        {Verdict::Spurious, "spurious"},
                                        {Verdict::Crowd, "crowd"}}) {
        QPen pen = penFor(verdict);
        if (verdict == Verdict::Found) pen.setColor(theme::now().text);
        if (const Index count = std::ranges::count(marks_, verdict, &Mark::verdict);
            count > 0 || verdict == Verdict::Found)
            line.addKey(qt(grouped(count)) + ' ' + word, pen, Qt::NoBrush);
    }
}

std::optional<Pick> TruthLayer::pickAt(QPointF point, double, const Pick&) const {
    const auto sizeOf = [&](const Mark& mark) {
        return mark.area.contains(point) ? mark.area.width() * mark.area.height() : HUGE_VAL;
    };
    const auto smallest = std::ranges::min_element(marks_, {}, sizeOf);
    if (smallest == marks_.end() || !smallest->area.contains(point)) return std::nullopt;
    // A click on a found object may mean a smaller one in it that has no label.
    const bool isError = smallest->verdict == Verdict::Missed || smallest->verdict == Verdict::Spurious;
    return isError ? std::optional(pickFor(*smallest)) : std::nullopt;
}

std::optional<QRectF> TruthLayer::areaOf(const Pick& pick) const {
    const Mark* mark = pick.inDataset ? markOf(pick) : nullptr;
    return mark ? std::optional(pick.answer ? mark->area | pick.answer->area : mark->area) : std::nullopt;
}

const TruthLayer::Mark* TruthLayer::markOf(const Pick& pick) const {
    const auto found = std::ranges::find_if(marks_, [&](const Mark& mark) {
        const bool isLabel = mark.verdict != Verdict::Spurious;
        if (const auto& picked = pick.inDataset)
            return picked->image == image_ && picked->isLabel == isLabel && picked->number == mark.number;
        return pick.box && mark.verdict != Verdict::Missed && mark.pick.box == pick.box;
    });
    return found == marks_.end() ? nullptr : &*found;
}

Pick TruthLayer::pickFor(const Mark& mark) const {
    Pick pick = mark.pick;
    // A label keeps its number when a threshold moves, and a detection does not.
    if (mark.verdict != Verdict::Spurious) pick.inDataset = {image_, mark.number};
    return pick;
}

} // namespace loupe
