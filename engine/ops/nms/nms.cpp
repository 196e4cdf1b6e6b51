#include "engine/analysis/shrink/axis_links.h"
#include "engine/boxes/decisions.h"
#include "engine/graph/steps.h"
#include "engine/op_api/declare.h"
#include "engine/op_api/gate.h"
#include "engine/ops/nms/hooks.h"
#include "engine/ops/nms/problems.h"
#include "engine/ops/nms/rules.h"

namespace loupe::ops::nms {
namespace {

void checkRules(const Attributes& attrs) {
    const BoxTransform transform = transformFrom(attrs);
    const Method method = methodOf(attrs);
    if (transform.isTurned() && (transform.changesRead() || transform.changesKept()))
        fail(
            "turned boxes cannot be scaled, shifted or written in another format here; use a step before or "
            "after");
    if (transform.isTurned() && (method == Method::Merge || method == Method::Fusion))
        fail("the method {} takes upright boxes, since angles have no plain mean", attrs.word("method"));
    if (attrs.number("soft_nms_sigma") > 0 && !attrs.is("method", "greedy") && !attrs.is("method", "fast"))
        fail("soft_nms_sigma must be 0 with the method {}", attrs.word("method"));
}

void checkShapes(const TensorSpec& boxes, const TensorSpec& scores, Index width) {
    if ((boxes.rank() != 2 && boxes.rank() != 3) || boxes.shape.back() != width) {
        const bool hasAngles = boxes.rank() > 1 && boxes.shape.back() == 5;
        fail("boxes must be [N,{0}] or [B,N,{0}], got {1}{2}", width, shapeText(boxes.shape),
             hasAngles ? "; if the fifth number is an angle, set box_format to cxcywha" : "");
    }
    if (boxes.rank() == 2 && scores.shape != Shape{boxes.shape[0]}) {
        fail("scores must be [{}], one for each box, got {}", boxes.shape[0], shapeText(scores.shape));
    }
    if (boxes.rank() == 3 &&
        (scores.rank() != 3 || scores.shape[0] != boxes.shape[0] || scores.shape[2] != boxes.shape[1])) {
        fail("scores must be [{},C,{}] for these batched boxes, got {}", boxes.shape[0], boxes.shape[1],
             shapeText(scores.shape));
    }
}

TensorSpec infer(const Attributes& attrs, const InputSpecs& inputs) {
    const TensorSpec& boxes = realInput(inputs, "boxes");
    const TensorSpec& scores = realInput(inputs, "scores");
    checkRules(attrs);
    checkShapes(boxes, scores, attrs.is("box_format", "cxcywha") ? 5 : 4);
    const bool batched = boxes.rank() == 3;
    if (inputs.contains("classes")) {
        const TensorSpec& classes = realInput(inputs, "classes");
        if (batched) fail("classes must be left out with batched boxes, whose scores have a class axis");
        if (classes.shape != scores.shape)
            fail("classes must be [{}], one for each box, got {}", boxes.shape[0], shapeText(classes.shape));
    }
    if (!attrs.flag("pad_to_max_output_size"))
        return {DType::Int64, batched ? Shape{unknownExtent, 3} : Shape{unknownExtent}};
    if (batched) fail("pad_to_max_output_size needs boxes of [N,4], got {}", shapeText(boxes.shape));
    if (!attrs.has("max_output_size")) fail("pad_to_max_output_size needs a max_output_size");
    return {DType::Int64, {attrs.integer("max_output_size")}};
}

/// Returns the rows of each part, one after another, and then zeros up to `shape`.
Tensor joined(Launcher& launcher, const std::vector<Tensor>& parts, DType dtype, const Shape& shape) {
    if (parts.size() == 1 && parts[0].size() == elementCount(shape)) return parts[0].reshaped(shape);
    const Buffer whole = Buffer::zeros(checkedBytes(dtype, shape));
    char* next = whole.as<char>();
    for (const Tensor& part : parts) {
        std::memcpy(next, launcher.onHost(part).data(), part.buffer().bytes());
        next += part.buffer().bytes();
    }
    return {dtype, shape, whole};
}

/// These say where the kept boxes are in the boxes and in the scores, each taken as one flat list.
struct Places {
    Tensor boxes;
    Tensor scores;
};

Places placesOf(Launcher& launcher, const Tensor& kept, const Shape& scoresShape) {
    if (kept.rank() == 1) return {kept, kept};
    const std::vector<Index> scores = chosenPlaces(launcher.onHost(kept), scoresShape, kept.shape()[0]);
    std::vector<Index> boxes;
    for (const Index place : scores) boxes.push_back(boxAtPlace(scoresShape, place));
    return {indexTensor(boxes), indexTensor(scores)};
}

Tensor batchedRows(Call& call, const std::vector<NmsResult>& results) {
    const Index classCount = call.input("scores").shape()[1];
    std::vector<Index> rows;
    for (Index problem = 0; problem < std::ssize(results); ++problem) {
        const Tensor kept =
            call.launcher.onHost({DType::Int64, {results[problem].count}, results[problem].kept});
        for (const Index box : kept.values<Index>())
            rows.insert(rows.end(), {problem / classCount, problem % classCount, box});
    }
    return indexTensor(rows).reshaped({std::ssize(rows) / 3, 3});
}

void run(Call& call) {
    const Tensor& boxes = call.input("boxes");
    const Tensor& scores = call.input("scores");
    const Method method = methodOf(call.attrs);
    const std::vector<NmsResult> results = suppressEach(call);

    const auto join = [&](Buffer NmsResult::*part, DType dtype, const Shape& shape) {
        std::vector<Tensor> parts;
        for (const NmsResult& result : results) {
            parts.emplace_back(dtype, Shape{static_cast<Index>((result.*part).bytes()) / sizeOf(dtype)},
                               result.*part);
        }
        return joined(call, parts, dtype, shape);
    };
    Index count = 0;
    for (const NmsResult& result : results) count += result.count;
    const Index length = call.result.shape[0] == unknownExtent ? count : call.result.shape[0];
    const Tensor kept =
        boxes.rank() == 3 ? batchedRows(call, results) : join(&NmsResult::kept, DType::Int64, {count});
    call.set(kept.rank() == 1 ? joined(call, {kept}, DType::Int64, {length}) : kept);
    call.set("count", indexTensor({count}).reshaped({}));

    const Places places = placesOf(call, kept, scores.shape());
    if (call.wants("boxes")) {
        const Index width = boxes.shape().back();
        BoxTransform transform = transformFrom(call.attrs);
        Tensor picked;
        if (method == Method::Merge || method == Method::Fusion) {
            picked = castTo(call, join(&NmsResult::mergedBoxes, DType::Float64, {count, 4}),
                            floatDTypeOf(boxes.dtype()));
            // The means are of the numbers as the step read them.
            transform = {transform.passedAs.value_or(transform.format), {}, transform.keptFormat};
        } else {
            picked = gathered(call, boxes.reshaped({boxes.size() / width, width}), 0, places.boxes);
        }
        if (transform.changesKept())
            picked = transformed(call, picked, std::bind_front(&BoxTransform::kept, transform));
        call.set("boxes", joined(call, {picked}, picked.dtype(), {length, width}));
    }
    if (call.wants("scores") && method != Method::Hard && method != Method::Merge) {
        call.set("scores", join(&NmsResult::softScores, DType::Float32, {length}));
    } else if (call.wants("scores")) {
        const Tensor picked = gathered(call, scores.reshaped({scores.size()}), 0, places.scores);
        call.set("scores", joined(call, {picked}, scores.dtype(), {length}));
    }
    if (call.wants("classes")) {
        const Tensor picked = kept.rank() == 2 ? slicedAlong(call, kept, 1, {1, 1})
                              : call.has("classes")
                                  ? gathered(call, castTo(call, call.input("classes"), DType::Int64), 0, kept)
                                  : Tensor::zeros(DType::Int64, {count});
        call.set("classes", joined(call, {picked}, DType::Int64, {length}));
    }
    for (const char* name : {"iou_threshold", "score_threshold"}) {
        if (call.wants(name))
            call.set(name, constant(call.attrs.has(name) ? call.attrs.number(name) : -INFINITY));
    }
    if (call.wants("fate")) call.set("fate", join(&NmsResult::fates, DType::UInt8, scores.shape()));
    if (call.wants("suppressor"))
        call.set("suppressor", join(&NmsResult::suppressors, DType::Int64, scores.shape()));
    if (call.wants("overlap"))
        call.set("overlap", join(&NmsResult::overlaps, DType::Float32, scores.shape()));
}

/// `.boxes` and `.scores` are copies of inputs, so their gradients go back to where they were picked.
std::optional<Tensor> gradient(Backward& back) {
    const Method method = methodOf(back.attrs);
    if (back.output != back.port ||
        (back.port == "scores" && method != Method::Hard && method != Method::Merge))
        return std::nullopt;
    if (back.port == "boxes" && (method == Method::Merge || method == Method::Fusion))
        fail("no gradient passes .boxes once they are merged");
    if (back.port == "boxes" && transformFrom(back.attrs).changesKept())
        fail("no gradient passes .boxes once they are scaled, shifted or written in another format");
    const Slice unpadded{0, back.result("count").values<Index>()[0]};
    const Places places =
        placesOf(back, slicedAlong(back, back.result(), 0, unpadded), back.input("scores").shape());
    const Tensor& source = back.input(back.port);
    const bool forBoxes = back.port == "boxes";
    const Shape flat =
        forBoxes ? Shape{source.size() / source.shape().back(), source.shape().back()} : Shape{source.size()};
    return scattered(back, slicedAlong(back, back.incoming, 0, unpadded), flat, 0,
                     forBoxes ? places.boxes : places.scores)
        .reshaped(source.shape());
}

void followPrecision(Step& step, std::string_view precision) {
    if (precision == "float16") step.attrs["iou_precision"] = "float16";
}

std::vector<Gate> gatesOf(const Experiment&, const Step& step) {
    const Attributes attrs = attributesOf(step);
    // At an IoU of 1, an export that blends overlapping boxes would find a box not to overlap itself.
    const std::array all{Gate{Gate::Kind::Score, "score_threshold", "score threshold"},
                         Gate{Gate::Kind::Limit, "max_candidates", "limit on candidates", 0, 100000},
                         Gate{Gate::Kind::Overlap, "iou_threshold", "IoU threshold", 0, 0.99},
                         Gate{Gate::Kind::Limit, "max_output_size", "limit on boxes", 0, 10000}};
    std::vector<Gate> gates;
    for (Gate gate : all) {
        const bool isIdle = gate.kind == Gate::Kind::Overlap && methodOf(attrs) == Method::Matrix;
        if (isIdle || !attrs.has(gate.target) || step.inputs.contains(gate.target)) continue;
        gate.value = numberIn(attrs.at(gate.target)).value();
        gate.target = step.name + '.' + gate.target;
        gates.push_back(gate);
    }
    return gates;
}

void linkAxes(AxisLinks& links, const Step& step) {
    const Reference& boxes = step.inputs.at("boxes");
    const Reference& scores = step.inputs.at("scores");
    links.join({boxes, links.rankOf(boxes) - 2}, {scores, links.rankOf(scores) - 1});
    if (links.rankOf(boxes) == 3) links.join({boxes, 0}, {scores, 0});
    if (step.inputs.contains("classes")) links.join({step.inputs.at("classes"), 0}, {scores, 0});
    links.fixed.emplace_back(boxes, links.rankOf(boxes) - 1);
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.push_back({
        .name = "nms",
        .title = "Non-max suppression",
        .group = "Main",
        .summary = "Keeps the best of each group of overlapping boxes.",
        .details =
            R"(Candidates go by falling score, and one is dropped if it overlaps a kept box too much. IoU is `i / (a + b − i)`.
The result is the kept indices (int64) in the order chosen. With boxes [B,N,4] and scores [B,C,N] it is ONNX's [K,3] rows
of batch, class and box. Boxes and scores that are not float64 are compared as float32.

Turned boxes are [N,5], with `box_format: cxcywha`. A file of them has the output `.turned` for this.

| `overlap_measure` | is |
|---|---|
| `iou` | The shared area over the union. For turned boxes it is that of the polygons. |
| `over_smaller` | The shared area over that of the smaller box, as sliced inference uses. |
| `diou` | The IoU less (distance of the centres / diagonal around both)², to the `diou_power`. |
| `probabilistic_iou` | 1 less the Hellinger distance of the boxes as Gaussians, as in Ultralytics. |

| `method` | does |
|---|---|
| `fast` | Drops a box that any better one overlaps too much, kept or not, as YOLACT does. |
| `soft_linear` | Soft-NMS that multiplies a score by 1 − IoU, where that is past the threshold. |
| `matrix` | Multiplies a score by the least `exp((m² − IoU²) · matrix_sigma)` over better boxes, where m is the most that such a box is itself overlapped. `matrix_linear` has `(1 − IoU) / (1 − m)`. The IoU threshold plays no part. |
| `merge` | Greedy, then moves each kept box to the mean, by score, of all that overlap it too much. Unlike YOLOv5's option, it keeps a box that none overlaps. |
| `fusion` | Each box joins the cluster whose mean box it overlaps most, past the threshold. A cluster gives its best box's index, its mean box by score, and its mean score. Time grows with boxes × clusters. |

Soft-NMS multiplies a candidate's score by `exp(−IoU² / 2σ)` for each box kept since it was last looked at, newest first.
Unchanged, it is kept; otherwise it waits again while it is above the score threshold. Its suppressor is the box that took
it below.

Gradients pass through `.boxes` and `.scores`, unless the method changes them.)",
        .ports = {{"boxes", "[N,4] or [B,N,4].", PortRole::Boxes},
                  {"scores", "[N] or [B,C,N].", PortRole::Scores},
                  {"classes", "[N]. Only equal classes suppress each other.", PortRole::Classes, true}},
        .attributes = attributes(),
        .extraOutputs = {{"count", "int64 scalar: how many were kept."},
                         {"boxes", "The kept boxes, as they were given or merged.", true},
                         {"scores", "Their scores, after any decay.", true},
                         {"fate",
                          "uint8, for each score: 0 kept, 1 suppressed, 2 not above the score threshold, 3 "
                          "not reached because of a limit."},
                         {"suppressor", "int64, for each score: the earliest box that removes it, or −1."},
                         {"overlap", "float32, for each score: its IoU with that box, or 0."},
                         {"classes", "int64: the classes of the kept boxes."},
                         {"iou_threshold",
                          "float32 scalar: that attribute, for later steps that must agree with it."},
                         {"score_threshold", "The same for the score threshold, or −inf for none."}},
        .frameworks = frameworks(),
        .infer = infer,
        .run = run,
        .gradient = gradient,
        .role = OpRole::KeepsBoxes,
        .why = whyHooks(),
        .findings = findingHooks(),
        .diagnose = diagnoseHooks(),
        .compare = {.followPrecision = followPrecision},
        .shrink = {.linkAxes = linkAxes},
        .script = scriptHooks(),
        .starter = starterHooks(),
        .boxes = {.transform = transformFrom,
                  .pads = [](const Attributes& attrs) { return attrs.flag("pad_to_max_output_size"); },
                  .lowersScores = changesScores,
                  .merges = mergesBoxes},
        .gates = {.list = gatesOf},
    });
}

} // namespace loupe::ops::nms
