#include <cmath>
#include <numeric>

#include "engine/analysis/shrink/axis_links.h"
#include "engine/edit/filter_presets.h"
#include "engine/edit/starters.h"
#include "engine/graph/steps.h"
#include "engine/io/literal.h"
#include "engine/op_api/declare.h"
#include "engine/op_api/rearrangement.h"
#include "engine/ops/morphology/hooks.h"
#include "engine/ops/morphology/windows.h"
#include "engine/tensor/layout.h"
#include "engine/tensor/statistics.h"

namespace loupe::ops::morphology {
namespace {

Shape outputShape(const WindowGeometry& g) {
    return {g.batch, g.rows.output, g.columns.output, g.channels};
}

TensorSpec infer(const Attributes& attrs, const InputSpecs& inputs) {
    const TensorSpec& x = inputs.at("x");
    return {x.dtype, ImageLayout(attrs, x.rank()).own(outputShape(geometryOf(attrs, inputs)))};
}

/// Casting -inf or 0.5 to an integer would silently make another filter.
void checkWeightsFit(Call& call, const Tensor& filter, DType dtype) {
    if (!isFloat(filter.dtype()) || isFloat(dtype)) return;
    const Tensor weights = call.launcher.onHost(filter);
    for (Index i = 0; i < weights.size(); ++i) {
        const double weight = weights.number(i);
        if (weight == std::trunc(weight) && weight >= lowestOf(dtype) && weight <= highestOf(dtype)) continue;
        fail(
            "filter is added in x's dtype, and {} cannot hold its weight {}; cast x to a float, or use a "
            "bool mask",
            nameOf(dtype), elementText(weights, i));
    }
}

/// This is its own inverse, so it serves the gradient too.
Tensor turned(const Invocation& call, Tensor filter) {
    if (call.attrs.flag("transpose_filter"))
        filter = transposed(call, filter, filter.rank() == 3 ? Shape{1, 0, 2} : Shape{1, 0});
    if (filter.rank() < 3 || !call.attrs.flag("reverse_filter_channels")) return filter;
    return slicedAlong(call, filter, 2, {filter.shape()[2] - 1, filter.shape()[2], -1});
}

Tensor maskOf(Call& call, const Tensor& filter) {
    if (!call.attrs.has("filter_use")) return filter;
    const Tensor taps = call.launcher.onHost(filter);
    std::vector<double> mask;
    for (Index i = 0; i < taps.size(); ++i) mask.push_back(maskIncludes(call.attrs, taps.number(i)) ? 1 : 0);
    return Tensor::ofNumbers(DType::Bool, taps.shape(), mask);
}

Tensor filterForKernel(Call& call, const DilationParams& params) {
    const WindowGeometry& g = params.geometry;
    Tensor filter = call.input("filter");
    if (!params.flat) checkWeightsFit(call, filter, params.dtype);
    filter = turned(call, params.flat ? maskOf(call, filter) : castTo(call, filter, params.dtype));
    if (filter.rank() == 3) return filter;
    return broadcastTo(call, filter.reshaped({g.rows.taps, g.columns.taps, 1}),
                       {g.rows.taps, g.columns.taps, g.channels});
}

bool canOverflow(Call& call, const Tensor& x, const Tensor& filter, bool erode) {
    call.launcher.handOver("the range of the sums is checked on the host");
    const Statistics pixels = statisticsOf(call.launcher.onHost(x)),
                     weights = statisticsOf(call.launcher.onHost(filter));
    return pixels.highest + (erode ? -weights.lowest : weights.highest) > highestOf(x.dtype()) ||
           pixels.lowest + (erode ? -weights.highest : weights.lowest) < lowestOf(x.dtype());
}

/// Pads the NHWC image with false as far as any window reaches, and moves the windows to match.
Tensor withFalseBorder(Call& call, const Tensor& image, WindowGeometry& g) {
    const Tensor whole = image.reshaped({g.batch, g.rows.input, g.columns.input, g.channels});
    const Shape corner{0, g.rows.padding, g.columns.padding, 0};
    for (WindowAxis* axis : {&g.rows, &g.columns}) {
        axis->input = std::max(axis->input + axis->padding, (axis->output - 1) * axis->stride + axis->span());
        axis->padding = 0;
    }
    return embedded(call, whole, {g.batch, g.rows.input, g.columns.input, g.channels}, corner, 0);
}

void run(Call& call, bool erode) {
    const Tensor& x = call.input("x");
    DilationParams params = dilationParams(call.attrs, call.specs(), erode);
    params.wantsWinners = call.wants("winner") || call.wants("ties");
    params.wantsTies = call.wants("ties");

    const ImageLayout layout(call.attrs, x.rank());
    const Tensor filter = filterForKernel(call, params);
    Tensor image = layout.toKernel(call, x);
    if (erode && hasFalseBorder(call.attrs, x.dtype())) image = withFalseBorder(call, image, params.geometry);
    const bool overflows = params.firstTapUnwrapped && canOverflow(call, x, filter, erode);
    const DilationResult result =
        call.launcher.launch(overflows ? unwrappedDilationKernel : dilationKernel, params, image, filter);
    const Shape shape = outputShape(params.geometry);
    call.set(layout.fromKernel(call, {x.dtype(), shape, result.values}));
    if (call.wants("winner"))
        call.set("winner", layout.fromKernel(call, {DType::Int32, shape, result.winners}));
    if (call.wants("ties")) call.set("ties", layout.fromKernel(call, {DType::Int32, shape, result.ties}));
}

Tensor gradient(Backward& back, bool erode) {
    const ImageLayout layout(back.attrs, back.input("x").rank());
    const DilationGradientParams params{computeDTypeOf(back.incoming.dtype()),
                                        geometryOf(back.attrs, back.specs()),
                                        back.attrs.flag("empty_window_gradient")};
    const WindowGeometry& g = params.geometry;
    const Tensor winners = layout.toKernel(back, back.result("winner"));
    const Tensor incoming = layout.toKernel(back, castTo(back, back.incoming, params.dtype));
    if (back.port == "x") {
        const Buffer sums = back.launcher.launch(dilationInputGradientKernel, params, winners, incoming);
        return layout.fromKernel(back,
                                 {params.dtype, {g.batch, g.rows.input, g.columns.input, g.channels}, sums});
    }
    Tensor sums(params.dtype, {g.rows.taps, g.columns.taps, g.channels},
                back.launcher.launch(dilationFilterGradientKernel, params, winners, incoming));
    const Tensor& filter = back.input("filter");
    if (filter.rank() == 2)
        sums = sumTo(back, sums, {g.rows.taps, g.columns.taps, 1}).reshaped({g.rows.taps, g.columns.taps});
    sums = turned(back, sums);
    return erode ? combine(back, Binary::Subtract, constant(0), sums) : sums;
}

std::vector<Attribute> attributes(bool erode) {
    Attribute strides = integersAttribute("strides", "Stride", 1, {1, longestStep}, {2},
                                          "The step between windows: one number, or [rows, columns].");
    Attribute dilations = integersAttribute("dilations", "Tap spacing", 1, {1, longestStep}, {2},
                                            "The step between taps: one number, or [rows, columns].");
    strides.slider = dilations.slider = Range{1, 8};
    Attribute padding = integersAttribute(
        "padding", "Padding", "same", {0, longestStep}, {4},
        "same gives ceil(n / stride) outputs, and valid pads nothing. A list is [top, bottom, left, right].");
    padding.choices = {{"same"}, {"valid"}};
    return {
        strides,
        dilations,
        padding,
        rare(choiceAttribute("data_format", "Layout", "NHWC", {{"NHWC"}, {"NCHW"}},
                             "Where the channels are. Under NCHW, rank 3 is CHW. The filter stays [h,w,C].")),
        rare(flagAttribute("reverse_filter", "Reverse the filter", erode,
                           "The filter is turned by 180 degrees.")),
        rare(choiceAttribute(
            "same_padding", "Same padding", "smaller_half_first",
            {{"smaller_half_first", "Smaller half first"}, {"half_span_first", "Half the span first"}},
            "How much of the padding goes before the image. The two differ by a pixel for even filters.")),
        rare(choiceAttribute("border", "Outside the image", "skip",
                             {{"skip", "Skip the tap"}, {"mirror", "Mirror"}},
                             "Mirroring repeats the edge: the pixels before a b c are c b a.")),
        rare(numberAttribute("start", "Maximum starts at", Unset{"lowest finite"}, {}, std::nullopt,
                             "For floats, what a tap must exceed to win. Erosion negates it.")),
        rare(flagAttribute("empty_window_gradient", "Empty windows send gradient", false,
                           "A window with no winner sends its gradient to its first tap, and to its first "
                           "position clamped to row and column 0.")),
        rare(choiceAttribute("filter_use", "The filter is", Unset{"by dtype"},
                             {{"added", "Added"},
                              {"mask", "A mask of its non-zero taps"},
                              {"flat", "Flat, with its weights ignored"}},
                             "Left out, a bool filter is a mask and any other is added. mask takes the taps "
                             "that are neither 0 nor -inf, and flat all but -inf.")),
        rare(integersAttribute("window_shift", "Shift the windows", 0, {-longestStep, longestStep}, {2},
                               "Moves every window down and right, as another anchor does: one number, or "
                               "[rows, columns]. At most the padding before the image.")),
        rare(flagAttribute("transpose_filter", "Transpose the filter", false,
                           "Its rows and columns are swapped. .winner then counts in the swapped filter.")),
        rare(flagAttribute("reverse_filter_channels", "Reverse the filter's channels", false,
                           "As when a filter for RGB meets an image in BGR.")),
        rare(flagAttribute(
            "bool_border_is_false", "Outside a bool image is false", false,
            "For a bool x, this takes the place of border, so erosion eats in from the edges.")),
        rare(flagAttribute(
            "first_tap_unwrapped", "The first tap does not wrap", false,
            "For integers, the sum at a window's first tap competes whole, and wraps only if it wins.")),
    };
}

std::vector<FrameworkRules> frameworks(bool erode) {
    using enum DType;
    const Settings::value_type halfSpanFirst{"same_padding", "half_span_first"};
    const Settings::value_type emptyWindows{"empty_window_gradient", true};
    Settings openCv{halfSpanFirst, {"filter_use", "mask"}};
    Settings sciPy{{"border", "mirror"},
                   {"reverse_filter", !erode},
                   {"start", "-inf"},
                   {"bool_border_is_false", true},
                   {"first_tap_unwrapped", true}};
    if (erode) {
        openCv["reverse_filter"] = false;
        sciPy.insert(halfSpanFirst);
    }
    return {
        {"tensorflow", {emptyWindows}, {Bool}},
        {"tfjs", {emptyWindows, {"start", -9007199254740991.0}}, dtypesOtherThan({Int32, Float32})},
        {"opencv", openCv, dtypesOtherThan({UInt8, UInt16, Int16, Float32, Float64})},
        {"scipy",
         sciPy,
         {Float16, BFloat16},
         "A bool x goes to the `binary_` function, and any other to the `grey_` one."},
    };
}

void linkAxes(AxisLinks& links, const Step& step) {
    const Reference& x = step.inputs.at("x");
    const Reference& filter = step.inputs.at("filter");
    Shape axes(links.rankOf(x));
    std::iota(axes.begin(), axes.end(), 0);
    const Shape nhwc = ImageLayout(attributesOf(step), static_cast<int>(axes.size())).nhwc(axes, -1);
    links.contiguous.insert(links.contiguous.end(), {{x, nhwc[1]}, {x, nhwc[2]}});
    links.fixed.insert(links.fixed.end(), {{filter, 0}, {filter, 1}});
    if (links.rankOf(filter) == 3 && nhwc[3] >= 0) links.join({filter, 2}, {x, nhwc[3]});
    if (rearranges(step.attrs)) {
        links.alignByExtent(x, {step.name});
    } else {
        for (const Index axis : axes) links.join({x, axis}, {{step.name}, axis});
    }
    links.linkExtraOutputs(step);
}

void prepare(Starter& starter, Step& step, const Reference& source) {
    const std::optional<TensorSpec> x = starter.specAt(source);
    if (x && looksChannelsFirst(x->shape)) step.attrs["data_format"] = std::string("NCHW");
}

Op windowOp(bool erode) {
    Op op{
        .group = "Main",
        .ports = {{"x", "HW, HWC or NHWC: bool, an integer, or a float of 16 bits or more."},
                  {"filter",
                   "[h,w,C], or [h,w] for every channel. Weights are cast to x's dtype; a bool filter is a "
                   "flat mask.",
                   PortRole::Filter}},
        .attributes = attributes(erode),
        .extraOutputs = {{.name = "winner",
                          .help = "int32: i·w + j of the winning tap in the filter as given, or −1.",
                          .neededForGradient = true},
                         {"ties", "int32: how many taps reach the winning value; 0 with no winner."}},
        .frameworks = frameworks(erode),
        .infer = infer,
        .run = [erode](Call& call) { run(call, erode); },
        .gradient = [erode](Backward& back) { return gradient(back, erode); },
        .why = whyHooks(),
        .findings = findingHooks(),
        .diagnose = diagnoseHooks(),
        .shrink = {.linkAxes = linkAxes},
        .script = scriptHooks(),
        .starter = {.stepName = erode ? "shrunk" : "grown",
                    .prepare = prepare,
                    .literal = [](const std::optional<TensorSpec>&) { return presetFilter("disk", 5); }},
    };
    addRearrangement(op);
    return op;
}

} // namespace

void declare(std::vector<Op>& ops) {
    Op& dilation = ops.emplace_back(windowOp(false));
    dilation.name = "dilation2d";
    dilation.title = "Dilation";
    dilation.summary = "The maximum of pixel + tap over each window.";
    dilation.details =
        R"(    y[r,c] = max over taps (i,j) of x[r·stride − top + i·dilation, c·stride − left + j·dilation] + filter[i,j]

- The filter is added in x's dtype, so integers wrap, and a filter of ones brightens the image. For a mask, use bool.
- Taps are tried in row-major order and must be strictly greater, so the first of equals wins and NaN never does.
- For integers and bool, the first tap inside the image and the mask wins when none is greater.
- Each output's gradient goes whole to its winning pixel and its winning tap. A mask's gradient is that of weights of 0.)";

    Op& erosion = ops.emplace_back(windowOp(true));
    erosion.name = "erosion2d";
    erosion.title = "Erosion";
    erosion.summary = "The minimum of pixel − tap over each window.";
    erosion.details =
        "For floats this is `−dilation2d(−x, filter reversed)`, and for integers the minimum of `x − "
        "filter`, wrapping. "
        "The other rules are those of dilation2d.";
}

} // namespace loupe::ops::morphology
