#include "ui/render/scene_builder.h"

#include "engine/graph/edits.h"
#include "engine/io/json.h"
#include "engine/ops/op.h"
#include "ui/render/theme.h"
#include "ui/text.h"

namespace loupe {
namespace {

constexpr std::size_t picturesKept = 6;

/// A gradient step for each port of the step in view. A gradient step stands for the one that it is of.
std::vector<Step> gradientProbes(const Experiment& experiment, const std::string& name) {
    const Step* step = experiment.findStep(name);
    if (!step) return {};
    Step probe{.op = "gradient", .inputs = {{"of", {name, ""}}}};
    std::vector<Step> probes;
    const auto add = [&](const Reference& source) {
        const auto repeats = [&](const Step& other) { return other.inputs.at("wrt") == source; };
        if (probes.size() == 2 || std::ranges::any_of(probes, repeats)) return;
        probe.name = unusedName(experiment, fmt::format("gradient {} of {}", probes.size() + 1, name));
        probe.inputs["wrt"] = source;
        probes.push_back(probe);
    };
    const bool ofItself = step->op != "gradient";
    if (!ofItself) {
        if (!step->inputs.contains("of") || !step->inputs.contains("wrt")) return {};
        probe = *step;
        add(step->inputs.at("wrt"));
        step = experiment.findStep(step->inputs.at("of").name);
    }
    if (!step || !findOp(step->op)->gradient) return probes;
    const Op& op = *findOp(step->op);
    for (const Port& port : op.ports) {
        const auto wire = step->inputs.find(port.name);
        if (wire == step->inputs.end() || port.role == PortRole::Condition) continue;
        // Indices have no gradient, but the boxes and scores that they pick do.
        if (ofItself) probe.inputs["of"].output = op.hasOutput(port.name) ? port.name : "";
        add(wire->second);
    }
    return probes;
}

bool looksNormalised(const BoxSet& set) {
    return std::ranges::all_of(set.boxes,
                               [](const BoxRecord& box) { return std::ranges::max(box.corners) <= 1.5; });
}

Pane notice(const QString& title, const QString& message) {
    return {.title = title, .message = message};
}

} // namespace

std::string openingSubject(const Experiment& experiment) {
    const Words names = experiment.names();
    const auto view = experiment.annotations.find("view");
    const std::string named =
        view == experiment.annotations.end() ? "" : jsonMemberText(view->second, "step");
    return std::ranges::count(names, named) > 0 ? named : names.empty() ? "" : names.back();
}

RunRequest requestFor(const Experiment& experiment, const ViewRequest& view) {
    RunRequest request{.experiment = experiment};
    std::vector<Reference>& wanted = request.wanted;
    if (view.kind == ViewKind::Gradient) {
        std::ranges::copy(gradientProbes(experiment, view.subject.name),
                          std::back_inserter(request.experiment.steps));
    }
    for (const std::string& name : request.experiment.names()) wanted.push_back({name, ""});
    if (!view.subject.output.empty()) wanted.push_back(view.subject);
    for (const Step& step : experiment.steps) {
        for (const auto& [port, source] : step.inputs) wanted.push_back(source);
        if (step.op == "nms") std::ranges::copy(boxFactReferences(step), std::back_inserter(wanted));
        if (view.kind == ViewKind::Why && step.name == view.subject.name)
            std::ranges::copy(whyMapReferences(step), std::back_inserter(wanted));
    }
    std::ranges::sort(wanted);
    wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
    return request;
}

bool canShow(const Snapshot& snapshot, const ViewRequest& view) {
    const auto answered = [&](const Reference& each) {
        return snapshot.result.find(each) || snapshot.result.missing.contains(each);
    };
    if (!answered(view.subject)) return false;
    const Step* step = snapshot.experiment.findStep(view.subject.name);
    if (view.kind == ViewKind::Why && step) return std::ranges::all_of(whyMapReferences(*step), answered);
    return view.kind != ViewKind::Gradient ||
           std::ranges::all_of(gradientProbes(snapshot.experiment, view.subject.name),
                               [&](const Step& probe) {
                                   return answered({probe.name, ""});
                               });
}

const Input* backdropFor(const Snapshot& snapshot, std::string_view boxInput) {
    const Input* chosen = nullptr;
    bool passed = !snapshot.experiment.findInput(boxInput);
    for (const Input& input : snapshot.experiment.inputs) {
        passed |= input.name == boxInput;
        const LoadedFile* file = snapshot.result.fileOf(input.name);
        if (!file || file->kind == FileKind::Boxes) continue;
        const Plane plane(file->tensor.shape(), {});
        const bool image =
            file->kind == FileKind::Image ||
            (file->tensor.rank() >= 2 && std::min(plane.rows, plane.columns) > 16 && file->tensor.size() > 0);
        if (image && input.name != boxInput && (!chosen || !passed)) chosen = &input;
    }
    return chosen;
}

class SceneBuilder::Job {
public:
    Job(SceneBuilder& builder, const Snapshot& snapshot, const ViewRequest& view, const std::stop_token& stop)
        : builder_(builder),
          snapshot_(snapshot),
          experiment_(snapshot.experiment),
          view_(view),
          stop_(stop) {}

