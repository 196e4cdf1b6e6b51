#include "engine/op_api/rearrangement.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "engine/op_api/declare.h"

namespace loupe {
namespace {

std::vector<Index> orderOf(const Attributes& attrs, int rank) {
    std::vector<Index> plain(rank);
    std::iota(plain.begin(), plain.end(), 0);
    if (!attrs.has("permute_axes")) return plain;
    std::vector<Index> order = attrs.integers("permute_axes");
    if (!std::ranges::is_permutation(order, plain)) {
        fail("permute_axes must list each of the result's {} once, got {}", counted(rank, "axis", "axes"),
             settingText(attrs.at("permute_axes")));
    }
    return order;
}

std::optional<std::size_t> reversedAxis(const Attributes& attrs, int rank) {
    if (!attrs.has("reverse_axis")) return std::nullopt;
    return within("reverse_axis", [&] { return checkedAxis(attrs.integer("reverse_axis"), rank); });
}

Tensor reversed(const Invocation& call, const Tensor& x) {
    const auto axis = reversedAxis(call.attrs, x.rank());
    return axis ? slicedAlong(call, x, *axis, {x.shape()[*axis] - 1, x.shape()[*axis], -1}) : x;
}

/// Returns a shape or an index, with its axes put back.
Shape unpermuted(const Attributes& attrs, const Shape& values) {
    const std::vector<Index> order = orderOf(attrs, static_cast<int>(values.size()));
    Shape before(values.size());
    for (std::size_t axis = 0; axis < values.size(); ++axis) before[order[axis]] = values[axis];
    return before;
}

} // namespace

void addRearrangement(Op& op) {
    op.attributes.push_back(
        rare(integerAttribute("reverse_axis", "Reverse an axis", Unset{"none"}, {-maxRank, maxRank - 1},
                              "The main output runs backwards along this axis: -1 turns RGB into BGR.")));
    op.attributes.push_back(rare(integersAttribute(
        "permute_axes", "Reorder the axes", Unset{"as they are"}, {0, maxRank - 1}, {},
        "Then it is transposed: [2, 0, 1] turns HWC into CHW. Extra outputs keep their order.")));

    op.diagnose.clauses.insert(
        {{"reverse_axis", "has axis {} reversed"}, {"permute_axes", "has its axes in the order {}"}});

    op.infer = [infer = op.infer](const Attributes& attrs, const InputSpecs& inputs) {
        const TensorSpec plain = infer(attrs, inputs);
        reversedAxis(attrs, plain.rank());
        TensorSpec result{plain.dtype};
        for (const Index axis : orderOf(attrs, plain.rank())) result.shape.push_back(plain.shape[axis]);
        return result;
    };
    op.run = [run = op.run, extras = namesOf(op.extraOutputs)](Call& call) {
        if (!rearranges(call.attrs.all())) return run(call);
        std::set<std::string> wanted;
        for (const std::string& output : extras) {
            if (call.wants(output)) wanted.insert(output);
        }
        Call plain(call, {call.result.dtype, unpermuted(call.attrs, call.result.shape)}, wanted,
                   call.history);
        run(plain);
        call.outputs = plain.outputs;
        call.set(
            transposed(call, reversed(call, plain.outputs.at("")), orderOf(call.attrs, call.result.rank())));
    };
    op.gradient = [gradient = op.gradient](Backward& back) {
        if (!rearranges(back.attrs.all())) return gradient(back);
        Shape axes(back.incoming.rank());
        std::iota(axes.begin(), axes.end(), 0);
        Backward plain(back, back.results(), back.output,
                       reversed(back, transposed(back, back.incoming, unpermuted(back.attrs, axes))),
                       back.port);
        return gradient(plain);
    };
}

bool rearranges(const Settings& attrs) {
    return attrs.contains("reverse_axis") || attrs.contains("permute_axes");
}

Settings withoutRearrangement(Settings attrs) {
    attrs.erase("reverse_axis");
    attrs.erase("permute_axes");
    return attrs;
}

Shape indexBeforeRearranging(const Attributes& attrs, const Shape& shape, const Shape& at) {
    Shape before = unpermuted(attrs, at);
    if (const auto axis = reversedAxis(attrs, static_cast<int>(at.size())))
        before[*axis] = unpermuted(attrs, shape)[*axis] - 1 - before[*axis];
    return before;
}

} // namespace loupe
