#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/boxes/resolve.h"
#include "engine/export/scripts/writer.h"
#include "engine/ops/nms/hooks.h"
#include "engine/ops/nms/rules.h"

// Each framework gives a function nms(boxes, scores), which makes the call that its users make. The script
// calls it for each class, unless the framework has a call that takes classes too.
namespace loupe::ops::nms {
namespace {

using namespace scripts;

struct Problem {
    Writer& writer;
    const Step& step;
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
    bool soft() const { return methodOf(attrs) == Method::Soft; }
    bool turned() const { return attrs.is("box_format", "cxcywha"); }
    DType dtypeAt(const std::string& port) const { return writer.atPort(step, port).dtype(); }
    /// The function takes classes as well.
    bool takesClasses() const {
        return hasClasses && !attrs.has("class_offset") && !attrs.is("classes_apart_by", "label");
    }
    bool padsItself() const {
        return attrs.flag("pad_to_max_output_size") && writer.is("tensorflow") && !hasClasses;
    }
};

std::string tensorFlowBody(const Problem& p) {
    p.writer.import("import tensorflow as tf");
    const std::string arguments =
        fmt::format("max_output_size={}, iou_threshold={}, score_threshold={}", p.limit("len(scores)"),
                    p.number("iou_threshold"), p.number("score_threshold"));
    if (p.step.like == "tensorflow_padded") {
        return fmt::format(R"(    kept, count = tf.image.non_max_suppression_padded(
        boxes, scores, {}, pad_to_max_output_size=True)
    return kept.numpy(){})",
                           arguments, p.padsItself() ? "" : "[:count]");
    }
    if (p.padsItself()) {
        return fmt::format(R"(    return tf.raw_ops.NonMaxSuppressionV5(
        boxes=boxes, scores=scores, {},
        soft_nms_sigma={}, pad_to_max_output_size=True)[0].numpy())",
                           arguments, p.number("soft_nms_sigma"));
    }
    return fmt::format("    return tf.image.non_max_suppression{}(\n        boxes, scores, {}{}){}.numpy()",
                       p.soft() ? "_with_scores" : "", arguments,
                       p.soft() ? ", soft_nms_sigma=" + p.number("soft_nms_sigma") : "",
                       p.soft() ? "[0]" : "");
}

std::string torchCall(const Problem& p) {
    const std::string threshold = p.number("iou_threshold");
    if (p.writer.is("mmcv")) {
        p.writer.import("import mmcv.ops");
        return fmt::format("mmcv.ops.{}(boxes, scores, {})[1] if len(rest) else []",
                           p.turned() ? "nms_rotated" : "nms", threshold);
    }
    if (p.turned()) {
        p.writer.import(
            "from ultralytics.utils.metrics import batch_probiou\nfrom ultralytics.utils.nms import "
            "TorchNMS");
        p.writer.alsoNeeds = " ultralytics";
        return fmt::format("TorchNMS.fast_nms(boxes, scores, {}, iou_func=batch_probiou)", threshold);
    }
    p.writer.import("import torchvision");
    if (p.writer.is("ultralytics"))
        p.writer.note("The script follows Ultralytics' source, and calls only torchvision.");
    return p.takesClasses()
               ? fmt::format("torchvision.ops.batched_nms(boxes, scores, torch.tensor(classes)[rest], {})",
                             threshold)
               : fmt::format("torchvision.ops.nms(boxes, scores, {})", threshold);
}

std::string torchBody(const Problem& p) {
    p.writer.import("import torch");
    std::string text = fmt::format("    scores = torch.tensor(scores){}\n",
                                   p.dtypeAt("scores") == DType::BFloat16 ? ".bfloat16()" : "");
    text += p.attrs.has("score_threshold")
                ? fmt::format("    rest = torch.nonzero(scores > {})[:, 0]\n", p.number("score_threshold"))
                : "    rest = torch.arange(len(scores))\n";
    if (p.attrs.has("max_candidates"))
        text += fmt::format("    rest = rest[scores[rest].argsort(descending=True, stable=True)[:{}]]\n",
                            p.attrs.integer("max_candidates"));
    // On a CPU, the kernels take boxes and scores of one dtype, which is float32 or float64.
    const bool isWide = !p.attrs.is("float64_inputs", "rounded") &&
                        (p.dtypeAt("boxes") == DType::Float64 || p.dtypeAt("scores") == DType::Float64);
    const auto conversion = [&](const char* port) {
        return p.dtypeAt(port) == (isWide ? DType::Float64 : DType::Float32) ? ""
               : isWide                                                      ? ".double()"
                                                                             : ".float()";
    };
    return text + fmt::format(
                      "    boxes, scores = torch.tensor(boxes)[rest]{}, scores[rest]{}\n    return "
                      "rest[{}].numpy(){}",
                      conversion("boxes"), conversion("scores"), torchCall(p), p.cut());
}

