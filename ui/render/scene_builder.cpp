#include "ui/render/scene_builder.h"

#include "engine/edit/arrangement.h"
#include "engine/edit/edits.h"
#include "engine/op_api/op.h"
#include "engine/ops/seed_region.h"
#include "ui/render/difference.h"
#include "ui/render/letterbox.h"
#include "ui/render/no_boxes.h"
#include "ui/render/theme.h"
#include "ui/text.h"

namespace loupe {
namespace {

constexpr std::size_t picturesKept = 6;

/// The colours of codes and of a stencil follow from the tensor, so it is enough that there are some.
std::string keyOf(const PictureStyle& style) {
    const auto [lowest, highest] = style.colours.range.value_or(std::pair(0.0, 0.0));
    return fmt::format("{} {} {} {} {} {} {}", style.slice.key(), static_cast<int>(style.tone),
                       style.colours.map ? static_cast<int>(*style.colours.map) : -1, lowest, highest,
                       style.codes.has_value(), style.stencil.has_value());
}

bool looksNormalised(const BoxSet& set) {
    return std::ranges::all_of(set.boxes,
                               [](const BoxRecord& box) { return std::ranges::max(box.corners) <= 1.5; });
}

void highlight(Pane& pane, const ViewRequest& view) {
    for (const Index element : view.highlighted) {
        if (pane.boxes && !pane.boxes->rects.empty()) {
            const Index count = std::ssize(pane.boxes->rects);
            if (element / count == std::min(view.slice.batch, pane.boxes->set.groups - 1))
                pane.highlights.push_back(pane.boxes->rects[element % count]);
        } else if (const auto pixel =
                       pane.picture && !pane.boxes ? pane.picture->plane.pixelOf(element) : std::nullopt) {
            pane.highlights.emplace_back(*pixel, QSizeF(1, 1));
        }
    }
}

Pane notice(const QString& title, const QString& message) {
    return {.title = title, .message = message};
}

} // namespace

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
            const auto focused = std::ranges::find(scene.panes, view_.focus, &Pane::source);
            scene.subjectPane =
                focused != scene.panes.end() && !view_.focus.name.empty() ? focused - scene.panes.begin() : 0;
            if (std::optional<Pane> seed = step ? seedPane(*step) : std::nullopt) {
                scene.panes.insert(scene.panes.begin(), std::move(*seed));
                ++scene.subjectPane;
            }
            return scene;
        }
        const bool why = step && view_.kind == ViewKind::Why;
        const Pane after = why ? whyPane(*step) : paneOf(view_.subject);
        if (why && !after.legend.empty() && signatureOf(*step).hasOutput("error")) {
            scene.panes.push_back(paneOf({step->name, "error"}));
        } else if (const Input* photo =
                       after.failed && step && step->op == "nms" ? backdropFor(snapshot_, {}) : nullptr) {
            // An image should still show when paging reaches one whose boxes cannot be read.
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
        if (step && isBypassed(*step)) {
            QString& subtitle = scene.panes.back().subtitle;
            subtitle = "bypassed, so later steps skip it" + (subtitle.isEmpty() ? "" : " · " + subtitle);
        }
        return scene;
    }

