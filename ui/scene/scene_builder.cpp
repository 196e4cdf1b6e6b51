#include "ui/scene/scene_builder.h"

#include <algorithm>

#include "engine/edit/arrangement.h"
#include "engine/graph/steps.h"
#include "ui/layers/mark_layers.h"
#include "ui/scene/box_panes.h"
#include "ui/scene/difference.h"
#include "ui/scene/gradient_scene.h"
#include "ui/scene/op_panels.h"
#include "ui/scene/truth_marks.h"
#include "ui/scene/view_needs.h"

namespace loupe {
namespace {

/// Returns no panes for an op that has no Why view of its own, or a step that failed.
std::vector<Pane> ownWhyPanes(PaneBuilder& builder, const Step& step) {
    const OpPanels& panels = panelsOf(step.op);
    const auto isThere = [&](const std::string& output) { return builder.result.find({step.name, output}); };
    if (!panels.whyPanes || !isThere("") || !std::ranges::all_of(panels.whyOutputs, isThere)) return {};
    return panels.whyPanes(builder, step);
}

/// Returns the pane that stands before the subject's, which is `after`.
std::optional<Pane> paneBefore(PaneBuilder& builder, const Step* step, const Pane& after) {
    const ViewRequest& view = builder.view;
    // An image should still show when paging reaches one whose boxes cannot be read.
    if (after.failed() && hasRole(step, OpRole::KeepsBoxes)) {
        if (const Input* image = imageFor(builder.experiment, builder.result, {}))
            return builder.paneOf({image->name});
    }
    const bool beforeAfter = view.kind == ViewKind::BeforeAfter;
    if (beforeAfter && view.before && builder.result.find({*view.before}))
        return builder.paneOf({*view.before});
    if (!step || !(beforeAfter || (view.kind == ViewKind::Why && !after.boxes()))) return std::nullopt;
    const bool isGradient = hasRole(step, OpRole::Differentiates) && step->inputs.contains("wrt");
    const std::optional<Reference> source = isGradient ? step->inputs.at("wrt") : mainSource(*step);
    if (!source) return std::nullopt;
    if (const auto boxes = after.boxes();
        boxes && boxes->source == BoxSource::Listed && boxes->set.frame.image)
        return builder.paneOf({*boxes->set.frame.image});
    return after.boxes() ? asCandidates(after, source->name) : builder.paneOf(*source);
}

/// Builds the views that show the subject itself.
Scene subjectScene(PaneBuilder& builder) {
    const ViewRequest& view = builder.view;
    Scene scene{view.subject.name};
    const Step* step = builder.experiment.findStep(scene.name);
    const bool why = step && view.kind == ViewKind::Why;
    if (why) scene.panes = ownWhyPanes(builder, *step);
    const auto focused = std::ranges::find(scene.panes, view.focus.value_or(Reference{}), &Pane::source);
    const bool hasFocus = focused != scene.panes.end() && !scene.panes.back().sharesCamera;
    if (scene.panes.empty()) {
        const Pane after = builder.paneOf(why ? Reference{step->name} : view.subject);
        if (auto before = paneBefore(builder, step, after)) scene.panes.push_back(std::move(*before));
        scene.panes.push_back(after);
    }
    // Where the panes are not pictures of one place, a pick belongs to the one that was clicked.
    scene.subjectPane = hasFocus ? focused - scene.panes.begin() : scene.panes.size() - 1;
    if (step && isBypassed(*step)) {
        QString& subtitle = scene.panes.back().subtitle;
        subtitle = "bypassed, so later steps skip it" + (subtitle.isEmpty() ? "" : " · " + subtitle);
    }
    return scene;
}

void addHighlights(Pane& pane, const ViewRequest& view) {
    const auto boxes = pane.boxes();
    const auto picture = boxes ? nullptr : pane.picture();
    const Index count = boxes ? std::ssize(boxes->rects) : 0;
    std::vector<QRectF> places;
    for (const Index element : view.highlighted) {
        if (count > 0 && element / count == std::min(view.slice.batch, boxes->groups - 1))
            places.push_back(boxes->rects[element % count]);
        if (const auto pixel = picture ? picture->plane.pixelOf(element) : std::nullopt)
            places.emplace_back(*pixel, QSizeF(1, 1));
    }
    if (!places.empty()) pane.add<HighlightLayer>(std::move(places));
}

} // namespace

Scene SceneBuilder::build(const Snapshot& snapshot, const ViewRequest& view, const std::stop_token& stop,
                          const std::function<void(double)>& progress) {
    const std::string& name = view.subject.name;
    if (!snapshot.experiment.findStep(name) && !snapshot.experiment.findInput(name)) return {name};
    PaneBuilder builder(pictures_, snapshot, view, stop);
    Scene scene = view.kind == ViewKind::Gradient ? gradientScene(builder) : subjectScene(builder);
    scene.kind = view.kind;
    scene.stamp = snapshot.stamp;
    for (const Input& input : snapshot.experiment.inputs) scene.files.insert(input.source.file);
    if (view.kind != ViewKind::Difference) {
        if (view.labelsFrom) addTruth(scene.panes[scene.subjectPane], snapshot, *view.labelsFrom, stop);
        addHighlights(scene.panes[scene.subjectPane], view);
        return scene;
    }
    if (!differences_) differences_ = std::make_shared<DifferenceBuilder>();
    const Pane own = *scene.subject();
    scene.subjectPane = 0;
    differences_->build(scene, own, snapshot, view, {stop, progress});
    return scene;
}

Scene runAndBuildScene(const Executor& executor, const RunSettings& settings, const Experiment& experiment,
                       const ViewRequest& view, const std::stop_token& stop) {
    return SceneBuilder().build(snapshotFor(executor, settings, experiment, view, stop), view, stop);
}

} // namespace loupe
