#include "ui/layers/legend_layers.h"

#include <cmath>

#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/render/colour_bar.h"

namespace loupe {
namespace {

/// Returns "3 NaN" and so on, for each kind of value that is there and is not finite.
std::vector<LegendKey> nonFiniteKeys(const Statistics& statistics) {
    std::vector<LegendKey> keys;
    for (const auto& [count, name, colour] : {std::tuple{statistics.nans, "NaN", theme::notANumber},
                                              {statistics.positiveInfinities, "+∞", theme::plusInfinity},
                                              {statistics.negativeInfinities, "−∞", theme::minusInfinity}}) {
        if (count > 0) keys.push_back({qt(grouped(count)) + ' ' + name, colour});
    }
    return keys;
}

void addStatistics(Footer& footer) {
    // A warning needs the same line.
    if (!footer.pane.message.isEmpty()) return;
    const Picture& picture = *footer.pane.picture();
    const Statistics& statistics = picture.statistics;
    for (const LegendKey& key : nonFiniteKeys(statistics))
        footer.second.addKey(key.label, Qt::NoPen, key.colour);
    const DType dtype = picture.tensor.dtype();
    QString summary = QString("min %1   mean %2   max %3")
                          .arg(shortNumber(statistics.lowest), shortNumber(statistics.mean),
                               shortNumber(statistics.highest));
    if (dtype == DType::Bool) {
        summary = qt(grouped(std::llround(statistics.mean * static_cast<double>(statistics.finite))) +
                     " of " + grouped(statistics.finite) + " true");
    }
    if (statistics.finite == 0) summary.clear();
    if (isComplex(dtype)) summary.prepend("real part: ");
    if (dtype == DType::String) summary.prepend("length: ");
    footer.second.add(summary, theme::sans(12), theme::now().muted);
}

} // namespace

void ColourBarLayer::paintFooter(Footer& footer) const {
    paintColourBar(footer.painter, *footer.pane.picture(), footer.room);
    footer.second.moveTop(footer.room.top() + colourBarHeight + 2);
    addStatistics(footer);
}

void ColourBarLayer::addPrintedKeys(TextFlow& flow, const Pane& pane) const {
    const Picture& picture = *pane.picture();
    const QColor muted = theme::now().muted;
    for (const LegendKey& key : nonFiniteKeys(picture.statistics))
        flow.addKey(key.label, Qt::NoPen, key.colour);
    const DType dtype = picture.tensor.dtype();
    if (dtype == DType::Bool) {
        flow.addKey("true", muted, QColor(picture.scale.colourOf(1)));
        flow.addKey("false", muted, QColor(picture.scale.colourOf(0)));
    }
    if (isComplex(dtype) || dtype == DType::String)
        flow.add(isComplex(dtype) ? "real part" : "length", theme::sans(12), muted);
}

void PaletteLayer::paintFooter(Footer& footer) const {
    footer.first.add("Indices, in the colours of the file's palette", theme::sans(12), theme::now().muted);
    addStatistics(footer);
}

void CodeLegendLayer::paintFooter(Footer& footer) const {
    for (const LegendKey& key : keys) {
        TextLine& line = footer.first.hasRoomForKey(key.label) ? footer.first : footer.second;
        line.addKey(key.label, theme::now().line, key.colour);
    }
}

void CodeLegendLayer::addPrintedKeys(TextFlow& flow, const Pane&) const {
    for (const LegendKey& key : keys) flow.addKey(key.label, theme::now().line, key.colour);
}

} // namespace loupe
