#include "ui/document/explainer.h"

#include <fmt/format.h>

#include <QRegularExpression>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "engine/graph/steps.h"
#include "ui/common/text.h"
#include "ui/layers/mark_layers.h"
#include "ui/scene/difference.h"
#include "ui/scene/gradient_steps.h"
#include "ui/scene/op_panels.h"

namespace loupe {
namespace {

/// Returns the row of a sorted list of indices that names this element, if there is one.
std::optional<Index> rowNaming(const Tensor& indices, const Shape& at) {
    const auto rowAt = [&](Index row) { return indices.values<Index>().subspan(row * at.size(), at.size()); };
    const auto rows = std::views::iota(Index{0}, indices.shape()[0]);
    const auto row = std::ranges::partition_point(
        rows, [&](Index each) { return std::ranges::lexicographical_compare(rowAt(each), at); });
    if (row != rows.end() && std::ranges::equal(rowAt(*row), at)) return *row;
    return std::nullopt;
}

/// Returns null where the other side cannot be run, or lacks the element.
std::shared_ptr<const Explanation> explainThere(const Executor& executor, const Snapshot& snapshot,
                                                const ViewRequest& view, const Element& element,
                                                const std::stop_token& stop) {
    if (view.kind != ViewKind::Difference || !view.difference.with) return nullptr;
    try {
        const Side side = sideOf(executor, snapshot.experiment, snapshot.settings,
                                 targetIn(snapshot.experiment, *view.difference.with), stop);
        const bool isOtherModel = snapshot.experiment.model && !side.experiment.model;
        Explanation why =
            explain(executor, side.experiment, side.settings,
                    {isOtherModel ? side.at(element.tensor) : element.tensor, element.at}, stop);
        if (side.held.contains(element.tensor) && !isOtherModel) {
            const std::string held =
                explain(executor, side.experiment, side.settings, {side.at(element.tensor), element.at}, stop)
                    .value;
            why.sentences.push_back(
                fmt::format("Held in {}, it becomes {}.", comparedWithText(*view.difference.with), held));
        }
        return std::make_shared<const Explanation>(std::move(why));
    } catch (const Error&) {
        return nullptr;
    }
}

} // namespace

Explainer::Explainer(Document& document, Presenter& presenter) : document_(document), presenter_(presenter) {
    connect(&document.runner(), &Runner::snapshotChanged, this, &Explainer::pickTarget);
    connect(&presenter, &Presenter::pickChanged, this, &Explainer::refresh);
    connect(&presenter, &Presenter::sceneChanged, this, &Explainer::refresh);
    connect(&background_, &BackgroundWorker::failed, this, [this](const QString& message) {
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
    if (pane->boxes()) {
        if (pane->boxes()->source == BoxSource::Listed) {
            if (!pick.sought.empty()) return Element{pane->source, pick.sought};
            if (pick.pixel) return Element{pane->source, {pick.pixel->y(), pick.pixel->x()}};
            // A comparison lists the other side's boxes too, so there each is asked about by its area.
            if (!pane->boxes()->has(pick.box)) return std::nullopt;
            if (view.kind != ViewKind::Difference) return Element{pane->source, {*pick.box}};
            const QRectF& box = pane->boxes()->rects[*pick.box];
            return Element{pane->source,
                           {std::llround(box.left()), std::llround(box.top()), std::llround(box.right()),
                            std::llround(box.bottom())}};
        }
        if (!step || !pane->boxes()->decisions || !pane->boxes()->has(pick.box) ||
            !step->inputs.contains("scores"))
            return std::nullopt;
        const Tensor* scores = known.find(step->inputs.at("scores"));
        if (!scores || scores->rank() == 0 || scores->size() == 0 || *pick.box >= scores->shape().back())
            return std::nullopt;
        const Index group = std::min(view.slice.batch, pane->boxes()->groups - 1);
        return Element{{step->name}, indexOf(scores->shape(), group * scores->shape().back() + *pick.box)};
    }
    if (!pane->picture() || !pick.pixel) return std::nullopt;
    const auto* marked = pane->find<MarksLayer>();
    const Plane& plane = (marked ? marked->marks : pane->picture())->plane;
    if (!plane.contains(*pick.pixel)) return std::nullopt;
    const Shape at = indexOf(plane.shape, plane.indexAt(pick.pixel->y(), pick.pixel->x(),
                                                        std::min(channel, plane.shownChannels - 1)));
    if (!marked) return Element{pane->source, at};
    // A place that `where` did not find is explained by the step that made its condition.
    if (const auto row = rowNaming(marked->indices, at); row && !at.empty())
        return Element{pane->source, {*row, 0}};
    const std::optional<Reference> mask = step ? mainSource(*step) : std::nullopt;
    return mask ? std::optional(Element{*mask, at}) : std::nullopt;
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
        const auto work = [element = *element, snapshot = document_.runner().snapshot(),
                           view = document_.view()](const std::stop_token& stop) {
            const Executor executor = snapshot->executor.forTrials();
            // On cpu, a slow explanation never holds up the device that the picture needs.
            const RunSettings settings =
                view.kind == ViewKind::Difference ? snapshot->settings : RunSettings{};
            auto here = std::make_shared<const Explanation>(
                explain(executor, experimentFor(snapshot->experiment, view), settings, element, stop));
            return std::pair(std::move(here), explainThere(executor, *snapshot, view, element, stop));
        };
        background_.submit(work, [this](const auto& explanations) {
            std::tie(explanation_, otherExplanation_) = explanations;
            if (const auto areaOf = panelsOf(explanation_->op).answerArea)
                presenter_.setAnswer(areaOf(*explanation_));
            emit changed();
        });
    }
    emit changed();
}

bool Explainer::canFollow(const Element& element) const {
    const Experiment& experiment = document_.experiment();
    const Input* input = experiment.findInput(element.tensor.name);
    if (input) return hasCard(experiment, *input) && element.tensor.output.empty();
    const Step* step = experiment.findStep(element.tensor.name);
    return step && signatureOf(*step).hasOutput(element.tensor.output) &&
           specOf(document_.runner().known(), {step->name});
}

void Explainer::followLink(Target target) {
    ViewRequest view = document_.view();
    view.subject = target.tensor;
    if (view.kind == ViewKind::Gradient) view.kind = ViewKind::BeforeAfter;
    document_.setView(view);
    document_.unfoldAround(view.subject.name);
    target_ = std::move(target);
    pickTarget();
}

void Explainer::pickTarget() {
    const auto snapshot = document_.runner().snapshot();
    ViewRequest view = document_.view();
    if (!snapshot || (target_ && target_->tensor != view.subject)) target_.reset();
    if (!target_ || !canShow(*snapshot, view)) return;
    const Target target = *std::exchange(target_, std::nullopt);

    // The results are of the last run, whose steps may have been rewired since.
    const RunResult& known = snapshot->result;
    const Step* step =
        target.tensor.output.empty() ? snapshot->experiment.findStep(target.tensor.name) : nullptr;
    if (const Shape* area = std::get_if<Shape>(&target.at);
        area && area->size() == 4 && hasRole(step, OpRole::ListsBoxes)) {
        const auto middle = [&](std::size_t axis) {
            return static_cast<int>(std::midpoint((*area)[axis], (*area)[axis + 2]));
        };
        return presenter_.setPick({.pixel = QPoint(middle(0), middle(1)), .sought = *area});
    }
    // Boxes are indexed as their scores are.
    const bool ofBoxes = hasRole(step, OpRole::KeepsBoxes) && step->inputs.contains("scores");
    const Tensor* tensor = known.find(ofBoxes ? step->inputs.at("scores") : target.tensor);
    const Index* flat = std::get_if<Index>(&target.at);
    if (!tensor || tensor->size() == 0 || (flat && *flat >= tensor->size()))
        return presenter_.setPendingPick({});
    const Shape at = flat ? indexOf(tensor->shape(), *flat) : std::get<Shape>(target.at);

    Pick pick;
    if (ofBoxes) {
        if (!at.empty()) pick.box = at.back();
        if (tensor->rank() == 3 && at.size() == 3) view.slice.batch = at[0] * tensor->shape()[1] + at[1];
    } else if (hasRole(step, OpRole::ListsIndices)) {
        // A row of indices is shown as the place that it names.
        const Tensor* mask = known.find(mainSource(*step).value());
        if (mask && !at.empty() && at[0] < tensor->shape()[0]) {
            const auto row = tensor->values<Index>().subspan(at[0] * mask->rank(), mask->rank());
            pick = pickElement(mask->shape(), {row.begin(), row.end()}, view.slice);
        }
    } else if (std::ssize(at) == tensor->rank()) {
        pick = pickElement(tensor->shape(), at, view.slice);
    }
    document_.setView(view);
    presenter_.setPendingPick(pick);
}

Pick Explainer::pickElement(const Shape& shape, const Shape& at, SliceState& slice) {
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
    if (!pane || !pane->picture() || at.size() != pane->picture()->plane.shape.size()) return;
    ViewRequest view = document_.view();
    const Pick pick = pickElement(pane->picture()->plane.shape, at, view.slice);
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
    if (pane->boxes()) {
        if (at.size() != 1 || !pane->boxes()->has(at[0]))
            return qt(
                fmt::format("give one box's number, from 0 to {}", std::ssize(pane->boxes()->rects) - 1));
        presenter_.setPick({at[0]});
        return {};
    }
    const Plane& plane = pane->picture()->plane;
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
