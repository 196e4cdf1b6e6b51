#include "engine/analysis/relations/resizes.h"

#include "engine/analysis/relations/layouts.h"
#include "engine/graph/steps.h"

namespace loupe::relations {

const std::vector<Resizer>& knownResizers() {
    static const std::vector<Resizer> resizers{
        {"OpenCV's INTER_LINEAR",
         "opencv",
         {{"method", "linear"}},
         "bilinear interpolation, as in OpenCV, PyTorch and TensorFlow"},
        {"OpenCV's INTER_NEAREST", "opencv", {{"method", "nearest"}}},
        {"Pillow's BILINEAR, which smooths as it shrinks",
         "pillow",
         {{"method", "linear"}},
         "bilinear interpolation with antialias, as in Pillow and torchvision"},
        {"Pillow's NEAREST", "pillow", {{"method", "nearest"}}},
        {"OpenCV's INTER_AREA", "opencv", {{"method", "area"}}},
        {"OpenCV's INTER_CUBIC", "opencv", {{"method", "cubic"}}},
        {"Pillow's BICUBIC, its default", "pillow", {{"method", "cubic"}}},
        {"bilinear interpolation of floats, as in PyTorch and TensorFlow", "torch", {{"method", "linear"}}},
        {"bilinear interpolation of floats with antialias",
         "torch",
         {{"method", "linear"}, {"antialias", true}}},
        {"bilinear interpolation with align_corners",
         "torch",
         {{"method", "linear"}, {"coordinates", "align_corners"}}},
        {"TensorFlow 1's bilinear interpolation, without half-pixel centres",
         "torch",
         {{"method", "linear"}, {"coordinates", "asymmetric"}}},
        {"PyTorch's bicubic", "torch", {{"method", "cubic"}}},
        {"PyTorch's bicubic with antialias", "torch", {{"method", "cubic"}, {"antialias", true}}},
        {"PyTorch's area", "torch", {{"method", "area"}}},
        {"PyTorch's nearest", "torch", {{"method", "nearest"}}},
        {"TensorFlow's bicubic", "tensorflow", {{"method", "cubic"}}},
        {"TensorFlow's nearest", "tensorflow", {{"method", "nearest"}}},
        {"area averaging of floats", "tensorflow", {{"method", "area"}}},
        {"ONNX Runtime's nearest", "onnxruntime", {{"method", "nearest"}}},
    };
    return resizers;
}

Relation resizeRelation(const Resizer& resizer) {
    // Libraries place their taps in float32, which moves a tap of a wide picture by this share of a pixel.
    constexpr double tapError = 5e-5;
    Relation relation{
        .kind = "resized",
        .phrase = "resized instead by " + resizer.title,
        .because =
            "Libraries resample differently even under one name, which moves edges and changes scores.",
        .numbers = resizer.attrs,
        .outputSlack = resizer.attrs.at("method") == Setting("nearest") ? 0 : tapError,
        .keepsShape = false};
    relation.numbers["like"] = resizer.like;
    return relation;
}

Relation resizeRelation(const Resizer& resizer, const TensorSpec& given, std::size_t rowAxis,
                        const Shape& size) {
    Relation relation = resizeRelation(resizer);
    relation.phrase = fmt::format(
        "resized to {} by {}", shapeText(size),
        isFloat(given.dtype) && !resizer.titleForFloats.empty() ? resizer.titleForFloats : resizer.title);
    relation.numbers["size"] = asNumbers(size);
    Settings attrs = resizer.attrs;
    attrs["size"] = asNumbers(size);
    if (given.rank() > 2 && rowAxis + 2 == given.shape.size()) attrs["data_format"] = "NCHW";
    relation.write = [attrs, like = resizer.like](StepWriter& writer, const Reference& x) {
        return writer.add("resize", {{"x", x}}, attrs, like);
    };
    return relation;
}

SettingChanges changesToResizer(const Step& step, const Resizer& resizer) {
    SettingChanges changes;
    Step changed = step;
    for (const char* rule : {"method", "arithmetic", "antialias", "coordinates", "nearest_rule"}) {
        const auto wanted = resizer.attrs.find(rule);
        if (wanted == resizer.attrs.end()) {
            if (changed.attrs.erase(rule) > 0) changes.push_back({step.name + '.' + rule, "null"});
        } else if (attributesOf(step).at(rule) != wanted->second) {
            changed.attrs[rule] = wanted->second;
            changes.push_back({step.name + '.' + rule, settingText(wanted->second)});
        }
    }
    const Settings before = attributesOf(changed).all();
    changed.like = resizer.like;
    if (attributesOf(changed).all() != before)
        changes.insert(changes.begin(), {step.name + ".like", resizer.like});
    return changes;
}

} // namespace loupe::relations
