#include <random>

#include "engine/analysis/compare/compare.h"
#include "engine/analysis/compare/their_detections.h"
#include "engine/analysis/diagnose/diagnose.h"
#include "engine/analysis/findings/findings.h"
#include "engine/io/arrays/npy.h"
#include "engine/tensor/statistics.h"
#include "tests/engine/onnx_builder.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;

class MistakesTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    int saved_ = 0;
    Experiment coins_, yolox_;

    /// Returns the detections as a program would save them, with few decimals.
    Source savedDetections(const Experiment& experiment, Index classOffset = 0) {
        const Step& listing = *experiment.findStep("detections");
        std::string text = "x1,y1,x2,y2,score,class\n";
        for (const BoxRecord& box :
             detectionsOf(listing, sharedExecutor().run({experiment, {}, detectionReferences(listing)}))
                 .set.boxes)
            text += fmt::format("{:.2f},{:.4f},{}\n", fmt::join(box.corners, ","), box.score,
                                box.classId + classOffset);
        return {scratch_.write(text, fmt::format("theirs-{}.csv", ++saved_))};
    }

    static Diagnosis diagnosed(const Experiment& experiment, const std::string& reference,
                               const Source& theirs) {
        return diagnose(sharedExecutor(), {experiment, {}, Reference::parse(reference), theirs});
    }

    static Comparison compared(const Experiment& experiment, const std::string& reference,
                               const Source& theirs) {
        return compare(sharedExecutor(), {experiment,
                                          {},
                                          {.kind = CompareTarget::Kind::File, .file = theirs},
                                          Reference::parse(reference),
                                          {1e-5}});
    }

    /// Picks one to three changes, each from another list.
    static SettingChanges plantedAmong(std::mt19937& random, std::vector<SettingChanges> lists) {
        SettingChanges planted;
        for (auto count = 1 + random() % 3; count-- > 0;) {
            const auto list = lists.begin() + static_cast<Index>(random() % lists.size());
            planted.push_back((*list)[random() % list->size()]);
            lists.erase(list);
        }
        return planted;
    }

    static std::vector<DetailedFinding> findingsIn(const Experiment& experiment) {
        return findingsOf(sharedExecutor(), experiment, {}, sharedExecutor().run(wholeRun(experiment)));
    }

    static QString gravest(const Experiment& experiment) {
        QStringList codes;
        for (const DetailedFinding& finding : findingsIn(experiment)) {
            if (finding.spoilsResult) codes << finding.code.c_str();
        }
        return codes.join(' ');
    }

    static Experiment fixed(const Experiment& experiment) {
        const std::vector<DetailedFinding> findings = findingsIn(experiment);
        const FindingFix fix = std::ranges::find(findings, true, &DetailedFinding::spoilsResult)->fix.value();
        return amended(experiment, {fix.settings, fix.insertions});
    }

    /// Returns an NMS on boxes in rows of 30, scored by `scoreOf`.
    static Pipeline headOf(Index count, const std::function<Corners(double, double)>& boxAt,
                           const std::function<double(Index)>& scoreOf) {
        std::vector<double> boxes, scores;
        for (Index i = 0; i < count; ++i) {
            std::ranges::copy(boxAt(static_cast<double>(i % 30), std::floor(static_cast<double>(i) / 30)),
                              std::back_inserter(boxes));
            scores.push_back(scoreOf(i));
        }
        Pipeline p;
        p.input("boxes", DType::Float32, {count, 4}, boxes).input("scores", DType::Float32, {count}, scores);
        return p.step("kept", "nms", {{"boxes", "boxes"}, {"scores", "scores"}}, {{"score_threshold", 0.9}});
    }
    static Corners inPixels(double x, double y) { return {20 * x, 20 * y, 20 * x + 15, 20 * y + 15}; }
    static double chance(Index i) { return std::abs(std::sin(static_cast<double>(i))); }

