#include <numeric>

#include "engine/export/scripts/dialect.h"
#include "engine/ops/top_k/hooks.h"
#include "engine/ops/top_k/ranking.h"
#include "engine/tensor/statistics.h"

namespace loupe::ops::top_k {
namespace {

using namespace scripts;

/// Returns x in reverse order of size. It is its own inverse, and unlike negating an integer it cannot
/// overflow.
Value mirrored(const Dialect& dialect, const Value& x) {
    if (isFloat(x.spec.dtype)) return {dialect.call(dialect.pick("negative", "", "neg"), {x.text}), x.spec};
    return {dialect.writer.isJavaScript() ? dialect.call("sub", {R"(tf.scalar(-1, "int32"))", x.text})
                                          : dialect.call("bitwise.invert", {x.text}),
            x.spec};
}

/// TensorFlow and TF.js take only the largest, and only along the last axis.
Value alongLastAxis(const Dialect& dialect, Value x, const Ranking& ranking) {
    Shape swapped(x.spec.rank());
    std::iota(swapped.begin(), swapped.end(), 0);
    std::swap(swapped[ranking.axis], swapped.back());
    const bool swaps = ranking.axis + 1 < swapped.size();
    if (swaps) x = dialect.transpose(x, swapped);
    if (!ranking.largest) x = mirrored(dialect, x);
    x.text =
        dialect.call(dialect.pick("math.top_k", "", "topk"), {x.text, std::to_string(ranking.k)}) + ".values";
    x.spec.shape.back() = ranking.k;
    if (!ranking.largest) x = mirrored(dialect, x);
    return swaps ? dialect.transpose(x, swapped) : x;
}

void noteNans(Writer& writer, const Step& step) {
    if (statisticsOf(writer.atPort(step, "x")).nans > 0)
        writer.note(fmt::format("{} gives NaN no fixed place in top_k, and x holds some.", writer.title()));
}

/// Returns `dtype` if the framework ranks it, and otherwise a wider one that it does.
DType dtypeToRank(const Writer& writer, const Step& step, DType dtype) {
    if (!opOf(step).findFramework(writer.framework)->lacksInput(dtype)) return dtype;
    if (dtype == DType::UInt64) fail("{} has no top_k of uint64, and no dtype that holds it", writer.title());
    return isFloat(dtype) ? DType::Float32 : DType::Int64;
}

void writeOnnx(Writer& writer, const Step& step) {
    const Tensor& x = writer.atPort(step, "x");
    const DType dtype = dtypeToRank(writer, step, x.dtype());
    const Ranking ranking = rankingOf(writer.rulesFor(step, {"k", "axis", "largest"}), dtype, x.shape());
    noteNans(writer, step);
    writer.import("import onnxruntime as ort\nfrom onnx import helper");
    writer.data("x", x);
    writer.add(fmt::format(R"(feed = {{"x": x.astype("{}"), "k": np.array([{}], "int64")}}
node = helper.make_node("TopK", list(feed), ["values", "indices"], axis={}, largest={:d})
inputs = [helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
          for name, value in feed.items()]
graph = helper.make_graph([node], "top_k", inputs, [helper.make_empty_tensor_value_info("values")])
model = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 11)])
theirs = ort.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"]).run(None, feed)[0])",
                           nameOf(dtype), ranking.k, ranking.axis, ranking.largest));
}

std::string expression(Dialect& dialect, const StepCall& call) {
    Writer& writer = dialect.writer;
    if (dialect.differentiates && writer.isJavaScript()) fail("TF.js has no gradient for topk");
    // A bool cannot be negated, so it is ranked as an integer.
    const DType dtype =
        call.result.dtype == DType::Bool ? DType::Int32 : dtypeToRank(writer, call.step, call.result.dtype);
    const Value x = dialect.cast(call.operand("x"), dtype);
    const Ranking ranking =
        rankingOf(writer.rulesFor(call.step, {"k", "axis", "largest"}), dtype, x.spec.shape);
    if (!writer.is("torch")) {
        noteNans(writer, call.step);
        return dialect.cast(alongLastAxis(dialect, x, ranking), call.result.dtype).text;
    }
    if (dialect.differentiates)
        writer.note("At a tie in top_k, PyTorch may send the gradient to another element.");
    const std::string pair =
        dialect.call("topk", {x.text, std::to_string(ranking.k), fmt::format("dim={}", ranking.axis),
                              ranking.largest ? "largest=True" : "largest=False"});
    return dialect.cast({pair + ".values", {dtype, call.result.shape}}, call.result.dtype).text;
}

} // namespace

ScriptHooks scriptHooks() {
    return {.expression = expression, .write = writeOnnx};
}

} // namespace loupe::ops::top_k
