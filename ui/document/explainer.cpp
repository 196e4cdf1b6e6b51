#include "ui/document/explainer.h"

#include <fmt/format.h>

#include <QRegularExpression>
#include <algorithm>
#include <ranges>

#include "ui/render/difference.h"
#include "ui/text.h"

namespace loupe {
namespace {

constexpr std::size_t cacheBytes = std::size_t{512} << 20;

/// The row of `where`'s result that names this element, if any. The rows are sorted.
std::optional<Index> rowNaming(const Tensor& indices, const Shape& at) {
    const auto rowAt = [&](Index row) { return indices.values<Index>().subspan(row * at.size(), at.size()); };
    const auto rows = std::views::iota(Index{0}, indices.shape()[0]);
    const auto row = std::ranges::partition_point(
        rows, [&](Index each) { return std::ranges::lexicographical_compare(rowAt(each), at); });
    if (row != rows.end() && std::ranges::equal(rowAt(*row), at)) return *row;
    return std::nullopt;
}

/// Null where the other side cannot be run, or lacks the element.
std::shared_ptr<const Explanation> explainThere(Executor& executor, const Snapshot& snapshot,
                                                const ViewRequest& view, const Element& element,
                                                const std::stop_token& stop) {
    if (view.kind != ViewKind::Difference) return nullptr;
    try {
        const Side side = sideOf(executor, snapshot.experiment, snapshot.settings,
                                 targetIn(snapshot.experiment, view.difference.against), stop);
        Explanation why = explain(executor, side.experiment, side.settings, element, stop);
        if (side.held.contains(element.tensor)) {
            const std::string held =
                explain(executor, side.experiment, side.settings, {side.at(element.tensor), element.at}, stop)
                    .value;
            why.sentences.push_back(fmt::format("Held in {}, it becomes {}.", view.difference.against, held));
        }
        return std::make_shared<const Explanation>(std::move(why));
    } catch (const Error&) {
        return nullptr;
    }
}

} // namespace

Explainer::Explainer(Document& document, Presenter& presenter)
    : document_(document), presenter_(presenter), executor_(document.runner().files(), cacheBytes) {
    connect(&presenter, &Presenter::pickChanged, this, &Explainer::refresh);
    connect(&presenter, &Presenter::sceneChanged, this, &Explainer::refresh);
    connect(&background_, &Background::failed, this, [this](const QString& message) {
        explanation_.reset();
        problem_ = message;
        emit changed();
    });
}

void Explainer::setChannel(Index channel) {
    channel_ = channel;
    refresh();
}

std::optional<Element> elementPicked(const Scene& scene, const Pick& pick, const ViewRequest& view,
                                     const Experiment& experiment, const RunResult& known, Index channel) {
    const Pane* pane = scene.subject();
    if (!pane || scene.name != view.subject.name) return std::nullopt;
    const Step* step = experiment.findStep(scene.name);
    if (pane->boxes) {
        if (!step || !pane->boxes->set.rules || !pane->boxes->has(pick.box) ||
            !step->inputs.contains("scores"))
            return std::nullopt;
        const Tensor* scores = known.find(step->inputs.at("scores"));
        if (!scores || scores->rank() == 0 || scores->size() == 0 || pick.box >= scores->shape().back())
            return std::nullopt;
        const Index group = std::min(view.slice.batch, pane->boxes->set.groups - 1);
        return Element{{step->name}, indexOf(scores->shape(), group * scores->shape().back() + pick.box)};
    }
    if (!pane->picture || !pick.pixel) return std::nullopt;
    const Plane& plane = (pane->indices ? pane->marks : pane->picture)->plane;
    if (!plane.contains(*pick.pixel)) return std::nullopt;
    const Shape at = indexOf(plane.shape, plane.indexAt(pick.pixel->y(), pick.pixel->x(),
                                                        std::min(channel, plane.shownChannels - 1)));
    if (!pane->indices) return Element{pane->source, at};
    // A place that `where` did not find is explained by the step that made its condition.
    if (const auto row = rowNaming(*pane->indices, at); row && !at.empty())
        return Element{pane->source, {*row, 0}};
    if (!step || !step->inputs.contains("condition")) return std::nullopt;
    return Element{step->inputs.at("condition"), at};
}

void Explainer::refresh() {
    const std::optional<Element> element =
        elementPicked(*presenter_.scene(), presenter_.pick(), document_.view(), document_.experiment(),
                      document_.runner().known(), channel_);
    if (element != element_) {
        background_.cancel();
        explanation_.reset();
    }
    element_ = element;
    problem_.clear();
    if (element && document_.runner().snapshot()) {
        const auto work = [this, element = *element, snapshot = document_.runner().snapshot(),
                           view = document_.view()](const std::stop_token& stop) {
            const RunSettings settings =
                view.kind == ViewKind::Difference ? snapshot->settings : RunSettings{};
            auto here = std::make_shared<const Explanation>(explain(
                executor_, requestFor(snapshot->experiment, view).experiment, settings, element, stop));
            return std::pair(std::move(here), explainThere(executor_, *snapshot, view, element, stop));
        };
        background_.submit(work, [this](const auto& explanations) {
            std::tie(explanation_, otherExplanation_) = explanations;
            emit changed();
        });
    }
    emit changed();
}

bool Explainer::canFollow(const Element& element) const {
    const Experiment& experiment = document_.experiment();
    const Input* input = experiment.findInput(element.tensor.name);
    if (input) return hasCard(experiment, *input) && element.tensor.output.empty();
    return experiment.findStep(element.tensor.name) && document_.runner().known().find(element.tensor);
}

void Explainer::follow(const Element& element) {
    ViewRequest view = document_.view();
    view.subject = element.tensor;
    if (view.kind == ViewKind::Gradient) view.kind = ViewKind::BeforeAfter;
    // The results are of the last run, whose steps may have been rewired since.
    const auto& snapshot = document_.runner().snapshot();
    const Step* step = snapshot ? snapshot->experiment.findStep(element.tensor.name) : nullptr;
    const Tensor* tensor = document_.runner().known().find(element.tensor);
    Pick pick;
    if (step && step->op == "nms" && element.tensor.output.empty()) {
        pick.box = element.at.back();
        const Tensor* scores = step->inputs.contains("scores")
                                   ? document_.runner().known().find(step->inputs.at("scores"))
                                   : nullptr;
        if (scores && scores->rank() == 3 && element.at.size() == 3)
            view.slice.batch = element.at[0] * scores->shape()[1] + element.at[1];
    } else if (tensor && step && step->op == "where" && element.tensor.output.empty()) {
        // A row of indices is shown as the place that it names.
        const Tensor* condition = document_.runner().known().find(step->inputs.at("condition"));
        if (condition && !element.at.empty() && element.at[0] < tensor->shape()[0]) {
            const auto row =
                tensor->values<Index>().subspan(element.at[0] * condition->rank(), condition->rank());
            pick = turnTo(condition->shape(), {row.begin(), row.end()}, view.slice);
        }
    } else if (tensor && tensor->size() > 0 && std::ssize(element.at) == tensor->rank()) {
        pick = turnTo(tensor->shape(), element.at, view.slice);
    }
    document_.setView(view);
    presenter_.setPickToCome(pick);
}

Pick Explainer::turnTo(const Shape& shape, const Shape& at, PlaneChoice& slice) {
    const Index flat = flatIndex(shape, at);
    const Plane plane(shape, slice);
    const Index area = plane.rows * plane.columns;
    const Index channel = plane.channelsFirst ? flat / area % plane.channels : flat % plane.channels;
    slice.batch = flat / (area * plane.channels);
    if (plane.shownChannels < plane.channels) slice.channel = channel;
    channel_ = plane.shownChannels > 1 ? channel : 0;
    return {.pixel = Plane(shape, slice).pixelOf(flat)};
}

void Explainer::reveal(const Shape& at) {
    const Pane* pane = presenter_.scene()->subject();
    if (!pane || !pane->picture || at.size() != pane->picture->plane.shape.size()) return;
    ViewRequest view = document_.view();
    const Pick pick = turnTo(pane->picture->plane.shape, at, view.slice);
    if (view.slice != document_.view().slice) document_.setView(view);
    presenter_.setPick(pick);
}

Refusal Explainer::goTo(const QString& text) {
    const Pane* pane = presenter_.scene()->subject();
    if (!pane || !pane->isDrawn()) return "there is nothing in view to go to";
    Shape at;
    for (const QString& part : text.split(QRegularExpression(R"([\s,\[\]()]+)"), Qt::SkipEmptyParts)) {
        bool whole = false;
        at.push_back(part.toLongLong(&whole));
        if (!whole) return '"' + part + "\" is not a whole number";
    }
    if (pane->boxes) {
        if (at.size() != 1 || !pane->boxes->has(at[0]))
            return qt(fmt::format("give one box's number, from 0 to {}", std::ssize(pane->boxes->rects) - 1));
        presenter_.setPick({at[0]});
        return {};
    }
    const Plane& plane = pane->picture->plane;
    if (at.size() == 2 && plane.shape.size() > 2 && at[0] >= 0 && at[0] < plane.rows && at[1] >= 0 &&
        at[1] < plane.columns)
        at = indexOf(plane.shape, plane.indexAt(at[0], at[1]));
    if (!std::ranges::equal(at, plane.shape,
                            [](Index index, Index extent) { return index >= 0 && index < extent; }))
        return qt(
            fmt::format("[{}] is not an index of a {} tensor", fmt::join(at, ", "), shapeText(plane.shape)));
    reveal(at);
    return {};
}

} // namespace loupe