    Scene build() {
        Scene scene{view_.subject.name};
        const Step* step = experiment_.findStep(scene.name);
        if (!step && !experiment_.findInput(scene.name)) return scene;
        if (view_.kind == ViewKind::Gradient) {
            scene.panes = gradientPanes(step);
            return scene;
        }
        const bool why = step && view_.kind == ViewKind::Why;
        const Pane after = why ? whyPane(*step) : paneOf(view_.subject);
        if (why && !after.legend.empty() && findOp(step->op)->hasOutput("error")) {
            scene.panes.push_back(paneOf({step->name, "error"}));
        } else if (const Input* photo =
                       after.failed && step && step->op == "nms" ? backdropFor(snapshot_, {}) : nullptr) {
            // Paging reaches images that have no file of boxes, and those should still show.
            scene.panes.push_back(paneOf({photo->name}));
        } else if (view_.kind == ViewKind::BeforeAfter && snapshot_.result.find({view_.before})) {
            scene.panes.push_back(paneOf({view_.before}));
        } else if (step && (view_.kind == ViewKind::BeforeAfter || (why && !after.boxes))) {
            const auto source = step->op == "gradient" && step->inputs.contains("wrt")
                                    ? step->inputs.at("wrt")
                                    : mainSource(*step);
            if (source)
                scene.panes.push_back(after.boxes ? candidatesPane(source->name, after) : paneOf(*source));
        }
        scene.subjectPane = scene.panes.size();
        scene.panes.push_back(after);
        return scene;
    }

private:
    std::shared_ptr<const Picture> pictureOf(const Reference& reference, PictureStyle style) {
        const Tensor* tensor = snapshot_.result.find(reference);
        if (!tensor || tensor->size() == 0) return nullptr;
        const Report& report = snapshot_.result.reports.at(reference.name);
        const auto range = style.colours.range.value_or(std::pair(0.0, 0.0));
        const std::string key = fmt::format(
            "{} {} {} {} {} {} {} {} {} {}", style.colours.map ? static_cast<int>(*style.colours.map) : -1,
            range.first, range.second, style.codes.has_value(), report.fingerprint, reference.output,
            style.slice.batch, style.slice.channel, static_cast<int>(style.tone), style.stencil.has_value());
        auto& cache = builder_.newestFirst_;
        const auto found = std::ranges::find_if(cache, [&](const auto& entry) { return entry.first == key; });
        if (found != cache.end()) {
            cache.splice(cache.begin(), cache, found);
        } else {
            style.longestSide = builder_.longestSide_;
            style.file = report.file;
            cache.emplace_front(key, makePicture(*tensor, style, stop_));
            if (cache.size() > picturesKept) cache.pop_back();
        }
        return cache.front().second;
    }

    Pane paneOf(const Reference& reference) {
        const Step* step = experiment_.findStep(reference.name);
        Pane pane{.title = qt(reference.text()), .source = reference};
        const Tensor* tensor = snapshot_.result.find(reference);
        if (!tensor) {
            const auto why = snapshot_.result.missing.find(reference);
            pane.failed = why != snapshot_.result.missing.end();
            pane.message = pane.failed ? qt(why->second) : "Not computed yet.";
            return pane;
        }
        const LoadedFile* file = snapshot_.result.fileOf(reference.name);
        const bool main = reference.output.empty();
        if (file && file->kind == FileKind::Boxes && (main || reference.output == "boxes")) {
            placeBoxes(pane, boxesOfFile(*file), reference.name);
            return candidatesPane(reference.name, pane);
        }
        if (main && step && step->op == "nms" && showFates(pane, *step)) return pane;
        if (main && step && step->op == "where" && showIndices(pane, *step, *tensor)) return pane;

        pane.subtitle = qt(specText(tensor->spec()));
        const bool gradient = !experiment_.findInput(reference.name) && (!step || step->op == "gradient");
        PictureStyle style{view_.slice, reference.output == "error" ? Tone::Difference
                                        : gradient                  ? Tone::Gradient
                                                                    : Tone::Intensity};
        style.colours.map = view_.colourMap;
        if (view_.ranges.contains(reference)) style.colours.range = view_.ranges.at(reference);
        pane.picture = pictureOf(reference, style);
        if (!pane.picture) pane.message = "This tensor is empty.";
        return pane;
    }

