#include <cmath>

#include "engine/io/boxes/array_boxes.h"

namespace loupe::io {
namespace {

/// A segmentation model appends this many mask coefficients to each candidate.
constexpr Index maskCoefficients = 32;

/// YOLOv5 has a row for each candidate: cx cy w h, objectness, classes. YOLOv8 has a column, without
/// objectness.
struct YoloHead {
    const Tensor& tensor;
    bool v5;
    bool transposed;
    Index image = 0;
    /// An angle in radians follows the classes.
    bool isTurned = false;

    bool inRows() const { return v5 != transposed; }
    Index candidates() const { return tensor.shape()[tensor.rank() - (inRows() ? 2 : 1)]; }
    Index attributes() const { return tensor.shape()[tensor.rank() - (inRows() ? 1 : 2)]; }
    Index firstClass() const { return v5 ? 5 : 4; }
    Index classes() const { return attributes() - firstClass() - (isTurned ? 1 : 0); }

    double at(Index candidate, Index attribute) const {
        return tensor.number(
            image * candidates() * attributes() +
            (inRows() ? candidate * attributes() + attribute : attribute * candidates() + candidate));
    }

    /// Returns whether the first candidates have no negative size, and probabilities for that many classes.
    bool plausible(Index classCount, bool mayBeUndecoded = false) const {
        for (Index i = 0; i < std::min<Index>(candidates(), 256) && classCount > 0; ++i) {
            if (!mayBeUndecoded && (at(i, 2) < 0 || at(i, 3) < 0)) return false;
            for (Index k = 4; k < firstClass() + std::min<Index>(classCount, 2048); ++k) {
                if (at(i, k) < 0 || at(i, k) > 1) return false;
            }
        }
        return classCount > 0;
    }
};

bool hasHeadShape(const Tensor& tensor) {
    return isReal(tensor.dtype()) && (tensor.rank() == 2 || (tensor.rank() == 3 && tensor.shape()[0] > 0));
}

/// Throws AmbiguousFile if the values suggest that the head is transposed, or holds more than classes.
void requireUsualLayout(const YoloHead& head, const FileOptions& options) {
    const YoloHead swapped{head.tensor, head.v5, !head.transposed, head.image, head.isTurned};
    // Real heads have thousands of candidates and far fewer classes.
    const bool looksTransposed =
        head.attributes() > head.candidates() && (head.attributes() > 256 || !head.plausible(head.classes()));
    if (!options.has("transposed") && looksTransposed && swapped.classes() > 0) {
        const auto reading = [&](const YoloHead& layout) {
            return options.reading(fmt::format("{} of {}", counted(layout.candidates(), "candidate"),
                                               counted(layout.classes(), "class", "classes")),
                                   {{"transposed", layout.transposed}});
        };
        throw AmbiguousFile(
            fmt::format(
                "{} seems to have its last two axes swapped; set the option \"transposed\" to true or false",
                specText(head.tensor.spec())),
            {reading(swapped), reading(head)});
    }
    // A head that was never decoded has negative sizes, which a finding then points out.
    if (options.has("class_count") || head.classes() <= 1 || head.plausible(head.classes(), true)) return;
    std::vector<Reading> readings;
    for (const Index count : {head.classes() - maskCoefficients, Index{1}}) {
        if (!head.plausible(count) || !readings.empty()) continue;
        readings.push_back(options.reading(counted(count, "class", "classes") + ", then masks or key points",
                                           {{"class_count", count}}));
    }
    readings.push_back(
        options.reading(counted(head.classes(), "class", "classes"), {{"class_count", head.classes()}}));
    throw AmbiguousFile(
        "some of its class scores are outside 0 to 1, so they may be masks, key points or logits; "
        "set the option \"class_count\"",
        std::move(readings));
}

} // namespace

bool namesYoloHead(const FileOptions& options) {
    return options.is("format", "yolov5") || options.is("format", "yolov8") ||
           options.is("format", "yolov8_obb");
}

BoxList readYoloHead(const Tensor& tensor, Source& source) {
    FileOptions& options = source.options;
    const bool v5 = options.word("format") == "yolov5";
    const bool isTurned = options.is("format", "yolov8_obb");
    const std::string name = v5 ? "YOLOv5 head" : isTurned ? "YOLOv8-OBB head" : "YOLOv8 head";
    const auto refuse = [&] {
        fail("{} is not a {}, which is {}", specText(tensor.spec()), name,
             v5         ? "batch×N×(5+classes)"
             : isTurned ? "batch×(4+classes+1)×N"
                        : "batch×(4+classes)×N");
    };
    if (!hasHeadShape(tensor)) refuse();
    BoxList list{.format = name, .boxFormat = &boxFormatNamed("cxcywh"), .certainty = Certainty::Customary};
    const YoloHead head{tensor, v5, options.flag("transposed").value_or(false),
                        chooseInBatch(tensor.rank() == 3 ? tensor.shape()[0] : 1, list.notes, options),
                        isTurned};
    requireUsualLayout(head, options);
    if (head.classes() < 1) refuse();
    const Index classes = options.count("class_count").value_or(head.classes());
    if (classes < 1 || classes > head.classes())
        fail("\"class_count\" must be from 1 to {}, got {}", head.classes(), classes);
    requireBoxCount(head.candidates());

    for (Index i = 0; i < head.candidates(); ++i) {
        if (i % 256 == 0) source.advance(i, head.candidates());
        list.boxes.push_back({head.at(i, 0), head.at(i, 1), head.at(i, 2), head.at(i, 3)});
        if (isTurned) list.angles.push_back(head.at(i, head.attributes() - 1));
        Index best = 0;
        double top = head.at(i, head.firstClass());
        // As in PyTorch, the first of equals wins, and NaN beats any number.
        for (Index k = 1; k < classes && !std::isnan(top); ++k) {
            const double score = head.at(i, head.firstClass() + k);
            if (score <= top) continue;
            best = k;
            top = score;
        }
        list.scores.push_back(v5 ? top * head.at(i, 4) : top);
        list.classes.add(best);
    }
    if (isTurned) list.angleUnit = "radians";
    list.notes.push_back(fmt::format("score is {}the best of {}", v5 ? "objectness times " : "",
                                     counted(classes, "class", "classes")));
    return list;
}

std::vector<Reading> yoloHeadReadings(const Tensor& tensor, const FileOptions& options) {
    std::vector<Reading> readings;
    if (!hasHeadShape(tensor) || !isFloat(tensor.dtype()) || tensor.rank() != 3 || tensor.shape()[0] != 1)
        return readings;
    for (const bool transposed : {false, true}) {
        for (const bool v5 : {false, true}) {
            const YoloHead head{tensor, v5, transposed};
            const bool all = head.plausible(head.classes());
            const bool looksTransposed =
                head.attributes() > head.candidates() && (transposed || head.attributes() > 256);
            if (looksTransposed || !(all || head.plausible(head.classes() - maskCoefficients))) continue;
            Settings changes{{"format", v5 ? "yolov5" : "yolov8"}};
            if (transposed) changes["transposed"] = true;
            if (!all) changes["class_count"] = head.classes() - maskCoefficients;
            readings.push_back(options.reading(
                fmt::format("Raw {} head{}", v5 ? "YOLOv5" : "YOLOv8", transposed ? ", transposed" : ""),
                changes));
        }
    }
    return readings;
}

} // namespace loupe::io
