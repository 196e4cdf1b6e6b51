#include <opencv2/imgproc.hpp>

#include "engine/edit/edits.h"
#include "engine/edit/starters.h"
#include "engine/export/scripts/writer.h"
#include "engine/op_api/declare.h"
#include "engine/ops/components/hooks.h"

namespace loupe::ops::components {
namespace {

TensorSpec infer(const Attributes& attrs, const InputSpecs& inputs) {
    const Shape& shape = realInput(inputs, "x").shape;
    if (shape.size() != 2 && !(shape.size() == 3 && shape[2] == 1))
        fail("x must be [H,W] or [H,W,1], got {}; take one channel, or make it grey first", shapeText(shape));
    if (attrs.integer("connectivity") % 4 != 0)
        fail("connectivity must be 4 or 8, got {}", attrs.integer("connectivity"));
    return {DType::Int32, shape};
}

void run(Call& call) {
    call.launcher.handOver("OpenCV labels objects on the host");
    const Tensor mask = call.launcher.onHost(castTo(call, call.input("x"), DType::Bool));
    const int rows = static_cast<int>(mask.shape()[0]), columns = static_cast<int>(mask.shape()[1]);
    const Buffer labels = allocateFor(DType::Int32, mask.shape());
    cv::Mat stats = cv::Mat::zeros(1, cv::CC_STAT_MAX, CV_32S), centres = cv::Mat::zeros(1, 2, CV_64F);
    if (mask.size() > 0) {
        cv::Mat numbered(rows, columns, CV_32S, labels.data());
        cv::connectedComponentsWithStats(cv::Mat(rows, columns, CV_8U, const_cast<void*>(mask.data())),
                                         numbered, stats, centres,
                                         static_cast<int>(call.attrs.integer("connectivity")), CV_32S);
    }
    const Index count = stats.rows - 1;
    std::vector<float> boxes;
    std::vector<std::int32_t> areas;
    for (int label = 1; label <= count; ++label) {
        const auto* row = stats.ptr<int>(label);
        const int left = row[cv::CC_STAT_LEFT], top = row[cv::CC_STAT_TOP];
        for (const int corner : {left, top, left + row[cv::CC_STAT_WIDTH], top + row[cv::CC_STAT_HEIGHT]})
            boxes.push_back(static_cast<float>(corner));
        areas.push_back(row[cv::CC_STAT_AREA]);
    }
    call.set({DType::Int32, mask.shape(), labels});
    call.set("count", Tensor::scalar(DType::Int64, static_cast<double>(count)));
    call.set("boxes", {DType::Float32, {count, 4}, Buffer::copyOf(boxes)});
    call.set("areas", {DType::Int32, {count}, Buffer::copyOf(areas)});
    call.set("stats", {DType::Int32,
                       {count + 1, cv::CC_STAT_MAX},
                       Buffer::copyOf(std::vector<int>(stats.begin<int>(), stats.end<int>()))});
    call.set("centroids",
             {DType::Float64,
              {count + 1, 2},
              Buffer::copyOf(std::vector<double>(centres.begin<double>(), centres.end<double>()))});
}

void writeScript(scripts::Writer& writer, const Step& step) {
    if (!writer.is("opencv")) fail("a script cannot repeat components in {}", writer.title());
    writer.import("import cv2");
    writer.data("x", writer.atPort(step, "x"));
    writer.add(
        fmt::format("count, labels, stats, centroids = cv2.connectedComponentsWithStats((x != "
                    "0).astype(\"uint8\"), connectivity={})\n"
                    "theirs = labels.reshape(x.shape)",
                    writer.rulesFor(step, {"connectivity"}).integer("connectivity")));
}

void prepare(Starter& starter, Step& step, const Reference& source) {
    const std::optional<TensorSpec> spec = starter.specAt(source);
    const bool isColour = spec && spec->rank() == 3 && (spec->shape[2] == 3 || spec->shape[2] == 4);
    step.inputs["x"] = starter.maskOf(
        isColour ? Reference{addStep(starter.experiment, {"grey", "grayscale", {{"x", source}}})} : source);
}

} // namespace

void declare(std::vector<Op>& ops) {
    Attribute connectivity =
        integerAttribute("connectivity", "Neighbours", Index{8}, {4, 8},
                         "With 8, pixels that touch at a corner are one object. With 4 they are not.");
    ops.push_back({
        .name = "components",
        .title = "Objects of a mask",
        .group = "Image",
        .summary = "Numbers the connected objects of a mask, as OpenCV's connectedComponentsWithStats does.",
        .details =
            "The result is int32, with 0 for the background and the objects from 1, in OpenCV's order. "
            "An nms step can read `.boxes`, with `.areas` as its scores. The Why of a pixel says which "
            "dilation joined several objects into its own.",
        .ports = {{"x", "[H,W] or [H,W,1]. Whatever is not zero belongs to an object.", PortRole::Condition}},
        .attributes = {connectivity},
        .extraOutputs =
            {{"count", "int64: how many objects there are, K, without the background."},
             {"boxes", "float32 [K,4]: x1 y1 x2 y2 of each object, with x2 and y2 just past it."},
             {"areas", "int32 [K]: the pixels of each object."},
             {"stats", "int32 [K+1,5]: OpenCV's left, top, width, height and area. Row 0 is the background."},
             {"centroids", "float64 [K+1,2]: OpenCV's x and y. Row 0 is the background."}},
        .frameworks = {{"opencv"}},
        .infer = infer,
        .run = run,
        .role = OpRole::LabelsObjects,
        .why = whyHooks(),
        .diagnose = {.clauses = {{"connectivity", "joins each pixel to {} neighbours"}},
                     .likelyValues = {{"connectivity", {"4", "8"}}}},
        .script = {.write = writeScript,
                   .defaultFramework = [](const Experiment&, const Step&) { return std::string("opencv"); }},
        .starter = {.stepName = "objects", .prepare = prepare},
    });
}

} // namespace loupe::ops::components
