#include <QDir>
#include <QTest>
#include <random>

#include "engine/analysis/compare/compare.h"
#include "engine/analysis/compare/expectations.h"
#include "engine/analysis/diagnose/diagnose.h"
#include "engine/analysis/shrink/shrink.h"
#include "engine/export/data.h"
#include "engine/export/open_experiment.h"
#include "engine/graph/written_boxes.h"
#include "tests/engine/pipeline.h"
#include "tests/io/scratch.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;
using enum DType;

namespace {

QString qt(const std::string& text) {
    return QString::fromStdString(text);
}

/// Boxes 0 and 2 overlap by exactly 0.5.
Pipeline onThreshold() {
    Pipeline p;
    p.input("boxes", Float32, {4, 4}, {0, 0, 4, 4, 20, 20, 30, 33, 0, 0, 4, 2, 50, 0, 57, 9});
    p.input("scores", Float32, {4}, {0.9, 0.6, 0.8, 0.7});
    return p.step("kept", "nms", {{"boxes", "boxes"}, {"scores", "scores"}});
}

/// Returns jittered boxes around objects, in three classes.
Pipeline crowd(Index count) {
    std::mt19937 random(7);
    const auto uniform = [&](double high) { return high * static_cast<double>(random()) / 0x1p32; };
    std::vector<double> boxes, scores, classes;
    for (double x = 0, y = 0; std::ssize(scores) < count;) {
        if (scores.size() % 10 == 0) {
            x = uniform(20 * std::sqrt(count));
            y = uniform(20 * std::sqrt(count));
        }
        boxes.insert(boxes.end(), {x + uniform(9), y + uniform(9), x + 20 + uniform(9), y + 20 + uniform(9)});
        scores.push_back(uniform(1));
        classes.push_back(std::floor(uniform(3)));
    }
    Pipeline p;
    p.input("boxes", Float32, {count, 4}, boxes)
        .input("scores", Float32, {count}, scores)
        .input("classes", Int64, {count}, classes);
    return p.step("kept", "nms", {{"boxes", "boxes"}, {"scores", "scores"}, {"classes", "classes"}});
}

Pipeline picture(DType filterDType, const Shape& filterShape, const std::vector<double>& filter) {
    std::mt19937 random(3);
    std::vector<double> pixels(9 * 11 * 3);
    for (double& pixel : pixels) pixel = static_cast<double>(random() % 100);
    Pipeline p;
    p.input("x", Float32, {9, 11, 3}, pixels).input("filter", filterDType, filterShape, filter);
    return p.step("y", "dilation2d", {{"x", "x"}, {"filter", "filter"}});
}

Pipeline changed(Pipeline p, const std::string& settings) {
    p.experiment = withSettings(p.experiment, CompareTarget::parse(settings).settings);
    return p;
}

Comparison compared(const Pipeline& p, const std::string& with) {
    return compare(sharedExecutor(), {p.experiment, {}, CompareTarget::parse(with)});
}

Diagnosis diagnosed(const Pipeline& p, const std::string& reference, const Tensor& theirs) {
    return diagnose(Executor(), {p.experiment, {}, Reference::parse(reference), {.literal = theirs}});
}

QString firstMatch(const Diagnosis& diagnosis) {
    return diagnosis.matches.empty() ? "none" : qt(changesJson(diagnosis.matches[0].settings));
}

Shrunk shrunk(const Pipeline& p, const std::string& reference, const std::string& with) {
    return shrink(Executor(), {p.experiment, {}, Reference::parse(reference), CompareTarget::parse(with)});
}

} // namespace

class CauseTest : public QObject {
    Q_OBJECT

private slots:
    void differencesAreCountedAndMeasured() {
        const Tensor here = Tensor::ofNumbers(Float32, {5}, {1, NAN, -0.0, 1 + 0x1p-22, 10});
        const Tensor there = Tensor::ofNumbers(Float64, {1, 5}, {1, NAN, 0, 1, 8});
        const TensorDifference all = differenceOf(here, there);
        QCOMPARE(std::tuple(all.count, all.first, all.worst), std::tuple(2, 3, 4));
        QCOMPARE(std::tuple(all.largestAbsolute, all.largestRelative, all.largestUlp),
                 std::tuple(2.0, 0.25, 0x1p21));
        QCOMPARE(differenceOf(here, there, {.atol = 1e-6}).count, 1);
        QVERIFY(!differenceOf(here, there, {.rtol = 0.25}).differs());
        QCOMPARE(valuesOf(differenceMap(here, there, {.atol = 1e-6}).value()), "0 0 0 0 2");
        QVERIFY(!differenceMap(here, Tensor::zeros(Float32, {4})));

        const auto big = [](Index last) {
            return Tensor(Int64, {1}, Buffer::copyOf(std::vector{(Index{1} << 60) + last}));
        };
        QCOMPARE(differenceOf(big(0), big(1)).largestAbsolute, 1.0);
    }

