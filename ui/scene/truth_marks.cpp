#include "ui/scene/truth_marks.h"

#include "engine/dataset/class_table.h"
#include "engine/evaluation/detector_run.h"
#include "engine/evaluation/wording.h"
#include "ui/common/text.h"
#include "ui/layers/truth_layer.h"

namespace loupe {
namespace {

using namespace evaluation;
using Verdict = TruthLayer::Verdict;

class MarkMaker {
public:
    MarkMaker(const PlacedBoxes& placed, const DetectorRun::Outcome& outcome, const ClassMatch& classes)
        : placed_(placed), outcome_(outcome), classes_(classes) {}

    std::vector<TruthLayer::Mark> marksOf(const std::vector<Object>& objects, const ImageMatch& match) const {
        std::vector<TruthLayer::Mark> marks;
        for (std::size_t number = 0; number < objects.size(); ++number) {
            const Object& object = objects[number];
            const std::optional<std::size_t> finder = match.finders[number];
            const QString name = qt(classes_.table[classes_.placeOfLabel(object.classId)].name);
            TruthLayer::Mark& mark =
                marks.emplace_back(TruthLayer::Mark{rectOf(object.rect), Verdict::Crowd, number, name});
            if (object.isCrowd || !finder) continue;
            mark.verdict = Verdict::Found;
            mark.explanation =
                qt(fmt::format("A box finds it, with an IoU of {:.2f}.",
                               overlapOf(outcome_.output.detections[*finder].rect, object.rect)));
            mark.pick = pickOfDetection(*finder);
        }
        for (const Miss& miss : match.missed) {
            TruthLayer::Mark& mark = marks[miss.number];
            mark.verdict = Verdict::Missed;
            mark.explanation = qt(missText(miss, classes_));
            mark.pick = miss.detection ? pickOfDetection(*miss.detection) : pickOfLost(miss);
        }
        for (const Spurious& spurious : match.spurious) {
            const ScoredBox& box = outcome_.output.detections[spurious.detection];
            marks.push_back({rectOf(box.rect), Verdict::Spurious, spurious.detection,
                             qt(classes_.nameOfDetected(box.classId)),
                             qt(spuriousText(spurious, objects, classes_)),
                             pickOfDetection(spurious.detection)});
        }
        return marks;
    }

private:
    static QRectF rectOf(const Rect& rect) {
        return QRectF(rect.x, rect.y, rect.width, rect.height).normalized();
    }

    /// A batched NMS shows one class at a time, and its places count through all of them.
    Pick pickOfPlace(std::optional<Index> place) const {
        return placed_.groups == 1 && placed_.has(place) ? Pick{place} : Pick{};
    }

    Pick pickOfDetection(std::size_t detection) const {
        if (!placed_.decisions) return pickOfPlace(static_cast<Index>(detection));
        return detection < outcome_.places.size() ? pickOfPlace(outcome_.places[detection]) : Pick{};
    }

    Pick pickOfLost(const Miss& miss) const {
        if (placed_.source != BoxSource::Listed)
            return pickOfPlace(miss.candidate ? miss.candidate->place : std::nullopt);
        const Rect& rect = miss.candidate ? miss.candidate->rect : miss.object.rect;
        Pick pick{.pixel = rectOf(rect).center().toPoint()};
        for (const double corner : rect.corners()) pick.sought.push_back(std::llround(corner));
        if (classes_.ignoresClasses) return pick;
        // No box has the class −1, which is right for one that the detector does not know.
        Index classId = miss.candidate ? miss.candidate->classId : -1;
        for (const auto& [own, place] : classes_.ofDetector) {
            if (!miss.candidate && place == classes_.placeOfLabel(miss.object.classId)) classId = own;
        }
        pick.sought.push_back(classId);
        return pick;
    }

    const PlacedBoxes& placed_;
    const DetectorRun::Outcome& outcome_;
    const ClassMatch& classes_;
};

} // namespace

void addTruth(Pane& pane, const Snapshot& snapshot, const Evaluation& evaluation,
              const std::stop_token& stop) try {
    if (!pane.boxes() || pane.source != evaluation.result || !evaluation.inputs) return;
    const std::optional<std::size_t> image = evaluation.inputs->imageIn(snapshot.experiment);
    if (!image) return;
    const Executor executor = snapshot.executor.forTrials();
    DetectorRun::Outcome outcome = DetectorRun{
        executor, snapshot.experiment, snapshot.settings, evaluation.result, evaluation.truth(), *image,
        stop}();
    if (outcome.names != evaluation.here.outputs.names) {
        ClassTable table;
        table.adopt(evaluation.here.outputs.names, {});
        outcome.output.renumber(outcome.names, table);
    }
    const std::vector<Object> objects = evaluation.truth().objectsOf(*image, outcome.output.size);
    const ClassMatch& classes = evaluation.here.classes;
    pane.add<TruthLayer>(*image, MarkMaker(*pane.boxes(), outcome, classes)
                                     .marksOf(objects, matchImage(*image, objects, outcome.output, classes)));
    pane.needsFooter = true;
} catch (const Error&) {
    // The Dataset view lists the image among those that failed.
}

} // namespace loupe
