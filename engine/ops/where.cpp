#include "kernels/where.h"

#include "engine/op_api/declare.h"

namespace loupe {
namespace {

TensorSpec infer(const Attributes&, const InputSpecs& inputs) {
    const TensorSpec& condition = inputs.at("condition");
    if (condition.dtype == DType::String) fail("condition must be numeric, got string");
    return {DType::Int64, {unknownExtent, condition.rank()}};
}

void run(Call& call) {
    const Tensor mask = castTo(call, call.input("condition"), DType::Bool);
    const Found found = call.launcher.launch(whereKernel, WhereParams{mask.shape()}, mask);
    call.set({DType::Int64, {found.count, mask.rank()}, found.indices});
}

} // namespace

void declareWhere(std::vector<Op>& ops) {
    ops.push_back({
        .name = "where",
        .title = "Where",
        .group = "Main",
        .summary = "The indices of the elements that are not zero.",
        .details = "The result is int64 [count, rank], in row-major order. NaN counts; −0 does not.",
        .ports = {{"condition", "Any numeric dtype.", PortRole::Condition}},
        .likenesses = {{"tensorflow"}, {"tfjs"}, {"torch"}},
        .infer = infer,
        .run = run,
    });
}

} // namespace loupe
