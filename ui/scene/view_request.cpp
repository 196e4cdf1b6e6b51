#include "ui/scene/view_request.h"

#include <algorithm>

namespace loupe {

ViewRequest ViewRequest::withSubject(const std::string& name) const {
    ViewRequest other(
        {.subject = {name}, .kind = kind, .slice = slice, .colourMap = colourMap, .difference = difference});
    other.seeding = seeding;
    other.showsDataset = showsDataset;
    return other;
}

QRectF cropOf(const ViewState& view) {
    return {view.crop.x, view.crop.y, view.crop.width, view.crop.height};
}

Camera cameraOf(const ViewState& view) {
    return {cropOf(view).center(), view.zoom};
}

Pick pickOf(const ViewState& view) {
    Pick pick{.box = view.pickedBox, .numbers = view.pickedNumbers};
    if (const auto& pixel = view.pickedPixel) pick.pixel = QPoint((*pixel)[0], (*pixel)[1]);
    return pick;
}

ViewState withCanvasState(ViewState view, const QRectF& crop, const Camera& camera, const Pick& pick) {
    view.crop = {crop.x(), crop.y(), crop.width(), crop.height()};
    view.zoom = camera.zoom;
    view.pickedBox = pick.box;
    view.pickedNumbers = pick.numbers;
    view.pickedPixel =
        pick.pixel ? std::optional(std::array{pick.pixel->x(), pick.pixel->y()}) : std::nullopt;
    return view;
}

std::string openingSubject(const Experiment& experiment) {
    const Words names = experiment.names();
    const std::string& named = experiment.view.subject.name;
    return std::ranges::count(names, named) > 0 ? named : names.empty() ? "" : names.back();
}

QStringList viewTitles() {
    return {"Before | After", "Output", "Why", "Gradient", "Difference"};
}

} // namespace loupe
