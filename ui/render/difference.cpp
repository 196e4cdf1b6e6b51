#include "ui/render/difference.h"

#include <cmath>

#include "engine/op_api/op.h"
#include "ui/text.h"

namespace loupe {
namespace {

enum Place { Here, There, Map };

std::string drawingKey(const Snapshot& snapshot, const ViewRequest& view) {
    std::string key =
        fmt::format("{} {}", view.slice.key(), view.colourMap ? static_cast<int>(*view.colourMap) : -1);
    for (const auto& [tensor, range] : view.ranges)
        key += fmt::format("{} {} {}", tensor.text(), range.first, range.second);
    for (const Input& input : snapshot.experiment.inputs) {
        for (const auto& [name, value] : input.source.annotations) key += value;
    }
    return key;
}

/// Lists of indices are compared as the places that they name. Nothing if these are not such a list.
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

Pane valuePane(const Tensor& tensor, const Reference& source, const PictureStyle& style,
               const std::stop_token& stop) {
    Pane pane{.subtitle = qt(specText(tensor.spec())), .source = source};
    if (tensor.size() > 0) pane.picture = makePicture(tensor, style, stop);
    if (!pane.picture) pane.message = "This tensor is empty.";
    return pane;
}

std::vector<Pane> valuePanes(StepComparison step, const Pane& own, const Snapshot& snapshot,
                             const ViewRequest& view, const std::stop_token& stop) {
    if (const auto theirs = own.indices ? maskOf(step.there, own.marks->tensor.shape()) : std::nullopt) {
        step.reference = snapshot.experiment.findStep(step.reference.name)->inputs.at("condition");
        step.here = maskOf(*own.indices, theirs->shape()).value();
        step.there = *theirs;
    }
    const std::optional<Tensor> map = differenceMap(step.here, step.there, view.difference.tolerance, stop);
    if (map) step.there = step.there.reshaped(step.here.shape());

    PictureStyle style{view.slice, own.picture ? own.picture->style.tone : Tone::Intensity};
    style.colours.map = view.colourMap;
    if (view.ranges.contains(step.reference)) style.colours.range = view.ranges.at(step.reference);
    std::vector<Pane> panes{valuePane(step.here, step.reference, style, stop)};
    // One scale for both, so that equal values look equal.
    if (const auto& picture = panes[Here].picture)
        style.colours = {picture->scale.map, std::pair(picture->scale.lowest, picture->scale.highest)};
    panes.push_back(valuePane(step.there, step.reference, style, stop));
    if (!map) return panes;

    const Reference mapRange{step.reference.name, step.reference.output + "-difference"};
    style = {view.slice, Tone::Difference};
    if (view.ranges.contains(mapRange)) style.colours.range = view.ranges.at(mapRange);
    Pane& last = panes.emplace_back(valuePane(*map, step.reference, style, stop));
    last.ownRange = mapRange;
    last.title = "here − there";
    const auto values = map->values<float>();
    const Index count = std::ranges::count_if(values, [](float value) { return value != 0; });
    last.subtitle = count == 0 ? "no difference" : qt(counted(count, "element differs", "elements differ"));
    if (last.picture) last.highlights = sparseMarks(*last.picture, 200);
    return panes;
}

std::vector<Pane> boxPanes(const BoxComparison& boxes, const Pane& own, const ViewRequest& view,
                           const std::stop_token& stop) {
    BoxSet set = own.boxes->set;
    const Index count = std::ssize(set.boxes);
    const Index group = std::clamp<Index>(view.slice.batch, 0, set.groups - 1);
    std::vector<Presence> presence(count);
    for (const auto& [list, where] : {std::pair{&boxes.both, Presence::Both},
                                      {&boxes.onlyHere, Presence::OnlyHere},
                                      {&boxes.onlyThere, Presence::OnlyThere}}) {
        for (const KeptBox& box : *list) {
            if (box.place < 0) {
                set.boxes.push_back({box.corners, box.score, 0, BoxFate::NotReached});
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
        panes.push_back(
            {.subtitle = qt(counted(total, "box", "boxes")),
             .source = own.source,
             .picture = own.picture,
             .boxes = makeBoxLayer(set, own.boxes->toImage,
                                   own.picture ? std::optional(own.picture->size()) : std::nullopt, stop, {},
                                   std::move(shown))});
    }
    panes[Map].title = "here and there";
    panes[Map].subtitle =
        boxes.tolerance ? "matched within " + shortNumber(*boxes.tolerance) : "matched by index";
    return panes;
}

QString captionOf(const Comparison& comparison) {
    const StepComparison& step = comparison.steps[comparison.firstStep.value_or(comparison.chosen)];
    return qt(comparison.headline() + ' ' + step.summary +
              (comparison.first ? ' ' + comparison.first->sentence : ""));
}

} // namespace

std::string comparisonKey(const Snapshot& snapshot, const ViewRequest& view) {
    const Tolerance& allowed = view.difference.tolerance;
    std::string key = fmt::format("{} {} {} {} {}", view.subject.text(), view.difference.against,
                                  allowed.atol, allowed.rtol, allowed.box.value_or(-1));
    for (const auto& [name, report] : snapshot.result.reports)
        key += name + report.fingerprint + report.error;
    return key;
}

CompareTarget targetIn(const Experiment& experiment, const std::string& text) {
    if (!text.starts_with(inputTargetMark)) return CompareTarget::parse(text);
    const std::string name = text.substr(inputTargetMark.size());
    const Input* input = experiment.findInput(name);
    if (!input) throw Error(unknownWord("input", name, namesOf(experiment.inputs)));
    return {.kind = CompareTarget::Kind::File, .file = input->source};
}

QString targetTitle(const Experiment& experiment, const std::string& text) {
    if (text == allFrameworksTarget) return "all frameworks";
    try {
        return qt(targetIn(experiment, text).title());
    } catch (const Error&) {
        return qt(text);
    }
}

void DifferenceBuilder::compareAgain(const Snapshot& snapshot, const ViewRequest& view,
                                     const WorkControl& control) {
    comparedFor_.clear();
    drawnFor_.clear();
    comparison_.reset();
    table_.reset();
    if (!executor_) executor_.emplace(snapshot.files, Executor::defaultCacheBytes / 2);
    CompareRequest request{
        snapshot.experiment, snapshot.settings, {}, view.subject, view.difference.tolerance};
    if (view.difference.against == allFrameworksTarget) {
        table_ = std::make_shared<const FrameworkTable>(compareFrameworks(*executor_, request, control));
    } else {
        request.against = targetIn(snapshot.experiment, view.difference.against);
        comparison_ = std::make_shared<const Comparison>(compare(*executor_, request, control));
    }
    comparedFor_ = comparisonKey(snapshot, view);
}

void DifferenceBuilder::build(Scene& scene, const Pane& own, const Snapshot& snapshot,
                              const ViewRequest& view, const WorkControl& control) {
    scene.panes = {{.title = own.title, .source = own.source}};
    Pane& notice = scene.panes.front();
    if (view.difference.against.empty()) {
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
        notice.failed = true;
        notice.message = capitalised(qt(error.what()));
        return;
    }
    if (table_) {
        notice.subtitle = "who agrees with whom on this input";
        notice.agreement = table_;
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
        panes_ = step.boxes && own.boxes ? boxPanes(*step.boxes, own, view, control.stop)
                                         : valuePanes(step, own, snapshot, view, control.stop);
        panes_[Here].title = "here: " + own.title;
        panes_[There].title = "there: " + qt(comparison_->with);
        drawnFor_ = key;
    }

    const DifferenceMode mode = panes_.size() > Map ? view.difference.mode : DifferenceMode::SideBySide;
    if (mode == DifferenceMode::SideBySide) {
        scene.panes = {panes_[Here], panes_[There]};
    } else if (mode == DifferenceMode::Wipe) {
        Pane& both = scene.panes.front() = panes_[Here];
        both.title = panes_[Here].title + "  │  " + panes_[There].title;
        both.subtitle.clear();
        both.wipe = {std::make_shared<const Pane>(panes_[There]), view.difference.wipe};
    } else {
        scene.panes = panes_[Map].boxes ? std::vector{panes_[Map]} : std::vector{panes_[Here], panes_[Map]};
        scene.subjectPane = scene.panes.size() - 1;
    }
}

} // namespace loupe
