#include "engine/analysis/compare/compare.h"
#include "engine/analysis/explain/object_list.h"
#include "engine/analysis/result_words.h"
#include "engine/analysis/scorecard.h"
#include "engine/edit/box_edits.h"
#include "engine/export/frozen_result.h"
#include "engine/graph/baselines.h"
#include "tests/engine/exporting.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;

/// Answers in the user's terms: objects, types and changes.
class ObjectsTest : public QObject {
    Q_OBJECT

    /// Two people overlap by 0.43 and a third stands apart. Each has 12 candidates, and the first is its
    /// best.
    static Pipeline crowd() {
        std::mt19937 random(2);
        std::vector<double> boxes, scores;
        for (const auto& [left, best] : {std::pair{0.0, 0.9}, {40.0, 0.8}, {300.0, 0.7}}) {
            for (int copy = 0; copy < 12; ++copy) {
                for (const double corner : {left, 0.0, left + 100, 200.0})
                    boxes.push_back(corner + (copy == 0 ? 0 : static_cast<double>(random() % 13) - 6));
                scores.push_back(best - 0.03 * copy);
            }
        }
        return Pipeline()
            .input("b", DType::Float32, {36, 4}, boxes)
            .input("s", DType::Float32, {36}, scores)
            .step("kept", "nms", {{"boxes", "b"}, {"scores", "s"}}, {{"iou_threshold", 0.3}});
    }

    static Pipeline drawn(const std::vector<std::string_view>& rows) {
        std::vector<double> pixels;
        for (const std::string_view row : rows) {
            for (const char pixel : row) pixels.push_back(pixel == '#' ? 1 : 0);
        }
        return Pipeline().input("x", DType::Bool, {std::ssize(rows), std::ssize(rows[0])}, pixels);
    }

    static QString sinceBaseline(const Experiment& experiment, const std::string& step) {
        const CompareTarget baseline{.kind = CompareTarget::Kind::File,
                                     .file = baselineOf(experiment, {step})->source};
        return compare(sharedExecutor(), {experiment, {}, baseline, Reference{step}})
            .steps[0]
            .summary.c_str();
    }

private slots:
    void anObjectThatNmsRemovedWholeIsListed() {
        QCOMPARE(listObjects(sharedExecutor(), crowd().experiment, {}, "kept").sentences(),
                 (Words{"36 candidates make 3 objects, of which NMS removed 1 whole.",
                        "Box 12 (0.80, best of 12), removed by box 0 at an overlap of 0.429."}));
    }

    void componentsAreNumberedAsOpenCvDoes() {
        // OpenCV scans 2×2 blocks under 8-connectivity, so the lower left pixel comes before the upper right.
        Pipeline mask = drawn({"...#.", "#...#", "#...."});
        mask.step("y", "components", {{"x", "x"}})
            .step("four", "components", {{"x", "x"}}, {{"connectivity", Index{4}}})
            .step("kept", "nms", {{"boxes", "y.boxes"}, {"scores", "y.areas"}});
        QCOMPARE(mask["y"], "int32 3×5: 0 0 0 2 0 1 0 0 0 2 1 0 0 0 0");
        QCOMPARE(mask["four"], "int32 3×5: 0 0 0 1 0 2 0 0 0 3 2 0 0 0 0");
        QCOMPARE(mask["y.boxes"], "float32 2×4: 0 1 1 3 3 0 5 2");
        QCOMPARE(mask["y.stats"], "int32 3×5: 0 0 5 3 11 0 1 1 2 2 3 0 2 2 2");
        QCOMPARE(mask["kept"], "int64 2: 0 1");
        QCOMPARE(resultInWords(mask.experiment, mask.run("y"), "y").whole, "2 objects");
        QCOMPARE(drawn({"..."}).step("y", "components", {{"x", "x"}})["y.areas"], "int32 0: ");
    }

