#pragma once

#include <QRectF>
#include <QStringList>

#include "engine/runtime/executor.h"
#include "ui/render/scene.h"

namespace loupe {

namespace evaluation {
struct Evaluation;
}

/// A snapshot is an experiment with what came of running it.
struct Snapshot {
    Experiment experiment;
    RunResult result;
    /// Whatever runs it again uses these two.
    RunSettings settings;
    Executor executor;
    /// This is the state of its files just before the run.
    std::string stamp;
};

/// Adds to a view's state what lasts only while the user is at work, and is never saved.
struct ViewRequest : ViewState {
    ViewRequest(ViewState state = {}) : ViewState(std::move(state)) {}

    /// Returns the same way of looking, at another input or step.
    ViewRequest withSubject(const std::string& name) const;

    /// The Gradient view shows the result too, for the user to paint a seed on.
    bool seeding = false;
    /// The Dataset view takes the picture's place.
    bool showsDataset = false;
    /// The photo's labels are drawn from this, if it has any.
    std::shared_ptr<const evaluation::Evaluation> labelsFrom;
    /// These elements of the subject are ringed. They are given as flat indices.
    std::vector<Index> highlighted;
};

// These convert the parts of a view's state that the canvas holds while it is on the screen.
QRectF cropOf(const ViewState& view);
Camera cameraOf(const ViewState& view);
Pick pickOf(const ViewState& view);
ViewState withCanvasState(ViewState view, const QRectF& crop, const Camera& camera, const Pick& pick);

/// Returns the step that an experiment's view names, or else its last input or step.
std::string openingSubject(const Experiment& experiment);

/// Returns the titles of the views, in the order of ViewKind.
QStringList viewTitles();

} // namespace loupe
