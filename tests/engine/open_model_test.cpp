#include <fstream>
#include <nlohmann/json.hpp>

#include "engine/analysis/compare/compare.h"
#include "engine/edit/overrides.h"
#include "engine/export/data.h"
#include "engine/export/open_experiment.h"
#include "engine/io/json.h"
#include "engine/model/whole_model.h"
#include "engine/ops/detections/facts.h"
#include "tests/engine/onnx_builder.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;

class OpenModelTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    Source threeObjects_;

    /// It is a YOLOv8 with a good box, one that overlaps that by 7/9, and a faint one.
    static OnnxBuilder threeObjects() {
        planted::Table rows = planted::background({0.001, 0.001});
        rows[41] = {40, 28, 16, 8, 0, 0.875};
        rows[42] = {42, 28, 16, 8, 0, 0.75};
        rows[70] = {80, 44, 8, 8, 0.125, 0};
        return planted::modelGiving({{"output0", planted::byColumns(rows)}});
    }

    static Experiment opened(const Source& model, const Settings& options = {},
                             const Source& photo = planted::photo()) {
        return openModel(sharedExecutor(), {model, photo, {}, options});
    }

    Experiment openedOn(const OnnxBuilder& model, const std::string& name, const Tensor& value) const {
        return openModel(sharedExecutor(), {model.saved(scratch_), {}, {{name, {.literal = value}}}});
    }

    static Experiment coins() {
        return opened({SOURCE_DIR "/datasets/coin-detector.onnx"}, {}, {SOURCE_DIR "/datasets/coins.png"});
    }

    static ops::detections::ObjectFacts objectAt(const Experiment& experiment, Index x, Index y) {
        const Explanation answer = explain(sharedExecutor(), experiment, {}, {{"detections"}, {y, x}});
        return *answer.factsAs<ops::detections::ObjectFacts>();
    }

    static bool hasOp(const Experiment& experiment, const std::string& op) {
        return std::ranges::count(experiment.steps, op, &Step::op) > 0;
    }

    static Tensor pairOf(double first, double second) {
        return Tensor::ofNumbers(DType::Float32, {2}, {first, second});
    }