    void targetsReadBackFromTheirText() {
        for (const char* text :
             {"opencl", "tfjs", "default", "int8", "a.strides=[1,2],b.like=torch", "file:/a=b.npy"})
            QCOMPARE(qt(CompareTarget::parse(text).text()), text);
        QCOMPARE(CompareTarget::parse("a.strides=[1,2],b.like=torch").settings.size(), 2U);
        QVERIFY(errorOf([] { CompareTarget::parse("tfsj"); }).contains("did you mean \"tfjs\""));
        QVERIFY(errorOf([] { CompareTarget::parse("TF.js"); }).contains("did you mean \"tfjs\""));
        QVERIFY(errorOf([] { CompareTarget::parse("PyTorch"); }).contains("did you mean \"torch\""));
        QVERIFY(errorOf([] { CompareTarget::parse("fp16"); }).contains("did you mean \"float16\""));
    }

    void compareNamesTheFirstDecisionAndExplainsBothSides() {
        QVERIFY(!compared(onThreshold(), "reference").differs);
        QVERIFY(!compared(onThreshold(), "torch").differs);
        const Comparison result = compared(onThreshold(), "tfjs");
        QCOMPARE(qt(result.first->sentence), "Box 2 is kept here, and not there.");
        QCOMPARE(qt(result.first->here->value + ", " + result.first->there->value), "kept, suppressed");
        QCOMPARE(result.steps[0].boxes->onlyHere.at(0).corners, (std::array<double, 4>{0, 0, 4, 2}));
        QVERIFY(compared(onThreshold(), "kept.iou_threshold=7").failed());
    }

    void compareNamesTheFirstStep() {
        Pipeline p;
        p.input("x", Float32, {3}, {1, 300, 2}).step("same", "add", {{"x", "x"}, {"y", "x"}});
        p.step("bytes", "cast", {{"x", "same"}}, {{"to", "uint8"}}).step("total", "sum", {{"x", "bytes"}});
        QCOMPARE(qt(compared(p, "numpy").first->sentence), "bytes[1] is 255 here and 88 there.");

        std::map<std::string, int> groups;
        for (const auto& row : compareFrameworks(sharedExecutor(), {p.experiment}).rows)
            groups[row.framework] = row.group;
        QCOMPARE(std::tuple(groups.at("opencv"), groups.at("numpy"), groups.at("torch")),
                 std::tuple(0, 1, 1));
        QVERIFY(!groups.contains("scipy"));
    }

    void normalisedBoxesAgainstPixelsAreNoted() {
        const Scratch scratch;
        const Pipeline p = onThreshold();
        CompareTarget yolo{.kind = CompareTarget::Kind::File, .file = {scratch.path("kept.txt")}};
        exportData(Executor(), p.experiment, {}, {{"kept"}, yolo.file.file, "yolo", {{64, 64}}});
        const auto asksForSize = [](const Words& notes) { return qt(listed(notes)).contains("size=["); };
        QVERIFY(asksForSize(compare(sharedExecutor(), {p.experiment, {}, yolo}).notes));
        QVERIFY(asksForSize(diagnose(Executor(), {p.experiment, {}, {"kept"}, yolo.file}).notes));
        const Source pixels{scratch.write("x1,y1,x2,y2\n0,0,4,4\n")};
        QVERIFY(asksForSize(compareFiles(pixels, yolo.file, {}).notes));

        yolo.file.options = optionsIn("size=[64,64]");
        const Comparison sized = compare(sharedExecutor(), {p.experiment, {}, yolo});
        QVERIFY(!sized.differs && sized.notes.empty());
    }

    void twoFilesOfBoxesDifferByAScore() {
        const Scratch scratch;
        const auto differ = [&](const std::string& here, const std::string& there) {
            const std::string start = "x1,y1,x2,y2,score\n9,9,20,20,0.9\n0,0,4,4,";
            return compareFiles({scratch.write(start + here, "a.csv")},
                                {scratch.write(start + there, "b.csv")}, {.atol = 0.01})
                .differs;
        };
        QVERIFY(!differ("0.5", "0.505") && !differ("nan", "nan"));
        QVERIFY(differ("0.5", "0.52") && differ("nan", "0.5") && differ("0.5", "inf"));
    }

