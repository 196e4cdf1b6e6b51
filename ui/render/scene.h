#pragma once

#include "ui/render/pane.h"

namespace loupe {

struct Comparison;

/// Returns whether the view shows the selected tensor itself, and not something worked out from it.
inline bool showsSubject(ViewKind kind) {
    return kind != ViewKind::Gradient && kind != ViewKind::Difference;
}

struct Scene {
    /// This names the input or step shown.
    std::string name;
    std::vector<Pane> panes;
    /// The table lists this pane, and a picked pixel belongs to it.
    std::size_t subjectPane = 0;
    /// Only the Difference view has these. The caption says in a few sentences what it found.
    std::shared_ptr<const Comparison> comparison;
    QString caption;
    ViewKind kind = ViewKind::BeforeAfter;
    /// These are the files that it was made from, and their state on disk.
    std::set<std::string> files;
    std::string stamp;

    const Pane* subject() const { return subjectPane < panes.size() ? &panes[subjectPane] : nullptr; }
    /// Returns the subject's boxes, or null.
    std::shared_ptr<const PlacedBoxes> boxes() const { return subject() ? subject()->boxes() : nullptr; }
};

/// A camera is relative to each pane's extent, so that a strided output stays in step with its input.
struct Camera {
    QPointF centre{0.5, 0.5};
    /// A zoom of 1 fits the whole.
    double zoom = 1;
};

} // namespace loupe
