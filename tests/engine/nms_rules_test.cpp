#include <QTest>
#include <cmath>
#include <numbers>

#include "engine/analysis/explain/explanation.h"
#include "engine/analysis/findings/findings.h"
#include "engine/boxes/resolve.h"
#include "engine/edit/box_edits.h"
#include "engine/edit/overrides.h"
#include "engine/export/box_table.h"
#include "engine/graph/written_boxes.h"
#include "tests/engine/pipeline.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;
using enum DType;

namespace {

Pipeline suppressing(const std::vector<double>& boxes, const std::vector<double>& scores,
                     const Settings& attrs, const std::string& like = {}, DType dtype = Float32) {
    const Index count = std::ssize(scores);
    return Pipeline()
        .input("b", dtype, {count, std::ssize(boxes) / count}, boxes)
        .input("s", dtype, {count}, scores)
        .step("y", "nms", {{"boxes", "b"}, {"scores", "s"}}, attrs, like);
}

/// Returns the overlap of two boxes on each backend, or NaN if they disagree.
double overlapUnder(const std::vector<double>& boxes, Settings attrs, const std::string& like = {}) {
    attrs["iou_threshold"] = 0.0;
    if (boxes.size() == 10) attrs["box_format"] = "cxcywha";
    const Pipeline pair = suppressing(boxes, {0.9, 0.8}, attrs, like);
    const double overlap = pair.tensor("y.overlap").number(1);
    const auto agrees = [&](const std::string& backend) {
        return std::fabs(pair.tensor("y.overlap", backend).number(1) - overlap) < 1e-6;
    };
    return std::ranges::all_of(everyBackend, agrees) ? overlap : NAN;
}

QString storyOf(const Pipeline& pipeline, Index box) {
    QStringList sentences;
    for (const std::string& sentence :
         explain(sharedExecutor(), pipeline.experiment, {}, {{"y"}, {box}}).sentences)
        sentences << QString::fromStdString(sentence);
    return sentences.join(' ');
}

std::vector<DetailedFinding> findingsIn(const Pipeline& pipeline, std::string_view code) {
    std::vector<DetailedFinding> all = findingsOf(sharedExecutor(), pipeline.experiment, {},
                                                  sharedExecutor().run(wholeRun(pipeline.experiment)));
    std::erase_if(all, [&](const DetailedFinding& finding) { return finding.code != code; });
    return all;
}

/// Each overlaps the next by 7/13, and the first overlaps the last by 4/16.
const std::vector<double> threeInARow{0, 0, 10, 10, 3, 0, 13, 10, 6, 0, 16, 10};

} // namespace

#define COMPARE_NEAR(got, expected) \
    QVERIFY2(std::fabs((got) - (expected)) < 2e-6, qPrintable(QString::number(got, 'g', 9)))

class NmsRulesTest : public QObject {
    Q_OBJECT

private slots:
    void turnedBoxesOverlapAsPolygons() {
        COMPARE_NEAR(overlapUnder({0, 0, 2, 2, 0, 0, 0, 2, 2, 45}, {}), std::numbers::sqrt2 / 2);
        COMPARE_NEAR(overlapUnder({5, 5, 10, 2, 30, 5, 5, 10, 2, 120}, {}), 4.0 / 36);
        COMPARE_NEAR(overlapUnder({5, 5, 10, 2, 0, 5, 5, 2, 10, -270}, {}), 1);
        COMPARE_NEAR(overlapUnder({0, 0, 10, 10, 20, 1, 0, 2, 2, 70}, {}), 0.04);
        COMPARE_NEAR(overlapUnder({0, 0, 10, 10, 20, 1, 0, 2, 2, 70}, {}, "opencv"), 1);
    }

    void anglesHaveAUnitAndADirection() {
        const double side = 10 * std::numbers::sqrt2;
        const std::vector<double> diagonal{0, 0, side, 1, 45, 5, 5, side, 1, 45};
        COMPARE_NEAR(overlapUnder(diagonal, {}), 1.0 / 3);
        COMPARE_NEAR(overlapUnder(diagonal, {{"angle_direction", "anticlockwise"}}), 0);
        const double eighth = std::numbers::pi / 4;
        COMPARE_NEAR(overlapUnder({0, 0, side, 1, eighth, 5, 5, side, 1, eighth}, {}, "mmcv"), 1.0 / 3);
    }

