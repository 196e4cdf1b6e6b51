#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <random>

#include "engine/evaluation/evaluator.h"
#include "engine/evaluation/evidence.h"
#include "engine/evaluation/wording.h"
#include "engine/export/open_experiment.h"
#include "engine/graph/experiment_file.h"
#include "engine/io/text/csv_cell.h"
#include "tests/engine/exporting.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;
using namespace loupe::evaluation;

class EvaluationTest : public QObject {
    Q_OBJECT

    using Shared = std::shared_ptr<const Evaluation>;

    static Shared scoreFiles(const DatasetSource& truth, const std::filesystem::path& results) {
        return Evaluator().evaluate({.dataset = truth, .results = FileInput{results}});
    }

    static EvaluationRequest coinRequest(const SettingChanges& changes = {}) {
        const Experiment experiment =
            withSettings(loadExperiment(samples / "coin-photos.loupe.json"), changes);
        return {.dataset = experiment.dataset.value(), .experiment = experiment};
    }

    /// Keeps three photos of the sample, which is enough and quicker.
    static EvaluationRequest fewCoins(const Scratch& scratch, const SettingChanges& changes = {}) {
        EvaluationRequest request = coinRequest(changes);
        Json labels = parseJson(readWholeFile(request.dataset.truth));
        labels["images"] = {labels["images"][0], labels["images"][5], labels["images"][10]};
        if (!std::filesystem::exists(scratch.path("few.json"))) scratch.write(jsonText(labels), "few.json");
        request.dataset.truth = scratch.path("few.json");
        return request;
    }

    static QString causesOf(const Evaluation& evaluation) {
        QStringList causes;
        for (const Miss& miss : evaluation.here.missed)
            causes << QString("%1:%2").arg(miss.object.id).arg(wordsOf(miss.cause).key.data());
        return causes.join(' ');
    }

    static QString remarksOf(const Evaluation& evaluation) {
        QStringList lines;
        for (const auto& [code, message, rule] : evaluation.remarks.findings)
            lines << (code + ' ' + rule + ": " + message).c_str();
        for (const std::string& note : evaluation.remarks.notes) lines << note.c_str();
        return lines.join('\n');
    }

    /// Each class gets four objects side by side in one image, under a name if there are any.
    static std::string cocoTruthOf(const std::vector<Index>& ids, const ClassNames& names) {
        Words categories, annotations;
        for (const auto& [id, name] : names)
            categories.push_back(fmt::format(R"({{"id": {}, "name": {}}})", id, jsonString(name)));
        for (std::size_t i = 0; i < 4 * ids.size(); ++i)
            annotations.push_back(
                fmt::format(R"({{"id": {}, "image_id": 1, "category_id": {}, "bbox": [{}, 0, 10, 10]}})",
                            i + 1, ids[i / 4], 20 * i));
        return fmt::format(R"({{"images": [{{"id": 1}}], "categories": [{}], "annotations": [{}]}})",
                           fmt::join(categories, ","), fmt::join(annotations, ","));
    }
    static std::string resultsOf(const Words& classes) {
        Words results;
        for (std::size_t i = 0; i < 4 * classes.size(); ++i)
            results.push_back(
                fmt::format(R"({{"image_id": 1, "category_id": {}, "bbox": [{}, 0, 10, 10], "score": 0.9}})",
                            classes[i / 4], 20 * i));
        return fmt::format("[{}]", fmt::join(results, ","));
    }

    static constexpr const char* twoPhotos = R"({
        "images": [{"id": 1, "file_name": "a.png", "width": 200, "height": 100},
                   {"id": 2, "file_name": "b.png", "width": 200, "height": 100}],
        "categories": [{"id": 0, "name": "dog"}, {"id": 1, "name": "cat"}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [20, 10, 40, 40]},
                        {"id": 2, "image_id": 1, "category_id": 0, "bbox": [100, 50, 60, 20]},
                        {"id": 3, "image_id": 2, "category_id": 0, "bbox": [0, 0, 20, 20]}]})";
    static constexpr const char* twoResults =
        "image,x1,y1,x2,y2,score,class\n"
        "a.png,20,10,60,46,0.9,cat\na.png,100,50,160,70,0.8,cat\nb.png,0,0,20,17,0.7,dog\n";

