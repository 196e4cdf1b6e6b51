#include "kernels/resize.h"

#include "engine/analysis/findings/inspection.h"
#include "engine/analysis/shrink/axis_links.h"
#include "engine/export/scripts/dialect.h"
#include "engine/op_api/declare.h"
#include "engine/op_api/image_layout.h"

namespace loupe::ops::resize {
namespace {

std::size_t rowAxisOf(const Shape& shape) {
    return shape.size() == 4 ? 1 : 0;
}

TensorSpec infer(const Attributes& attrs, const InputSpecs& inputs) {
    Shape shape = realInput(inputs, "x").shape;
    const TensorSpec& size = inputs.at("size");
    if (shape.size() < 2 || shape.size() > 4)
        fail("x must have rank 2, 3 or 4 (HW, HWC or NHWC), got rank {} ({})", shape.size(),
             shapeText(shape));
    const std::size_t rows = rowAxisOf(shape);
    if (shape[rows] == 0 || shape[rows + 1] == 0)
        fail("x must have at least one row and one column, got {}", shapeText(shape));
    if (!isInteger(size.dtype) || (size.shape != Shape{2} && size.shape != Shape{std::ssize(shape)})) {
        fail("size must be 2 integers, height and width, or one for each axis of x, got {}", specText(size));
    }
    if (attrs.flag("align_corners") && attrs.flag("half_pixel_centers"))
        fail("align_corners and half_pixel_centers cannot both be true");
    shape[rows] = shape[rows + 1] = unknownExtent;
    return {DType::Float32, shape};
}

ResizeParams paramsFor(const Attributes& attrs, const Shape& from, const Shape& to) {
    const auto axisAt = [&](std::size_t axis) {
        const Index trim = attrs.flag("align_corners") && to[axis] > 1 ? 1 : 0;
        return ResizeAxis{from[axis], to[axis],
                          static_cast<float>(from[axis] - trim) / static_cast<float>(to[axis] - trim),
                          attrs.flag("half_pixel_centers") ? 0.5F : 0.0F};
    };
    const std::size_t rows = rowAxisOf(from);
    return {elementCount(from, 0, rows), axisAt(rows), axisAt(rows + 1), elementCount(from, rows + 2)};
}

void run(Call& call) {
    const Tensor size = call.launcher.onHost(call.input("size"));
    Shape shape = call.result.shape;
    const std::size_t rows = rowAxisOf(shape);
    for (const Index axis : {0, 1}) {
        const double extent = size.number(axis + (size.size() == 4 ? 1 : 0));
        if (extent < 1 || extent > maxElements)
            fail("the {} in size must be from 1 to {}, got {}", axis == 0 ? "height" : "width",
                 grouped(maxElements), extent);
        shape[rows + axis] = static_cast<Index>(extent);
    }
    checkedBytes(DType::Float32, shape);
    const Tensor x = castTo(call, call.input("x"), DType::Float32);
    call.set({DType::Float32, shape,
              call.launcher.launch(resizeKernel, paramsFor(call.attrs, x.shape(), shape), x)});
}

std::optional<Tensor> gradient(Backward& back) {
    if (back.port == "size") return std::nullopt;
    const Shape& shape = back.input("x").shape();
    return Tensor(DType::Float32, shape,
                  back.launcher.launch(resizeGradientKernel,
                                       paramsFor(back.attrs, shape, back.incoming.shape()), back.incoming));
}

void linkAxes(AxisLinks& links, const Step& step) {
    const Reference& x = step.inputs.at("x");
    const auto rows = static_cast<Index>(rowAxisOf(links.shapeOf(x)));
    links.contiguous.insert(links.contiguous.end(), {{x, rows}, {x, rows + 1}});
    links.fixed.emplace_back(step.inputs.at("size"), 0);
}

bool namesItsSampling(const Step& step, const RunResult&) {
    return step.like != "tensorflow" || !step.attrs.empty();
}

void inspectVersion(const Inspection& in) {
    if (in.input("x").shape() == in.output().shape()) return;
    in.raise("resize-tensorflow1", {1},
             "This samples as TensorFlow 1 did. TensorFlow 2's tf.image.resize samples at the pixels' "
             "centres, and gives other values. To keep this, set like to tensorflow1.")
        .fix = in.fix("Resize as TensorFlow 2", "like", "tensorflow2");
}

std::string expression(scripts::Dialect& dialect, const scripts::StepCall& call) {
    const scripts::Value& x = call.operand("x");
    if (dialect.writer.is("torch")) fail("PyTorch does not resize as resize_bilinear does");
    const Attributes attrs = dialect.writer.rulesFor(call.step, {"align_corners", "half_pixel_centers"});
    const auto flag = [&](std::string_view name) {
        return attrs.flag(name) ? dialect.pick("True", "", "true") : dialect.pick("False", "", "false");
    };
    const ImageLayout layout({}, x.spec.rank());
    const Shape to = layout.nhwc(call.result.shape);
    const std::string image =
        dialect.reshape(dialect.cast(x, DType::Float32), layout.nhwc(x.spec.shape)).text;
    const bool isUsualCall = dialect.writer.is("tensorflow") && attrs.flag("half_pixel_centers");
    const std::string text = fmt::format(
        fmt::runtime(isUsualCall ? "tf.image.resize({}, {})"
                                 : dialect.pick("tf.raw_ops.ResizeBilinear(images={}, size={}, "
                                                "align_corners={}, half_pixel_centers={})",
                                                "", "tf.image.resizeBilinear({}, {}, {}, {})")),
        image, scripts::listText({to[1], to[2]}), flag("align_corners"), flag("half_pixel_centers"));
    return dialect.cast(dialect.reshape({text, {DType::Float32, to}}, call.result.shape), call.result.dtype)
        .text;
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.push_back({
        .name = "resize_bilinear",
        .title = "Resize",
        .group = "Image",
        .summary = "Bilinear resizing to float32, as in TensorFlow.",
        .details = "The size decides the result's shape, so it is needed on the host. If it was computed on "
                   "a device, this step forces a read-back.",
        .ports =
            {{"x", "HW, HWC or NHWC."},
             {"size",
              "Integers: [height, width], or a whole shape like x's, of which only those two are read."}},
        .attributes = {flagAttribute("align_corners", "Align corners", false,
                                     "The corner pixels of x and of the result coincide."),
                       flagAttribute("half_pixel_centers", "Half-pixel centres", false,
                                     "Pixels are sampled at their centres.")},
        .frameworks = {{"tensorflow", {}, {}, "It is `tensorflow1`, which saved experiments rely on."},
                       {"tensorflow1", {}, {}, "It is `tf.compat.v1.image.resize_bilinear`."},
                       {"tensorflow2", {{"half_pixel_centers", true}}, {}, "It is `tf.image.resize`."}},
        .infer = infer,
        .run = run,
        .gradient = gradient,
        .variesByFramework = true,
        .findings = {.inspect = inspectVersion, .isHarmless = namesItsSampling},
        .shrink = {.linkAxes = linkAxes},
        .script = {.expression = expression, .torchLacksIt = true},
        .starter = {.literal =
                        [](const std::optional<TensorSpec>&) {
                            return Source{.literal = Tensor::ofNumbers(DType::Int32, {2}, {64, 64})};
                        }},
    });
}

} // namespace loupe::ops::resize
