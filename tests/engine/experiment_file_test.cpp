#include <QTemporaryDir>
#include <QTest>
#include <random>

#include "engine/analysis/compare/expectations.h"
#include "engine/edit/arrangement.h"
#include "engine/edit/box_edits.h"
#include "engine/edit/overrides.h"
#include "engine/export/open_experiment.h"
#include "engine/graph/pins.h"
#include "engine/io/json.h"
#include "engine/io/read_file.h"
#include "tests/engine/pipeline.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;

class ExperimentFileTest : public QObject {
    Q_OBJECT

private slots:
    /// These files stand for what users have saved. Never edit them; add another for a new feature.
    void versionOneIsSavedAgainWhole_data() {
        QTest::addColumn<QString>("name");
        for (const char* name : {"version-1", "version-1-pinned"}) QTest::newRow(name) << name;
    }

    void versionOneIsSavedAgainWhole() {
        QFETCH(QString, name);
        const std::filesystem::path path = SOURCE_DIR "/tests/engine/" + name.toStdString() + ".loupe.json";
        const Experiment experiment = loadExperiment(path);
        QCOMPARE(QString::fromStdString(experimentText(experiment, experimentFolder(path))),
                 QString::fromStdString(readWholeFile(path)));
        const RunResult result = sharedExecutor().run({experiment, {}, expectedReferences(experiment)});
        for (const Expectation& expectation : experiment.expectations)
            QCOMPARE(checkExpectation(expectation, result), "");
    }

    void versionOneKeepsItsPinsAndBypasses() {
        Experiment experiment = loadExperiment(SOURCE_DIR "/tests/engine/version-1-pinned.loupe.json");
        QVERIFY(std::filesystem::exists(pinsOf(experiment).at(1).experiment.inputs.at(0).source.file));
        QCOMPARE(experiment.findStep("kept")->classNames.at(0), "coin");
        setBypassed(experiment, "shrunk", false);
        QCOMPARE(experiment.findStep("grown")->inputs.at("x").name, "shrunk");
    }

    void pathsFollowTheFile() {
        const QTemporaryDir folder;
        const std::filesystem::path moved = folder.filePath("Straße 1.loupe.json").toStdString();
        const Experiment original = loadExperiment(SOURCE_DIR "/datasets/coins.loupe.json");
        saveExperiment(original, moved);
        QCOMPARE(loadExperiment(moved).inputs[0].source.file, original.inputs[0].source.file);
    }

    void literalsReadBackBitForBit() {
        std::mt19937_64 random(1);
        for (const DTypeInfo& info : allDTypes) {
            if (info.dtype == DType::String || info.dtype == DType::Bool) continue;
            std::vector<std::uint64_t> bits(500 * info.bytes);
            for (std::uint64_t& word : bits) word = random();
            // These are -0, and the one float32 whose shortest text is misread through a double.
            bits[0] = 0x8000000015ae43fd;
            const Tensor tensor(info.dtype, {4000}, Buffer::copyOf(bits));
            const Experiment again =
                parseExperiment(experimentText(Pipeline().input("x", tensor).experiment, "/"), "/");
            QCOMPARE(valuesOf(*again.inputs[0].source.literal), valuesOf(tensor));
        }
    }

