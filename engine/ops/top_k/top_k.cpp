#include <algorithm>

#include "engine/analysis/shrink/axis_links.h"
#include "engine/edit/starters.h"
#include "engine/graph/steps.h"
#include "engine/op_api/declare.h"
#include "engine/op_api/gate.h"
#include "engine/ops/top_k/hooks.h"
#include "engine/ops/top_k/ranking.h"

namespace loupe::ops::top_k {
namespace {

TensorSpec infer(const Attributes& attrs, const InputSpecs& inputs) {
    TensorSpec result = realInput(inputs, "x");
    const Ranking ranking = rankingOf(attrs, result.dtype, result.shape);
    result.shape[ranking.axis] = ranking.k;
    return result;
}

/// Returns the flat index in x of each element of the result.
Tensor placesInX(const Invocation& call, const Tensor& indices) {
    const Tensor& x = call.input("x");
    const Ranking ranking = rankingOf(call.attrs, x.dtype(), x.shape());
    const Tensor onHost = call.launcher.onHost(indices);
    const auto entries = onHost.values<Index>();
    std::vector<Index> places(indices.size());
    for (Index i = 0; i < std::ssize(places); ++i) {
        const Index line = i / (ranking.k * ranking.inner) * ranking.inner + i % ranking.inner;
        places[i] = ranking.placeOf(line, entries[i]);
    }
    return indexTensor(places);
}

void run(Call& call) {
    const Tensor& x = call.input("x");
    const Tensor ranked = castTo(call, x, rankedDTypeOf(x.dtype()));
    const Tensor indices(
        DType::Int64, call.result.shape,
        call.launcher.launch(topKKernel, rankingOf(call.attrs, ranked.dtype(), x.shape()), ranked));
    call.set("indices", indices);
    // The values are picked from x itself, so that they keep their very bits.
    call.set(gathered(call, x.reshaped({x.size()}), 0, placesInX(call, indices)).reshaped(call.result.shape));
}

Tensor gradient(Backward& back) {
    const Tensor& x = back.input("x");
    return scattered(back, back.incoming.reshaped({back.incoming.size()}), {x.size()}, 0,
                     placesInX(back, back.result("indices")))
        .reshaped(x.shape());
}

/// The ranked axis of x may be cut down to k, but that of the result is k whatever x holds.
void linkAxes(AxisLinks& links, const Step& step) {
    const Reference& x = step.inputs.at("x");
    const auto ranked = static_cast<Index>(rankingOf(attributesOf(step), {}, links.shapeOf(x)).axis);
    for (const Reference& output : {Reference{step.name}, Reference{step.name, "indices"}}) {
        links.fixed.emplace_back(output, ranked);
        for (Index axis = 0; axis < links.rankOf(x); ++axis) {
            if (axis != ranked) links.join({x, axis}, {output, axis});
        }
    }
}

/// Takes a few along the last axis that has more than a few, which in an image is not its channels.
void prepare(Starter& starter, Step& step, const Reference& source) {
    constexpr Index few = 5;
    const std::optional<TensorSpec> x = starter.specAt(source);
    if (!x || x->rank() == 0) return;
    const Shape& shape = x->shape;
    const auto longAxis =
        std::find_if(shape.rbegin(), shape.rend(), [](Index extent) { return extent > few; });
    const bool found = longAxis != shape.rend();
    step.attrs["k"] = found ? few : std::min<Index>(1, shape.back());
    if (found && longAxis != shape.rbegin()) step.attrs["axis"] = Index{shape.rbegin() - longAxis - 1};
}

std::vector<Gate> gatesOf(const Experiment&, const Step& step) {
    if (step.inputs.contains("k")) return {};
    const auto k = static_cast<double>(attributesOf(step).integer("k"));
    return {{Gate::Kind::Limit, step.name + ".k", "top-k limit", k, 10 * k}};
}

std::vector<FrameworkRules> frameworks() {
    using enum DType;
    return {
        {"onnxruntime",
         {},
         dtypesOtherThan({Int32, Int64, Float16, Float32, Float64}),
         "It gives NaN no fixed place, which is not reproduced."},
        {"tensorflow",
         {},
         {Bool, Float8E4M3, Float8E5M2},
         "It gives NaN no fixed place, which is not reproduced."},
        {"torch",
         {},
         {Bool, UInt16, UInt32, UInt64, Float8E4M3, Float8E5M2},
         "It takes equal values in no fixed order, so its indices may differ at a tie."},
        {"tfjs",
         {},
         dtypesOtherThan({Bool, Int32, Float32}),
         "It gives NaN and equal infinities no fixed place, which is not reproduced."},
    };
}

} // namespace

void declare(std::vector<Op>& ops) {
    ops.push_back({
        .name = "top_k",
        .title = "Top k",
        .group = "Reduction",
        .summary = "The k largest values along an axis, largest first.",
        .details =
            "Of equal values, the one with the lower index goes first, and −0 equals 0. NaN counts as larger "
            "than every number, as in PyTorch. The result is always sorted, which is also a right answer "
            "where a framework is told `sorted=False`. The gradient goes to the elements that were taken. "
            "The ranking runs on the host.",
        .ports = {{"x", "Bool, an integer or a float, with at least one axis."}},
        .attributes = {wirable(integerAttribute("k", "How many", 1, {0},
                                                "More than the axis has is an error, as in the frameworks.")),
                       integerAttribute("axis", "Axis", -1, {-maxRank, maxRank - 1},
                                        "The axis to rank along. Negative counts from the end."),
                       flagAttribute("largest", "Take the largest", true,
                                     "Otherwise it takes the smallest, smallest first.")},
        .extraOutputs = {{.name = "indices",
                          .help = "int64: where each value lies along the axis.",
                          .neededForGradient = true}},
        .frameworks = frameworks(),
        .infer = infer,
        .run = run,
        .gradient = gradient,
        .why = whyHooks(),
        .diagnose = {.clauses = {{"largest=true", "takes the largest values"},
                                 {"largest=false", "takes the smallest values"}}},
        .shrink = {.linkAxes = linkAxes},
        .script = scriptHooks(),
        .starter = {.stepName = "best", .prepare = prepare},
        .gates = {.list = gatesOf, .changesShape = true},
    });
}

} // namespace loupe::ops::top_k
