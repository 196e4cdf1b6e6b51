#include <QTest>
#include <cmath>

#include "engine/boxes/resolve.h"
#include "engine/ops/nms/box_story.h"
#include "engine/runtime/executor.h"
#include "engine/tensor/statistics.h"
#include "tests/suite.h"

using namespace loupe;

class AnalysisTest : public QObject {
    Q_OBJECT

    /// Box 1 overlaps box 0 at an IoU of exactly 0.5, and the others stand apart.
    static ResolvedBoxes judged(const Settings& attrs, const std::vector<double>& scores,
                                const Shape& scoreShape = {4}, Index group = 0) {
        const Step nms{"kept", "nms", {{"boxes", {"b", ""}}, {"scores", {"s", ""}}}, attrs};
        RunRequest request;
        const std::vector<double> corners{0, 0, 4, 4, 0, 0, 4, 2, 5, 5, 6, 6, 7, 7, 8, 8};
        request.experiment.inputs = {
            {"b",
             {.literal = Tensor::ofNumbers(DType::Float32,
                                           scoreShape.size() == 1 ? Shape{4, 4} : Shape{1, 4, 4}, corners)}},
            {"s", {.literal = Tensor::ofNumbers(DType::Float32, scoreShape, scores)}}};
        request.experiment.steps = {nms};
        request.wanted = boxReferences(request.experiment, {"kept"});
        return resolveBoxes(request.experiment, Executor().run(request), {"kept"}, group).value();
    }

    static QString told(const ResolvedBoxes& boxes, Index box) {
        const ops::nms::BoxStory story = ops::nms::explainBox(boxes.set, boxes.decisions.value(), box);
        return QString::fromStdString(story.verdict + ' ' + story.circumstance + ' ' + story.reason);
    }

private slots:
    void statisticsCountSpecialValuesApart() {
        const Statistics found = statisticsOf(
            Tensor::ofNumbers(DType::Float64, {6}, {1e9 + 1, NAN, 1e9 + 3, INFINITY, -INFINITY, NAN}));
        QCOMPARE(found.mean, 1e9 + 2);
        QCOMPARE(found.deviation, 1.0);
        QCOMPARE(found.highest - found.lowest, 2.0);
        QCOMPARE((Shape{found.finite, found.nans, found.positiveInfinities, found.negativeInfinities}),
                 (Shape{2, 2, 1, 1}));
    }

    void aSampleSeesEveryChannel() {
        std::vector<double> pixels(3 * 3000);
        for (std::size_t i = 2; i < pixels.size(); i += 3) pixels[i] = 9;
        QVERIFY(std::abs(sampledStatistics(Tensor::ofNumbers(DType::UInt8, {3000, 3}, pixels)).mean - 3) <
                0.1);
    }

    void eachFateHasItsStory() {
        const ResolvedBoxes set =
            judged({{"suppress_when", std::string("at_or_above")}, {"score_threshold", 0.25}},
                   {0.9, 0.8999, 0.7, 0.25});
        QCOMPARE(told(set, 1),
                 "Suppressed by box 0 in round 1. Their IoU is 0.500, at or above 0.5, and its score 0.8999 "
                 "is below 0.9000.");
        QVERIFY(told(set, 0).endsWith("It removed 1 box."));
        QVERIFY(told(set, 2).startsWith("Kept in round 2."));
        QVERIFY(told(set, 3).endsWith("Its score 0.250 is not above the score threshold 0.25."));
        QVERIFY(told(judged({{"max_output_size", std::int64_t{1}}}, {0.9, 0.8, 0.7, 0.6}), 2)
                    .startsWith("Not reached"));
        QVERIFY(told(judged({{"iou_threshold", 0.3}}, {0.5, 0.5, 0.1, 0.1}), 1).contains("both score 0.500"));
    }

    void aBatchedStepIsReadOneClassAtATime() {
        const std::vector<double> scores{0.9, 0.8, 0.7, 0.6, 0.1, 0.2, 0.3, 0.4};
        const ResolvedBoxes second = judged({{"iou_threshold", 0.3}}, scores, {1, 2, 4}, 1);
        QCOMPARE(second.groups, 2);
        QCOMPARE(second.decisions->kept, (std::vector<Index>{3, 2, 1}));
        QCOMPARE(second.decisions->removedBy(second.set, 1), std::vector<Index>{0});
    }
};

REGISTER_SUITE(AnalysisTest);
#include "analysis_test.moc"
