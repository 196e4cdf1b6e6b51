#include <QTest>

#include "engine/analysis/explain/explanation.h"
#include "engine/edit/arrangement.h"
#include "engine/edit/box_edits.h"
#include "engine/edit/edits.h"
#include "engine/graph/pins.h"
#include "engine/ops/gradient/facts.h"
#include "tests/engine/pipeline.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;

/// Tests the edits behind the window's tools: moving, bypassing, editing boxes, seeding and pinning.
class RearrangingTest : public QObject {
    Q_OBJECT

    /// It computes (3 + 1) × 2, which "out" reads.
    static Pipeline arithmetic() {
        return Pipeline()
            .input("a", DType::Int32, {}, {3})
            .input("one", DType::Int32, {}, {1})
            .input("two", DType::Int32, {}, {2})
            .step("plus", "add", {{"x", "a"}, {"y", "one"}})
            .step("times", "multiply", {{"x", "plus"}, {"y", "two"}})
            .step("out", "cast", {{"x", "times"}}, {{"to", std::string("int64")}});
    }

private slots:
    void chainedStepsChangePlaces() {
        Pipeline pipeline = arithmetic();
        moveNode(pipeline.experiment, "times", -1);
        QCOMPARE(pipeline["out"], "int64 scalar: 7");
        moveNode(pipeline.experiment, "times", 1);
        QCOMPARE(experimentText(pipeline.experiment, "/"), experimentText(arithmetic().experiment, "/"));
        QCOMPARE(errorOf([&] { moveNode(pipeline.experiment, "plus", -1); }), "plus is first already");

        pipeline.step("found", "where", {{"condition", "out"}});
        QCOMPARE(errorOf([&] { moveNode(pipeline.experiment, "found", -1); }),
                 "found reads out, so it has to come after it");
    }

    void bypassesNestAndSurviveRenamingAndSaving() {
        Pipeline pipeline = arithmetic();
        setBypassed(pipeline.experiment, "plus", true);
        QCOMPARE(pipeline["out"], "int64 scalar: 6");
        setBypassed(pipeline.experiment, "times", true);
        QCOMPARE(pipeline["out"], "int64 scalar: 3");
        renameNode(pipeline.experiment, "out", "end");
        pipeline.experiment = parseExperiment(experimentText(pipeline.experiment, "/"), "/");
        setBypassed(pipeline.experiment, "plus", false);
        QCOMPARE(pipeline["end"], "int64 scalar: 4");
        setBypassed(pipeline.experiment, "times", false);
        QCOMPARE(pipeline["end"], "int64 scalar: 8");
    }

    void aBypassOutlivesItsReader() {
        Pipeline pipeline = arithmetic();
        setBypassed(pipeline.experiment, "plus", true);
        removeNode(pipeline.experiment, "times");
        QCOMPARE(pipeline["out"], "int64 scalar: 3");
        setBypassed(pipeline.experiment, "plus", false);
        QCOMPARE(pipeline["out"], "int64 scalar: 4");
    }

    void boxesAreEditedInTheStepsFormat() {
        Pipeline pipeline;
        pipeline.input("b", DType::Float32, {2, 4}, {0, 0, 10, 10, 1, 1, 10, 10})
            .input("s", DType::Float32, {2}, {0.9, 0.8})
            .step("kept", "nms", {{"boxes", "b"}, {"scores", "s"}}, {{"box_format", std::string("xywh")}});
        const RunResult nothing;
        BoxEditor editor(pipeline.experiment, "kept", nothing);
        editor.rescore(1, 0.95);
        QCOMPARE(pipeline["kept"], "int64 1: 1");
        editor.place(0, {20, 20, 25, 30});
        QCOMPARE(editor.add({40, 0, 44, 2}, 0.5, 0), 2);
        editor.remove(1);
        QCOMPARE(pipeline["kept.boxes"], "float32 2×4: 20 20 5 10 40 0 4 2");
        QCOMPARE(errorOf([&] { editor.remove(2); }), "there is no box 2");
    }

    void seedRegionLimitsTheGradientAndItsExplanation() {
        Pipeline pipeline;
        pipeline.input("x", DType::Float32, {1, 4}, {1, 9, 2, 3})
            .input("line", DType::Bool, {1, 3}, {1, 1, 1})
            .step("grown", "dilation2d", {{"x", "x"}, {"filter", "line"}})
            .step("dx", "gradient", {{"of", "grown"}, {"wrt", "x"}},
                  {{"seed_region", std::vector<double>{0, 0, 1, 1, 0, 3, 9, 9}}});
        QCOMPARE(pipeline["dx"], "float32 1×4: 0 1 0 1");
        const Explanation why = explain(sharedExecutor(), pipeline.experiment, {}, {{"dx"}, {0, 1}});
        QVERIFY(why.factsAs<ops::gradient::GradientFacts>());
        const auto& facts = *why.factsAs<ops::gradient::GradientFacts>();
        QVERIFY(facts.fedBy.size() == 1 && facts.slopes->agrees);

        pipeline.experiment.steps.back().attrs["seed_region"] = std::vector<double>{0, 0, 1};
        QVERIFY(pipeline["dx"].startsWith("seed_region takes 4 numbers for each block"));
    }

    void pinsKeepTheirParametersAndFollowTheFile() {
        Pipeline pipeline = arithmetic();
        pipeline.experiment.inputs.push_back({"photo", {"/data/set/photo.png"}});
        QCOMPARE(addPin(pipeline.experiment, "<b>\"8\"", {.subject = {"out"}}), "pin1");
        pipeline.experiment.findStep("times")->op = "add";
        pipeline.step("later", "sqrt", {{"x", "out"}});

        const std::string saved = experimentText(pipeline.experiment, "/data");
        QVERIFY(saved.find("/data") == std::string::npos);
        pipeline.experiment = parseExperiment(saved, "/moved");
        const Pin pin = pinsOf(pipeline.experiment).at(0);
        QCOMPARE(pin.caption, "<b>\"8\"");
        QCOMPARE(pin.experiment.findInput("photo")->source.file, "/moved/set/photo.png");
        restorePin(pipeline.experiment, pin);
        QCOMPARE(pipeline["out"], "int64 scalar: 8");
        QVERIFY(pipeline.experiment.findStep("later"));
    }
};

REGISTER_SUITE(RearrangingTest);
#include "rearranging_test.moc"
