#include <algorithm>
#include <cmath>

#include "engine/analysis/explain/why_context.h"
#include "engine/boxes/placement.h"
#include "engine/edit/starters.h"
#include "engine/op_api/declare.h"
#include "engine/ops/resampling/resample.h"

namespace loupe::ops::resampling {
namespace {

/// Each pair holds x, then y. A crop has negative padding.
struct Fitting {
    std::array<Index, 2> photo, resized, padding, fed;
    std::array<double, 2> scale;

    Resampling resampling() const { return {0, {photo[1], resized[1]}, {photo[0], resized[0]}}; }
    /// Returns the part of the resized photo that shows, along the tensor's axis.
    Slice shownAlong(std::size_t axis) const {
        const std::size_t side = 1 - axis;
        return {std::max<Index>(0, -padding[side]), std::min(resized[side], fed[side])};
    }
    Shape corner() const { return {std::max<Index>(0, padding[1]), std::max<Index>(0, padding[0]), 0}; }
};

Index roundedSide(const Attributes& attrs, double side) {
    const bool down = attrs.has("rounding") ? attrs.is("rounding", "down") : !attrs.is("fit", "letterbox");
    const double rounded = down                         ? std::floor(side)
                           : attrs.is("rounding", "up") ? std::ceil(side)
                                                        : std::nearbyint(side);
    return static_cast<Index>(std::clamp(rounded, 1.0, longestSide));
}

Fitting fittingOf(const Attributes& attrs, const Shape& shape) {
    if (shape.size() != 3 || shape[0] == 0 || shape[1] == 0)
        fail("x must be an image of rows, columns and channels, got {}", shapeText(shape));
    Fitting fitting{.photo = {shape[1], shape[0]}};
    const Shape size = attrs.has("size") ? attrs.integers("size") : Shape{shape[1], shape[0]};
    fitting.fed = {size.front(), size.back()};
    for (const std::size_t side : {0, 1})
        fitting.scale[side] =
            static_cast<double>(fitting.fed[side]) / static_cast<double>(fitting.photo[side]);
    if (attrs.is("fit", "stretch")) {
        fitting.resized = fitting.fed;
        return fitting;
    }
    const bool crops = attrs.is("fit", "crop");
    double ratio = crops ? std::ranges::max(fitting.scale) / attrs.number("crop_fraction")
                         : std::ranges::min(fitting.scale);
    if (!attrs.flag("enlarge") && !crops) ratio = std::min(ratio, 1.0);
    fitting.scale = {ratio, ratio};
    for (const std::size_t side : {0, 1}) {
        // A crop must fill the picture, so its slack absorbs the error of the ratio.
        const Index resized =
            roundedSide(attrs, static_cast<double>(fitting.photo[side]) * ratio + (crops ? 1e-9 : 0));
        fitting.resized[side] =
            crops ? std::max(resized, fitting.fed[side]) : std::min(resized, fitting.fed[side]);
        Index spare = fitting.fed[side] - fitting.resized[side];
        if (attrs.has("stride") && !crops) spare %= attrs.integer("stride");
        fitting.fed[side] = fitting.resized[side] + spare;
        fitting.padding[side] = crops                          ? std::llrint(static_cast<double>(spare) / 2)
                                : attrs.is("fit", "letterbox") ? spare / 2
                                                               : 0;
    }
    return fitting;
}

TensorSpec inferFit(const Attributes& attrs, const InputSpecs& inputs) {
    const TensorSpec& x = realInput(inputs, "x");
    const Fitting fitting = fittingOf(attrs, x.shape);
    return {resampledDType(attrs, x.dtype), {fitting.fed[1], fitting.fed[0], x.shape[2]}};
}

void runFit(Call& call) {
    const Tensor& x = call.input("x");
    const Fitting fitting = fittingOf(call.attrs, x.shape());
    const Tensor shown = sliced(call, resampled(call, x, fitting.resampling()),
                                {fitting.shownAlong(0), fitting.shownAlong(1), {0, x.shape()[2]}});
    call.set(embedded(call, shown, call.result.shape, fitting.corner(), call.attrs.number("fill")));
    const auto numbers = [](const std::array<Index, 2>& pair) {
        return std::array{static_cast<double>(pair[0]), static_cast<double>(pair[1])};
    };
    call.set("placement", PhotoPlacement{fitting.scale, numbers(fitting.padding), numbers(fitting.fed),
                                         numbers(fitting.photo)}
                              .tensor());
}

Tensor fitGradient(Backward& back) {
    const Shape& shape = back.input("x").shape();
    const Fitting fitting = fittingOf(back.attrs, shape);
    const Slice rows = fitting.shownAlong(0), columns = fitting.shownAlong(1);
    const Tensor shown =
        sliced(back, back.incoming,
               {{fitting.corner()[0], rows.count}, {fitting.corner()[1], columns.count}, {0, shape[2]}});
    return resamplingGradient(back,
                              embedded(back, shown, {fitting.resized[1], fitting.resized[0], shape[2]},
                                       {rows.first, columns.first, 0}, 0),
                              fitting.resampling());
}

void explainFit(WhyContext& context) {
    const std::string& output = context.answer.element.tensor.output;
    if (!output.empty()) return context.say("{}", signatureOf(context.step()).findOutput(output)->help);
    const Fitting fitting = fittingOf(context.attrs(), context.input("x").shape());
    Shape at = context.at();
    for (const std::size_t axis : {0, 1}) {
        const std::size_t side = 1 - axis;
        const Index within = at[axis] - fitting.padding[side];
        if (within < 0 || within >= fitting.resized[side])
            return context.say(
                "It is padding: the photo covers only {}×{} of the {}×{} pixels, from x {} and y {}.",
                fitting.resized[0], fitting.resized[1], fitting.fed[0], fitting.fed[1], fitting.padding[0],
                fitting.padding[1]);
        at[axis] = (2 * within + 1) * fitting.photo[side] / (2 * fitting.resized[side]);
    }
    const Link& source = context.answer.links.emplace_back(context.linkInput("pixel beneath", "x", at));
    context.say("It lies over {}. The photo was resized from {}×{} to {}×{} by the {} method.",
                source.element.text(), fitting.photo[0], fitting.photo[1], fitting.resized[0],
                fitting.resized[1], context.attrs().word("method"));
}

} // namespace

Op fitOp() {
    Op op{
        .name = "fit",
        .title = "Fit to a size",
        .group = "Image",
        .summary = "Brings a photo to the size that a network takes: stretched, letterboxed or cropped.",
        .details =
            "A letterbox scales both sides by the smaller ratio. Centred, it puts the smaller half of the "
            "padding first.",
        .ports = {{"x", "HWC."}},
        .attributes = {integersAttribute("size", "Size", Unset{"the photo's"}, {1, longestSide}, {2},
                                         "[width, height], or one number for a square."),
                       choiceAttribute("fit", "Fit", "letterbox",
                                       {{"stretch"},
                                        {"letterbox", "Letterbox, centred"},
                                        {"letterbox-top-left", "Letterbox, top left"},
                                        {"crop", "Crop the middle"}},
                                       "What becomes of a photo of another shape."),
                       numberAttribute("fill", "Padding holds", 114.0, {}, Range{0, 255},
                                       "The value of each padded pixel."),
                       rare(choiceAttribute("rounding", "Sides round", Unset{"as is usual"},
                                            {{"nearest"}, {"down"}, {"up"}},
                                            "Left out, a centred letterbox rounds to the nearest as "
                                            "Ultralytics does, and the others round down.")),
                       rare(integerAttribute(
                           "stride", "Pad only to a multiple of", Unset{"the whole size"}, {1, longestSide},
                           "The result shrinks by multiples of this, for a network whose shape is open.")),
                       rare(flagAttribute("enlarge", "Enlarge small photos", true,
                                          "Otherwise a letterbox only shrinks.")),
                       rare(numberAttribute("crop_fraction", "Crop keeps", 0.875, {0.1, 1}, Range{0.5, 1},
                                            "The share of the shorter side that a crop keeps: 224 of 256."))},
        .extraOutputs = {{"placement",
                          "float64 [8], in pairs of x and y: the scale, the padding, the result's size and "
                          "the photo's."}},
        .frameworks = resamplingFrameworks(),
        .infer = inferFit,
        .run = runFit,
        .gradient = fitGradient,
        .role = OpRole::FitsPhoto,
        .why = {.explain = explainFit},
        .diagnose = resamplingClauses(),
        .starter = {.stepName = "fitted",
                    .prepare =
                        [](Starter&, Step& step, const Reference&) {
                            step.attrs["size"] = std::vector<double>{640, 640};
                        }},
    };
    std::ranges::copy(resamplingRules("opencv"), std::back_inserter(op.attributes));
    op.diagnose.clauses.emplace("fit", "fits the photo by {}");
    return op;
}

} // namespace loupe::ops::resampling
