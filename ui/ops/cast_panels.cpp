#include <cmath>

#include "engine/op_api/op.h"
#include "engine/ops/cast/facts.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/ops/code_map.h"
#include "ui/ops/diagram_parts.h"
#include "ui/scene/op_panels.h"

namespace loupe {
namespace {

using ops::cast::BitPattern;
using ops::cast::CastFacts;

constexpr double bitHeight = 16;
constexpr Index bitsPerRow = 32;

double bitsHeight(const BitPattern& bits) {
    const auto count = std::ssize(bits.sign) + std::ssize(bits.exponent) + std::ssize(bits.fraction);
    return diagramLineHeight + static_cast<double>(divideUp(count, bitsPerRow)) * (bitHeight + 2) + 4;
}

bool frameworksDiffer(const CastFacts& facts) {
    return std::ranges::any_of(facts.frameworks,
                               [&](const auto& each) { return each.second != facts.after.value; });
}

double castHeight(const CastFacts& facts, double) {
    const bool hasFields = isFloat(facts.before.dtype) || isFloat(facts.after.dtype);
    const Index lines =
        (hasFields ? 1 : 0) + (frameworksDiffer(facts) ? divideUp(std::ssize(facts.frameworks), 2) : 0);
    return bitsHeight(facts.before) + bitsHeight(facts.after) +
           diagramLineHeight * static_cast<double>(lines) + 4;
}

void paintBits(QPainter& painter, const BitPattern& bits, const QRectF& area) {
    TextLine(painter, {area.topLeft(), QSizeF(area.width(), diagramLineHeight)})
        .add(qt(nameOf(bits.dtype)), theme::sans(12), theme::now().muted)
        .add(qt(bits.value), theme::mono(), theme::now().text);
    const double width = area.width() / bitsPerRow;
    painter.setFont(theme::mono(11));
    Index place = 0;
    for (const auto& [field, colour] : {std::pair{&bits.sign, theme::now().error},
                                        {&bits.exponent, theme::kept},
                                        {&bits.fraction, theme::candidate}}) {
        for (const char bit : *field) {
            const Index row = place / bitsPerRow;
            const QRectF cell(area.left() + static_cast<double>(place++ % bitsPerRow) * width,
                              area.top() + diagramLineHeight + static_cast<double>(row) * (bitHeight + 2),
                              width, bitHeight);
            painter.fillRect(cell.adjusted(0, 0, -0.5, 0), theme::faded(colour, bit == '1' ? 0.5 : 0.15));
            painter.setPen(bit == '1' ? theme::now().text : theme::now().muted);
            painter.drawText(cell, Qt::AlignCenter, QString(bit));
        }
    }
}

void paintCast(QPainter& painter, const CastFacts& facts, const QRectF& whole) {
    QRectF area = whole;
    for (const BitPattern* bits : {&facts.before, &facts.after}) {
        paintBits(painter, *bits, area);
        area.setTop(area.top() + bitsHeight(*bits));
    }
    if (isFloat(facts.before.dtype) || isFloat(facts.after.dtype)) {
        TextLine(painter, {area.topLeft(), QSizeF(area.width(), diagramLineHeight)})
            .addKey("sign", Qt::NoPen, theme::faded(theme::now().error, 0.6))
            .addKey("exponent", Qt::NoPen, theme::faded(theme::kept, 0.6))
            .addKey("fraction", Qt::NoPen, theme::faded(theme::candidate, 0.6));
        area.setTop(area.top() + diagramLineHeight + 4);
    }
    for (Index i = 0; i < std::ssize(facts.frameworks) && frameworksDiffer(facts); ++i) {
        const auto& [framework, value] = facts.frameworks[i];
        const Index row = i / 2;
        const QRectF cell(area.left() + static_cast<double>(i % 2) * area.width() / 2,
                          area.top() + static_cast<double>(row) * diagramLineHeight, area.width() / 2 - 4,
                          diagramLineHeight);
        TextLine(painter, cell)
            .add(qt(frameworkTitle(framework)), theme::sans(12), theme::now().muted)
            .add(qt(value), theme::mono(),
                 value == facts.after.value ? theme::now().text : theme::now().warning);
    }
}

std::vector<Pane> changePanes(PaneBuilder& builder, const Step& step) {
    // These are Okabe and Ito's colours, which stay apart in colour blindness, in the order of Change.
    const std::vector<QRgb> colours{plainCodeColour.rgb(),
                                    0xff3d6a8f,
                                    0xfff0e442,
                                    0xffe69f00,
                                    0xffd55e00,
                                    0xff009e73,
                                    0xffcc79a7,
                                    0xff56b4e9};
    CodeMap map{
        .output = "change", .subtitle = "what the cast did to each value", .colours = {0, colours, true}};
    for (std::size_t code = 0; code < colours.size(); ++code)
        map.colours.names << qt(ops::cast::changeName(static_cast<Change>(code)));
    const std::vector<Index> counts =
        countCodes(*builder.result.find({step.name, map.output}), colours.size());
    // The worst comes first, since a narrow legend loses its end.
    for (std::size_t code = counts.size(); code-- > 0;) {
        if (counts[code] > 0)
            map.legend.push_back(
                {qt(grouped(counts[code])) + ' ' + qt(ops::cast::changeName(static_cast<Change>(code))),
                 colours[code]});
    }
    return codeMapPanes(builder, step, map, {step.name, "error"});
}

} // namespace

OpPanels castPanels() {
    return {.whyOutputs = {"change", "error"},
            .whyPanes = changePanes,
            .diagram = diagramOf(castHeight, paintCast)};
}

} // namespace loupe
