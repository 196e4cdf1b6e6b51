#pragma once

#include "ui/render/pane.h"

namespace loupe {

/// Draws a photo's labels as found or missed, marks its spurious boxes, and lets the user pick a miss.
class TruthLayer : public Layer {
public:
    enum class Verdict { Found, Missed, Crowd, Spurious };

    /// A mark is a label, or a detection that finds none.
    struct Mark {
        QRectF area;
        Verdict verdict = Verdict::Found;
        /// It is the place among the image's labels, or among its detections.
        std::size_t number = 0;
        QString name, explanation;
        /// This is what the step's own Why is asked about.
        Pick pick;
    };

    TruthLayer(std::size_t image, std::vector<Mark> marks) : image_(image), marks_(std::move(marks)) {}

    void paint(const PaintContext& context) const override;
    void paintOverlay(const PaintContext& context) const override;
    void paintFooter(Footer& footer) const override;
    std::optional<Pick> pickAt(QPointF point, double reach, const Pick& former) const override;
    std::optional<QRectF> areaOf(const Pick& pick) const override;

    /// Returns the mark that a pick is of, or null.
    const Mark* markOf(const Pick& pick) const;
    Pick pickFor(const Mark& mark) const;

private:
    std::size_t image_;
    std::vector<Mark> marks_;
};

} // namespace loupe