    void otherMeasures() {
        COMPARE_NEAR(overlapUnder({0, 0, 10, 10, 8, 0, 12, 5}, {{"overlap_measure", "over_smaller"}}), 0.5);
        COMPARE_NEAR(overlapUnder({0, 0, 10, 10, 3, 0, 13, 10}, {{"overlap_measure", "diou"}}),
                     7.0 / 13 - 9.0 / 269);
        // Equal Gaussians of variance 12, a distance of 6 apart, have a Bhattacharyya distance of 36 / (8 ·
        // 12).
        COMPARE_NEAR(overlapUnder({0, 0, 12, 12, 6, 0, 18, 12}, {{"overlap_measure", "probabilistic_iou"}}),
                     1 - std::sqrt(1 - std::exp(-0.375)));
    }

    void fastNmsSaysWhatGreedyWouldDo() {
        const Pipeline p = suppressing(threeInARow, {0.9, 0.8, 0.7}, {{"method", "fast"}});
        QCOMPARE(p["y"], "int64 1: 0");
        QVERIFY2(
            storyOf(p, 2).contains("by box 1, itself removed") && storyOf(p, 2).contains("would keep it"),
            qPrintable(storyOf(p, 2)));
    }

    void matrixNmsExcusesABoxThatIsItselfOverlapped() {
        const Pipeline p = suppressing(threeInARow, {0.9, 0.8, 0.7},
                                       {{"method", "matrix_linear"}, {"score_threshold", 0.4}});
        QCOMPARE(p["y"], "int64 2: 0 2");
        COMPARE_NEAR(p.tensor("y.scores").number(1), 0.7 * 0.75);
        QVERIFY2(storyOf(p, 1).contains("With final_score_threshold at 0.369, it is kept"),
                 qPrintable(storyOf(p, 1)));
        QVERIFY2(storyOf(p, 2).contains("Its score became 0.525"), qPrintable(storyOf(p, 2)));
        COMPARE_NEAR(
            suppressing(threeInARow, {0.9, 0.8, 0.7}, {{"method", "matrix"}}).tensor("y.scores").number(2),
            0.8 * std::exp(-2 * 49.0 / 169));
    }

    void mergingMovesBoxesToTheirMean() {
        const Pipeline merge = suppressing(threeInARow, {0.75, 0.5, 0.25}, {{"method", "merge"}});
        QCOMPARE(merge["y.boxes"], "float32 2×4: 1.2 0 11.2 10 4 0 14 10");
        QCOMPARE(merge["y.scores"], "float32 2: 0.75 0.25");
        QVERIFY2(storyOf(merge, 0).contains("to 1.2, 0.0, 11.2, 10.0"), qPrintable(storyOf(merge, 0)));
        const Pipeline fusion =
            suppressing(threeInARow, {0.75, 0.5, 0.25}, {{"method", "fusion"}, {"iou_threshold", 0.3}});
        QCOMPARE(fusion["y.boxes"], "float32 1×4: 2 0 12 10");
        QCOMPARE(fusion["y.scores"], "float32 1: 0.5");
        QVERIFY2(storyOf(fusion, 2).startsWith("Merged into box 0."), qPrintable(storyOf(fusion, 2)));
        QVERIFY(
            suppressing({0, 0, 1, 1, 0}, {1}, {{"method", "merge"}, {"box_format", "cxcywha"}})["y"].contains(
                "takes upright boxes"));
    }

    void float64StaysUnlessTheFrameworkRounds() {
        const std::vector<double> twins{0, 0, 1, 1, 0, 0, 1, 1}, close{0.5, 0.5 + 1e-12};
        QCOMPARE(suppressing(twins, close, {}, "", Float64)["y"], "int64 1: 1");
        QCOMPARE(suppressing(twins, close, {{"score_threshold", 0.5}}, "", Float64)["y.fate"],
                 "uint8 2: 2 0");
        QCOMPARE(suppressing(twins, close, {}, "tensorflow", Float64)["y"], "int64 1: 0");
    }

