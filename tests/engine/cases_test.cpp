#include <QDir>
#include <QTest>

#include "engine/analysis/compare/expectations.h"
#include "engine/analysis/findings/findings.h"
#include "engine/export/open_experiment.h"
#include "engine/runtime/devices.h"
#include "tests/engine/pipeline.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;

/// Holds every backend to the answers recorded from the real frameworks, and to the samples' own.
class CasesTest : public QObject {
    Q_OBJECT

private slots:
    void aFlushedSubnormalIsAFinding() {
        Pipeline p;
        p.input("x", DType::Float32, {2}, {2, 1e-20})
            .input("two", DType::Float32, {}, {2})
            .step("y", "pow", {{"x", "x"}, {"y", "two"}});
        const RunSettings settings{.backend = "opencl", .forward = 0};
        const RunResult result =
            sharedExecutor().run({p.experiment, settings, {{"y"}}, AlsoReport::Everything});
        QCOMPARE(result.reports.at("y").backend, "opencl");
        const auto findings = findingsOf(sharedExecutor(), p.experiment, settings, result);
        QCOMPARE(std::ranges::count(findings, "subnormal-flushed", &Finding::code),
                 result.tensors.at({"y"}).number(1) == 0 ? 1 : 0);
    }

    void expectationsHold_data() {
        QTest::addColumn<QString>("path");
        QTest::addColumn<QString>("backend");
        for (const char* folder : {SOURCE_DIR "/tests/cases", SOURCE_DIR "/datasets"}) {
            const QFileInfoList files = QDir(folder).entryInfoList({"*.loupe.json"});
            QVERIFY(!files.isEmpty());
            for (const QFileInfo& file : files) {
                for (const std::string& backend : everyBackend) {
                    QTest::addRow("%s on %s", qPrintable(file.baseName()), backend.c_str())
                        << file.filePath() << backend.c_str();
                }
            }
        }
    }

    void expectationsHold() {
        QFETCH(QString, path);
        QFETCH(QString, backend);
        const Experiment experiment = loadExperiment(path.toStdString());
        const RunResult result = sharedExecutor().run({experiment,
                                                       {.backend = backend.toStdString(), .forward = 0},
                                                       expectedReferences(experiment),
                                                       AlsoReport::Everything});

        QVERIFY(!experiment.expectations.empty());
        for (const Expectation& expectation : experiment.expectations) {
            const std::string problem = checkExpectation(expectation, result);
            QVERIFY2(problem.empty(), (expectation.of.text() + ": " + problem).c_str());
        }
        for (const Step& step : experiment.steps) {
            const Report& report = result.reports.at(step.name);
            QVERIFY2(report.error.empty(), (step.name + ": " + report.error).c_str());
            if (report.backend == backend.toStdString()) continue;
            // Only these may leave the device, and they must say so.
            const bool strings =
                report.note == "strings stay on the host" || report.spec.dtype == DType::String;
            const Words onHost{"shape",  "gradient", "range",   "pad",       "fit",
                               "concat", "network",  "weights", "detections"};
            QVERIFY2(strings || step.attrs.contains("soft_nms_sigma") ||
                         std::ranges::count(onHost, step.op) > 0 ||
                         report.note.ends_with("OpenCV resizes on the host") ||
                         (report.note.ends_with("no float64") && !findDevices().devices[0].hasFloat64),
                     step.name.c_str());
            QVERIFY(!report.note.empty());
        }
    }
};

REGISTER_SUITE(CasesTest);
#include "cases_test.moc"
