#include <cmath>

#include "engine/analysis/findings/inspection.h"
#include "engine/op_api/rearrangement.h"
#include "engine/op_api/tensor_math.h"
#include "engine/ops/select/hooks.h"

namespace loupe::ops::select {
namespace {

void inspectBranch(const Inspection& in, const std::string& port) {
    const Tensor& branch = in.input(port);
    // A constant such as -inf is put there on purpose, to mask.
    const bool isConstant = branch.size() == 1 && in.experiment.findInput(in.step.inputs.at(port).name);
    if (!isFloat(branch.dtype()) || isConstant) return;
    std::vector<Index> notFinite;
    in.forEach(branch, [&](Index i, double value) {
        if (!std::isfinite(value)) notFinite.push_back(i);
    });
    if (notFinite.empty()) return;

    const Tensor tookX = in.rerun("branch");
    const Buffer flags = Buffer::zeros(branch.size());
    for (const Index i : notFinite) flags.as<bool>()[i] = true;
    const Experiment spread{
        .inputs = {{"strays", {.literal = Tensor(DType::Bool, branch.shape(), flags)}},
                   {"took", {.literal = tookX}}},
        .steps = {{"other", "logical_not", {{"x", {"took"}}}},
                  {"hit", "logical_and", {{"x", {"strays"}}, {"y", {port == "x" ? "other" : "took"}}}}}};
    Hits hits;
    in.forEach(
        requireTensor(spread, in.executor.run({spread, {.threads = in.settings.threads}, {{"hit"}}}, in.stop),
                      {"hit"}),
        [&](Index i, double hit) {
            if (hit != 0) hits.add(i);
        });
    if (!hits) return;
    DetailedFinding& finding =
        in.raise("select-nan-not-taken", hits,
                 fmt::format("{} is NaN or infinite at {} where it is not taken. The result is clean, but a "
                             "gradient through it can be NaN.",
                             in.step.inputs.at(port).text(), counted(hits.count, "element")));
    if (rearranges(in.step.attrs)) finding.tensor.output = "branch";
}

void inspectBroadcast(const Inspection& in) {
    const Tensor& condition = in.input("condition");
    const Shape shape = broadcastShape({in.input("x").shape(), in.input("y").shape()}).value();
    if (in.step.attrs.contains("broadcast") || condition.rank() != 1 || shape.size() < 2 ||
        shape[0] != condition.size() || shape.back() != condition.size())
        return;
    Index taken = 0;
    in.forEach(condition, [&](Index, double value) { taken += value != 0 ? 1 : 0; });
    if (taken == 0 || taken == condition.size()) return;
    DetailedFinding& finding =
        in.raise("select-ambiguous-broadcast", {condition.size()},
                 fmt::format("The condition's {} entries fit both the first and the last axis. Here they "
                             "pick along the last, as in NumPy; TensorFlow 1 picked rows.",
                             grouped(condition.size())));
    finding.tensor = in.step.inputs.at("condition");
    finding.fix = in.fix("Pick rows", "broadcast", "rows");
}

void inspectSelect(const Inspection& in) {
    inspectBranch(in, "x");
    inspectBranch(in, "y");
    inspectBroadcast(in);
}

} // namespace

FindingHooks findingHooks() {
    return {.inspect = inspectSelect};
}

} // namespace loupe::ops::select
