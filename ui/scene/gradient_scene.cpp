#include "ui/scene/gradient_scene.h"

#include <algorithm>

#include "engine/ops/gradient/seed_region.h"
#include "ui/common/text.h"
#include "ui/layers/mark_layers.h"
#include "ui/layers/picture_layer.h"
#include "ui/scene/gradient_steps.h"

namespace loupe {
namespace {

std::optional<Pane> seedPane(PaneBuilder& builder, const Step& gradient) {
    const bool hasRegion = gradient.attrs.contains("seed_region");
    const bool painted = builder.view.seeding || hasRegion;
    if (!painted && !gradient.inputs.contains("seed")) return std::nullopt;
    Pane pane = builder.paneOf(gradient.inputs.at(painted ? "of" : "seed"));
    pane.subtitle = "the seed";
    if (!painted) return pane;
    const auto picture = pane.picture();
    if (!picture || pane.hasBackdrop()) return std::nullopt;

    std::vector<QRect> blocks;
    if (hasRegion && builder.result.find({gradient.name})) {
        for (const auto& block :
             ops::gradient::seedBlocks(gradient.attrs.at("seed_region"), picture->tensor.shape()))
            blocks.push_back(picture->plane.areaOf(block.first, block.end));
    }
    // The seed's key takes the place of the colour bar.
    pane.layers.clear();
    addValueLayers(pane, picture);
    pane.add<SeedLayer>(blocks);
    if (blocks.size() == 1) pane.add<HighlightLayer>(std::vector<QRectF>{blocks.front()});
    return pane;
}

void addGradientPane(std::vector<Pane>& panes, PaneBuilder& builder, const Step& gradient) {
    Pane& pane = panes.emplace_back(builder.paneOf({gradient.name}));
    pane.title =
        qt(fmt::format("∂ {} / ∂ {}", gradient.inputs.at("of").text(), gradient.inputs.at("wrt").text()));
    pane.sharesCamera = pane.extent() == panes.front().extent();
    if (pane.picture() && pane.sharesCamera && gradient.attrs.contains("seed_region"))
        pane.add<HighlightLayer>(sparseMarks(*pane.picture(), 16));
    for (const Finding& finding : builder.result.findings) {
        if (finding.step == gradient.name && !pane.failed()) pane.message = qt(finding.message);
    }
}

} // namespace

Scene gradientScene(PaneBuilder& builder) {
    Scene scene{builder.view.subject.name};
    const std::vector<Step> gradients = gradientSteps(builder.experiment, scene.name);
    if (gradients.empty()) {
        const Step* step = builder.experiment.findStep(scene.name);
        scene.panes = {
            {.title = qt(scene.name),
             .message = step ? "No gradient passes through " + qt(step->op) + "."
                             : "An input has no gradient of its own. Select a step that reads it."}};
        return scene;
    }
    for (const Step& gradient : gradients) addGradientPane(scene.panes, builder, gradient);
    const auto focused =
        std::ranges::find(scene.panes, builder.view.focus.value_or(Reference{}), &Pane::source);
    if (focused != scene.panes.end()) scene.subjectPane = focused - scene.panes.begin();
    if (std::optional<Pane> seed = seedPane(builder, gradients.front())) {
        scene.panes.insert(scene.panes.begin(), std::move(*seed));
        ++scene.subjectPane;
    }
    return scene;
}

} // namespace loupe