private slots:
    void initTestCase() {
        coins_ = openModel(sharedExecutor(), {{SOURCE_DIR "/datasets/coin-detector.onnx"},
                                              Source{SOURCE_DIR "/datasets/coins.png"}});
        planted::Table rows(planted::background({}).size(), {0.5, 0.5, -0.2, -0.2, 0.001, 0.1, 0.1});
        rows[41] = {0.25, 0.5, 0.7, 0.1, 0.9, 0.8, 0.1};
        rows[70] = {0.5, 0.75, 0.2, 0.3, 0.7, 0.1, 0.95};
        rows[20] = {0.1, 0.3, 0.4, 0.5, 0.2, 0.6, 0.1};
        yolox_ = openModel(sharedExecutor(),
                           {planted::modelGiving({{"output", planted::byRows(rows)}}).saved(scratch_),
                            planted::photo(),
                            {},
                            {{"head", "yolox"}}});
    }

    void plantedMistakesAreFoundFromTheBoxes() {
        std::mt19937 random(1);
        for (int round = 0; round < 6; ++round) {
            const SettingChanges planted = plantedAmong(
                random, {{{"fitted.fit", "stretch"}, {"fitted.fit", "letterbox-top-left"}},
                         {{"fitted.method", "nearest"}, {"fitted.like", "pillow"}},
                         {{"kept.score_threshold", "0.8"}, {"kept.iou_threshold", "0.97"}},
                         {{"detections.undo_scale", "false"}, {"detections.subtract_padding", "false"}}});
            const Source theirs = savedDetections(withSettings(coins_, planted), round % 3 == 0 ? 1 : 0);
            const Diagnosis diagnosis = diagnosed(coins_, "detections", theirs);
            QVERIFY2(!diagnosis.matches.empty(), changesAsFlags(planted).c_str());
            const DiagnosisMatch& match = diagnosis.matches.front();
            QVERIFY(!compared(amended(coins_, match.amendment()), "detections", theirs).differs);
            QCOMPARE(match.insertions.size(), round % 3 == 0 ? 1U : 0U);
            for (const SettingChange& change : planted) {
                if (change.target.starts_with("fitted"))
                    QVERIFY2(std::ranges::count(match.settings, change) == 1,
                             diagnosisText(diagnosis).c_str());
            }
        }
    }

    void plantedMistakesAreFoundFromWhatIsFed() {
        std::mt19937 random(2);
        Experiment coloured = coins_;
        coloured.findInput("photo")->source = {SOURCE_DIR "/datasets/astronaut.png"};
        coloured = withSettings(coloured, {{"fitted.size", "[96, 64]"}});
        for (int round = 0; round < 8; ++round) {
            const SettingChanges planted =
                plantedAmong(random, {{{"fitted.fit", "stretch"}, {"fitted.fill", "37"}},
                                      {{"fitted.method", "area"}, {"fitted.like", "pillow"}},
                                      {{"fed.channels", "bgr"}, {"fed.data_format", "NHWC"}},
                                      {{"fed.scale", "1"}, {"fed.mean", "[0.4, 0.5, 0.6]"}}});
            const Source theirs{.literal = tensorIn(withSettings(coloured, planted), "fed")};
            const Diagnosis diagnosis = diagnosed(coloured, "fed", theirs);
            QVERIFY2(diagnosis.matches.size() == 1, changesAsFlags(planted).c_str());
            QVERIFY2(std::ranges::is_permutation(diagnosis.matches[0].settings, planted),
                     (changesAsFlags(planted) + diagnosisText(diagnosis)).c_str());
        }
    }

    void unrelatedBoxesGetNoCauseAndNoNearest() {
        const Source theirs{
            scratch_.write("x1,y1,x2,y2,score,class\n3,5,40,22,0.613,1\n50,9,61,60,0.52,0\n", "other.csv")};
        const Diagnosis diagnosis = diagnosed(yolox_, "detections", theirs);
        QVERIFY(diagnosis.matches.empty() && !diagnosis.nearest && diagnosis.relations.empty());
        QVERIFY2(diagnosis.notes.back().ends_with("diagnose fed."), diagnosisText(diagnosis).c_str());
    }

    void anArrayIsReadAsCornersWhateverItOverlaps() {
        const SettingChanges planted{{"detections.subtract_padding", "false"}};
        const Experiment faulty = withSettings(coins_, planted);
        std::vector<double> rows;
        const Step& listing = *faulty.findStep("detections");
        for (const BoxRecord& box :
             detectionsOf(listing, sharedExecutor().run({faulty, {}, detectionReferences(listing)}))
                 .set.boxes) {
            rows.insert(rows.end(), box.corners.begin(), box.corners.end());
            rows.insert(rows.end(), {box.score, 0});
        }
        saveNpy(scratch_.path("rows.npy"),
                Tensor::ofNumbers(DType::Float32, {std::ssize(rows) / 6, 6}, rows));
        const DiagnosisMatch match =
            diagnosed(coins_, "detections", {scratch_.path("rows.npy")}).matches.at(0);
        QVERIFY(match.settings == planted && match.insertions.empty());

        saveNpy(scratch_.path("none.npy"), Tensor::zeros(DType::Float32, {0, 6}));
        QVERIFY(diagnosed(coins_, "detections", {scratch_.path("none.npy")})
                    .notes.at(0)
                    .starts_with("Your result has no boxes"));
    }

    void otherScoresAreNoMatch() {
        const SettingChanges withoutObjectness{{"with_objectness.bypassed", "true"}};
        const Experiment strict = withSettings(yolox_, {{"kept.score_threshold", "0.65"}});
        const Source theirs = savedDetections(withSettings(strict, withoutObjectness));
        const Comparison comparison = compared(strict, "detections", theirs);
        QVERIFY(comparison.differs && comparison.steps[0].boxes->sameBoxes());
        QCOMPARE(comparison.steps[0].boxes->rescored, 2);
        QCOMPARE(comparison.relations.links.at(0).kind, "rescored");
        QCOMPARE(diagnosed(strict, "detections", theirs).matches.at(0).settings, withoutObjectness);
    }

    void anNmsIsHeldToScoresAndClassesToo() {
        Pipeline p;
        p.input("boxes", DType::Float32, {3, 4}, {0, 0, 10, 10, 20, 0, 30, 12, 40, 5, 55, 20})
            .input("of_class", DType::Float32, {3}, {0.9, 0.8, 0.7})
            .input("objectness", DType::Float32, {3}, {0.9, 0.8, 0.5})
            .input("classes", DType::Int64, {3}, {0, 3, 7})
            .step("scores", "multiply", {{"x", "of_class"}, {"y", "objectness"}})
            .step("kept", "nms", {{"boxes", "boxes"}, {"scores", "scores"}, {"classes", "classes"}});
        const auto rowsWith = [](double a, double b, double c, double first) {
            return Source{.literal = Tensor::ofNumbers(DType::Float32, {3, 6},
                                                       {0, 0, 10, 10, a, first, 20, 0, 30, 12, b, first + 3,
                                                        40, 5, 55, 20, c, first + 7})};
        };
        QVERIFY(
            diagnosed(p.experiment, "kept", rowsWith(0.81, 0.64, 0.35, 0)).matches.at(0).amendment().empty());
        QCOMPARE(changesAsFlags(
                     diagnosed(p.experiment, "kept", rowsWith(0.9, 0.8, 0.7, 0)).matches.at(0).settings),
                 "--set scores.bypassed=true");
        QCOMPARE(diagnosed(p.experiment, "kept", rowsWith(0.81, 0.64, 0.35, 1))
                     .matches.at(0)
                     .insertions.at(0)
                     .port,
                 "classes");
        QVERIFY(diagnosed(p.experiment, "kept", rowsWith(0.77, 0.7, 0.11, 0)).matches.empty());
    }

    void aHeadThatWasNeverDecodedIsNamed() {
        SettingChanges undecoded;
        for (const char* step : {"on_grid", "centres", "sizes_in_cells", "sizes"})
            undecoded.push_back({std::string(step) + ".bypassed", "true"});
        const Experiment unclipped = withSettings(yolox_, {{"detections.clip", "false"}});
        const Diagnosis found =
            diagnosed(unclipped, "detections", savedDetections(withSettings(unclipped, undecoded)));
        QCOMPARE(found.matches.at(0).settings, undecoded);

        const auto terms = [](double x, double y) {
            return cornersOf({std::sin(x * y), std::cos(x + y), std::sin(x), 2 * std::cos(y)}, "cxcywh");
        };
        const Pipeline raw = headOf(600, terms, chance);
        QCOMPARE(gravest(raw.experiment), "head-undecoded");
        const Diagnosis diagnosis = diagnosed(
            raw.experiment, "kept",
            {scratch_.write("x1,y1,x2,y2\n30,50,200,220\n250,90,400,310\n90,300,140,380\n", "decoded.csv")});
        QVERIFY(diagnosis.matches.empty() && !diagnosis.nearest);
        QVERIFY2(diagnosis.notes.back().find("never decoded") != std::string::npos,
                 diagnosisText(diagnosis).c_str());
    }

    void anotherResizeIsFoundThroughTheExperiment() {
        const Source theirs{
            .literal =
                tensorIn(withSettings(coins_, {{"fitted.method", "nearest"}, {"fed.scale", "1"}}), "fed")};
        const RelationChain chain = compared(coins_, "fed", theirs).relations;
        QCOMPARE(chain.sentence("a", "b"),
                 "b is a resized instead by OpenCV's INTER_NEAREST, then times 255.");
        QCOMPARE(changesAsFlags(chain.settings), "--set fitted.method=nearest");
    }

    void int8SharesOneScaleWithinAnOutput() {
        const Comparison comparison = compare(
            sharedExecutor(), {coins_, {}, CompareTarget::parse("int8"), Reference{"detections", "scores"}});
        QVERIFY(comparison.differs);
        const Statistics scores = statisticsOf(comparison.steps[comparison.chosen].there);
        QVERIFY(scores.finite > 1 && scores.lowest == scores.highest && scores.lowest > 1);
        QVERIFY(comparison.notes.front().starts_with("All of output0 shares one scale"));

        Pipeline whole;
        whole.input("x", DType::Int32, {2}, {1, 2}).step("y", "abs", {{"x", "x"}});
        QVERIFY(compare(sharedExecutor(), {whole.experiment, {}, CompareTarget::parse("int8")})
                    .headline()
                    .starts_with("This does not test"));
    }

    void findingsNeedNoSecondResult() {
        QCOMPARE(gravest(coins_), "");
        QCOMPARE(gravest(headOf(600, inPixels, chance).experiment), "");
        const auto inFractions = [](double x, double y) {
            return Corners{x / 30, y / 20, x / 30 + 0.1, y / 20 + 0.1};
        };
        QCOMPARE(gravest(headOf(600, inFractions, chance).experiment), "");

        const Experiment logits = headOf(60, inPixels, [](Index i) { return 12 * chance(i) - 9; }).experiment;
        QCOMPARE(gravest(logits), "scores-look-like-logits");
        QCOMPARE(gravest(fixed(logits)), "");
        QCOMPARE(gravest(headOf(60, inPixels, [](Index i) { return i % 7 == 0 ? 2.5 : 0; }).experiment),
                 "scores-few-levels");

        for (const char* scale : {"1", "0.0000154"}) {
            const Experiment misfed = withSettings(coins_, {{"fed.scale", scale}});
            QVERIFY(gravest(misfed).startsWith("fed-out-of-range"));
            QCOMPARE(gravest(fixed(misfed)), "");
        }
        QCOMPARE(gravest(withSettings(
                     coins_, {{"kept.coordinate_scale", "0.15"}, {"detections.subtract_padding", "false"}})),
                 "boxes-in-one-corner");
    }
};

REGISTER_SUITE(MistakesTest);
#include "mistakes_test.moc"
