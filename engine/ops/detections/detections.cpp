#include <algorithm>
#include <cmath>

#include "engine/boxes/photo_mapping.h"
#include "engine/boxes/resolve.h"
#include "engine/edit/edits.h"
#include "engine/edit/starters.h"
#include "engine/op_api/declare.h"
#include "engine/op_api/gate.h"
#include "engine/ops/detections/hooks.h"

namespace loupe::ops::detections {
namespace {

TensorSpec infer(const Attributes& attrs, const InputSpecs& inputs) {
    const Shape& boxes = realInput(inputs, "boxes").shape;
    const Index width = attrs.is("box_format", "cxcywha") ? 5 : 4;
    if (boxes.size() != 2 || boxes[1] != width) fail("boxes must be [N,{}], got {}", width, shapeText(boxes));
    for (const auto& [port, spec] : inputs) {
        const Index wanted = port == "placement" ? PhotoPlacement::length : port == "count" ? 1 : boxes[0];
        if (port != "boxes" && elementCount(realInput(inputs, port).shape) != wanted)
            fail("{} must hold {}, got {}", port, counted(wanted, "number"), shapeText(spec.shape));
    }
    if (attrs.is("units", "fractions") && !inputs.contains("placement"))
        fail("fractions need a placement, which says what they are fractions of");
    return {DType::Float32, {unknownExtent, 4}};
}

PhotoMapping mappingOf(const Invocation& call) {
    return {call.attrs,
            call.has("placement")
                ? std::optional(PhotoPlacement::read(call.launcher.onHost(call.input("placement"))))
                : std::nullopt};
}

std::vector<Index> rowsByScore(const Invocation& call, const Tensor& scores) {
    const double count = call.has("count") ? call.launcher.onHost(call.input("count")).number(0) : INFINITY;
    const auto threshold = static_cast<float>(
        call.attrs.has("score_threshold") ? call.attrs.number("score_threshold") : -INFINITY);
    const auto values = scores.values<float>();
    std::vector<Index> rows;
    for (Index row = 0; row < scores.size() && static_cast<double>(row) < count; ++row) {
        if (values[row] > threshold) rows.push_back(row);
    }
    std::ranges::stable_sort(rows, std::greater{}, [&](Index row) { return values[row]; });
    return rows;
}

void run(Call& call) {
    call.launcher.handOver("a few boxes are mapped on the host");
    const Tensor boxes = call.launcher.onHost(call.input("boxes")),
                 scores = call.launcher.onHost(castTo(call, call.input("scores"), DType::Float32));
    const std::optional<Tensor> classes =
        call.has("classes")
            ? std::optional(call.launcher.onHost(castTo(call, call.input("classes"), DType::Int64)))
            : std::nullopt;
    const std::vector<Index> rows = rowsByScore(call, scores);
    const PhotoMapping mapping = mappingOf(call);
    const double quarterTurn = quarterTurnOf(call.attrs);
    std::vector<double> corners, turned, best;
    std::vector<Index> labels;
    for (const Index row : rows) {
        const Corners mapped = mapping(boxNumbersIn(boxes, row, 1, quarterTurn).front());
        std::ranges::copy(mapped, std::back_inserter(corners));
        const auto [x, y, width, height] = writtenAs(mapped, "cxcywh");
        const TurnedBox box = boxes.shape()[1] == 5 ? mapping.turned(turnedBoxIn(boxes, row, quarterTurn))
                                                    : TurnedBox{x, y, width, height};
        std::ranges::copy(box.numbers(), std::back_inserter(turned));
        best.push_back(scores.number(row));
        labels.push_back(classes ? classes->values<Index>()[row] : 0);
    }
    call.set(Tensor::ofNumbers(DType::Float32, {std::ssize(rows), 4}, corners));
    call.set("boxes", call.outputs.at(""));
    call.set("scores", Tensor::ofNumbers(DType::Float32, {std::ssize(rows)}, best));
    call.set("turned", Tensor::ofNumbers(DType::Float32, {std::ssize(rows), 5}, turned));
    call.set("classes", indexTensor(labels));
    call.set("rows", indexTensor(rows));
}

std::optional<Tensor> gradient(Backward& back) {
    if (back.port != (back.output == "scores" ? "scores" : "boxes")) return std::nullopt;
    const Tensor& source = back.input(back.port);
    const Tensor& rows = back.result("rows");
    if (back.port == "scores")
        return scattered(back, back.incoming, {source.size()}, 0, rows).reshaped(source.shape());

    if (source.shape()[1] == 5) fail("no gradient passes the upright bounds of turned boxes");
    // Short of clipping, the mapping is affine, so a unit step in each number gives its slope.
    const PhotoMapping mapping = mappingOf(back);
    const Tensor boxes = back.launcher.onHost(source), incoming = back.launcher.onHost(back.incoming);
    const Corners origin = mapping.unclipped({});
    std::vector<double> slopes(incoming.size());
    for (Index i = 0; i < incoming.size(); ++i) {
        const BoxNumbers numbers = boxNumbersIn(boxes, rows.values<Index>()[i / 4], 1).front();
        const Corners mapped = mapping(numbers), unclipped = mapping.unclipped(numbers);
        BoxNumbers unit{};
        unit[i % 4] = 1;
        for (Index k = 0; k < 4; ++k) {
            if (mapped[k] == unclipped[k])
                slopes[i] += (mapping.unclipped(unit)[k] - origin[k]) * incoming.number(i / 4 * 4 + k);
        }
    }
    return scattered(back, Tensor::ofNumbers(DType::Float32, incoming.shape(), slopes), source.shape(), 0,
                     rows);
}

std::vector<Gate> gatesOf(const Experiment&, const Step& step) {
    const Attributes attrs = attributesOf(step);
    if (!attrs.has("score_threshold")) return {};
    return {{Gate::Kind::Score, step.name + ".score_threshold", "score threshold",
             attrs.number("score_threshold")}};
}

/// It follows the selected NMS, or else starts with one typed box.
void prepare(Starter& starter, Step& step, const Reference& source) {
    if (hasRole(starter.experiment.findStep(source.name), OpRole::KeepsBoxes)) {
        for (const char* port : {"boxes", "scores", "classes"}) step.inputs[port] = {source.name, port};
        const Step& keeper = *starter.experiment.findStep(source.name);
        for (const char* name : {"box_format", "angle_unit", "angle_direction"}) {
            if (listsTurnedBoxes(keeper)) step.attrs[name] = attributesOf(keeper).at(name);
        }
        return;
    }
    step.inputs["boxes"] = {addInput(starter.experiment, "box",
                                     {.literal = Tensor::ofNumbers(DType::Float32, {1, 4}, {8, 8, 40, 40})})};
    step.inputs["scores"] = {
        addInput(starter.experiment, "score", {.literal = Tensor::ofNumbers(DType::Float32, {1}, {1})})};
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.push_back({
        .name = "detections",
        .title = "Detections",
        .group = "Model",
        .summary = "A detector's answer: x1 y1 x2 y2 in the photo's pixels, best first.",
        .details =
            "A coordinate becomes (fed − padding) / scale. Asked about a row and a column of the "
            "photo, or about x1,y1,x2,y2 and perhaps a class, its Why says which step lost the object there.",
        .ports = {{"boxes", "[N,4], or [N,5] for cxcywha.", PortRole::Boxes},
                  {"scores", "One for each box.", PortRole::Scores},
                  {"classes", "One for each box, or else 0.", PortRole::Classes, true},
                  {.name = "placement",
                   .help = "The `.placement` of the step that fitted the photo. Without it, boxes stay where "
                           "they are.",
                   .optional = true},
                  {.name = "count", .help = "One number: only so many rows hold a box.", .optional = true}},
        .attributes = {rare(numberAttribute("score_threshold", "Score threshold", Unset{"none"}, {},
                                            Range{0, 1}, "Only boxes that score strictly above it stay.")),
                       rare(choiceAttribute("box_format", "Boxes come as", "xyxy",
                                            {{"xyxy", "x1 y1 x2 y2"},
                                             {"yxyx", "y1 x1 y2 x2"},
                                             {"xywh", "x y width height"},
                                             {"cxcywh", "centre, width height"},
                                             {"cxcywha", "turned, with angle"}},
                                            "What the numbers of a box mean.")),
                       rare(choiceAttribute("units", "They are in", "pixels", {{"pixels"}, {"fractions"}},
                                            "Pixels or fractions of the picture that the network is fed.")),
                       rare(flagAttribute("subtract_padding", "Subtract the padding", true,
                                          "Programs often forget to.")),
                       rare(flagAttribute("undo_scale", "Undo the scale", true,
                                          "Otherwise boxes keep the size that they had for the network.")),
                       rare(flagAttribute("clip", "Clip to the photo", true,
                                          "A corner outside the photo moves to its edge."))},
        .extraOutputs = {{"boxes", "float32 [K,4]: the same as the main output.", true},
                         {"scores", "float32 [K].", true},
                         {"classes", "int64 [K]."},
                         {.name = "rows",
                          .help = "int64 [K]: the row of the inputs that each came from.",
                          .neededForGradient = true},
                         {"turned",
                          "float32 [K,5]: centre, size, and degrees clockwise. A turned box is not clipped "
                          "here, and the main output has the upright box around it."}},
        .infer = infer,
        .run = run,
        .gradient = gradient,
        .role = OpRole::ListsBoxes,
        .why = whyHooks(),
        .findings = {.inspect = inspectDetections},
        .diagnose = {.notRules = {"angle_unit", "angle_direction"},
                     .clauses = {{"subtract_padding=false", "does not subtract the padding"},
                                 {"undo_scale=false", "does not scale boxes back to the photo"},
                                 {"clip=false", "does not clip boxes to the photo"},
                                 {"box_format", "takes the four numbers of a box as {}"},
                                 {"units", "takes coordinates as {}"},
                                 {"score_threshold", "uses a score threshold of about {}"}},
                     .likelyValues = {{"box_format", {usualBoxFormats.begin(), usualBoxFormats.end()}}}},
        .starter = {.prepare = prepare},
        .gates = {.list = gatesOf},
    });
    std::ranges::move(angleAttributes(), std::back_inserter(ops.back().attributes));
}

} // namespace loupe::ops::detections
