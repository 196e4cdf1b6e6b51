#include <algorithm>
#include <cmath>

#include "engine/export/scripts/writer.h"
#include "engine/ops/nms/hooks.h"

// Each framework gives a function nms(boxes, scores) for one class. The script calls it as often as needed.
namespace loupe::ops::nms {
namespace {

using namespace scripts;

struct Problem {
    Writer& writer;
    Attributes attrs;
    bool batched = false;
    bool hasClasses = false;

    std::string number(std::string_view name) const {
        return numberText(writer.language(), attrs.has(name) ? attrs.number(name) : -INFINITY);
    }
    std::string limit(std::string_view otherwise) const {
        return attrs.has("max_output_size")
                   ? std::to_string(std::min(attrs.integer("max_output_size"), maxElements))
                   : std::string(otherwise);
    }
    std::string cut() const { return attrs.has("max_output_size") ? "[:" + limit("") + ']' : ""; }
    bool soft() const { return attrs.number("soft_nms_sigma") > 0; }
};

std::string tensorFlowBody(const Problem& p) {
    p.writer.import("import tensorflow as tf");
    return fmt::format(R"(    return tf.image.non_max_suppression{}(
        boxes, scores, max_output_size={}, iou_threshold={}, score_threshold={}{}){}.numpy())",
                       p.soft() ? "_with_scores" : "", p.limit("len(scores)"), p.number("iou_threshold"),
                       p.number("score_threshold"),
                       p.soft() ? ", soft_nms_sigma=" + p.number("soft_nms_sigma") : "",
                       p.soft() ? "[0]" : "");
}

std::string torchBody(const Problem& p) {
    p.writer.import("import torch\nimport torchvision");
    const auto call = [&](std::string_view chosen) {
        return fmt::format(
            "torchvision.ops.nms(torch.tensor(boxes{0}), torch.tensor(scores{0}), {1}).numpy(){2}", chosen,
            p.number("iou_threshold"), p.cut());
    };
    if (!p.attrs.has("score_threshold") && !p.attrs.has("max_candidates")) return "    return " + call("");
    std::string text = p.attrs.has("score_threshold")
                           ? fmt::format("    rest = np.flatnonzero(scores.astype(\"float64\") > {})\n",
                                         p.number("score_threshold"))
                           : "    rest = np.arange(len(scores))\n";
    if (p.attrs.has("max_candidates"))
        text += fmt::format("    rest = rest[np.argsort(-scores[rest], kind=\"stable\")[:{}]]\n",
                            p.attrs.integer("max_candidates"));
    return text + "    return rest[" + call("[rest]") + ']';
}

std::string onnxBody(const Problem& p) {
    p.writer.import("import onnxruntime as ort\nfrom onnx import TensorProto, helper");
    return fmt::format(R"(    feed = {{"boxes": boxes{}, "scores": scores{}, "most": np.array([{}], "int64"),
            "iou": np.array([{}], "float32"){}}}
    inputs = [helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), None)
              for name, value in feed.items()]
    graph = helper.make_graph([helper.make_node("NonMaxSuppression", list(feed), ["kept"])], "nms", inputs,
                              [helper.make_tensor_value_info("kept", TensorProto.INT64, None)])
    model = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 11)])
    session = ort.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    return session.run(None, feed)[0]{})",
                       p.batched ? "" : "[None]", p.batched ? "" : "[None, None]", p.limit("scores.size"),
                       p.number("iou_threshold"),
                       p.attrs.has("score_threshold")
                           ? R"(, "score": np.array([)" + p.number("score_threshold") + R"(], "float32"))"
                           : "",
                       p.batched ? "" : "[:, 2]");
}

std::string openCvBody(const Problem& p, const Tensor& scores) {
    p.writer.import("import cv2");
    const double threshold = p.attrs.has("score_threshold") ? p.attrs.number("score_threshold") : -INFINITY;
    for (Index i = 0; i < scores.size() && threshold < 0; ++i) {
        if (scores.number(i) <= 0)
            p.writer.note("OpenCV drops scores that are not above 0, and there are some.");
    }
    return fmt::format(
        R"(    corners = boxes.astype("float64")
    rects = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])
    kept = cv2.dnn.NMSBoxes(rects.tolist(), scores.tolist(), {}, {}{})
    return np.array(kept, "int64").reshape(-1){})",
        numberText(p.writer.language(), std::max(threshold, 0.0)), p.number("iou_threshold"),
        p.attrs.has("max_candidates") ? fmt::format(", top_k={}", p.attrs.integer("max_candidates")) : "",
        p.cut());
}

