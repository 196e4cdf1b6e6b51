#include "engine/graph/steps.h"
#include "engine/ops/top_k/ranking.h"
#include "ui/common/text.h"
#include "ui/layers/mark_layers.h"
#include "ui/layers/picture_layer.h"
#include "ui/scene/op_panels.h"
#include "ui/scene/pane_builder.h"

namespace loupe {
namespace {

/// Returns a mask in the shape of x that is true at each chosen element.
Tensor chosenMask(const Attributes& attrs, const Tensor& x, const Tensor& indices) {
    const auto ranking = ops::top_k::rankingOf(attrs, x.dtype(), x.shape());
    const Buffer mask = Buffer::zeros(x.size());
    const auto entries = indices.values<Index>();
    for (Index i = 0; i < indices.size(); ++i) {
        const Index line = i / (ranking.k * ranking.inner) * ranking.inner + i % ranking.inner;
        mask.as<bool>()[ranking.placeOf(line, entries[i])] = true;
    }
    return {DType::Bool, x.shape(), mask};
}

std::vector<Pane> chosenPanes(PaneBuilder& builder, const Step& step) {
    const Reference& x = step.inputs.at("x");
    const auto picture = builder.pictureOf(x, {builder.view.slice});
    if (!picture) return {};
    const Tensor& indices = *builder.result.find({step.name, "indices"});
    const Attributes attrs =
        attributesOf(step, [&](const Reference& source) { return *builder.result.find(source); });
    const auto marks = makePicture(chosenMask(attrs, picture->tensor, indices),
                                   {.slice = builder.view.slice, .stencil = TintLayer::tint()}, builder.stop);
    Pane input{.title = qt(x.text()),
               .subtitle = qt(grouped(indices.size()) + " of " + grouped(picture->tensor.size()) + " chosen"),
               .source = x};
    input.add<PictureLayer>(picture);
    input.add<TintLayer>(marks, "chosen");
    input.add<ValueLabelLayer>();
    input.add<PixelPickLayer>(picture->plane);
    input.add<HighlightLayer>(sparseMarks(*marks, 100));
    Pane result = builder.paneOf({step.name});
    result.sharesCamera = false;
    return {input, result};
}

/// Shows where the picked element of the result lies in the input.
std::optional<CloseUp> sourceCloseUp(const Scene& scene, const Explanation& explanation) {
    const Pane& input = scene.panes.front();
    if (explanation.links.empty() || !input.picture()) return std::nullopt;
    const Element& source = explanation.links.front().element;
    const Plane& plane = input.picture()->plane;
    const auto isInside = [](Index index, Index extent) { return index < extent; };
    if (source.tensor != input.source || !std::ranges::equal(source.at, plane.shape, isInside))
        return std::nullopt;
    const std::optional<QPoint> pixel = plane.pixelOf(flatIndex(plane.shape, source.at));
    if (!pixel) return std::nullopt;
    return CloseUp{input, {.pixel = pixel}, QRectF(*pixel - QPoint(2, 1), QSize(5, 3))};
}

} // namespace

OpPanels topKPanels() {
    return {.whyOutputs = {"indices"}, .whyPanes = chosenPanes, .closeUp = sourceCloseUp};
}

} // namespace loupe
