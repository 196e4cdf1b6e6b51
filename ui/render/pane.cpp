#include "ui/render/pane.h"

#include <algorithm>

namespace loupe {
namespace {

template <class Iterator, class Question, class... Arguments>
auto firstAnswer(Iterator layer, Iterator end, Question question, const Arguments&... arguments) {
    decltype(std::invoke(question, **layer, arguments...)) answer{};
    for (; layer != end && !answer; ++layer) answer = std::invoke(question, **layer, arguments...);
    return answer;
}

} // namespace

bool Pane::isDrawn() const {
    return firstAnswer(layers.rbegin(), layers.rend(), &Layer::extent).has_value();
}

QRectF Pane::extent() const {
    return firstAnswer(layers.rbegin(), layers.rend(), &Layer::extent).value_or(QRectF());
}

std::shared_ptr<const Picture> Pane::picture() const {
    return firstAnswer(layers.begin(), layers.end(), &Layer::picture);
}

std::shared_ptr<const PlacedBoxes> Pane::boxes() const {
    return firstAnswer(layers.begin(), layers.end(), &Layer::boxes);
}

bool Pane::hasBackdrop() const {
    return std::ranges::any_of(layers, &Layer::usesBackdrop);
}

std::optional<Pick> Pane::pickAt(QPointF point, double reach, const Pick& former) const {
    return firstAnswer(layers.rbegin(), layers.rend(), &Layer::pickAt, point, reach, former);
}

std::optional<Pick> Pane::pickBeside(const Pick& former, QPoint direction, QPointF centre) const {
    return firstAnswer(layers.rbegin(), layers.rend(), &Layer::pickBeside, former, direction, centre);
}

std::optional<QRectF> Pane::areaOf(const Pick& pick) const {
    return firstAnswer(layers.rbegin(), layers.rend(), &Layer::areaOf, pick);
}

Pane Pane::recoloured(const Layer::Recolouring& recolour) const {
    Pane copy = *this;
    for (auto& layer : copy.layers) {
        if (auto other = layer->recoloured(recolour)) layer = std::move(other);
    }
    return copy;
}

} // namespace loupe
