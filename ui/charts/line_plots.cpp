#include "ui/charts/charts.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

namespace loupe::charts {
namespace {

using namespace evaluation;

/// Plots values from 0 to 1, with a legend above.
class Plot {
public:
    Plot(QPainter& painter, const QRectF& room, const QString& across, double from = 0, double to = 1)
        : painter_(painter),
          legend_(room.left(), room.top(), room.width(), 18),
          frame_(room.adjusted(26, 24, -8, -32)),
          from_(from),
          to_(to) {
        const theme::Colours& colours = theme::now();
        painter.setRenderHint(QPainter::Antialiasing);
        for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0}) {
            const QPointF tick = place(std::lerp(from, to, share), share);
            painter.setPen(QPen(theme::faded(colours.line, share == 0 ? 1 : 0.5), 1));
            painter.drawLine(QLineF(frame_.left(), tick.y(), frame_.right(), tick.y()));
            painter.drawLine(QLineF(tick.x(), frame_.top(), tick.x(), frame_.bottom()));
            if (share == 0.25 || share == 0.75) continue;
            paintText(painter, {room.left(), tick.y() - 8, 21, 16}, QString::number(share), theme::sans(11),
                      colours.muted, Qt::AlignRight);
            paintText(painter, {share == 1 ? tick.x() - 56 : tick.x() - 30, frame_.bottom() + 2, 60, 14},
                      shortNumber(std::lerp(from, to, share)), theme::sans(11), colours.muted,
                      share == 1 ? Qt::AlignRight : Qt::AlignHCenter);
        }
        paintText(painter, {frame_.left(), frame_.bottom() + 16, frame_.width(), 16}, across, theme::sans(11),
                  colours.muted, Qt::AlignHCenter);
    }

    QPointF place(double x, double y) const {
        return {frame_.left() + frame_.width() * (to_ == from_ ? 0.5 : (x - from_) / (to_ - from_)),
                frame_.bottom() - frame_.height() * y};
    }

    void addLine(const QPolygonF& points, const QPen& pen, const QString& key) {
        painter_.setPen(pen);
        painter_.setBrush(Qt::NoBrush);
        painter_.drawPolyline(points);
        const double width = QFontMetricsF(theme::sans(11)).horizontalAdvance(key) + 2;
        if (legend_.width() < 40) return;
        painter_.drawLine(
            QLineF(legend_.left() + 1, legend_.center().y(), legend_.left() + 12, legend_.center().y()));
        paintText(painter_, legend_.adjusted(16, 0, 0, 0), key, theme::sans(11), theme::now().muted);
        legend_.setLeft(legend_.left() + 24 + width);
    }

    QPolygonF pointsOf(const PrecisionCurve& curve) const {
        QPolygonF points;
        for (std::size_t i = 0; i < curve.size() && (i == 0 || curve[i - 1] > 0); ++i)
            points << place(static_cast<double>(i) / 100, curve[i]);
        return points;
    }

private:
    QPainter& painter_;
    QRectF legend_;
    const QRectF frame_;
    const double from_, to_;
};

QPen linePen(QColor colour, double width = 2, Qt::PenStyle style = Qt::SolidLine) {
    return {colour, width, style, Qt::FlatCap, Qt::RoundJoin};
}

const DrawnCurves& curvesOf(const Score& score, const ClassEntry* entry) {
    static const DrawnCurves none{};
    if (!entry) return score.curves;
    const auto found = std::ranges::find(score.classes.table, entry->id, &ClassEntry::id);
    return found == score.classes.table.end() ? none
                                              : score.byClass[found - score.classes.table.begin()].curves;
}

} // namespace

Spots paintCurves(QPainter& painter, const QRectF& room, const Evaluation& evaluation,
                  const std::optional<Focus>& focus) {
    const theme::Colours& colours = theme::now();
    const std::vector<ClassEntry>& table = evaluation.here.classes.table;
    const int place = focus ? focus->classPlace.value_or(-1) : -1;
    const ClassEntry* entry = place >= 0 && place < std::ssize(table) ? &table[place] : nullptr;
    Plot plot(painter,
              paintTitle(painter, room, "Precision",
                         entry              ? qt(entry->name)
                         : table.size() > 1 ? "mean of the classes"
                                            : ""),
              "recall");
    const DrawnCurves& curves = curvesOf(evaluation.here, entry);
    QPolygonF area = plot.pointsOf(curves[0]);
    area << QPointF(area.back().x(), plot.place(0, 0).y()) << plot.place(0, 0);
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme::faded(colours.accent, 0.14));
    painter.drawPolygon(area);
    plot.addLine(plot.pointsOf(curves[0]), linePen(colours.accent), "IoU 0.5");
    if (evaluation.there) {
        plot.addLine(plot.pointsOf(curvesOf(*evaluation.there, entry)[0]),
                     linePen(colours.warning, 2, Qt::DashLine), qt(evaluation.thereTitle));
    } else {
        plot.addLine(plot.pointsOf(curves[1]), linePen(colours.good, 1.5), "0.75");
        plot.addLine(plot.pointsOf(curves[2]), linePen(colours.muted, 1.5), "0.9");
    }
    return {
        {room, "The best precision at each recall, as the score threshold falls. The shaded area is AP50."}};
}

Spots paintSweep(QPainter& painter, const QRectF& room, const Evaluation& evaluation,
                 const std::optional<Focus>&) {
    const theme::Colours& colours = theme::now();
    const std::vector<SweepPoint>& sweep = evaluation.sweep;
    Plot plot(painter, room, qt(evaluation.sweptSetting), sweep.front().value, sweep.back().value);
    const auto add = [&](const QString& key, const QPen& pen, const auto& valueOf) {
        QPolygonF points;
        for (const SweepPoint& point : sweep)
            points << plot.place(point.value, std::max(0.0, valueOf(point)));
        plot.addLine(points, pen, key);
    };
    add("AP", linePen(colours.accent), [](const SweepPoint& point) { return point.coco.ap(); });
    add("F1", linePen(colours.good), [](const SweepPoint& point) { return point.counts.f1(); });
    add("precision", linePen(colours.warning, 1.5, Qt::DashLine),
        [](const SweepPoint& point) { return point.counts.precision(); });
    add("recall", linePen(colours.muted, 1.5, Qt::DashLine),
        [](const SweepPoint& point) { return point.counts.recall(); });
    return {};
}

} // namespace loupe::charts
