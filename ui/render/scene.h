#pragma once

#include "ui/render/box_layer.h"
#include "ui/render/why_maps.h"

namespace loupe {

struct Comparison;
struct FrameworkTable;

enum class ViewKind { BeforeAfter, Output, Why, Gradient, Difference };

/// Whether the view shows the selected tensor itself, and not something worked out from it.
inline bool showsSubject(ViewKind kind) {
    return kind != ViewKind::Gradient && kind != ViewKind::Difference;
}

/// One picture with its heading. All of it is finished and immutable, so any thread may paint it.
struct Pane {
    QString title;
    QString subtitle;
    /// Stands in for the picture, or explains it from beneath.
    QString message;
    bool failed = false;
    /// It did not run either, but through no fault: paging has reached an image with no boxes.
    bool lacksBoxes = false;
    /// The tensor that a pick here asks about.
    Reference source;

    /// The values shown, or what the boxes or marks are drawn on.
    std::shared_ptr<const Picture> picture;
    std::shared_ptr<const BoxLayer> boxes;
    BoxStyle boxStyle = BoxStyle::Candidates;
    /// Set where "File holds" and "NMS reads as" make different rectangles.
    std::shared_ptr<const BoxLayer> asInFile;
    /// For the result that a gradient is of: where it is seeded.
    std::optional<std::vector<QRect>> seed;
    /// For `where`: the indices, and the elements that they name.
    std::optional<Tensor> indices;
    std::shared_ptr<const Picture> marks;
    /// For a map of codes, in place of the colour bar.
    std::vector<LegendKey> legend;
    std::shared_ptr<const TapField> taps;
    /// The values that those codes are about, for the table. It has no levels to paint.
    std::shared_ptr<const Picture> values;
    /// A filter is not a picture of the same place as its neighbour, so it keeps its own zoom.
    bool sharesCamera = true;
    /// What its colour range goes by, if it does not share that of `source`.
    std::optional<Reference> ownRange;
    /// Ringed, so that they can be found at any zoom.
    std::vector<QRectF> highlights;

    /// Another pane of the same extent, which covers this one to the right of a fraction of its frame.
    struct Wipe {
        std::shared_ptr<const Pane> other;
        double at = 0.5;
    };
    std::optional<Wipe> wipe;
    /// Shown in place of a message.
    std::shared_ptr<const FrameworkTable> agreement;

    const Reference& rangeKey() const { return ownRange ? *ownRange : source; }

    bool hasColourBar() const {
        return picture && !boxes && !marks && !seed && legend.empty() && !picture->hasPalette;
    }
    bool isDrawn() const { return picture || boxes; }
    QRectF extent() const {
        return boxes ? boxes->extent : picture ? QRectF({0, 0}, picture->size()) : QRectF();
    }
};

struct Scene {
    /// The input or step shown.
    std::string name;
    std::vector<Pane> panes;
    /// The pane that the table lists and a picked pixel belongs to.
    std::size_t subjectPane = 0;
    /// For the Difference view, and what it found in a few sentences.
    std::shared_ptr<const Comparison> comparison;
    QString caption;

    const Pane* subject() const { return subjectPane < panes.size() ? &panes[subjectPane] : nullptr; }
};

/// Relative to each pane's extent, so that a strided output stays in step with its input.
struct Camera {
    QPointF centre{0.5, 0.5};
    /// 1 fits the whole.
    double zoom = 1;
};

struct Pick {
    Index box = -1;
    /// The other boxes where the user clicked.
    std::vector<Index> boxesThere;
    std::optional<QPoint> pixel;
};

} // namespace loupe