    Pane whyPane(const Step& step) {
        std::optional<WhyMap> map = whyMapOf(step, snapshot_.result, stop_);
        const auto picture =
            map ? pictureOf(map->codes, {.slice = view_.slice, .codes = map->colours}) : nullptr;
        if (!picture) return paneOf({step.name});
        return {.title = qt(map->codes.text()),
                .subtitle = map->subtitle,
                .source = {step.name},
                .picture = picture,
                .legend = std::move(map->legend),
                .taps = map->taps};
    }

    static Pane candidatesPane(const std::string& name, Pane pane) {
        pane.title = qt(name);
        pane.subtitle = qt(counted(std::ssize(pane.boxes->rects), "candidate"));
        pane.boxStyle = BoxStyle::Candidates;
        return pane;
    }

    /// `origin` is the input or step that the boxes come from.
    void placeBoxes(Pane& pane, BoxSet set, std::string origin) {
        const bool direct = experiment_.findInput(origin);
        for (const Step* step; (step = experiment_.findStep(origin)) && mainSource(*step);)
            origin = mainSource(*step)->name;
        if (const Input* backdrop = backdropFor(snapshot_, origin))
            pane.picture = pictureOf({backdrop->name, ""}, {});
        QTransform toImage;
        std::optional<QSizeF> size;
        if (pane.picture) {
            size = pane.picture->size();
            const Input* input = experiment_.findInput(origin);
            const LoadedFile* file = snapshot_.result.fileOf(origin);
            const bool normalised =
                direct && file && file->kind == FileKind::Boxes ? file->normalised : looksNormalised(set);
            toImage = boxesToImage(input ? input->source : Source{}, normalised, *size);
        }
        const bool filtered = view_.kind == ViewKind::Why && set.rules;
        pane.boxes = makeBoxLayer(std::move(set), toImage, size, stop_, filtered ? view_.boxes : BoxFilter{});
    }

    bool showFates(Pane& pane, const Step& step) {
        std::optional<BoxSet> set = boxesOfStep(step, snapshot_.result, view_.slice.batch);
        if (!set) return false;
        pane.subtitle = qt(counted(std::ssize(set->kept), "box", "boxes"));
        pane.boxStyle = BoxStyle::Fates;
        placeBoxes(pane, std::move(*set), step.inputs.at("boxes").name);
        return true;
    }

    bool showIndices(Pane& pane, const Step& step, const Tensor& indices) {
        Reference source = step.inputs.at("condition");
        pane.marks =
            pictureOf(source, {.slice = view_.slice, .stencil = theme::faded(theme::kept, 0.6).rgba()});
        if (!pane.marks) return false;
        // Beneath the marks goes the image that the mask was made from.
        while (snapshot_.result.find(source)->dtype() == DType::Bool) {
            const Step* maker = experiment_.findStep(source.name);
            const auto earlier = maker ? mainSource(*maker) : std::nullopt;
            const Tensor* tensor = earlier ? snapshot_.result.find(*earlier) : nullptr;
            if (!tensor || tensor->shape() != pane.marks->tensor.shape()) break;
            source = *earlier;
        }
        pane.picture = pictureOf(source, {view_.slice});
        pane.indices = indices;
        pane.subtitle = qt(counted(indices.shape()[0], "index", "indices") + ", on " + source.text());
        return true;
    }

    std::vector<Pane> gradientPanes(const Step* step) {
        const QString name = qt(view_.subject.name);
        if (!step) return {notice(name, "An input has no gradient of its own. Select a step that reads it.")};
        std::vector<Pane> panes;
        for (const Step& probe : gradientProbes(experiment_, step->name)) {
            Pane& pane = panes.emplace_back(paneOf({probe.name, ""}));
            pane.title =
                qt(fmt::format("∂ {} / ∂ {}", probe.inputs.at("of").text(), probe.inputs.at("wrt").text()));
            pane.sharesCamera = pane.extent() == panes.front().extent();
            for (const Finding& finding : snapshot_.result.findings) {
                if (finding.step == probe.name && !pane.failed) pane.message = qt(finding.message);
            }
        }
        if (panes.empty()) return {notice(name, "No gradient passes through " + qt(step->op) + ".")};
        return panes;
    }

    SceneBuilder& builder_;
    const Snapshot& snapshot_;
    const Experiment& experiment_;
    const ViewRequest& view_;
    const std::stop_token& stop_;
};

Scene SceneBuilder::build(const Snapshot& snapshot, const ViewRequest& view, const std::stop_token& stop) {
    return Job(*this, snapshot, view, stop).build();
}

} // namespace loupe