    void aPrecisionChangesDetectionsAndPixels() {
        Pipeline p;
        p.input("boxes", Float32, {2, 4}, {0, 0, 200, 200, 4, 4, 204, 204})
            .input("scores", Float32, {2}, {0.9, 0.8});
        p.step("kept", "nms", {{"boxes", "boxes"}, {"scores", "scores"}});
        QCOMPARE(qt(compared(p, "float16").first->sentence), "Box 1 is kept there, and not here.");
        QVERIFY(!compared(p, "bfloat16").differs);

        const Pipeline image = picture(Float32, {1, 2}, {0.5, -INFINITY});
        QVERIFY(!compared(image, "float16").differs);
        const TensorDifference error = compared(image, "int8").steps[0].values;
        QVERIFY(error.count > 0);
    }

    void rulesThatDiagnoseTriesAgreeOnEveryBackend() {
        Pipeline p;
        p.input("x", Int32, {2, 3}, {1, 5, 2, 7, 0, 3})
            .input("filter", Int32, {1, 3}, {0, 0, 2})
            .step("y", "dilation2d", {{"x", "x"}, {"filter", "filter"}});
        p.input("seed", Float32, {}, {1})
            .step("dx", "gradient", {{"of", "y"}, {"wrt", "x"}, {"seed", "seed"}});
        QCOMPARE(changed(p, "y.filter_use=flat")["y"], "int32 2×3: 5 5 5 7 7 3");
        QCOMPARE(changed(p, "y.filter_use=flat,y.window_shift=[0,1]")["y"], "int32 2×3: 5 5 2 7 3 3");
        QCOMPARE(changed(p, "y.filter_use=flat,y.window_shift=[0,-1]")["y"], "int32 2×3: 1 5 5 7 7 7");
        QCOMPARE(changed(p, "y.filter_use=mask,y.padding=valid")["y"], "int32 2×1: 2 3");
        QCOMPARE(changed(p, "y.transpose_filter=true")["y"], "int32 2×3: 9 5 5 7 5 3");
        QVERIFY(changed(p, "y.window_shift=1")["y"].contains("at most the padding"));

        Pipeline turned = changed(p, "y.filter_use=flat,y.reverse_axis=1,y.permute_axes=[1,0]");
        QCOMPARE(turned["y"], "int32 3×2: 5 3 5 7 5 7");
        turned.experiment.findInput("seed")->source.literal =
            Tensor::ofNumbers(Float32, {3, 2}, {0, 1, 0, 0, 0, 0});
        QCOMPARE(turned["dx"], "float32 2×3: 0 0 0 0 0 1");
        QCOMPARE(explain(sharedExecutor(), turned.experiment, {}, {{"y"}, {0, 1}}).links.at(0).element.at,
                 (Shape{1, 2}));

        QCOMPARE(changed(onThreshold(),
                         "kept.max_output_size=1,kept.coordinate_scale=2,kept.coordinate_shift_y=1,kept.kept_"
                         "box_format=xywh")["kept.boxes"],
                 "float32 1×4: 0 1 8 8");
        QCOMPARE(
            changed(onThreshold(), "kept.score_threshold=0.8,kept.score_passes_when=at_or_above")["kept"],
            "int64 2: 0 2");
    }

    void diagnoseNamesTheRule() {
        const Diagnosis result = diagnosed(onThreshold(), "kept", Tensor::ofNumbers(Int64, {3}, {0, 3, 1}));
        QCOMPARE(firstMatch(result), R"({"kept.like": "tfjs"})");
        QCOMPARE(qt(result.matches[0].because),
                 "TF.js suppresses at IoU ≥ 0.5, and boxes 0 and 2 overlap by exactly 0.5.");
        QVERIFY(result.cannotTellApart());
        QCOMPARE(firstMatch(diagnosed(onThreshold(), "kept", onThreshold().tensor("kept"))), "{}");

        const Diagnosis none = diagnosed(onThreshold(), "kept", Tensor::ofNumbers(Int64, {3}, {1, 2, 3}));
        QVERIFY(none.matches.empty());
        QVERIFY(qt(none.nearest->because).contains("1 only here"));
    }