private slots:
    void initTestCase() { threeObjects_ = threeObjects().saved(scratch_); }

    void findsFourRowsOfSixCoins() {
        const Experiment experiment = coins();
        QCOMPARE(experiment.model->head, "yolov8");
        QCOMPARE(experiment.model->recipes.front().label, "RGB, 0 to 1, letterboxed");
        QCOMPARE(experiment.findStep("detections")->classNames, (ClassNames{{0, "coin"}}));
        const Tensor boxes = tensorIn(experiment, "detections.boxes");
        QCOMPARE(boxes.shape(), (Shape{24, 4}));
        for (const double y : {52, 124, 195, 263}) {
            int across = 0;
            for (Index i = 0; i < 24; ++i)
                across += boxes.number(4 * i + 1) < y && y < boxes.number(4 * i + 3);
            QCOMPARE(across, 6);
        }
    }

    void followsAPhotoOfAnotherSize() {
        Experiment experiment = opened(threeObjects_);
        QCOMPARE(detectionsIn(experiment), "64 32 96 48 0.875 1");
        // This one is scaled by a quarter, and padded by 24 on the left.
        saveTensor(scratch_.path("tall.png"), Tensor::zeros(DType::UInt8, {256, 192, 3}));
        experiment.findInput("photo")->source = {scratch_.path("tall.png")};
        QCOMPARE(detectionsIn(experiment), "32 96 96 128 0.875 1");
    }

    void preparesThePhotoAsTheOptionsSay() {
        std::vector<double> pixels;
        for (int i = 0; i < 96 * 192; ++i) pixels.insert(pixels.end(), {10, 20, 30});
        const Experiment experiment =
            opened(threeObjects_,
                   optionsIn("channels=bgr scale=2 mean=[4,8,12] std=4 fit=letterbox-top-left fill=100"),
                   {.literal = Tensor::ofNumbers(DType::UInt8, {96, 192, 3}, pixels)});
        const Tensor fed = tensorIn(experiment, "fed");
        QCOMPARE(fed.shape(), (Shape{1, 3, 64, 96}));
        const auto pixelInRow = [&](Index y) {
            return std::vector{fed.number(y * 96), fed.number((64 + y) * 96), fed.number((128 + y) * 96)};
        };
        QCOMPARE(pixelInRow(47), (std::vector<double>{14, 8, 2}));
        QCOMPARE(pixelInRow(48), (std::vector<double>{49, 48, 47}));
        QCOMPARE(detectionsIn(experiment), "64 48 96 64 0.875 1");
    }

    void decodesAsTheOptionsSay() {
        QCOMPARE(detectionsIn(opened(threeObjects_, optionsIn("fit=stretch"))), "64 36 96 48 0.875 1");
        QCOMPARE(detectionsIn(opened(threeObjects_, optionsIn("score_threshold=0.1"))),
                 "64 32 96 48 0.875 1 | 152 64 168 80 0.125 0");
        QCOMPARE(detectionsIn(opened(threeObjects_, optionsIn("iou_threshold=0.8"))),
                 "64 32 96 48 0.875 1 | 68 32 100 48 0.75 1");
        QVERIFY(!opened(threeObjects_, optionsIn("head=none")).findStep("detections"));
    }

    void givesAnOpenModelTheSizeAskedFor() {
        const Source model = planted::modelGiving({{"y", pairOf(1, 2)}}, {1, 3, -1, -1}).saved(scratch_);
        QCOMPARE(tensorIn(opened(model, optionsIn("size=[48,32]")), "fed").shape(), (Shape{1, 3, 32, 48}));
    }

    void refusesBadOptions_data() {
        QTest::addColumn<QString>("option");
        QTest::addColumn<QString>("words");
        QTest::newRow("misspelt") << "chanels=bgr"
                                  << "\"channels\"";
        QTest::newRow("channels") << "channels=cmyk"
                                  << "cmyk";
        QTest::newRow("fit") << "fit=squash"
                             << "squash";
        QTest::newRow("threshold") << "iou_threshold=high"
                                   << "iou_threshold";
        QTest::newRow("unknown head") << "head=yolo9000"
                                      << "yolo9000";
        QTest::newRow("wrong head") << "head=yunet"
                                    << "the head yunet does not fit outputs of 1×6×126";
        QTest::newRow("size") << "size=[64,96]"
                              << "the model takes float32 1×3×64×96";
        QTest::newRow("library") << "runtime=libother.so"
                                 << "libother.so";
    }
    void refusesBadOptions() {
        QFETCH(QString, option);
        QFETCH(QString, words);
        const QString message = errorOf([&] { opened(threeObjects_, optionsIn(option.toStdString())); });
        QVERIFY2(message.contains(words), qPrintable(message));
    }

    void takesClassNamesFromMetadataOrAFile() {
        const auto namesOf = [](const Experiment& experiment) {
            return experiment.findStep("detections")->classNames;
        };
        for (const char* text : {"{0: 'R2 unit', 1: \"bee's nest\"}", "[\"R2 unit\", \"bee's nest\"]"})
            QCOMPARE(namesOf(opened(threeObjects().metadata("names", text).saved(scratch_))),
                     (ClassNames{{0, "R2 unit"}, {1, "bee's nest"}}));
        QCOMPARE(namesOf(opened(threeObjects_, {{"names", scratch_.write("ant\r\nbee\r\n").string()}})),
                 (ClassNames{{0, "ant"}, {1, "bee"}}));
    }

    void aThresholdDoesNotRerunTheNetwork() {
        Experiment experiment = opened(threeObjects_);
        const auto stepsRun = [&] {
            Words names;
            for (const auto& [name, report] : sharedExecutor().run(wholeRun(experiment)).reports) {
                if (!report.cached && experiment.findStep(name)) names.push_back(name);
            }
            return names;
        };
        stepsRun();
        applySetting(experiment, "kept.score_threshold", "0.111");
        QCOMPARE(stepsRun(), (Words{"detections", "kept"}));
        applySetting(experiment, "fitted.fill", "7");
        QCOMPARE(std::ranges::count(stepsRun(), "network"), 1);
    }

    void bringsBackAnObjectLostToTheScore() {
        const Experiment experiment = opened(threeObjects_);
        QCOMPARE(objectAt(experiment, 80, 40).row, std::optional<Index>(0));
        const auto lost = objectAt(experiment, 160, 72);
        QCOMPARE(lost.lostAt, "kept");
        QCOMPARE(lost.remedy.size(), 1U);
        QCOMPARE(lost.remedy[0].target, "kept.score_threshold");
        QCOMPARE(detectionsIn(withSettings(experiment, lost.remedy)),
                 "64 32 96 48 0.875 1 | 152 64 168 80 0.125 0");
    }

    void bringsBackAnObjectLostToTheNms() {
        const Experiment experiment = opened(threeObjects_);
        const auto lost = objectAt(experiment, 98, 40);
        QCOMPARE(lost.lostAt, "kept");
        QCOMPARE(lost.remedy.size(), 1U);
        QCOMPARE(lost.remedy[0].target, "kept.iou_threshold");
        QCOMPARE(detectionsIn(withSettings(experiment, lost.remedy)),
                 "64 32 96 48 0.875 1 | 68 32 100 48 0.75 1");
    }

    void blamesTheNetworkWhereItSeesNothing() {
        QCOMPARE(objectAt(opened(threeObjects_), 10, 10).lostAt, "network");
    }

    void bringsBackCoinsLostToThePreparation() {
        const Experiment dark = withSettings(coins(), {{"fed.scale", "0"}});
        const auto lost = objectAt(dark, 46, 259);
        QCOMPARE(lost.lostAt, "fed");
        QCOMPARE(tensorIn(withSettings(dark, lost.remedy), "detections.scores").size(), 24);
    }

    void blamesARunnerUpOnlyIfItFindsMore() {
        Experiment experiment = opened(threeObjects_, optionsIn("fit=letterbox"));
        OpenedModel model = *experiment.model;
        model.recipes = {model.recipes.front(),
                         opened(threeObjects_, optionsIn("fit=letterbox-top-left")).model->recipes.front()};
        experiment.model = std::make_shared<OpenedModel>(model);
        QCOMPARE(objectAt(experiment, 80, 56).lostAt, "network");

        model.recipes.back().settings["kept.score_threshold"] = "0.1";
        experiment.model = std::make_shared<OpenedModel>(model);
        QCOMPARE(detectionsIn(withSettings(experiment, objectAt(experiment, 80, 56).remedy)),
                 "64 48 96 64 0.875 1 | 152 80 168 96 0.125 0");
    }

    void aBoxOfTheirsInsideOneOfOursIsNotCalledFound() {
        std::ofstream(scratch_.path("theirs.csv"))
            << "x1,y1,x2,y2,score,class\n64,32,96,48,0.875,1\n76,36,84,44,0.5,1\n";
        const Comparison comparison =
            compare(sharedExecutor(),
                    {opened(threeObjects_), {}, CompareTarget::parse(scratch_.path("theirs.csv").string())});
        QCOMPARE(comparison.first.value().element.at, (Shape{76, 36, 84, 44}));
        QCOMPARE(comparison.first.value().here.value().value, "lost");
    }

    void anNmsInsideTheGraphBecomesAStep() {
        OnnxBuilder model = planted::modelGiving(
            {{"corners", planted::byRows({{34, 24, 50, 32}, {32, 24, 48, 32}, {76, 40, 84, 48}})},
             {"chances", planted::byRows({{0.75, 0.875, 0.5}})}});
        model.graph().clear_output();
        model.constant("most", DType::Int64, {1}, {10})
            .constant("overlap", DType::Float32, {1}, {0.5})
            .constant("least", DType::Float32, {1}, {0.25})
            .constant("third", DType::Int64, {}, {2})
            .node("NonMaxSuppression", {"corners", "chances", "most", "overlap", "least"}, "selected")
            .node("Gather", {"selected", "third"}, "picks", {{"axis", 1}})
            .node("Gather", {"corners", "picks"}, "boxes", {{"axis", 1}})
            .node("Gather", {"chances", "picks"}, "scores", {{"axis", 2}})
            .output("boxes")
            .output("scores");
        const Experiment experiment = opened(model.saved(scratch_), optionsIn("fit=letterbox"));
        QCOMPARE(std::ranges::count(experiment.steps, "nms", &Step::op), 1);
        QCOMPARE(experiment.findStep("kept")->like, "onnxruntime");
        QCOMPARE(detectionsIn(experiment), "64 32 96 48 0.875 0 | 152 64 168 80 0.5 0");
        QVERIFY(differencesFromRuntime(sharedExecutor(), experiment, {}, {}).empty());

        const auto lost = objectAt(experiment, 98, 40);
        QCOMPARE(lost.lostAt, "kept");
        QCOMPARE(detectionsIn(withSettings(experiment, lost.remedy)),
                 "64 32 96 48 0.875 0 | 68 32 100 48 0.75 0 | 152 64 168 80 0.5 0");
    }

    void inlinesEachCallOfALocalFunction() {
        OnnxBuilder body, model;
        body.node("Mul", {"a", "a"}, "square").node("Add", {"square", "a"}, "b");
        onnx::FunctionProto& function = *model.model.add_functions();
        function.set_name("Grow");
        function.set_domain("local");
        function.add_input("a");
        function.add_output("b");
        *function.mutable_node() = body.graph().node();
        model.input("x", DType::Float32, {2}).output("y");
        model.node("Grow", {"x"}, "square").lastNode().set_domain("local");
        model.node("Grow", {"square"}, "y").lastNode().set_domain("local");
        const Experiment experiment = openedOn(model, "x", pairOf(1, 2));
        QVERIFY(!hasOp(experiment, "network"));
        QCOMPARE(valuesOf(tensorIn(experiment, "y")), "6 42");
    }

    void followsAnIfDownTheBranchTaken() {
        OnnxBuilder model;
        model.input("x", DType::Float32, {2})
            .constant("zero", DType::Float32, {}, {0})
            .node("ReduceMax", {"x"}, "largest", {{"keepdims", 0}})
            .node("Greater", {"largest", "zero"}, "any")
            .node("If", {"any"}, "y")
            .body("then_branch", OnnxBuilder().node("Mul", {"x", "x"}, "squares").output("squares"))
            .body("else_branch", OnnxBuilder().node("Add", {"x", "x"}, "doubles").output("doubles"))
            .output("y");
        Experiment experiment = openedOn(model, "x", pairOf(-3, 5));
        QVERIFY(!hasOp(experiment, "network"));
        QCOMPARE(valuesOf(tensorIn(experiment, "y")), "9 25");
        QCOMPARE(valuesOf(tensorIn(openedOn(model, "x", pairOf(-3, -5)), "y")), "-6 -10");

        // The other branch has no steps, so its values must not be made up.
        experiment.findInput("x")->source.literal = pairOf(-3, -5);
        const QString message = errorOf([&] { tensorIn(experiment, "y"); });
        QVERIFY2(message.contains("branch"), qPrintable(message));
    }

    void cutsTheGraphAtAnInnerTensor() {
        OnnxBuilder model;
        model.input("images", DType::Float32, {1, 3, 8, 8})
            .conv("images", "head/features", {1, 1, 1})
            .node("Mul", {"head/features", "head/features"}, "out:0")
            .output("out:0");
        const Experiment experiment = openedOn(model, "head/features", pairOf(3, 4));
        QVERIFY(!hasOp(experiment, "network") && !experiment.findInput("photo"));
        QCOMPARE(valuesOf(tensorIn(experiment, "out_0")), "9 16");
        const QString message = errorOf([&] { openedOn(model, "head/feature", pairOf(3, 4)); });
        QVERIFY2(message.contains("\"head/features\""), qPrintable(message));
    }

    void keepsWhatWasAssumedThroughASave() {
        const Experiment experiment = coins();
        const std::filesystem::path path = scratch_.path("coins.loupe.json");
        saveExperiment(experiment, path);
        QVERIFY(parseJson(readWholeFile(path)).contains("opened_model"));
        const Experiment loaded = loadExperiment(path);
        QVERIFY(loaded.model && loaded.model->recipes.size() > 1);
        QCOMPARE(openedModelJson(*loaded.model).dump(), openedModelJson(*experiment.model).dump());
        QCOMPARE(digestOfGraphSteps(loaded, *loaded.model), experiment.model->digest);
        QCOMPARE(loaded.findStep("detections")->classNames, (ClassNames{{0, "coin"}}));
        QCOMPARE(detectionsIn(loaded), detectionsIn(experiment));
    }

    void opensAHeadThatFitsNone() {
        const Experiment experiment = opened(
            planted::modelGiving({{"odd", planted::byRows({{7, -8, 9}, {1, 2, 3}})}, {"even", pairOf(5, 6)}})
                .saved(scratch_));
        QCOMPARE(experiment.model->head, "none");
        QVERIFY(experiment.model->assumptions.back().starts_with("No known head fits"));
        QVERIFY(!experiment.findStep("detections"));
        QCOMPARE(valuesOf(tensorIn(experiment, "odd")), "7 -8 9 1 2 3");
        QCOMPARE(valuesOf(tensorIn(experiment, "even")), "5 6");
    }
};

REGISTER_SUITE(OpenModelTest);
#include "open_model_test.moc"
