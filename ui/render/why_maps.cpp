#include "ui/render/why_maps.h"

#include <QPainter>
#include <cmath>
#include <numbers>

#include "engine/analysis/explain/explanation.h"
#include "engine/ops/dilation/windows.h"
#include "ui/render/theme.h"
#include "ui/text.h"

namespace loupe {
namespace {

constexpr QColor untouched{0x2a, 0x2e, 0x36};
constexpr double smallestPixelWithArrows = 14;

/// How many elements hold each code from 0 to `codes` - 1, in a tensor of bytes.
std::vector<Index> countCodes(const Tensor& tensor, std::size_t codes) {
    std::vector<Index> counts(codes);
    for (const std::uint8_t code : tensor.values<std::uint8_t>()) ++counts.at(code);
    return counts;
}

WhyMap changeMap(const Tensor& change) {
    // Okabe and Ito's colours, which stay apart in colour blindness, in the order of Change.
    const std::vector<QRgb> colours{untouched.rgb(), 0xff3d6a8f, 0xfff0e442, 0xffe69f00,
                                    0xffd55e00,      0xff009e73, 0xffcc79a7, 0xff56b4e9};
    WhyMap map{.subtitle = "what the cast did to each value", .colours = {0, colours, true}};
    const std::vector<Index> counts = countCodes(change, colours.size());
    // The worst first, since a narrow legend loses its end.
    for (std::size_t code = counts.size(); code-- > 0;) {
        if (counts[code] > 0)
            map.legend.push_back(
                {qt(grouped(counts[code])) + ' ' + qt(changeName(static_cast<Change>(code))), colours[code]});
    }
    return map;
}

WhyMap branchMap(const Step& step, const Tensor& branch) {
    const std::vector<Index> counts = countCodes(branch, 2);
    const auto label = [&](const char* port, Index count) {
        return qt(fmt::format("{} from {} ({})", grouped(count), port, step.inputs.at(port).text()));
    };
    return {.subtitle = "the branch taken",
            .colours = {0, {untouched.rgb(), theme::kept.rgb()}},
            .legend = {{label("x", counts[1]), theme::kept}, {label("y", counts[0]), untouched}}};
}

/// Hue for the direction, and strength for the distance.
QColor colourOfDirection(QPointF offset, double reach) {
    const double turn = std::atan2(offset.y(), offset.x()) / (2 * std::numbers::pi);
    const double distance = reach > 0 ? std::min(1.0, std::hypot(offset.x(), offset.y()) / reach) : 0;
    return QColor::fromHsvF(static_cast<float>(turn - std::floor(turn)), static_cast<float>(0.7 * distance),
                            0.9F);
}

WhyMap winnerMap(const Step& step, const RunResult& result, const Tensor& ties) {
    InputSpecs specs;
    for (const auto& [port, source] : step.inputs) specs[port] = result.find(source)->spec();
    const WindowGeometry g = geometryOf(opOf(step).resolve(step.attrs, step.like), specs);

    auto field = std::make_shared<TapField>(TapField{{}, ties});
    const auto fromCentre = [](const WindowAxis& axis, Index tap) {
        return (static_cast<double>(tap * axis.dilation) - static_cast<double>(axis.span() - 1) / 2) /
               static_cast<double>(axis.stride);
    };
    for (Index winner = 0; winner < g.taps(); ++winner) {
        const Index tap = g.reorder(winner);
        field->offsets.emplace_back(fromCentre(g.columns, tap % g.columns.taps),
                                    fromCentre(g.rows, tap / g.columns.taps));
    }
    const double reach = std::max(-fromCentre(g.columns, 0), -fromCentre(g.rows, 0));
    const Index tied =
        std::ranges::count_if(ties.values<std::int32_t>(), [](std::int32_t count) { return count > 1; });

    WhyMap map{.subtitle = "where the winner lies; " + qt(grouped(tied)) + " ties",
               .colours = {-1, {qRgb(0, 0, 0)}},
               .taps = field};
    for (const QPointF offset : field->offsets)
        map.colours.colours.push_back(colourOfDirection(offset, reach).rgb());
    for (const auto& [label, direction] : {std::pair{"centre", QPointF(0, 0)},
                                           {"left", {-1, 0}},
                                           {"right", {1, 0}},
                                           {"above", {0, -1}},
                                           {"below", {0, 1}}}) {
        map.legend.push_back({label, colourOfDirection(direction, 1)});
    }
    if (std::ranges::count(ties.values<std::int32_t>(), 0) > 0)
        map.legend.push_back({"no winner", Qt::black});
    return map;
}

} // namespace

std::vector<Reference> whyMapReferences(const Step& step) {
    std::vector<Reference> references;
    for (const char* output : {"change", "error", "branch", "winner", "ties"}) {
        if (signatureOf(step).hasOutput(output)) references.push_back({step.name, output});
    }
    return references;
}

std::optional<WhyMap> whyMapOf(const Step& step, const RunResult& result, const std::stop_token& stop) {
    const std::vector<Reference> references = whyMapReferences(step);
    if (references.empty() ||
        !std::ranges::all_of(references, [&](const Reference& each) { return result.find(each); }))
        return std::nullopt;
    throwIfCancelled(stop);
    const Reference& codes = references.front();
    WhyMap map = codes.output == "change"   ? changeMap(*result.find(codes))
                 : codes.output == "branch" ? branchMap(step, *result.find(codes))
                                            : winnerMap(step, result, *result.find(references.back()));
    map.codes = codes;
    return map;
}

void paintTapArrows(QPainter& painter, const Picture& winners, const TapField& taps, const QTransform& toView,
                    const QRectF& frame) {
    const double side = toView.m11();
    if (side < smallestPixelWithArrows) return;
    painter.setRenderHint(QPainter::Antialiasing);
    const QPen stroke(QColor(0x14, 0x16, 0x1a), std::max(1.0, side / 22), Qt::SolidLine, Qt::RoundCap);
    const QRect part = toView.inverted().mapRect(frame).toAlignedRect();
    for (int y = part.top(); y <= part.bottom(); ++y) {
        for (int x = part.left(); x <= part.right(); ++x) {
            if (!winners.plane.contains({x, y})) continue;
            const Index index = winners.plane.indexAt(y, x);
            const std::int32_t winner = winners.tensor.values<std::int32_t>()[index];
            if (winner < 0) continue;
            const QPointF centre = toView.map(QPointF(x + 0.5, y + 0.5));
            const QPointF offset = taps.offsets[winner];
            painter.setPen(stroke);
            painter.setBrush(stroke.color());
            if (offset.isNull()) {
                painter.drawEllipse(centre, side / 14, side / 14);
            } else {
                const QPointF along = offset / std::hypot(offset.x(), offset.y()) * side * 0.3;
                const QPointF across(-along.y() / 2, along.x() / 2);
                painter.drawLine(centre - along, centre + along);
                painter.drawPolyline(QPolygonF(
                    {centre + along * 0.3 + across, centre + along, centre + along * 0.3 - across}));
            }
            if (taps.ties.values<std::int32_t>()[index] < 2) continue;
            // A folded corner marks a tie.
            const QPointF corner = toView.map(QPointF(x + 1, y));
            painter.setPen(Qt::NoPen);
            painter.drawPolygon(
                QPolygonF({corner, corner + QPointF(-side / 4, 0), corner + QPointF(0, side / 4)}));
        }
    }
}

} // namespace loupe