void writePython(const Problem& p, const Step& step) {
    Writer& writer = p.writer;
    for (const char* port : {"boxes", "scores"}) {
        const DType dtype = writer.atPort(step, port).dtype();
        if (dtype != DType::Float32) writer.add(fmt::format("{0} = {0}.astype(\"float32\")", port));
    }
    if (p.attrs.is("box_format", "xywh"))
        writer.add("boxes = np.concatenate([boxes[..., :2], boxes[..., :2] + boxes[..., 2:]], -1)");
    if (p.attrs.is("box_format", "cxcywh"))
        writer.add(
            "boxes = np.concatenate([boxes[..., :2] - boxes[..., 2:] / 2, boxes[..., :2] + boxes[..., 2:] / "
            "2], -1)");
    const bool offset = p.hasClasses && p.attrs.has("class_offset");
    if (offset)
        writer.add(fmt::format("boxes = boxes + classes.astype(\"float32\")[:, None] * {}",
                               p.number("class_offset")));

    writer.add("\ndef nms(boxes, scores):");
    writer.add(writer.is("tensorflow")    ? tensorFlowBody(p)
               : writer.is("onnxruntime") ? onnxBody(p)
               : writer.is("opencv")      ? openCvBody(p, writer.atPort(step, "scores"))
                                          : torchBody(p));
    writer.add("\n");
    if (p.batched && !writer.is("onnxruntime")) {
        writer.add(
            R"(rows = [(b, c, i) for b, c in np.ndindex(scores.shape[:2]) for i in nms(boxes[b], scores[b, c])]
theirs = np.array(rows, "int64").reshape(-1, 3))");
    } else if (p.hasClasses && !offset) {
        writer.add(fmt::format(R"(groups = [np.flatnonzero(classes == c) for c in np.unique(classes)]
kept = np.array([i for group in groups for i in group[nms(boxes[group], scores[group])]], "int64")
theirs = kept[np.lexsort((kept, -scores[kept], ~np.isnan(scores[kept])))]{})",
                               p.cut()));
    } else {
        writer.add("theirs = nms(boxes, scores)");
    }
    if (p.attrs.flag("pad_to_max_output_size"))
        writer.add(fmt::format("theirs = np.pad(theirs, (0, {} - len(theirs)))", p.limit("")));
}

void writeJavaScript(const Problem& p) {
    Writer& writer = p.writer;
    writer.add("function nms(boxes, scores) {\n  if (scores.size === 0) return [];");
    if (p.attrs.is("box_format", "xywh") || p.attrs.is("box_format", "cxcywh")) {
        writer.add("  const [at, size] = tf.split(boxes, 2, 1);");
        writer.add(p.attrs.is("box_format", "xywh")
                       ? "  boxes = tf.concat([at, at.add(size)], 1);"
                       : "  boxes = tf.concat([at.sub(size.div(2)), at.add(size.div(2))], 1);");
    }
    writer.add(
        fmt::format("  return tf.image.nonMaxSuppression{}(boxes.toFloat(), scores.toFloat(), {}, {}, "
                    "{}{}){}.arraySync();\n}}\n",
                    p.soft() ? "WithScore" : "", p.limit("scores.size"), p.number("iou_threshold"),
                    p.number("score_threshold"), p.soft() ? ", " + p.number("soft_nms_sigma") : "",
                    p.soft() ? ".selectedIndices" : ""));
    if (p.batched) {
        return writer.add(R"(const rows = tf.unstack(scores).flatMap((image, b) =>
  tf.unstack(image).flatMap((row, c) => nms(tf.unstack(boxes)[b], row).map((i) => [b, c, i])));
const theirs = tf.tensor(rows.flat(), [rows.length, 3], "int32");)");
    }
    writer.add(!p.hasClasses ? "const kept = nms(boxes, scores);"
                             : fmt::format(R"(const label = classes.arraySync(), score = scores.arraySync();
const kept = [...new Set(label)].flatMap((c) => {{
  const group = [...label.keys()].filter((i) => label[i] === c);
  return nms(tf.gather(boxes, group), tf.gather(scores, group)).map((i) => group[i]);
}}).sort((i, j) => score[j] - score[i] || i - j).slice(0, {});)",
                                           p.limit("label.length")));
    if (p.attrs.flag("pad_to_max_output_size"))
        writer.add(fmt::format("while (kept.length < {}) kept.push(0);", p.limit("")));
    writer.add("const theirs = tf.tensor1d(kept, \"int32\");");
}

void writeNms(Writer& writer, const Step& step) {
    Words passed{"iou_threshold", "score_threshold",        "max_output_size",
                 "box_format",    "pad_to_max_output_size", "ignore_classes"};
    const bool torch = writer.is("torch") || writer.is("ultralytics");
    const Attributes own = opOf(step).resolve(step.attrs, step.like);
    const bool hasClasses = step.inputs.contains("classes") && !own.flag("ignore_classes");
    if (writer.is("tensorflow") || writer.isJavaScript()) passed.emplace_back("soft_nms_sigma");
    if (!writer.isJavaScript()) passed.emplace_back("class_offset");
    // Class by class, a cap would count each on its own.
    if ((torch || writer.is("opencv")) && (!hasClasses || own.has("class_offset")))
        passed.emplace_back("max_candidates");
    const Problem problem{writer, writer.rulesFor(step, passed), writer.atPort(step, "boxes").rank() == 3,
                          hasClasses};

    if (writer.is("ultralytics"))
        writer.note("The script follows Ultralytics' source, and calls only torchvision.");
    if (problem.soft() && hasClasses)
        writer.note(
            "The script merges the classes by their first scores, and the step by their decayed ones.");
    for (const char* port : {"boxes", "scores"}) writer.data(port, writer.atPort(step, port));
    if (hasClasses) {
        const Tensor& classes = writer.atPort(step, "classes");
        std::vector<double> whole;
        for (Index i = 0; i < classes.size(); ++i)
            whole.push_back(std::isfinite(classes.number(i)) ? std::trunc(classes.number(i)) : 0);
        writer.data("classes", Tensor::ofNumbers(writer.isJavaScript() ? DType::Int32 : DType::Int64,
                                                 classes.shape(), whole));
    }
    writer.isJavaScript() ? writeJavaScript(problem) : writePython(problem, step);
}

} // namespace

ScriptHooks scriptHooks() {
    return {.write = writeNms};
}

} // namespace loupe::ops::nms
