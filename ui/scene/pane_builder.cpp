#include "ui/scene/pane_builder.h"

#include <cmath>

#include "engine/graph/steps.h"
#include "ui/common/text.h"
#include "ui/layers/legend_layers.h"
#include "ui/layers/mark_layers.h"
#include "ui/layers/picture_layer.h"
#include "ui/scene/box_panes.h"
#include "ui/scene/model_panes.h"
#include "ui/scene/no_boxes.h"
#include "ui/scene/view_needs.h"

namespace loupe {

PaneBuilder::PaneBuilder(PictureCache& pictures, const Snapshot& snapshot, const ViewRequest& request,
                         const std::stop_token& token)
    : experiment(snapshot.experiment),
      result(snapshot.result),
      view(request),
      stop(token),
      pictures_(pictures),
      noBoxes_(noBoxNotices(experiment, result)) {}

Pane PaneBuilder::paneOf(const Reference& reference) {
    if (noBoxes_.contains(reference.name))
        return noBoxesPane(*this, reference, qt(noBoxes_.at(reference.name)));
    if (!result.find(reference)) {
        const auto why = result.missing.find(reference);
        const bool failed = why != result.missing.end();
        return {.title = qt(reference.text()),
                .message = failed ? qt(why->second) : "Not computed yet.",
                .status = failed ? Pane::Status::Failed : Pane::Status::Fine,
                .source = reference};
    }
    if (auto pane = modelPane(*this, reference)) return *pane;
    if (auto pane = boxPane(*this, reference)) return *pane;
    const Step* step = experiment.findStep(reference.name);
    if (reference.output.empty() && hasRole(step, OpRole::ListsIndices)) {
        if (auto pane = marksPane(*step)) return *pane;
    }
    return valuesPane(reference);
}

std::optional<Pane> PaneBuilder::marksPane(const Step& step) {
    const Reference mask = mainSource(step).value();
    const auto marks = pictureOf(mask, {.slice = view.slice, .stencil = TintLayer::tint()});
    if (!marks) return std::nullopt;
    const Reference beneath = imageBehindMask(experiment, result, mask);
    const auto picture = pictureOf(beneath, {view.slice});
    if (!picture) return std::nullopt;
    const Tensor& indices = *result.find({step.name});
    Pane pane{.title = qt(step.name),
              .subtitle = qt(counted(indices.shape()[0], "index", "indices") + ", on " + beneath.text()),
              .source = {step.name}};
    pane.add<PictureLayer>(picture);
    pane.add<MarksLayer>(marks, indices);
    pane.add<ValueLabelLayer>();
    pane.add<PixelPickLayer>(picture->plane);
    return pane;
}

Pane PaneBuilder::valuesPane(const Reference& reference) {
    const Step* step = experiment.findStep(reference.name);
    const Tensor& tensor = *result.find(reference);
    Pane pane{.title = qt(reference.text()), .subtitle = qt(specText(tensor.spec())), .source = reference};
    // The Gradient view's own steps are not in the experiment.
    const bool gradient =
        !experiment.findInput(reference.name) && (!step || hasRole(step, OpRole::Differentiates));
    PictureStyle style{view.slice, reference.output == "error" ? Tone::Difference
                                   : gradient                  ? Tone::Gradient
                                                               : Tone::Intensity};
    const bool isLabels = hasRole(step, OpRole::LabelsObjects) && reference.output.empty();
    if (isLabels) style.tone = Tone::Labels;
    if (const Reference source = colourScaleSource(experiment, result, view, reference);
        source != reference) {
        if (const auto before = paneOf(source).picture())
            style.colours = {before->scale.map, std::pair(before->scale.lowest, before->scale.highest)};
    }
    if (view.colourMap) style.colours.map = view.colourMap;
    if (view.ranges.contains(reference)) style.colours.range = view.ranges.at(reference);
    const auto picture = pictureOf(reference, style);
    if (!picture) {
        pane.message = "This tensor is empty.";
        return pane;
    }
    addValueLayers(pane, picture);
    if (isLabels) {
        pane.subtitle =
            qt(counted(std::llround(picture->statistics.highest), "object")) + ", each in its own colour";
        return pane;
    }
    picture->hasPalette ? pane.add<PaletteLayer>() : pane.add<ColourBarLayer>(reference);
    return pane;
}

} // namespace loupe