private slots:
    void everyFormatOfTruthGivesTheSameScore() {
        const Scratch in;
        for (const char* folder : {"images", "labels", "voc"})
            std::filesystem::create_directory(in.path(folder));
        for (const char* name : {"images/a.png", "images/b.png"})
            saveTensor(in.path(name), Tensor::zeros(DType::UInt8, {100, 200}));
        in.write("1 0.2 0.3 0.2 0.4\n0 0.65 0.6 0.3 0.2\n", "labels/a.txt");
        in.write("0 0.05 0.1 0.1 0.2\n", "labels/b.txt");
        in.write("path: ..\nnames:\n  0: dog\n  1: 'cat'  # a comment\n", "data.yaml");
        const auto object = [](const char* name, int x1, int y1, int x2, int y2) {
            return fmt::format(
                "<object><name>{}</name><bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</"
                "ymax></bndbox></object>",
                name, x1, y1, x2, y2);
        };
        in.write("<annotation><filename>old.png</filename>" + object("cat", 20, 10, 60, 50) +
                     object("dog", 100, 50, 160, 70) + "</annotation>",
                 "voc/a.xml");
        in.write("<annotation>" + object("dog", 0, 0, 20, 20) + "</annotation>", "voc/b.xml");
        in.write(
            "file,class,x1,y1,x2,y2\na.png,cat,20,10,60,50\na.png,dog,100,50,160,70\nb.png,dog,0,0,20,20\n",
            "table.csv");
        const auto results = in.write(twoResults, "results.csv");

        const Shared coco = scoreFiles({in.write(twoPhotos, "coco.json")}, results);
        QCOMPARE(causesOf(*coco), "2:wrong-class");
        for (const char* truth : {"labels", "voc", "table.csv"}) {
            const Shared other = scoreFiles({in.path(truth)}, results);
            QCOMPARE(causesOf(*other), "2:wrong-class");
            QCOMPARE(other->here.coco.ap50(), coco->here.coco.ap50());
            QCOMPARE(other->here.coco.ap75(), coco->here.coco.ap75());
            QCOMPARE(other->here.classNameOf(other->here.missed[0].object), "dog");
        }
    }

    void oneYoloFileThatCouldBeCornersIsReadLikeItsNeighbours() {
        const Scratch in;
        in.write("0 0.5 0.5 0.2 0.2\n", "a.txt");
        in.write("0 0.3 0.3 0.5 0.5\n0 0.3 0.4 0.5 0.6\n0 0.4 0.3 0.6 0.5\n0 0.4 0.4 0.7 0.7\n", "b.txt");
        const LabelSet set = readLabelSet({in.path("")}, std::nullopt);
        QCOMPARE(set.images.at(1).error, "");
        QCOMPARE(set.images.at(1).boxes.at(0).rect.x, 0.05);
    }

    void spuriousBoxesHaveAKind() {
        const Scratch in;
        const Shared scored = scoreFiles(
            {in.write(twoPhotos, "coco.json")},
            in.write(std::string(twoResults) +
                         "a.png,21,10,60,50,0.5,cat\nb.png,10,0,40,20,0.4,dog\nb.png,100,0,140,20,0.3,dog\n",
                     "results.csv"));
        QStringList kinds;
        for (const Spurious& box : scored->here.spurious) kinds << wordsOf(box.kind).key.data();
        QCOMPARE(kinds.join(' '), "wrong-class duplicate poorly-placed background");
        QCOMPARE((scored->here.confusion.at({0, 1})), 1);
        QCOMPARE((scored->here.confusion.at({std::nullopt, 0})), 2);
    }

    /// Carries out each mend on the results, and scores them again.
    void aGainIsWhatMendingGives() {
        std::mt19937 random(16);
        const auto upTo = [&](int most) { return static_cast<int>(random() % most); };
        const Scratch in;
        std::string truth = "image,x1,y1,x2,y2,class\n", results = "image,x1,y1,x2,y2,score,class\n";
        for (int i = 0; i < 150; ++i) {
            const int image = i / 10, x = 100 * (i % 10), label = upTo(3);
            truth += fmt::format("{},{},0,{},40,{}\n", image, x, x + 40, label);
            for (int copies = upTo(3); copies-- > 0;) {
                const int shift = upTo(3) == 0 ? upTo(50) : 0;
                results += fmt::format("{},{},0,{},40,{},{}\n", image, x + shift, x + shift + 40,
                                       upTo(1'000'000) / 1e6, upTo(4) == 0 ? upTo(3) : label);
            }
        }
        const DatasetSource source{in.write(truth, "truth.csv")};
        const Shared scored = scoreFiles(source, in.write(results, "results.csv"));
        const Score& score = scored->here;
        const auto gainOf = [&](const std::function<void(std::vector<ImageOutput>&)>& mend) {
            std::vector<ImageOutput> images;
            for (const auto& image : score.outputs.images) images.push_back(*image);
            mend(images);
            Outputs outputs = score.outputs;
            for (std::size_t i = 0; i < images.size(); ++i) {
                std::erase_if(images[i].detections, [](const ScoredBox& box) { return box.score < 0; });
                outputs.images[i] = std::make_shared<const ImageOutput>(images[i]);
            }
            return scoreOf(score.truth, outputs, score.classes, 1).coco.ap50() - score.coco.ap50();
        };
        for (std::size_t kind = 0; kind < score.kinds.size(); ++kind) {
            QVERIFY(score.kinds[kind].count > 0);
            const double gain = gainOf([&](std::vector<ImageOutput>& images) {
                for (const Spurious& box : score.spurious) {
                    if (box.kind == static_cast<SpuriousKind>(kind))
                        images[box.image].detections[box.detection].score = -1;
                }
            });
            QVERIFY(std::abs(score.kinds[kind].gain - gain) < 1e-12);
        }
        for (const Cause cause : {Cause::WrongClass, Cause::PoorlyPlaced, Cause::NoCandidate}) {
            const double gain = gainOf([&](std::vector<ImageOutput>& images) {
                for (const Miss& miss : score.missed) {
                    if (miss.cause != cause) continue;
                    if (miss.detection) images[miss.image].detections[*miss.detection].score = -1;
                    images[miss.image].detections.push_back(
                        {miss.object.rect, miss.candidate ? miss.candidate->score : 2, miss.object.classId});
                }
            });
            QVERIFY(gain > 0);
            QVERIFY(std::abs(score.causes[static_cast<std::size_t>(cause)].gain - gain) < 1e-12);
        }
    }

    void classesAreMatchedOrAFindingSaysHow() {
        const Scratch in;
        const auto score = [&](const std::string& truth, const Words& classes, const std::string& rule = {}) {
            return scoreFiles({.truth = in.write(truth, "truth.json"), .classRule = rule},
                              in.write(resultsOf(classes), "results.json"));
        };
        const std::string coco =
            cocoTruthOf({1, 13, 90}, {{1, "person"}, {13, "stop sign"}, {90, "toothbrush"}});
        QCOMPARE(score(coco, {"1", "13", "90"})->here.counts.found, 12);
        const Shared indices = score(coco, {"0", "11", "79"});
        QCOMPARE(indices->here.counts.found, 12);
        QVERIFY(remarksOf(*indices).contains("80 indices"));
        QCOMPARE(score(coco, {R"("Person")", R"("stop_sign")", R"("toothbrush")"})->here.counts.found, 12);

        const std::string own = cocoTruthOf({1, 2, 3}, {{1, "nut"}, {2, "bolt"}, {3, "washer"}});
        const Shared shifted = score(own, {"0", "1", "2"});
        QCOMPARE(shifted->here.counts.found, 0);
        QVERIFY(remarksOf(*shifted).contains("class-mapping +1"));
        QVERIFY(remarksOf(*shifted).contains("unknown-class"));
        QCOMPARE(score(own, {"0", "1", "2"}, "+1")->here.counts.found, 12);
        QVERIFY(remarksOf(*score(own, {"3", "1", "2"})).contains("its class 3 lies on nut"));
        // A detector that calls everything one thing has no better mapping.
        QVERIFY(!remarksOf(*score(own, {"1", "1", "1"})).contains("class-mapping"));
    }

    void badFilesAreNamedAndTheRestIsScored() {
        const Scratch in;
        for (const char* folder : {"images", "labels"}) std::filesystem::create_directory(in.path(folder));
        EvaluationRequest request = coinRequest();
        for (const char* name : {"good", "empty", "garbled", "unlabelled"})
            std::filesystem::copy_file(samples / "coins.png",
                                       in.path("images") / (name + std::string(".png")));
        in.write(readWholeFile(samples / "coins.png").substr(0, 500), "images/cut.png");
        for (const char* name : {"good", "cut", "absent"})
            in.write("0 0.115 0.178 0.12 0.14\n", fmt::format("labels/{}.txt", name));
        in.write("", "labels/empty.txt");
        in.write("0 0.5 0.5 0.1 0.1\n0 0.5 oops 0.1 0.1\n", "labels/garbled.txt");
        request.dataset = {in.path("labels")};

        const Shared scored = Evaluator().evaluate(request);
        const Words failures = failuresText(*scored);
        QCOMPARE(failures.size(), 3U);
        QVERIFY(failures[0].starts_with("absent: its photo is not in"));
        QVERIFY(QString(failures[1].c_str()).contains("cut.png"));
        QVERIFY(QString(failures[2].c_str()).contains("oops"));
        QCOMPARE(scored->here.counts.found, 1);
        QCOMPARE(scored->here.counts.objects, 3);
        QVERIFY(remarksOf(*scored).contains(R"(empty, which means a photo with no objects: "empty.txt")"));
        QVERIFY(remarksOf(*scored).contains(R"(not scored: "unlabelled.png")"));
    }

    void aLongListReadsTheSameInPiecesAndWhole() {
        const Scratch in;
        const auto listOf = [](std::string_view note, std::string_view lastScore) {
            std::string text = "[";
            for (int i = 0; i < 16000; ++i)
                text += fmt::format(
                    R"({{"image_id": {}, "note": "{}", "category_id": {}, "bbox": [{}, 2, 3, 4], "score": {}}},)",
                    i / 9, note, i % 7, i, i == 15999 ? lastScore : "0.5");
            text.back() = ']';
            return text;
        };
        const auto boxesOf = [&](const std::string& text) {
            std::vector<std::tuple<std::string, double, Index>> boxes;
            for (const LabelledImage& image :
                 readLabelSet({in.write(text, "long.json")}, std::nullopt).images) {
                for (const ScoredBox& box : image.boxes)
                    boxes.emplace_back(image.name.id, box.rect.x, box.classId);
            }
            return boxes;
        };
        const auto inPieces = boxesOf(listOf("", "0.5"));
        QCOMPARE(inPieces.size(), 16000U);
        QVERIFY(inPieces == boxesOf(listOf("},{", "0.5")));
        QVERIFY(errorOf([&] { boxesOf(listOf("", R"("high")")); }).contains("[15999].score"));
    }

    void resultsForOtherImagesAreNamed() {
        const Scratch in;
        const DatasetSource truth{in.write(twoPhotos, "coco.json")};
        const Shared scored =
            scoreFiles(truth, in.write(std::string(twoResults) + "c.png,0,0,5,5,0.5,dog\n", "more.csv"));
        QVERIFY(remarksOf(*scored).contains(R"(1 image that the truth lacks, which are left out: "c.png")"));
        QCOMPARE(scored->here.counts.found, 2);
        QVERIFY(errorOf([&] {
                    scoreFiles(truth, in.write("image,x1,y1,x2,y2\nz.png,0,0,5,5\n", "other.csv"));
                }).contains("none of its images"));
        QCOMPARE(scoreFiles(truth, in.write("[]", "none.json"))->here.coco.ap(), 0.0);
    }

    void aSweepRunsEachNetworkOnceAndAgreesWithPlainRuns() {
        const Scratch in;
        EvaluationRequest request = fewCoins(in);
        request.sweep = Sweep::parse("kept.score_threshold=0.1:0.9:3");
        const Shared swept = Evaluator().evaluate(request);
        QCOMPARE(swept->networkRuns, 3);
        for (const SweepPoint& point : swept->sweep) {
            const Shared plain =
                Evaluator().evaluate(fewCoins(in, {{"kept.score_threshold", settingText(point.value)}}));
            QCOMPARE(point.coco.values, plain->here.coco.values);
        }
        QCOMPARE(swept->bestByAp()->value, 0.1);
    }

    void aMovedThresholdStartsFromTheCandidates() {
        const Scratch in;
        Evaluator evaluator(Evaluator::Use::Interactive);
        QCOMPARE(evaluator.evaluate(fewCoins(in))->networkRuns, 3);
        for (const auto& [target, value, runs] : {std::tuple{"kept.iou_threshold", "0.1", 0},
                                                  {"kept.score_threshold", "0.001", 0},
                                                  {"kept.max_output_size", "3", 0},
                                                  {"kept.score_threshold", "0", 3},
                                                  {"fed.channels", "bgr", 3}}) {
            const Shared moved = evaluator.evaluate(fewCoins(in, {{target, value}})),
                         fresh = Evaluator().evaluate(fewCoins(in, {{target, value}}));
            QCOMPARE(moved->networkRuns, runs);
            QCOMPARE(moved->here.coco.values, fresh->here.coco.values);
            QCOMPARE(causesOf(*moved), causesOf(*fresh));
        }
    }

    void aCancelledRunGoesOnFromWhereItStopped() {
        const Scratch in;
        EvaluationRequest request = fewCoins(in);
        request.settings.threads = 1;
        Evaluator evaluator(Evaluator::Use::Interactive);
        std::stop_source stop;
        QVERIFY_THROWS_EXCEPTION(
            Cancelled,
            evaluator.evaluate(request, {stop.get_token(), [&](Index, Index) { stop.request_stop(); }}));
        const Shared rest = evaluator.evaluate(request);
        QCOMPARE(rest->networkRuns, 2);
        QVERIFY(rest->isComplete());
    }

    /// A step between the NMS and the detections hides its fates, as an export's own steps do.
    void causesAreFoundBehindOtherSteps() {
        const Scratch in;
        EvaluationRequest request =
            fewCoins(in, {{"kept.max_output_size", "12"}, {"kept.iou_threshold", "0.1"}});
        const QString direct = causesOf(*Evaluator().evaluate(request));
        for (const char* cause : {"below-threshold", "suppressed", "cut-by-limit"})
            QVERIFY2(direct.contains(cause), qPrintable(direct));
        std::vector<Step>& steps = request.experiment.steps;
        steps.back().inputs["scores"] = {"passed"};
        steps.insert(steps.end() - 1, {"passed", "identity", {{"x", {"kept", "scores"}}}});
        const QStringList hidden = causesOf(*Evaluator().evaluate(request)).split(' ');
        QCOMPARE(hidden.size(), direct.split(' ').size());
        for (const QString& miss : direct.split(' ')) {
            // The NMS never looks at a box past its limit, where this way sees that a better one would remove
            // it.
            QVERIFY2(
                hidden.contains(miss) || hidden.contains(QString(miss).replace("cut-by-limit", "suppressed")),
                qPrintable(miss));
        }
    }

    void anotherSideLosesAndGainsObjects() {
        const Scratch in;
        EvaluationRequest request = fewCoins(in);
        request.dataset.with = "kept.iou_threshold=0.7,kept.score_threshold=0.8";
        const Shared both = Evaluator().evaluate(request);
        QVERIFY(!both->lost.empty() && !both->gained.empty());
        QCOMPARE(both->there->counts.found,
                 both->here.counts.found - std::ssize(both->lost) + std::ssize(both->gained));
        QCOMPARE(both->there->missed[both->lost[0]].cause, Cause::BelowThreshold);
        QCOMPARE(both->networkRuns, 3);
        request.dataset.with = "reference";
        QVERIFY(Evaluator().evaluate(request)->lost.empty());
    }

    void theEvidenceScoresTheSameAgain() {
        const Scratch in;
        const Shared scored = Evaluator().evaluate(fewCoins(in));
        const Shared again = scoreFiles({in.write(cocoTruth(scored->here), "truth.json")},
                                        in.write(cocoResults(scored->here), "results.json"));
        QCOMPARE(again->here.coco.values, scored->here.coco.values);
    }

    void usersTextStaysText() {
        const Scratch in;
        for (const std::string& name : awkwardTexts) {
            const Shared scored = scoreFiles({in.write(cocoTruthOf({1}, {{1, name}}), "truth.json")},
                                             in.write("[]", "results.json"));
            std::string json;
            writeEvaluationJson(*scored, [&](std::string_view piece) { json += piece; });
            QCOMPARE(parseJson(json)["missed"][0]["class"].get<std::string>(), name);
            QVERIFY(QString(missesCsv(*scored).c_str()).contains((',' + csvCell(name) + ',').c_str()));
        }
    }

    void theDatasetIsSavedWithTheExperiment() {
        Experiment experiment;
        experiment.dataset = {"/data/labels", {{"box_format", "xywh"}}, "/data/photos", "/names.txt",
                              "+1",           "file:/data/int8.onnx"};
        const std::string text = experimentText(experiment, "/data");
        QVERIFY(QString(text.c_str()).contains(R"("with":"file:int8.onnx")"));
        QVERIFY(parseExperiment(text, "/data").dataset == experiment.dataset);
        const Experiment noted = parseExperiment(R"({"version": 1, "scored_on": {"day": "Monday"}})", "/");
        QVERIFY(!noted.dataset && noted.annotations.contains("scored_on"));
    }
};

REGISTER_SUITE(EvaluationTest);
#include "evaluation_test.moc"