    void diagnoseStartsFromAStepThatFails() {
        Pipeline p;
        p.input("c", Bool, {2}, {0, 1})
            .input("x", Int32, {2, 3}, {1, 2, 3, 4, 5, 6})
            .input("zero", Int32, {}, {0});
        p.step("y", "select", {{"condition", "c"}, {"x", "x"}, {"y", "zero"}});
        QCOMPARE(firstMatch(diagnosed(p, "y", Tensor::ofNumbers(Int32, {2, 3}, {0, 0, 0, 4, 5, 6}))),
                 R"({"y.broadcast": "rows"})");
        QVERIFY(errorOf([] {
                    diagnosed(changed(onThreshold(), "kept.iou_threshold=7"), "kept", {});
                }).startsWith("step \"kept\": iou_threshold must be"));
    }

    void keptBoxesMayComeInAnyForm() {
        for (const Tensor& theirs : {
                 Tensor::ofNumbers(Int32, {3}, {1, 0, 3}),
                 Tensor::ofNumbers(Float32, {3, 1}, {0, 1, 3}),
                 Tensor::ofNumbers(Int64, {1, 5}, {0, 3, 1, -1, -1}),
                 Tensor::ofNumbers(Int64, {6}, {0, 3, 1, 0, 0, 0}),
                 Tensor::ofNumbers(Bool, {4}, {1, 1, 0, 1}),
                 Tensor::ofNumbers(Int64, {3, 3}, {0, 0, 0, 0, 0, 3, 0, 0, 1}),
                 Tensor::ofNumbers(Float64, {3, 2}, {0, 0.9, 3, 0.7, 1, 0.6}),
                 Tensor::ofNumbers(Float64, {3}, {0.6, 0.7, 0.9}),
                 Tensor::ofNumbers(Int32, {1, 4, 4}, {50, 0, 57, 9, 0, 0, 4, 4, 20, 20, 30, 33, 0, 0, 0, 0}),
                 Tensor::ofNumbers(Float32, {3, 5},
                                   {50, 0, 57, 9, 0.7, 0, 0, 4, 4, 0.9, 20, 20, 30, 33, 0.6}),
             }) {
            QCOMPARE(valuesOf(theirs) + firstMatch(diagnosed(onThreshold(), "kept", theirs)),
                     valuesOf(theirs) + R"({"kept.like": "tfjs"})");
        }
    }

    void diagnoseFindsWhatWasChanged_data() {
        QTest::addColumn<QString>("reference");
        const auto rows = [](const char* reference, std::initializer_list<const char*> all) {
            for (const char* settings : all) QTest::newRow(settings) << reference;
        };
        rows("kept", {"kept.ignore_classes=true", "kept.box_format=xywh", "kept.pass_boxes_as=xywh",
                      "kept.iou_threshold=0.437", "kept.score_threshold=0.31", "kept.max_output_size=17",
                      "kept.inclusive_sizes=true,kept.ignore_classes=true",
                      "kept.iou_threshold=0.3,kept.score_threshold=0.4"});
        rows("kept.boxes", {"kept.coordinate_scale=0.0015625", "kept.coordinate_shift=-1",
                            "kept.box_format=xywh,kept.kept_box_format=xyxy", "kept.kept_box_format=yxyx",
                            "kept.coordinate_scale=0.5,kept.coordinate_shift_y=80,kept.ignore_classes=true"});
        rows("y", {"y.reverse_filter=true", "y.window_shift=[-1,0]", "y.filter_use=mask", "y.filter_use=flat",
                   "y.transpose_filter=true", "y.reverse_axis=2", "y.permute_axes=[2,0,1]",
                   "y.border=mirror,y.permute_axes=[1,0,2]"});
    }

    void diagnoseFindsWhatWasChanged() {
        QFETCH(QString, reference);
        const std::string name = reference.toStdString();
        const Pipeline ours =
            name == "y" ? picture(Float32, {3, 3}, {9, 0, 0, 4, 1, 0, 0, 2, 7}) : crowd(150);
        const Tensor theirs = changed(ours, QTest::currentDataTag()).tensor(name);
        const Diagnosis result = diagnosed(ours, name, theirs);
        QVERIFY(!result.matches.empty() && !result.matches[0].settings.empty());
        QVERIFY(result.matches[0].settings.size() <=
                CompareTarget::parse(QTest::currentDataTag()).settings.size());
        for (const DiagnosisMatch& match : result.matches)
            QCOMPARE(qt(firstDifference(Pipeline{withSettings(ours.experiment, match.settings)}.tensor(name),
                                        theirs, 0, 1e-6)),
                     "");
    }

