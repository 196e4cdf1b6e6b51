#include "ui/scene/box_panes.h"

#include "engine/edit/edits.h"
#include "engine/graph/steps.h"
#include "ui/common/text.h"
#include "ui/layers/box_layer.h"
#include "ui/layers/picture_layer.h"

namespace loupe {
namespace {

/// Adds the image that the boxes lie on, and returns its size.
std::optional<QSizeF> addBackdrop(Pane& pane, PaneBuilder& builder, const std::optional<std::string>& image) {
    const auto picture = image ? builder.pictureOf({*image}, {}) : nullptr;
    if (!picture) return std::nullopt;
    pane.add<PictureLayer>(picture);
    return picture->size();
}

/// Returns the boxes as their file describes them, if the step takes their numbers to be in another format.
std::optional<ResolvedBoxes> boxesReadOtherwise(const PaneBuilder& builder, const Step& step) {
    const Reference& source = step.inputs.at("boxes");
    const BoxTransform transform = transformOf(step);
    if (transform.format == "xyxy" || (transform.isTurned() && transform.quarterTurn == 90) ||
        boxSourceOf(builder.experiment, builder.result, source) != BoxSource::File)
        return std::nullopt;
    return resolveBoxes(builder.experiment, builder.result, source);
}

} // namespace

std::optional<Pane> boxPane(PaneBuilder& builder, const Reference& reference) {
    const ViewRequest& view = builder.view;
    const BoxSource source = boxSourceOf(builder.experiment, builder.result, reference);
    if (source == BoxSource::Tensor || source == BoxSource::KeptBoxes ||
        (source == BoxSource::Listed && !reference.output.empty()))
        return std::nullopt;
    std::optional<ResolvedBoxes> boxes =
        resolveBoxes(builder.experiment, builder.result, reference, view.slice.batch);
    if (!boxes) return std::nullopt;

    Pane pane{.title = qt(reference.text()), .source = reference};
    const std::optional<QSizeF> size = addBackdrop(pane, builder, boxes->set.frame.image);
    if (source == BoxSource::Listed) {
        pane.subtitle = qt(counted(boxes->set.size(), "box", "boxes"));
        pane.add<BoxLayer>(placeBoxes(std::move(*boxes), size, builder.stop), BoxStyle::Answers);
        pane.needsFooter = !pane.message.isEmpty();
        return pane;
    }
    const BoxFilterState byLegend{.hidden = view.boxes.hidden, .grouped = view.boxes.grouped};
    if (!boxes->decisions) {
        pane.add<BoxLayer>(placeBoxes(std::move(*boxes), size, builder.stop, byLegend), BoxStyle::Candidates);
        return asCandidates(pane, reference.name);
    }
    pane.subtitle = qt(counted(std::ssize(boxes->decisions->kept), "box", "boxes"));
    const bool why = view.kind == ViewKind::Why;
    if (auto inFile =
            why ? boxesReadOtherwise(builder, *builder.experiment.findStep(reference.name)) : std::nullopt)
        pane.add<FileBoxesLayer>(placeBoxes(std::move(*inFile), size, builder.stop, {.grouped = false}));
    pane.add<BoxLayer>(placeBoxes(std::move(*boxes), size, builder.stop, why ? view.boxes : byLegend),
                       BoxStyle::Fates);
    return pane;
}

Pane asCandidates(const Pane& pane, const std::string& name) {
    Pane candidates = withBoxStyle(pane, BoxStyle::Candidates);
    candidates.title = qt(name);
    candidates.subtitle = qt(counted(pane.boxes()->set.size(), "candidate"));
    return candidates;
}

Pane noBoxesPane(PaneBuilder& builder, const Reference& reference, const QString& notice) {
    Pane pane{.title = qt(reference.text()),
              .message = notice,
              .status = Pane::Status::NoBoxes,
              .source = reference};
    const Step* step = builder.experiment.findStep(reference.name);
    if (step && !keepsBoxes(*step)) return pane;
    pane.subtitle = "no boxes";
    const Reference origin = originOf(builder.experiment, reference, [](const Step&) { return true; });
    // With no image either, the notice stands alone.
    if (const Input* image = imageFor(builder.experiment, builder.result, origin.name)) {
        if (const auto size = addBackdrop(pane, builder, image->name))
            pane.add<BoxLayer>(placeBoxes({}, size), BoxStyle::Candidates);
    }
    return pane;
}

std::string boxPlacementKey(const Experiment& experiment) {
    std::string key;
    for (const Input& input : experiment.inputs) {
        if (const auto& fit = input.source.letterbox)
            key += fmt::format("{} {} {} {};", input.name, fit->gain, fit->padX, fit->padY);
    }
    return key;
}

} // namespace loupe