private:
    std::shared_ptr<const Picture> pictureOf(const Reference& reference, PictureStyle style) {
        const Tensor* tensor = snapshot_.result.find(reference);
        if (!tensor || tensor->size() == 0) return nullptr;
        const Report& report = snapshot_.result.reports.at(reference.name);
        const std::string key = fmt::format("{} {} {}", report.fingerprint, reference.output, keyOf(style));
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
        if (noBoxes_.contains(reference.name)) return noBoxesPane(std::move(pane), step);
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
        for (const Step& reader : experiment_.steps) {
            const bool typedBoxes = !file && !step && reader.op == "nms" && mainSource(reader) == reference;
            if (!typedBoxes) continue;
            std::optional<BoxSet> set = boxesOfStep(reader, snapshot_.result, view_.slice.batch);
            if (!set) continue;
            set->rules.reset();
            for (BoxRecord& box : set->boxes) box = {box.corners, box.score, box.classId};
            placeBoxes(pane, std::move(*set), reference.name);
            return candidatesPane(reference.name, pane);
        }
        if (main && step && step->op == "where" && showIndices(pane, *step, *tensor)) return pane;

        pane.subtitle = qt(specText(tensor->spec()));
        const bool gradient = !experiment_.findInput(reference.name) && (!step || step->op == "gradient");
        PictureStyle style{view_.slice, reference.output == "error" ? Tone::Difference
                                        : gradient                  ? Tone::Gradient
                                                                    : Tone::Intensity};
        // A cast between floats should look like what it is, the same values.
        if (step && step->op == "cast" && main && isFloat(tensor->dtype()) &&
            view_.kind == ViewKind::BeforeAfter) {
            if (const auto before = paneOf(step->inputs.at("x")).picture;
                before && isFloat(before->tensor.dtype()))
                style.colours = {before->scale.map, std::pair(before->scale.lowest, before->scale.highest)};
        }
        if (view_.colourMap) style.colours.map = view_.colourMap;
        if (view_.ranges.contains(reference)) style.colours.range = view_.ranges.at(reference);
        pane.picture = pictureOf(reference, style);
        if (!pane.picture) pane.message = "This tensor is empty.";
        return pane;
    }

    Pane noBoxesPane(Pane pane, const Step* step) {
        pane.lacksBoxes = true;
        pane.message = qt(noBoxes_.at(pane.source.name));
        if (step && step->op != "nms") return pane;
        placeBoxes(pane, {}, pane.source.name);
        pane.subtitle = "no boxes";
        // With no image either, the message stands alone.
        if (!pane.picture) pane.boxes.reset();
        return pane;
    }

    Pane whyPane(const Step& step) {
        std::optional<WhyMap> map = whyMapOf(step, snapshot_.result, stop_);
        const auto picture =
            map ? pictureOf(map->codes, {.slice = view_.slice, .codes = map->colours}) : nullptr;
        if (!picture) return paneOf({step.name});
        const Tensor* result = snapshot_.result.find({step.name});
        return {.title = qt(map->codes.text()),
                .subtitle = map->subtitle,
                .source = {step.name},
                .picture = picture,
                .legend = std::move(map->legend),
                .taps = map->taps,
                .values = result && result->shape() == picture->plane.shape
                              ? std::make_shared<const Picture>(Picture{*result, picture->plane})
                              : nullptr};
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
        const std::string& origin = step.inputs.at("boxes").name;
        const LoadedFile* file = snapshot_.result.fileOf(origin);
        if (view_.kind == ViewKind::Why && file && file->kind == FileKind::Boxes &&
            !set->rules->is("box_format", "xyxy")) {
            placeBoxes(pane, boxesOfFile(*file), origin);
            pane.asInFile = pane.boxes;
        }
        placeBoxes(pane, std::move(*set), origin);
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

    std::optional<Pane> seedPane(const Step& step) {
        const std::vector<Step> probes = gradientProbes(experiment_, step.name);
        if (probes.empty()) return std::nullopt;
        const Step& probe = probes.front();
        const bool hasRegion = probe.attrs.contains("seed_region");
        if (!view_.seeding && !hasRegion) {
            if (!probe.inputs.contains("seed")) return std::nullopt;
            Pane pane = paneOf(probe.inputs.at("seed"));
            pane.subtitle = "the seed";
            return pane;
        }
        Pane pane = paneOf(probe.inputs.at("of"));
        if (!pane.picture || pane.boxes || pane.marks) return std::nullopt;
        pane.subtitle = "the seed";
        pane.seed.emplace();
        if (!hasRegion || !snapshot_.result.find({probe.name})) return pane;
        for (const Block& block : seedBlocks(probe.attrs.at("seed_region"), pane.picture->tensor.shape()))
            pane.seed->push_back(pane.picture->plane.areaOf(block.first, block.end));
        if (pane.seed->size() == 1) pane.highlights = {pane.seed->front()};
        return pane;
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
            if (pane.picture && pane.sharesCamera && probe.attrs.contains("seed_region"))
                pane.highlights = sparseMarks(*pane.picture, 16);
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
    const std::map<std::string, std::string> noBoxes_ = noBoxNotices(experiment_, snapshot_.result);
};

Scene SceneBuilder::build(const Snapshot& snapshot, const ViewRequest& view, const std::stop_token& stop,
                          const std::function<void(double)>& progress) {
    Scene scene = Job(*this, snapshot, view, stop).build();
    if (scene.panes.empty()) return scene;
    if (view.kind != ViewKind::Difference) {
        highlight(scene.panes[scene.subjectPane], view);
        return scene;
    }
    if (!differences_) differences_ = std::make_shared<DifferenceBuilder>();
    const Pane own = *scene.subject();
    scene.subjectPane = 0;
    differences_->build(scene, own, snapshot, view, {stop, progress});
    return scene;
}

Scene stage(Executor& executor, const RunSettings& settings, const Experiment& experiment,
            const ViewRequest& view, const std::stop_token& stop) {
    RunRequest request = requestFor(experiment, view);
    request.settings = settings;
    return SceneBuilder().build({experiment, executor.run(request, stop), {}, settings}, view, stop);
}

} // namespace loupe
