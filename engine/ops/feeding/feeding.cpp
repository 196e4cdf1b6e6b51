#include <algorithm>
#include <cmath>

#include "engine/analysis/explain/why_context.h"
#include "engine/io/load.h"
#include "engine/op_api/declare.h"
#include "engine/tensor/statistics.h"

namespace loupe::ops::feeding {
namespace {

using enum Binary;

TensorSpec inferRgb(const Attributes&, const InputSpecs& inputs) {
    const Shape& shape = realInput(inputs, "x").shape;
    if (shape.size() != 2 && (shape.size() != 3 || shape[2] < 1 || shape[2] > 4))
        fail("x must be an image of rows, columns and 1 to 4 channels, got {}", shapeText(shape));
    return {DType::UInt8, {shape[0], shape[1], 3}};
}

Tensor asBytes(Call& call, const Tensor& x) {
    if (x.dtype() == DType::UInt8) return x;
    if (x.dtype() == DType::UInt16)
        return castTo(call, combine(call, Quotient, x, Tensor::scalar(DType::UInt16, 256)), DType::UInt8);
    const bool isFraction = !isInteger(x.dtype()) && statisticsOf(call.launcher.onHost(x)).highest <= 1;
    const Tensor levels =
        evaluate(call, Unary::Round,
                 combine(call, Multiply, castTo(call, x, DType::Float32), constant(isFraction ? 255 : 1)));
    return castTo(call, combine(call, Minimum, combine(call, Maximum, levels, constant(0)), constant(255)),
                  DType::UInt8);
}

void runRgb(Call& call) {
    const Shape& shape = call.result.shape;
    const Tensor& given = call.input("x");
    const Tensor x = given.reshaped({shape[0], shape[1], elementCount(given.shape(), 2)});
    if (const LoadedFile* file = call.around.fileAt("x");
        file && !file->palette.empty() && x.dtype() == DType::UInt8) {
        std::vector<double> colours;
        for (const auto& colour : file->palette)
            colours.insert(colours.end(), colour.begin(), colour.begin() + 3);
        colours.resize(256 * 3);
        const Tensor indices = castTo(call, slicedAlong(call, x, 2, {0, 1}), DType::Int64);
        return call.set(
            gathered(call, Tensor::ofNumbers(DType::UInt8, {256, 3}, colours), 0, indices).reshaped(shape));
    }
    call.set(broadcastTo(call, asBytes(call, slicedAlong(call, x, 2, {0, x.shape()[2] < 3 ? 1 : 3})), shape));
}

Op rgb() {
    return {
        .name = "rgb",
        .title = "As 8-bit RGB",
        .group = "Image",
        .summary = "Any image as the three uint8 channels that a detector's code starts from.",
        .details =
            "Grey is repeated, alpha is dropped, a palette is looked up and 16 bits lose their lower 8. "
            "Floats that reach no further than 1 are multiplied by 255. Other values are rounded and "
            "clamped.",
        .ports = {{"x", "HW, or HWC with 1 to 4 channels."}},
        .infer = inferRgb,
        .run = runRgb,
    };
}

/// This holds a step's rules for one image.
class Feed {
public:
    Feed(const Attributes& attrs, const Shape& image) : attrs_(attrs), image_(image) {
        if (image.size() != 3)
            fail("x must be an image of rows, columns and channels, got {}", shapeText(image));
        if (attrs.is("channels", "grey") && image[2] != 3)
            fail("grey is made of 3 channels, and x has {}", image[2]);
        for (const char* name : {"mean", "std"}) {
            const Index count = std::ssize(attrs.numbers(name));
            if (count != 1 && count != channels())
                fail("{} must be one number or {}, got {}", name, channels(), count);
        }
    }