std::string onnxBody(const Problem& p) {
    p.writer.import("import onnxruntime as ort\nfrom onnx import TensorProto, helper");
    return fmt::format(R"(    feed = {{"boxes": boxes{}, "scores": scores{}, "most": np.array([{}], "int64"),
            "iou": np.array([{}], "float32"){}}}
    inputs = [helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), None)
              for name, value in feed.items()]
    graph = helper.make_graph([helper.make_node("NonMaxSuppression", list(feed), ["kept"]{})], "nms", inputs,
                              [helper.make_tensor_value_info("kept", TensorProto.INT64, None)])
    model = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 11)])
    session = ort.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    return session.run(None, feed)[0]{})",
                       p.batched ? "" : "[None]", p.batched ? "" : "[None, None]", p.limit("scores.size"),
                       p.number("iou_threshold"),
                       p.attrs.has("score_threshold")
                           ? R"(, "score": np.array([)" + p.number("score_threshold") + R"(], "float32"))"
                           : "",
                       p.attrs.is("box_format", "cxcywh") ? ", center_point_box=1" : "",
                       p.batched ? "" : "[:, 2]");
}

std::string openCvBody(const Problem& p) {
    p.writer.import("import cv2");
    if (p.attrs.number("score_threshold") < 0)
        p.writer.note("OpenCV refuses a score threshold below 0, so the script gives it 0.");
    const std::string thresholds = fmt::format(
        "{}, {}{}", numberText(p.writer.language(), std::max(p.attrs.number("score_threshold"), 0.0)),
        p.number("iou_threshold"),
        p.attrs.has("max_candidates") ? fmt::format(", top_k={}", p.attrs.integer("max_candidates")) : "");
    std::string call = fmt::format("NMSBoxes(boxes.tolist(), scores.tolist(), {})", thresholds);
    if (p.turned()) {
        call = fmt::format(
            "NMSBoxesRotated([((x, y), (w, h), a) for x, y, w, h, a in boxes.tolist()], scores.tolist(), {})",
            thresholds);
    } else if (p.soft()) {
        p.writer.note("OpenCV's Soft-NMS takes only whole numbers for boxes.");
        call =
            fmt::format("softNMSBoxes(boxes.astype(int).tolist(), scores.tolist(), {}, {})[1]", thresholds,
                        p.attrs.is("method", "soft_linear") ? "method=cv2.dnn.SOFT_NMSMETHOD_SOFTNMS_LINEAR"
                                                            : "sigma=" + p.number("soft_nms_sigma"));
    } else if (p.takesClasses()) {
        call =
            fmt::format("NMSBoxesBatched(boxes.tolist(), scores.tolist(), classes.tolist(), {})", thresholds);
    }
    return fmt::format("    kept = cv2.dnn.{}\n    return np.array(kept, \"int64\").reshape(-1){}", call,
                       p.cut());
}

/// Brings the boxes to the dtype and the format that the framework takes.
void prepareBoxes(const Problem& p) {
    Writer& writer = p.writer;
    const bool isOpenCv = writer.is("opencv");
    for (const char* port : {"boxes", "scores"}) {
        const bool needsFloat32 = writer.is("tensorflow") || writer.is("onnxruntime") ||
                                  (port == std::string_view("boxes") && p.dtypeAt(port) != DType::Float64);
        if (needsFloat32 && !isOpenCv && p.dtypeAt(port) != DType::Float32)
            writer.add(fmt::format("{0} = {0}.astype(\"float32\")", port));
    }
    const auto rewrite = [&](std::string_view first, std::string_view second) {
        writer.add(fmt::format("a, b = np.split(boxes{}, 2, -1)\nboxes = np.concatenate([{}, {}], -1)",
                               isOpenCv ? ".astype(\"float64\")" : "", first, second));
    };
    const std::string& format = p.attrs.word("box_format");
    if (format == "cxcywh" && !writer.is("onnxruntime")) rewrite("a - b / 2", isOpenCv ? "b" : "a + b / 2");
    if (format == "xywh" && !isOpenCv) rewrite("a", "a + b");
    if ((format == "xyxy" || format == "yxyx") && isOpenCv) rewrite("a", "b - a");
    const double toTheirs = (isOpenCv ? 90 : std::numbers::pi / 2) / quarterTurnOf(p.attrs);
    if (p.turned() && toTheirs != 1)
        writer.add(
            fmt::format("boxes = boxes * np.array([1, 1, 1, 1, {}], boxes.dtype)  # It takes {} clockwise.",
                        toTheirs, isOpenCv ? "degrees" : "radians"));
    if (p.hasClasses && p.attrs.has("class_offset"))
        writer.add(
            fmt::format("boxes = boxes.copy()\nboxes[:, :{}] += classes.astype(boxes.dtype)[:, None] * {}",
                        p.turned() || isOpenCv ? 2 : 4, p.number("class_offset")));
}

