#include <algorithm>
#include <numeric>

#include "engine/analysis/explain/why_context.h"
#include "engine/analysis/shrink/axis_links.h"
#include "engine/edit/starters.h"
#include "engine/export/scripts/dialect.h"
#include "engine/op_api/declare.h"

namespace loupe::ops::split {
namespace {

constexpr std::size_t mostParts = 1024;

std::string outputFor(std::size_t part) {
    return fmt::format("part{}", part + 1);
}

void extendSignature(const Attributes& attrs, Signature& signature) {
    const std::size_t count = attrs.has("sizes") ? std::min(attrs.integers("sizes").size(), mostParts) : 2;
    for (std::size_t part = 0; part < count; ++part)
        signature.extraOutputs.push_back({outputFor(part), fmt::format("Part {} of x.", part + 1), true});
}

/// This says where each part lies in x.
struct Parts {
    std::size_t axis = 0;
    Shape sizes;

    /// Throws Error unless the sizes fill the axis.
    Parts(const Attributes& attrs, const Shape& shape)
        : axis(checkedAxis(attrs.integer("axis"), static_cast<int>(shape.size()))) {
        const Index extent = shape[axis];
        sizes = attrs.has("sizes") ? attrs.integers("sizes") : Shape{divideUp(extent, 2), extent / 2};
        if (sizes.empty() || sizes.size() > mostParts)
            fail("sizes must have from 1 to {} entries, got {}", grouped(mostParts),
                 grouped(std::ssize(sizes)));
        if (std::ranges::count(sizes, -1) > 1)
            fail("sizes may hold one -1, got {}", settingText(attrs.at("sizes")));
        if (const auto rest = std::ranges::find(sizes, -1); rest != sizes.end())
            *rest = std::max<Index>(0, extent - 1 - std::reduce(sizes.begin(), sizes.end()));
        if (std::reduce(sizes.begin(), sizes.end()) != extent)
            fail("sizes must add up to the {} of axis {}, got {}", counted(extent, "entry", "entries"), axis,
                 settingText(attrs.at("sizes")));
    }

    /// The main output is the first part.
    static std::size_t numberOf(const std::string& output) {
        return output.empty() ? 0 : std::stoul(output.substr(std::string_view("part").size())) - 1;
    }

    Slice sliceOf(std::size_t part) const {
        return {std::reduce(sizes.begin(), sizes.begin() + part), sizes[part]};
    }
};

TensorSpec infer(const Attributes& attrs, const InputSpecs& inputs) {
    TensorSpec result = inputs.at("x");
    const Parts parts(attrs, result.shape);
    result.shape[parts.axis] = parts.sizes[0];
    return result;
}

void run(Call& call) {
    const Tensor& x = call.input("x");
    const Parts parts(call.attrs, x.shape());
    for (std::size_t part = 0; part < parts.sizes.size(); ++part) {
        if (part == 0 || call.wants(outputFor(part)))
            call.set(outputFor(part), slicedAlong(call, x, parts.axis, parts.sliceOf(part)));
    }
    call.set(call.outputs.at(outputFor(0)));
}

Tensor gradient(Backward& back) {
    const Shape& shape = back.input("x").shape();
    const Parts parts(back.attrs, shape);
    const Slice slice = parts.sliceOf(Parts::numberOf(back.output));
    // An empty tensor may have an axis of any length.
    checkedBytes(DType::Int64, {slice.count});
    std::vector<Index> taken(slice.count);
    std::iota(taken.begin(), taken.end(), slice.first);
    return scattered(back, back.incoming, shape, parts.axis, indexTensor(taken));
}

void explainSource(WhyContext& context) {
    const Parts parts(context.attrs(), context.input("x").shape());
    const std::size_t part = Parts::numberOf(context.answer.element.tensor.output);
    const Index first = parts.sliceOf(part).first;
    Shape at = context.at();
    at[parts.axis] += first;
    const Link& source = context.answer.links.emplace_back(context.linkInput("source", "x", at));
    context.say("It is a copy of {}, since part {} of {} starts at {} on axis {}.", source.element.text(),
                part + 1, parts.sizes.size(), first, parts.axis);
}

/// The split axis is left whole, since a cut would move entries from one part to another.
void linkAxes(AxisLinks& links, const Step& step) {
    const Reference& x = step.inputs.at("x");
    const Parts parts(attributesOf(step), links.shapeOf(x));
    Words outputs = namesOf(signatureOf(step).extraOutputs);
    outputs.emplace_back();
    for (const std::string& output : outputs) {
        for (Index axis = 0; axis < links.rankOf(x); ++axis)
            links.join({x, axis}, {{step.name, output}, axis});
    }
    links.fixed.emplace_back(x, static_cast<Index>(parts.axis));
}

std::string expression(scripts::Dialect& dialect, const scripts::StepCall& call) {
    const scripts::Value x = dialect.cast(call.operand("x"), call.result.dtype);
    const Parts parts(dialect.writer.rulesFor(call.step, {"axis", "sizes"}), x.spec.shape);
    return fmt::format(
        "{}[{}]", dialect.call("split", {x.text, scripts::listText(parts.sizes), std::to_string(parts.axis)}),
        Parts::numberOf(call.output));
}

/// Splits the longest axis, so that both halves hold something.
void prepare(Starter& starter, Step& step, const Reference& source) {
    const std::optional<TensorSpec> x = starter.specAt(source);
    if (x && x->rank() > 0) step.attrs["axis"] = Index{std::ranges::max_element(x->shape) - x->shape.begin()};
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.push_back({
        .name = "split",
        .title = "Split",
        .group = "Shape and indexing",
        .summary = "Cuts x into parts along an axis.",
        .details =
            "The step has an output for each part, named `.part1`, `.part2` and so on, and gradients pass "
            "through all of them. Its main output is the first part.",
        .ports = {{"x", "Any tensor with at least one axis."}},
        .attributes = {integerAttribute("axis", "Axis", 0, {-maxRank, maxRank - 1},
                                        "The axis to cut. Negative counts from the end."),
                       integersAttribute(
                           "sizes", "Sizes", Unset{"two halves"}, {-1, maxElements}, {},
                           "The extent of each part. One may be -1, for whatever is left. Of two "
                           "unequal halves, the first is the larger.")},
        .frameworks = {{"tensorflow"}, {"tfjs"}, {"torch"}},
        .extendSignature = extendSignature,
        .infer = infer,
        .run = run,
        .gradient = gradient,
        .why = {.explain = explainSource},
        .shrink = {.linkAxes = linkAxes},
        .script = {.expression = expression},
        .starter = {.stepName = "parts", .prepare = prepare},
    });
}

} // namespace loupe::ops::split