    Index channels() const { return attrs_.is("channels", "grey") ? 1 : image_[2]; }
    std::size_t channelAxis() const { return attrs_.is("data_format", "NCHW") ? 0 : 2; }
    /// Returns the shape without the batch axis.
    Shape shape() const {
        return channelAxis() == 0 ? Shape{channels(), image_[0], image_[1]}
                                  : Shape{image_[0], image_[1], channels()};
    }
    Tensor perChannel(const std::vector<double>& numbers) const {
        Shape extents(3, 1);
        extents[channelAxis()] = std::ssize(numbers);
        return Tensor::ofNumbers(DType::Float32, extents, numbers);
    }
    Tensor lumaWeights() const { return perChannel({0.299, 0.587, 0.114}); }
    bool isAll(std::string_view name, double value) const {
        return std::ranges::all_of(attrs_.numbers(name), [&](double each) { return each == value; });
    }
    /// It is its own inverse, so it serves the gradient too.
    Tensor inChannelOrder(Launcher& launcher, const Tensor& x) const {
        return attrs_.is("channels", "bgr")
                   ? slicedAlong(launcher, x, channelAxis(), {image_[2] - 1, image_[2], -1})
                   : x;
    }

private:
    const Attributes& attrs_;
    Shape image_;
};

TensorSpec inferNormalise(const Attributes& attrs, const InputSpecs& inputs) {
    Shape shape = Feed(attrs, realInput(inputs, "x").shape).shape();
    if (attrs.flag("batch_axis")) shape.insert(shape.begin(), 1);
    return {dtypeNamed(attrs.word("to")).value(), shape};
}

/// Programs write `/ 255`, which rounds otherwise than a product with its inverse.
Tensor scaledBy(Launcher& launcher, const Tensor& x, double scale) {
    if (scale == 1) return x;
    const double divisor = std::round(2 / scale) / 2;
    const bool divides = divisor > 1 && std::abs(divisor * scale - 1) < 1e-9;
    return divides ? combine(launcher, Divide, x, constant(divisor))
                   : combine(launcher, Multiply, x, constant(scale));
}

void runNormalise(Call& call) {
    const Tensor& x = call.input("x");
    const Feed feed(call.attrs, x.shape());
    const Tensor laidOut = feed.channelAxis() == 0 ? transposed(call, x, {2, 0, 1}) : x;
    Tensor values = castTo(call, feed.inChannelOrder(call, laidOut), DType::Float32);
    if (call.attrs.is("channels", "grey"))
        values = sumTo(call, combine(call, Multiply, values, feed.lumaWeights()), feed.shape());
    values = scaledBy(call, values, call.attrs.number("scale"));
    if (!feed.isAll("mean", 0))
        values = combine(call, Subtract, values, feed.perChannel(call.attrs.numbers("mean")));
    if (!feed.isAll("std", 1))
        values = combine(call, Divide, values, feed.perChannel(call.attrs.numbers("std")));
    if (!isFloat(call.result.dtype)) values = evaluate(call, Unary::Round, values);
    call.set(castTo(call, values, call.result.dtype).reshaped(call.result.shape));
}

std::optional<Tensor> normaliseGradient(Backward& back) {
    if (!isFloat(back.result().dtype())) return std::nullopt;
    const Feed feed(back.attrs, back.input("x").shape());
    Tensor slope = combine(back, Divide, back.incoming.reshaped(feed.shape()),
                           feed.perChannel(back.attrs.numbers("std")));
    slope = feed.inChannelOrder(back, scaledBy(back, slope, back.attrs.number("scale")));
    if (back.attrs.is("channels", "grey")) slope = combine(back, Multiply, slope, feed.lumaWeights());
    return feed.channelAxis() == 0 ? transposed(back, slope, {1, 2, 0}) : slope;
}

void explainNormalise(WhyContext& context) {
    const Attributes attrs = context.attrs();
    const Feed feed(attrs, context.input("x").shape());
    Shape at(context.at().end() - 3, context.at().end());
    if (feed.channelAxis() == 0) std::ranges::rotate(at, at.begin() + 1);
    const auto ofChannel = [&, channel = at[2]](std::string_view name) {
        const std::vector<double> numbers = attrs.numbers(name);
        return numbers[numbers.size() == 1 ? 0 : channel];
    };
    if (attrs.is("channels", "bgr")) at[2] = feed.channels() - 1 - at[2];
    const Link& pixel = context.answer.links.emplace_back(context.linkInput("pixel", "x", at));
    context.say("It is ({} × {:.6g} − {:.6g}) / {:.6g}, from {}.",
                attrs.is("channels", "grey") ? "its grey" : pixel.value, attrs.number("scale"),
                ofChannel("mean"), ofChannel("std"), pixel.element.text());
    if (attrs.is("channels", "bgr")) context.say("The channels are reversed, so blue comes first.");
}

Op normalise() {
    return {
        .name = "normalise",
        .title = "Normalise for a network",
        .group = "Image",
        .summary = "(pixel × scale − mean) / std, in a network's channel order, layout and dtype.",
        .details = "It is computed in float32. A scale such as 1/255 divides by 255, as programs do.",
        .ports = {{"x", "HWC, in RGB order."}},
        .attributes = {choiceAttribute("channels", "Channels", "rgb",
                                       {{"rgb", "RGB"}, {"bgr", "BGR"}, {"grey"}},
                                       "The order that the network was trained on."),
                       numberAttribute("scale", "Scale", 1.0, {-1e30, 1e30}, std::nullopt,
                                       "0.00392156862745098 brings 255 to 1."),
                       attributeOf(AttributeType::Numbers, "mean", "Mean", 0.0,
                                   "One number, or one for each channel in fed order."),
                       attributeOf(AttributeType::Numbers, "std", "Deviation", 1.0, "The same."),
                       rare(choiceAttribute("data_format", "Layout", "NCHW", {{"NCHW"}, {"NHWC"}},
                                            "Where the channels go.")),
                       rare(flagAttribute("batch_axis", "Add a batch axis", true,
                                          "The result starts with an axis of extent 1.")),
                       rare(choiceAttribute(
                           "to", "Dtype", "float32",
                           {{"float32"}, {"float16"}, {"float64"}, {"uint8"}, {"int8"}, {"int32"}, {"int64"}},
                           "Integers are rounded to the nearest."))},
        .infer = inferNormalise,
        .run = runNormalise,
        .gradient = normaliseGradient,
        .variesByDevice = true,
        .role = OpRole::Normalises,
        .why = {.explain = explainNormalise},
        .diagnose = {.notRules = {"to", "batch_axis"}, .clauses = {{"channels", "feeds the channels as {}"}}},
        .starter = {.stepName = "fed"},
    };
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.insert(ops.end(), {rgb(), normalise()});
}

} // namespace loupe::ops::feeding