    void torchComparesInTheScoresDType() {
        QCOMPARE(
            suppressing({0, 0, 1, 1}, {0.3}, {{"score_threshold", 0.3}}, "torch", Float16)["y.count"].right(
                1),
            "0");
        QCOMPARE(
            suppressing({0, 0, 1, 1}, {0.3}, {{"score_threshold", 0.3}}, "", Float16)["y.count"].right(1),
            "1");
    }

    void openCvHasItsOwnSoftNms() {
        const Pipeline p = suppressing(threeInARow, {0.9, 0.8, 0}, {{"soft_nms_sigma", 0.5}}, "opencv");
        QCOMPARE(p["y"], "int64 3: 0 1 2");
        COMPARE_NEAR(p.tensor("y.scores").number(1), 0.8 * std::exp(-49.0 / 169 / 0.5));
    }

    void tensorFlowsPaddedFunctionIsNotItsOp() {
        const std::vector<double> boxes{0, 0, 4, 4, 0, 0, 4, 2, -9, -9, -5, -5};
        const Settings padded{{"pad_to_max_output_size", true}, {"max_output_size", 4}};
        QCOMPARE(suppressing(boxes, {0.7, 0.8, 0.9}, padded, "tensorflow_padded")["y"], "int64 4: 1 0 0 0");
        QCOMPARE(suppressing(boxes, {0.7, 0.8, 0.9}, padded, "tensorflow")["y"], "int64 4: 2 1 0 0");
        QCOMPARE(findingsIn(suppressing(boxes, {0.7, 0.8, 0.9}, padded, "tensorflow"), "nms-padded-differs")
                     .at(0)
                     .count,
                 2);
    }

    void findingsNameTheWasmBackendAndTheAngles() {
        QCOMPARE(findingsIn(suppressing(threeInARow, {0.9, 0.8, 0.5}, {{"score_threshold", 0.5}}, "tfjs"),
                            "tfjs-wasm-differs")
                     .size(),
                 1U);
        QCOMPARE(findingsIn(suppressing(threeInARow, {0.9, 0.8, 0.6}, {{"score_threshold", 0.5}}, "tfjs"),
                            "tfjs-wasm-differs")
                     .size(),
                 0U);
        QCOMPARE(findingsIn(suppressing({0, 0, 4, 2, 30}, {1}, {{"box_format", "cxcywha"}}, "mmcv"),
                            "boxes-angle-unit")
                     .size(),
                 1U);
    }

    void turnedBoxesAreMendedEditedAndExported() {
        Pipeline p;
        p.experiment.inputs.push_back(
            {"raw",
             {.options = {{"format", "boxes"}, {"box_format", "cxcywha"}},
              .literal =
                  Tensor::ofNumbers(Float32, {2, 6}, {50, 50, 80, 8, 45, 0.9, 50, 50, 80, 8, -45, 0.8})}});
        p.step("y", "nms", {{"boxes", "raw.boxes"}, {"scores", "raw.scores"}});
        QCOMPARE(p["y"], "int64 1: 0");
        const std::vector<DetailedFinding> upright = findingsIn(p, "boxes-turned-as-upright");
        for (const SettingChange& change : upright.at(0).fix.value_or(FindingFix{}).settings)
            applySetting(p.experiment, change.target, change.value);
        QCOMPARE(p["y"], "int64 2: 0 1");

        const auto runOf = [&] {
            return sharedExecutor().run(
                {p.experiment, {}, boxReferences(p.experiment, {"y"}), AlsoReport::EveryInput});
        };
        const RunResult known = runOf();
        BoxEditor(p.experiment, "y", known).placeTurned(1, {50, 50, 80, 8, 90});
        const QString csv = QString::fromStdString(boxesCsv(boxTableOf(p.experiment, runOf(), {"y"}), {}));
        QVERIFY2(csv.startsWith("index,x1,y1,x2,y2,cx,cy,w,h,angle_degrees,score") &&
                     csv.contains("\n1,46,10,54,90,50,50,80,8,90,0.8,kept"),
                 qPrintable(csv));
    }
};

REGISTER_SUITE(NmsRulesTest);
#include "nms_rules_test.moc"