    void theWhyOfAnObjectNamesTheDilationThatJoinedIt() {
        Pipeline mask = drawn({".#....#......."});
        mask.input("f", DType::Bool, {1, 3}, {1, 1, 1})
            .step("once", "dilation2d", {{"x", "x"}, {"filter", "f"}})
            .step("twice", "dilation2d", {{"x", "once"}, {"filter", "f"}})
            .step("thrice", "dilation2d", {{"x", "twice"}, {"filter", "f"}})
            .step("y", "components", {{"x", "thrice"}});
        const Words said = explain(sharedExecutor(), mask.experiment, {}, {{"y"}, {0, 2}}).sentences;
        QCOMPARE(Words(said.begin() + 1, said.end()),
                 (Words{"Step twice (dilation2d) joined 2 objects into this one.",
                        "This pixel was added by once."}));
    }

    void aScorecardCountsWhatEachTypeLoses() {
        const Scorecard card = scorecardOf(
            sharedExecutor(), Tensor::ofNumbers(DType::Float32, {2, 3}, {1, 1 + 0x1p-12, 0x1p-30, 1e5, 2, 4}),
            {.top = 2});
        const TypeScore &half = card.scores[0], &brain = card.scores[1], &bytes = card.scores.back();
        QCOMPARE(std::vector({half.clipped, half.flushed, half.argmaxFlips, half.topFlips}),
                 std::vector<Index>({1, 1, 1, 0}));
        QCOMPARE(half.worst, 0x1p-12);
        QCOMPARE(std::vector({brain.clipped, brain.flushed}), std::vector<Index>({0, 0}));
        QCOMPARE(brain.worst, 160);
        QCOMPARE(std::vector({bytes.flushed, bytes.topFlips}), std::vector<Index>({5, 1}));
        QVERIFY(errorOf([] {
                    scorecardOf(sharedExecutor(), Tensor::zeros(DType::Bool, {2}));
                }).contains("needs numbers"));
    }

    void aBaselineSaysWhatChangedAndIsSaved() {
        const Scratch scratch;
        Pipeline scene = crowd();
        scene.input("wide", Tensor::zeros(DType::Float32, {100, 100}))
            .step("half", "cast", {{"x", "wide"}}, {{"to", "bfloat16"}});
        Experiment& experiment = scene.experiment;
        for (const char* step : {"kept", "half"})
            setBaseline(experiment, {step},
                        frozenResult(sharedExecutor(), {experiment}, {step}, scratch.path("aside")));
        const auto saved = scratch.path("e.loupe.json");
        experiment = parseExperiment(experimentText(withBaselinesKept(experiment, saved), scratch.path("")),
                                     scratch.path(""));
        remove_all(scratch.path("aside"));
        QVERIFY(sinceBaseline(experiment, "kept").startsWith("It has the baseline's 2 boxes"));
        QCOMPARE(sinceBaseline(experiment, "half"), "The values are the same.");

        experiment.findStep("kept")->attrs["iou_threshold"] = 0.45;
        BoxEditor(experiment, "kept", {}).place(24, {300.001, 0, 400, 200});
        QCOMPARE(sinceBaseline(experiment, "kept"),
                 "Since the baseline, 1 box is new and 1 box has moved. The two share 2 boxes.");
    }

    void oneGroupOfABatchIsEdited() {
        Pipeline batch;
        batch.input("b", DType::Float32, {2, 1, 4}, {0, 0, 4, 4, 0, 0, 4, 4})
            .input("s", DType::Float32, {2, 2, 1}, {0.1, 0.2, 0.3, 0.4})
            .step("kept", "nms", {{"boxes", "b"}, {"scores", "s"}});
        const RunResult unknown;
        BoxEditor editor(batch.experiment, "kept", unknown, 2);
        editor.place(0, {1, 1, 5, 5});
        QCOMPARE(editor.add({9, 9, 12, 12}, 0.5, 0), 1);
        editor.remove(0);
        QCOMPARE(batch["b"], "float32 2×2×4: 0 0 4 4 9 9 12 12 1 1 5 5 9 9 12 12");
        QCOMPARE(batch["kept"], "int64 4×3: 0 0 0 0 1 0 1 0 1 1 1 0");
    }
};

REGISTER_SUITE(ObjectsTest);
#include "objects_test.moc"