void writePython(const Problem& p) {
    Writer& writer = p.writer;
    prepareBoxes(p);
    writer.add("\ndef nms(boxes, scores):");
    writer.add(writer.is("tensorflow")    ? tensorFlowBody(p)
               : writer.is("onnxruntime") ? onnxBody(p)
               : writer.is("opencv")      ? openCvBody(p)
                                          : torchBody(p));
    writer.add("\n");
    if (p.batched && !writer.is("onnxruntime")) {
        writer.add(
            R"(rows = [(b, c, i) for b, c in np.ndindex(scores.shape[:2]) for i in nms(boxes[b], scores[b, c])]
theirs = np.array(rows, "int64").reshape(-1, 3))");
    } else if (p.hasClasses && !p.attrs.has("class_offset") && !p.takesClasses()) {
        writer.add(fmt::format(R"(groups = [np.flatnonzero(classes == c) for c in np.unique(classes)]
kept = np.array([i for group in groups for i in group[nms(boxes[group], scores[group])]], "int64")
theirs = kept[np.lexsort((kept, -scores[kept], ~np.isnan(scores[kept])))]{})",
                               p.cut()));
    } else {
        writer.add("theirs = nms(boxes, scores)");
    }
    if (p.attrs.flag("pad_to_max_output_size") && !p.padsItself())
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

/// Returns the attributes that the script can pass on, and those that cannot matter to these inputs.
Words rulesPassed(const Writer& writer, const Step& step, const Attributes& own, bool hasClasses) {
    Words passed{"iou_threshold", "score_threshold",        "max_output_size",
                 "box_format",    "pad_to_max_output_size", "ignore_classes"};
    const bool isOpenCv = writer.is("opencv"), isTorch = writer.is("torch") || writer.is("ultralytics");
    if ((writer.is("tensorflow") && step.like != "tensorflow_padded") || writer.isJavaScript() ||
        (isOpenCv && !listsTurnedBoxes(step)))
        passed.emplace_back("soft_nms_sigma");
    if (isOpenCv && own.is("method", "soft_linear") && !listsTurnedBoxes(step)) passed.emplace_back("method");
    if (!writer.isJavaScript()) passed.emplace_back("class_offset");
    // Class by class, a cap would count each on its own. OpenCV's Soft-NMS caps what it keeps instead.
    if (isTorch || (isOpenCv && methodOf(own) == Method::Hard && (!hasClasses || !listsTurnedBoxes(step))))
        passed.emplace_back("max_candidates");
    if (writer.atPort(step, "boxes").dtype() != DType::Float64 &&
        writer.atPort(step, "scores").dtype() != DType::Float64)
        passed.emplace_back("float64_inputs");
    if (listsTurnedBoxes(step)) passed.insert(passed.end(), {"angle_unit", "angle_direction"});
    return passed;
}

void writeNms(Writer& writer, const Step& step) {
    const Attributes own = opOf(step).resolve(step.attrs, step.like);
    const bool hasClasses = step.inputs.contains("classes") && !own.flag("ignore_classes");
    if (listsTurnedBoxes(step) && !writer.is("opencv") && !writer.is("mmcv") && !writer.is("ultralytics"))
        fail("{} has no NMS of turned boxes; set like to opencv, mmcv or ultralytics", writer.title());
    const Problem problem{writer, step, writer.rulesFor(step, rulesPassed(writer, step, own, hasClasses)),
                          writer.atPort(step, "boxes").rank() == 3, hasClasses};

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
    writer.isJavaScript() ? writeJavaScript(problem) : writePython(problem);
}

} // namespace

ScriptHooks scriptHooks() {
    return {.write = writeNms, .defaultFramework = [](const Experiment&, const Step& step) -> std::string {
                return listsTurnedBoxes(step) ? "opencv" : "tensorflow";
            }};
}

} // namespace loupe::ops::nms