    void diagnoseReproducesEveryRecordedAnswer() {
        int differing = 0;
        for (const QFileInfo& file : QDir(SOURCE_DIR "/tests/cases").entryInfoList({"*.loupe.json"})) {
            Experiment experiment = loadExperiment(file.filePath().toStdString());
            for (Step& step : experiment.steps) step.like.clear();
            const RunResult plain = sharedExecutor().run({experiment, {}, expectedReferences(experiment)});
            for (const Expectation& expectation : experiment.expectations) {
                if (checkExpectation(expectation, plain).empty()) continue;
                ++differing;
                const Experiment part = leadingTo(experiment, expectation.of.name);
                const Diagnosis result = diagnose(Executor(), {part, {}, expectation.of, expectation.answer});
                const std::string place = file.baseName().toStdString() + ' ' + expectation.of.text();
                QVERIFY2(!result.matches.empty(), place.c_str());
                for (const DiagnosisMatch& match : result.matches) {
                    const std::string problem = checkExpectation(
                        expectation,
                        sharedExecutor().run({withSettings(part, match.settings), {}, {expectation.of}}));
                    QVERIFY2(problem.empty(),
                             (place + ' ' + changesJson(match.settings) + ": " + problem).c_str());
                }
            }
        }
        QVERIFY(differing > 100);
    }

    void shrinkLeavesTheTwoBoxesThatMatter() {
        Pipeline p = crowd(3000);
        const auto plant = [&](const char* input, Index at, const std::vector<float>& values) {
            std::ranges::copy(values,
                              p.experiment.findInput(input)->source.literal->buffer().as<float>() + at);
        };
        plant("boxes", 4 * 700, {-9, -9, -5, -5});
        plant("boxes", 4 * 2222, {-9, -9, -5, -7});
        p.experiment.steps[0].inputs.erase("classes");
        const Shrunk small = shrunk(p, "kept", "kept.suppress_when=at_or_above");
        QCOMPARE(small.cuts.at(0).kept.at(0), (std::vector<Index>{700, 2222}));
        QCOMPARE(small.experiment.names(), (Words{"boxes", "scores", "kept"}));
        QVERIFY(errorOf([] { shrunk(onThreshold(), "kept", "torch"); }).contains("nothing to shrink"));
    }

    void aShrunkFileOfBoxesKeepsItsOutputs() {
        const Pipeline sample{loadExperiment(SOURCE_DIR "/datasets/tfjs-and-torch.loupe.json")};
        const Pipeline small{
            parseExperiment(experimentText(shrunk(sample, "in_torch", "tfjs").experiment, "/"), "/")};
        QVERIFY(holdsWrittenBoxes(small.experiment.findInput("raw")->source));
        QCOMPARE(small.tensor("raw.scores").shape(), Shape{2});
        QVERIFY(compared(small, "tfjs").differs);
    }

    void shrinkLeavesAPatchOrOneValue() {
        const Shrunk patch = shrunk(picture(Bool, {2, 2}, {1, 1, 1, 1}), "y", "opencv");
        QCOMPARE(elementCount(patch.cuts.at(0).after), 2);
        QVERIFY(compared({patch.experiment}, "opencv").differs);

        std::vector<double> values(600, 1);
        values[345] = 300;
        Pipeline p;
        p.input("x", Float32, {600}, values)
            .step("grid", "reshape", {{"x", "x"}}, {{"shape", std::vector<double>{20, 30}}});
        p.step("bytes", "cast", {{"x", "grid"}}, {{"to", "uint8"}});
        QCOMPARE(Pipeline{shrunk(p, "bytes", "numpy").experiment}["grid"], "float32 1×1: 300");
    }

    void longWorkReportsProgressAndStops() {
        std::stop_source source;
        int reports = 0;
        const JobControl control{source.get_token(), [&](double) {
                                     if (++reports == 3) source.request_stop();
                                 }};
        QVERIFY_THROWS_EXCEPTION(
            Cancelled,
            diagnose(Executor(), {crowd(50).experiment, {}, {"kept"}, {.literal = Tensor::zeros(Int64, {1})}},
                     control));
        QCOMPARE(reports, 3);
        QVERIFY_THROWS_EXCEPTION(
            Cancelled,
            shrink(Executor(), {onThreshold().experiment, {}, {"kept"}, CompareTarget::parse("tfjs")},
                   control));
    }
};

REGISTER_SUITE(CauseTest);
#include "cause_test.moc"
