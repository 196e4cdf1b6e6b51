#include "engine/edit/edits.h"

#include <QTest>

#include "engine/edit/filter_presets.h"
#include "engine/edit/starters.h"
#include "engine/graph/experiment_file.h"
#include "engine/runtime/executor.h"
#include "tests/suite.h"

using namespace loupe;

class EditsTest : public QObject {
    Q_OBJECT

    static Experiment chain() {
        return parseExperiment(R"({"version": 1,
            "inputs": {"a": {"dtype": "uint8", "shape": [1, 3], "values": [0, 9, 0]},
                       "f": {"dtype": "bool", "shape": [1, 1], "values": [true]}},
            "steps": [{"name": "grown", "op": "dilation2d", "inputs": {"x": "a", "filter": "f"}},
                      {"name": "values", "op": "where", "inputs": {"condition": "grown"}},
                      {"name": "taps", "op": "where", "inputs": {"condition": "grown.winner"}}],
            "expect": {"grown": {"dtype": "uint8", "shape": [1, 3], "values": [0, 9, 0]}}})",
                               {});
    }

    static std::string drawn(const Source& filter) {
        std::string taps;
        for (Index i = 0; i < filter.literal->size(); ++i) taps += filter.literal->number(i) != 0 ? '#' : '.';
        return taps;
    }

private slots:
    void removingAStepReconnectsItsReaders() {
        Experiment experiment = chain();
        removeNode(experiment, "grown");
        QCOMPARE(experiment.names(), (Words{"a", "values", "taps"}));
        QCOMPARE(experiment.steps[0].inputs.at("condition").text(), "a");
        QVERIFY(experiment.steps[1].inputs.empty() && experiment.expectations.empty());
        validate(experiment);
    }

    void renamingCarriesEveryReference() {
        Experiment experiment = chain();
        renameNode(experiment, "grown", "wide");
        QCOMPARE(experiment.steps[2].inputs.at("condition").text(), "wide.winner");
        QCOMPARE(experiment.expectations[0].of.name, "wide");
        for (const char* bad : {"a", "", "x.y"})
            QVERIFY_THROWS_EXCEPTION(Error, renameNode(experiment, "wide", bad));
    }

    void rewiringRefusesLoopsAndUnknownNames() {
        Experiment experiment = chain();
        for (const char* bad : {"grown", "values", "nothing"}) {
            QVERIFY_THROWS_EXCEPTION(Error, rewire(experiment, "grown", "x", Reference::parse(bad)));
        }
        QCOMPARE(experiment.steps[0].inputs.at("x").name, "a");
    }

    void aSharedLiteralIsNotChangedForItsOtherReaders() {
        Experiment experiment = chain();
        rewire(experiment, "values", "condition", Reference{"f", ""});
        wireLiteral(experiment, "grown", "filter", presetFilter("square", 3));
        wireLiteral(experiment, "grown", "filter", presetFilter("square", 5));
        QCOMPARE(namesOf(experiment.inputs), (Words{"a", "f", "grown_filter"}));
        QCOMPARE(experiment.findInput("f")->source.literal->size(), 1);
    }

    void retypedBoxesStayBoxesAndKeepTheirNotes() {
        Experiment experiment = parseExperiment(R"({"version": 1,
            "inputs": {"raw": {"format": "boxes", "note": 7, "dtype": "float32", "shape": [1, 4], "values": [0, 0, 5, 5]}},
            "steps": [{"name": "kept", "op": "nms", "inputs": {"boxes": "raw.boxes", "scores": "raw.scores"}}]})",
                                                {});
        replaceInput(experiment, "raw", {.literal = Tensor::zeros(DType::Float32, {2, 5})});
        experiment = parseExperiment(experimentText(experiment, {}), {});
        QCOMPARE(experiment.inputs[0].source.literal->shape(), (Shape{2, 5}));
        QCOMPARE(experiment.inputs[0].source.annotations, (Annotations{{"note", "7"}}));

        replaceInput(experiment, "raw", {.file = "/boxes.csv"});
        QVERIFY_THROWS_EXCEPTION(Error, replaceInput(experiment, "raw", {.literal = Tensor()}));
        QCOMPARE(experiment.inputs[0].source.file, "/boxes.csv");
    }

    void presetsHaveTheirShapes() {
        QCOMPARE(drawn(presetFilter("cross", 3)), ".#.###.#.");
        QCOMPARE(drawn(presetFilter("disk", 4)), ".##.########.##.");
        QCOMPARE(drawn(presetFilter("disk", 5)), ".###.###############.###.");
        QCOMPARE(presetFilter("column", 4).literal->shape(), (Shape{4, 1}));
        QCOMPARE(presetFilter("paraboloid", 3).literal->number(0), -2.0);
        QVERIFY_THROWS_EXCEPTION(Error, presetFilter("disk", 0));
    }

    void aStarterFollowsTheLayoutOfItsInput() {
        Experiment experiment{.inputs = {{"maps", {.literal = Tensor::zeros(DType::Float32, {1, 3, 8, 9})}}}};
        const std::string name = addStarter(experiment, *findOp("dilation2d"), "maps", {});
        QCOMPARE(settingText(experiment.findStep(name)->attrs.at("data_format")), "NCHW");
    }

    void weightsBringACastAndSurviveSaving() {
        Experiment experiment = chain();
        usePreset(experiment, "grown", "filter", "paraboloid", 3, {});
        experiment = parseExperiment(experimentText(experiment, {}), {});
        QCOMPARE(presetOf(experiment.findInput("f")->source)->name, "paraboloid");
        const RunResult result = Executor().run({.experiment = experiment, .wanted = {{"grown", ""}}});
        QCOMPARE(result.tensors.at({"grown", ""}).number(0), 8.0);
    }
};

REGISTER_SUITE(EditsTest);
#include "edits_test.moc"
