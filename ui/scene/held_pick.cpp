#include "ui/scene/held_pick.h"

#include "ui/layers/truth_layer.h"

namespace loupe {

HeldPick::HeldPick(const Scene& scene, Pick pick)
    : pick_(std::move(pick)),
      subject_(scene.name),
      stamp_(scene.stamp),
      files_(scene.files),
      boxes_(scene.boxes() ? scene.boxes()->set.size() : 0) {}

Pick HeldPick::carriedTo(const Scene& scene) const {
    Pick pick = scene.name == subject_ ? pick_ : Pick{.pixel = pick_.pixel};
    if (!std::ranges::includes(scene.files, files_)) pick.pixel.reset();
    const auto boxes = scene.boxes();
    const bool isSameData = scene.stamp == stamp_ && boxes && boxes->set.size() == boxes_;
    if (!isSameData) pick.boxesThere.clear();
    // An edit or a setting has moved it, and it is still the same candidate.
    if (isSameData && pick.box && pick.numbers && !boxes->findAgain(*pick.numbers, *pick.box))
        pick.numbers.reset();
    return fittedTo(scene, std::move(pick));
}

Pick fittedTo(const Scene& scene, Pick pick) {
    const Pane* subject = scene.subject();
    const auto boxes = scene.boxes();
    if (pick.inDataset) {
        const auto* truth = subject ? subject->find<TruthLayer>() : nullptr;
        const TruthLayer::Mark* mark = truth ? truth->markOf(pick) : nullptr;
        return mark ? truth->pickFor(*mark) : Pick{};
    }
    const std::optional<Index> former = pick.box;
    if (boxes && former && pick.numbers) pick.box = boxes->findAgain(*pick.numbers, *former);
    if (!boxes || !boxes->has(pick.box)) pick = {.pixel = pick.pixel, .sought = pick.sought};
    std::erase_if(pick.boxesThere, [&](Index box) { return pick.box != former || !boxes->has(box); });
    if (pick.box) pick.numbers = boxes->numbersOf(*pick.box);
    if (!subject || !subject->areaOf({.pixel = pick.pixel})) pick.pixel.reset();
    if (!pick.pixel) pick.sought.clear();
    return pick;
}

} // namespace loupe