    void errorsNameThePlaceAndTheNearestWord_data() {
        QTest::addColumn<QString>("from");
        QTest::addColumn<QString>("to");
        QTest::addColumn<QString>("message");
        const auto row = [](const char* from, const char* to, const char* message) {
            QTest::newRow(to) << from << to << message;
        };
        row("\"nms\"", "\"nsm\"", "step \"kept\": unknown op \"nsm\"; did you mean \"nms\"?");
        row("iou_threshold", "iou_treshold",
            "step \"kept\": unknown attribute \"iou_treshold\"; did you mean \"iou_threshold\"?");
        row("raw.boxes", "rwa.boxes",
            "step \"kept\": input boxes: unknown name \"rwa\"; did you mean \"raw\"?");
        row("raw.scores", "raw.score",
            "step \"kept\": input scores: raw: unknown output \"score\"; did you mean \"scores\"?");
        row("\"like\"", "\"lkie\"", "step \"grown\": unknown key \"lkie\"; did you mean \"like\"?");
        row("\"x\": \"photo\"", "\"x\": \"grown\"", "step \"x\": input x: \"grown\" is not an earlier step");
        row("\"name\": \"dx\"", "\"name\": \"raw\"", "step \"raw\": the name is used twice");
        row("[3, 3]", "[3, 4]", "input \"cross\": shape 3×4 needs 12 values");
        row("[3, 3]", "[65536, 65536]", "input \"cross\": shape 65536×65536 is over the limit");
        row("[24]", "[24.5]", "expect \"kept.count\": values[0] is 24.5, which int64 cannot hold");
        row("\"version\": 1", "\"version\": 2", "this file has version 2");
        row("\"steps\": [", "\"steps\" [", "not valid JSON: parse error at line");
        row("\"raw\": {", "\"photo\": {", "the key \"photo\" appears twice");
    }

    void errorsNameThePlaceAndTheNearestWord() {
        QFETCH(QString, from);
        QFETCH(QString, to);
        QFETCH(QString, message);
        QString text = QString::fromStdString(readWholeFile(SOURCE_DIR "/datasets/coins.loupe.json"));
        QVERIFY(text.contains(from));
        const QString error = errorOf([&] { parseExperiment(text.replace(from, to).toStdString(), "/"); });
        QCOMPARE(error.left(message.size()), message);
    }

    void aNoteThatResemblesAClearedKeyStillOpens() {
        Experiment experiment = parseExperiment(R"({"version": 1, "title": "A", "titles": ["B"],
            "inputs": {"a": {"file": "a.npz", "key": "x", "keys": 2}},
            "steps": [{"name": "s", "op": "where", "like": "torch", "line": 12}]})",
                                                "/");
        experiment.title.clear();
        applySetting(experiment, "a.key", "null");
        applySetting(experiment, "s.like", "null");
        const std::string saved = experimentText(experiment, "/");
        experiment = parseExperiment(saved, "/");
        QCOMPARE(experiment.steps[0].annotations, (Annotations{{"line", "12"}}));
        QCOMPARE(experimentText(experiment, "/"), saved);
    }

    void theOpeningViewFindsItsFileBesideTheExperiment() {
        const Experiment experiment = parseExperiment(
            R"({"version": 1, "view": {"kind": "difference", "with": "theirs.npy"}})", "/a/b");
        QCOMPARE(std::get<WithFile>(experiment.view.difference.with.value()).path, "/a/b/theirs.npy");
        QVERIFY(experimentText(experiment, "/a").find(R"("file:b/theirs.npy")") != std::string::npos);
    }

    void deepNestingIsRefused() {
        QCOMPARE(errorOf([] { parseExperiment(std::string(100000, '['), "/"); }),
                 "nesting is over the limit of 64");
    }

    void badSettingLeavesTheExperimentAlone() {
        Experiment experiment = loadExperiment(SOURCE_DIR "/datasets/coins.loupe.json");
        applySetting(experiment, "grown.strides", "[2, 1]");
        applySetting(experiment, "kept.iou_threshold", "null");
        QVERIFY(experiment.findStep("grown")->attrs.at("strides") == Setting(std::vector{2.0, 1.0}));
        QVERIFY(experiment.findStep("kept")->attrs.empty());

        const std::string before = experimentText(experiment, "/");
        QVERIFY(errorOf([&] {
                    applySetting(experiment, "kept.backend", "opencv");
                }).contains("did you mean \"opencl\""));
        QVERIFY(errorOf([&] {
                    applySetting(experiment, "raw.box_fromat", "xywh");
                }).contains("did you mean \"box_format\""));
        QCOMPARE(experimentText(experiment, "/"), before);
    }
};

REGISTER_SUITE(ExperimentFileTest);
#include "experiment_file_test.moc"
