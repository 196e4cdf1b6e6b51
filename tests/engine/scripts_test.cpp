#include <QProcess>
#include <QRegularExpression>

#include "engine/edit/overrides.h"
#include "engine/export/open_experiment.h"
#include "engine/export/script.h"
#include "tests/engine/exporting.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;

/// This is the one engine suite that starts another process, which ThreadSanitizer cannot follow.
class ScriptsTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

    QString scriptOf(const Experiment& experiment, const std::string& step, const char* file) {
        exportScript(Executor(), experiment, {}, step, scratch_.path(file));
        return textOf(scratch_.path(file));
    }

private slots:
    void scriptNamesRulesThatTheFrameworkLacks() {
        Experiment experiment = detections(scratch_, 3, 2);
        experiment.title = "coding: x\nimport os\u2028evil";
        Step& kept = experiment.steps[0];
        kept.like = "torch";
        QVERIFY(exportScript(Executor(), experiment, {}, "kept", scratch_.path("s.py")).notes.empty());
        const QString script = textOf(scratch_.path("s.py"));
        QVERIFY(script.contains("torchvision.ops.nms(") && !script.contains("\nimport os"));
        QVERIFY(script.split('\n').indexOf(QRegularExpression(".*coding:.*")) >= 2);

        kept.like = "tfjs";
        kept.attrs["inclusive_sizes"] = true;
        QVERIFY(errorOf([&] {
                    exportScript(Executor(), experiment, {}, "kept", scratch_.path("s.py"));
                }).contains(".js"));
        const Words notes = exportScript(Executor(), experiment, {}, "kept", scratch_.path("s.js")).notes;
        QVERIFY(notes.size() == 1 && notes[0].starts_with("TF.js has no setting for inclusive_sizes"));
        QVERIFY(textOf(scratch_.path("s.js")).contains(notes[0].c_str()));
        QVERIFY(!textOf(scratch_.path("s.js")).contains(QChar(0x2028)));
    }

    void aPlainOpIsWrittenAsItsCounterpart() {
        Pipeline p;
        p.input("x", DType::Float32, {2}, {1, 2.75})
            .step("high", "greater_equal", {{"x", "x"}, {"y", "x"}})
            .step("low", "logical_not", {{"x", "high"}});
        QVERIFY(scriptOf(p.experiment, "high", "s.js").contains("tf.greaterEqual(x, y)"));
        QVERIFY(scriptOf(p.experiment, "low", "s.py").contains("tf.logical_not("));
    }

    void aGradientIsSeededInItsRegionAlone() {
        Pipeline p;
        p.input("x", DType::Float32, {3}, {1, 2, 3})
            .step("y", "exp", {{"x", "x"}})
            .step("slope", "gradient", {{"of", "y"}, {"wrt", "x"}});
        QVERIFY(!scriptOf(p.experiment, "slope", "s.py").contains("region"));
        applySetting(p.experiment, "slope.seed_region", "[1, 2]");
        const QString script = scriptOf(p.experiment, "slope", "s.py");
        QVERIFY(script.contains("region = np.array([0, 1, 0]") &&
                script.contains("where(torch.tensor(region), "));
    }

    void ignoredClassesStayOutOfTheScript() {
        Experiment experiment = detections(scratch_, 3, 2);
        Step& kept = experiment.steps[0];
        kept.like = "torch";
        kept.inputs["classes"] = Reference::parse("raw.classes");
        QVERIFY(scriptOf(experiment, "kept", "s.py")
                    .contains("batched_nms(boxes, scores, torch.tensor(classes)"));
        kept.attrs["ignore_classes"] = true;
        QVERIFY(!scriptOf(experiment, "kept", "s.py").contains("classes"));
    }

    void scriptRunsAndTellsSameFromDifferent() {
        const auto outcome = [&](const Experiment& experiment) {
            exportScript(Executor(), experiment, {}, "bytes", scratch_.path("cast.py"));
            QProcess python;
            python.setProcessChannelMode(QProcess::MergedChannels);
            python.start("/usr/bin/python3", {scratch_.path("cast.py").c_str()});
            python.waitForFinished(-1);
            return QString::number(python.exitCode()) + ' ' + python.readAll().trimmed().split('\n').back();
        };
        QCOMPARE(outcome(loadExperiment(samples / "speckles.loupe.json")), "0 The same.");
        Pipeline p;
        p.input("x", DType::Float32, {2}, {1, 2.75})
            .step("bytes", "cast", {{"x", "x"}}, {{"to", "int8"}, {"rounding", "nearest_even"}}, "numpy");
        QCOMPARE(outcome(p.experiment), "1 Different: 1 of 2; element 1 is 2, not 3.");
    }
};

REGISTER_SUITE(ScriptsTest);
#include "scripts_test.moc"
