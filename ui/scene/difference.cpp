#include "ui/scene/difference.h"

#include <cmath>

#include "engine/graph/steps.h"
#include "engine/op_api/op.h"
#include "ui/common/text.h"
#include "ui/layers/agreement_layer.h"
#include "ui/layers/box_layer.h"
#include "ui/layers/legend_layers.h"
#include "ui/layers/mark_layers.h"
#include "ui/layers/picture_layer.h"
#include "ui/layers/wipe_layer.h"
#include "ui/scene/box_panes.h"

namespace loupe {
namespace {

enum Place { Here, There, Map };

std::string drawingKey(const Snapshot& snapshot, const ViewRequest& view) {
    std::string key = fmt::format("{} {}", keyOf(view.slice),
                                  view.colourMap ? std::to_string(static_cast<int>(*view.colourMap)) : "");
    for (const auto& [tensor, range] : view.ranges)
        key += fmt::format("{} {} {}", tensor.text(), range.first, range.second);
    return key + boxPlacementKey(snapshot.experiment);
}

/// Lists of indices are compared as the places that they name. Returns nothing if these are not such a list.
std::optional<Tensor> maskOf(const Tensor& indices, const Shape& shape) {
    if (indices.rank() != 2 || indices.shape()[1] != std::ssize(shape) || !isReal(indices.dtype()))
        return std::nullopt;
    const Buffer mask = allocateFor(DType::Bool, shape);
    auto* flags = static_cast<bool*>(mask.data());
    std::fill_n(flags, elementCount(shape), false);
    for (Index row = 0; row < indices.shape()[0]; ++row) {
        Index flat = 0;
        for (Index axis = 0; axis < std::ssize(shape); ++axis) {
            const double index = indices.number(row * std::ssize(shape) + axis);
            if (!(index >= 0 && index < static_cast<double>(shape[axis]))) return std::nullopt;
            flat = flat * shape[axis] + static_cast<Index>(index);
        }
        flags[flat] = true;
    }
    return Tensor(DType::Bool, shape, mask);
}

Pane comparedPane(const Tensor& tensor, const Reference& source, const Reference& rangeKey,
                  const PictureStyle& style, const std::stop_token& stop) {
    Pane pane{.subtitle = qt(specText(tensor.spec())), .source = source};
    if (tensor.size() == 0) {
        pane.message = "This tensor is empty.";
    } else {
        addValueLayers(pane, makePicture(tensor, style, stop));
        pane.add<ColourBarLayer>(rangeKey);
    }
    return pane;
}

std::vector<Pane> valuePanes(StepComparison step, const Pane& own, const Snapshot& snapshot,
                             const ViewRequest& view, const std::stop_token& stop) {
    const auto* marked = own.find<MarksLayer>();
    if (const auto theirs = marked ? maskOf(step.there, marked->marks->tensor.shape()) : std::nullopt) {
        step.reference = mainSource(*snapshot.experiment.findStep(step.reference.name)).value();
        step.here = maskOf(marked->indices, theirs->shape()).value();
        step.there = *theirs;
    }
    const std::optional<Tensor> map =
        differenceMap(step.here, step.there, toleranceOf(view.difference), stop);
    if (map) step.there = step.there.reshaped(step.here.shape());

    PictureStyle style{view.slice, own.find<ColourBarLayer>() ? own.picture()->style.tone : Tone::Intensity};
    style.colours.map = view.colourMap;
    if (view.ranges.contains(step.reference)) style.colours.range = view.ranges.at(step.reference);
    std::vector<Pane> panes{comparedPane(step.here, step.reference, step.reference, style, stop)};
    // Both sides share one scale, so that equal values look equal.
    if (const auto picture = panes[Here].picture())
        style.colours = {picture->scale.map, std::pair(picture->scale.lowest, picture->scale.highest)};
    panes.push_back(comparedPane(step.there, step.reference, step.reference, style, stop));
    if (!map) return panes;

    const Reference mapRange{step.reference.name, step.reference.output + "-difference"};
    style = {view.slice, Tone::Difference};
    if (view.ranges.contains(mapRange)) style.colours.range = view.ranges.at(mapRange);
    Pane& last = panes.emplace_back(comparedPane(*map, step.reference, mapRange, style, stop));
    const auto values = map->values<float>();
    const Index count = std::ranges::count_if(values, [](float value) { return value != 0; });
    last.subtitle = count == 0 ? "no difference" : qt(counted(count, "element differs", "elements differ"));
    if (last.picture()) last.add<HighlightLayer>(sparseMarks(*last.picture(), 200));
    return panes;
}

std::vector<Pane> boxPanes(const BoxComparison& boxes, const Pane& own, const ViewRequest& view,
                           const SideNames& sides, const std::stop_token& stop) {
    ResolvedBoxes all = *own.boxes();
    const Index count = all.set.size();
    const Index group = std::clamp<Index>(view.slice.batch, 0, all.groups - 1);
    std::vector<Presence> presence(count);
    for (const auto& [list, where] : {std::pair{&boxes.both, Presence::Both},
                                      {&boxes.onlyHere, Presence::OnlyHere},
                                      {&boxes.onlyThere, Presence::OnlyThere}}) {
        for (const KeptBox& box : *list) {
            if (box.place < 0) {
                all.set.boxes.push_back({box.corners, box.score});
                if (all.decisions) all.decisions->boxes.push_back({Fate::NotReached});
                presence.push_back(where);
            } else if (count > 0 && box.place / count == group) {
                presence[box.place % count] = where;
            }
        }
    }
    std::vector<Pane> panes;
    for (const Presence leftOut : {Presence::OnlyThere, Presence::OnlyHere, Presence::Neither}) {
        std::vector<Presence> shown = presence;
        std::ranges::replace(shown, leftOut, Presence::Neither);
        const Index total = std::ssize(shown) - std::ranges::count(shown, Presence::Neither);
        Pane& pane =
            panes.emplace_back(Pane{.subtitle = qt(counted(total, "box", "boxes")), .source = own.source});
        const auto backdrop = own.picture();
        if (backdrop) pane.add<PictureLayer>(backdrop);
        pane.add<BoxLayer>(placeBoxes(all, backdrop ? std::optional(backdrop->size()) : std::nullopt, stop,
                                      {}, std::move(shown), sides),
                           BoxStyle::Candidates);
    }
    panes[Map].subtitle = boxes.tolerance   ? "matched within " + shortNumber(*boxes.tolerance)
                          : boxes.byOverlap ? "matched by class and overlap"
                                            : "matched by index";
    return panes;
}

QString captionOf(const Comparison& comparison) {
    const StepComparison& step = comparison.steps[comparison.firstStep.value_or(comparison.chosen)];
    return qt(comparison.headline() + ' ' + step.summary +
              (comparison.first ? ' ' + comparison.first->sentence : ""));
}

} // namespace

std::string comparisonKey(const Snapshot& snapshot, const ViewRequest& view) {
    const DifferenceState& difference = view.difference;
    std::string key =
        fmt::format("{} {} {} {} {}", view.subject.text(),
                    difference.with ? comparedWithText(*difference.with) : "", difference.atol,
                    difference.rtol, difference.boxTolerance ? fmt::to_string(*difference.boxTolerance) : "");
    for (const auto& [name, report] : snapshot.result.reports)
        key += name + report.fingerprint + report.error;
    return key;
}

Tolerance toleranceOf(const DifferenceState& difference) {
    return {difference.atol, difference.rtol, difference.boxTolerance};
}

CompareTarget targetIn(const Experiment& experiment, const ComparedWith& with) {
    const auto* own = std::get_if<WithInput>(&with);
    if (!own) return CompareTarget::parse(comparedWithText(with));
    const std::string& name = own->name;
    const Input* input = experiment.findInput(name);
    if (!input) throw Error(unknownWord("input", name, namesOf(experiment.inputs)));
    return {.kind = CompareTarget::Kind::File, .file = input->source};
}

QString targetTitle(const Experiment& experiment, const ComparedWith& with) {
    if (std::holds_alternative<WithAllFrameworks>(with)) return "all frameworks";
    try {
        return qt(targetIn(experiment, with).title());
    } catch (const Error&) {
        return qt(comparedWithText(with));
    }
}

void DifferenceBuilder::compareAgain(const Snapshot& snapshot, const ViewRequest& view,
                                     const JobControl& control) {
    comparedFor_.clear();
    drawnFor_.clear();
    comparison_.reset();
    table_.reset();
    const Executor& executor = snapshot.executor;
    const ComparedWith& with = view.difference.with.value();
    CompareRequest request{
        snapshot.experiment, snapshot.settings, {}, view.subject, toleranceOf(view.difference)};
    request.sides = {"in this experiment", "with that framework"};
    if (std::holds_alternative<WithAllFrameworks>(with)) {
        table_ = std::make_shared<const FrameworkTable>(compareFrameworks(executor, request, control));
    } else {
        request.against = targetIn(snapshot.experiment, with);
        request.sides.there = "with " + request.against.title();
        comparison_ = std::make_shared<const Comparison>(compare(executor, request, control));
    }
    comparedFor_ = comparisonKey(snapshot, view);
}

void DifferenceBuilder::build(Scene& scene, const Pane& own, const Snapshot& snapshot,
                              const ViewRequest& view, const JobControl& control) {
    scene.panes = {{.title = own.title, .source = own.source}};
    Pane& notice = scene.panes.front();
    if (!view.difference.with) {
        notice.message =
            "Choose a backend, a framework, a precision or a setting to compare with, or drop your own "
            "result on the window.";
        return;
    }
    try {
        if (comparedFor_ != comparisonKey(snapshot, view)) compareAgain(snapshot, view, control);
        if (comparison_ && !comparison_->steps[comparison_->chosen].error.empty())
            throw Error(comparison_->steps[comparison_->chosen].summary);
    } catch (const Error& error) {
        notice.status = Pane::Status::Failed;
        notice.message = capitalised(qt(error.what()));
        return;
    }
    if (table_) {
        notice.subtitle = "who agrees with whom on this input";
        notice.add<AgreementLayer>(table_);
        scene.caption =
            table_->groups == 1
                ? "All frameworks agree on this input."
                : qt(fmt::format("The frameworks give {} different answers on this input.", table_->groups));
        return;
    }
    scene.comparison = comparison_;
    scene.caption = captionOf(*comparison_);
    const StepComparison& step = comparison_->steps[comparison_->chosen];
    if (const std::string key = drawingKey(snapshot, view); drawnFor_ != key) {
        const QString other = qt(comparison_->with);
        const SideNames sides = comparison_->isOfBaseline ? SideNames{"new", "gone", "new", "gone"}
                                : other.size() <= 30      ? SideNames{.onlyThere = "only with " + other}
                                                          : SideNames{};
        panes_ = step.boxes && own.boxes() ? boxPanes(*step.boxes, own, view, sides, control.stop)
                                           : valuePanes(step, own, snapshot, view, control.stop);
        panes_[Here].title = own.title;
        panes_[There].title = "with " + other;
        if (panes_.size() > Map)
            panes_[Map].title = own.title + (panes_[Map].boxes() ? " against " : " minus ") + other;
        drawnFor_ = key;
    }

    const DifferenceMode mode = panes_.size() > Map ? view.difference.mode : DifferenceMode::SideBySide;
    if (mode == DifferenceMode::SideBySide) {
        scene.panes = {panes_[Here], panes_[There]};
    } else if (mode == DifferenceMode::Wipe) {
        Pane& both = scene.panes.front() = panes_[Here];
        both.title = panes_[Here].title + "  │  " + panes_[There].title;
        both.subtitle.clear();
        both.add<WipeLayer>(panes_[There], view.difference.wipe);
    } else {
        scene.panes = panes_[Map].boxes() ? std::vector{panes_[Map]} : std::vector{panes_[Here], panes_[Map]};
        scene.subjectPane = scene.panes.size() - 1;
    }
}

} // namespace loupe
