#pragma once

#include <QColor>
#include <QTransform>

#include "engine/runtime/run_result.h"
#include "ui/render/picture.h"

class QPainter;

// The Why view's maps: an extra output of codes, in colours with a legend.
namespace loupe {

struct LegendKey {
    QString label;
    QColor colour;
};

/// Which way each winning tap lies from its window's centre, for drawing arrows.
struct TapField {
    /// By the tap's number in the filter as given. In output pixels.
    std::vector<QPointF> offsets;
    Tensor ties;
};

struct WhyMap {
    /// The extra output that is drawn.
    Reference codes;
    QString subtitle;
    CodeColours colours;
    std::vector<LegendKey> legend;
    std::shared_ptr<const TapField> taps;
};

/// The extra outputs that a step's map needs, the one that is drawn first. Empty for an op with no map.
std::vector<Reference> whyMapReferences(const Step& step);

/// Nothing for an op with no map, or a step that failed. Heavy; throws Cancelled.
std::optional<WhyMap> whyMapOf(const Step& step, const RunResult& result, const std::stop_token& stop);

/// Over a picture of winners, once its pixels are large enough.
void paintTapArrows(QPainter& painter, const Picture& winners, const TapField& taps, const QTransform& toView,
                    const QRectF& frame);

} // namespace loupe
