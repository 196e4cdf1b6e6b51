#include <QDirIterator>
#include <QScopeGuard>
#include <QTemporaryDir>
#include <QTest>

#include "engine/analysis/compare/expectations.h"
#include "engine/runtime/devices.h"
#include "tests/engine/pipeline.h"
#include "tests/faults/driver.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;
using faults::driver;
using enum DType;

namespace {

Tensor ramp(DType dtype, const Shape& shape) {
    std::vector<double> values(elementCount(shape));
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i * 37 % 101);
    return Tensor::ofNumbers(dtype, shape, values);
}

/// Each step reads what the last left on the device.
Pipeline chain() {
    Pipeline p;
    p.input("photo", ramp(UInt8, {300, 300})).input("level", Float32, {}, {98});
    return p.step("x", "cast", {{"x", "photo"}}, {{"to", "float32"}})
        .step("bright", "greater", {{"x", "x"}, {"y", "level"}})
        .step("spots", "where", {{"condition", "bright"}});
}

/// Runs on the device, and returns a line for each step that ran elsewhere, with the reason. Throws Error if
/// a result is missing or wrong.
QString handovers(Executor& executor, const Pipeline& p = chain()) {
    const Reference last{p.experiment.steps.back().name};
    const RunResult result = executor.run({p.experiment, {.backend = "opencl", .forward = 0}, {last}});
    if (!result.missing.empty()) throw Error(result.missing.begin()->second);
    if (const std::string wrong = firstDifference(*result.find(last), p.tensor(last.name, "reference"));
        !wrong.empty())
        throw Error(wrong);
    QStringList lines;
    for (const Step& step : p.experiment.steps) {
        const Report& report = result.reports.at(step.name);
        if (report.backend != "opencl" || !report.note.empty())
            lines << fmt::format("{} on {}: {}", step.name, report.backend, report.note).c_str();
    }
    return lines.join('\n');
}

QString handovers(const Pipeline& p = chain()) {
    Executor executor;
    return handovers(executor, p);
}

void failCallsTo(const QByteArrayList& functions) {
    driver.fails = [=](std::string_view function) { return functions.contains(function.data()); };
}

} // namespace

/// Whatever the driver does, the results are right and the steps say where they ran and why.
class OpenClFaultsTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        driver.hidesFloat64 = true; // A device is asked for its extensions only once in a process.
        QVERIFY2(!findDevices().devices.empty(), findDevices().problem.c_str());
        QCOMPARE(handovers(), "");
    }
    void init() { driver = {}; }

    void noFloat64() {
        Pipeline p = chain();
        p.experiment.findStep("x")->attrs = {{"to", "float64"}};
        p.experiment.findInput("level")->source.literal = Tensor::scalar(Float64, 98);
        QCOMPARE(handovers(p), "bright on cpu: the device has no float64");
    }

    void noSubnormals() {
        driver.flushesSubnormals = true;
        QCOMPARE(handovers(), "");
    }

    void aChainWaitsOnceAndNmsOnlyForItsCount() {
        const auto launchesAndWaits = [](const Pipeline& p) {
            Executor executor;
            const RunResult result = executor.run(
                {p.experiment, {.backend = "opencl", .forward = 0}, {{p.experiment.steps.back().name}}});
            int launches = 0;
            for (const TraceSpan& span : result.trace) launches += span.launches;
            return std::pair(launches, static_cast<int>(std::ranges::count(result.trace, SpanKind::Wait,
                                                                           &TraceSpan::kind)));
        };
        Pipeline sums;
        sums.input("s0", ramp(Float32, {300, 300})).input("one", Float32, {}, {1});
        for (int i = 1; i <= 10; ++i)
            sums.step(fmt::format("s{}", i), "add", {{"x", fmt::format("s{}", i - 1)}, {"y", "one"}});
        QCOMPARE(launchesAndWaits(sums), std::pair(10, 1));

        const auto suppressing = [](Index count) {
            return Pipeline()
                .input("b", ramp(Float32, {count, 4}))
                .input("s", ramp(Float32, {count}))
                .step("y", "nms", {{"boxes", "b"}, {"scores", "s"}});
        };
        const auto [launches, waits] = launchesAndWaits(suppressing(40'000));
        QCOMPARE(waits, 1);
        QVERIFY(launches <= launchesAndWaits(suppressing(4'000)).first + 4);
    }

    void workGroupsOfOne() {
        driver.largestGroup = 1;
        QCOMPARE(handovers(), "");
    }

    void aCallThatAlwaysFails_data() {
        QTest::addColumn<QByteArray>("functions");
        QTest::addColumn<QString>("expected");
        QTest::newRow("start") << QByteArray("clCreateCommandQueue")
                               << "clCreateCommandQueue: out of resources";
        QTest::newRow("build") << QByteArray("clCreateProgramWithSource clCreateProgramWithBinary")
                               << "injected";
        QTest::newRow("kernel") << QByteArray("clCreateKernel") << "out of host memory";
        QTest::newRow("allocation") << QByteArray("clCreateBuffer") << "out of device memory";
        QTest::newRow("upload") << QByteArray("clEnqueueWriteBuffer") << "out of device memory";
        QTest::newRow("launch") << QByteArray("clEnqueueNDRangeKernel") << "out of resources";
        QTest::newRow("wait") << QByteArray("clFinish") << "clFinish: out of resources";
        QTest::newRow("read back") << QByteArray("clEnqueueReadBuffer") << "the OpenCL device was lost";
    }
    void aCallThatAlwaysFails() {
        QFETCH(QByteArray, functions);
        QFETCH(QString, expected);
        failCallsTo(functions.split(' '));
        const QString lines = handovers();
        QVERIFY2(lines.count(" on cpu: ") == 3 && lines.count(expected) >= 3, qPrintable(lines));
    }

    void aFailedBuildIsNotTriedAtEachEdit() {
        failCallsTo({"clCreateProgramWithSource", "clCreateProgramWithBinary"});
        Executor executor;
        const QString first = handovers(executor);
        executor.forgetResults();
        driver.fails = {};
        QCOMPARE(handovers(executor), first);
    }

    void aBufferOverTheLimit() {
        driver.largestBuffer = 200'000;
        const QStringList lines = handovers().split('\n');
        QCOMPARE(lines.size(), 2);
        QVERIFY2(lines[0].startsWith("x on cpu: ") && lines[1].startsWith("bright on cpu: ") &&
                     lines[1].contains("over the OpenCL device's limit"),
                 qPrintable(lines.join('\n')));
    }

    void eachCallFailsOnce_data() {
        QTest::addColumn<bool>("keepsFailing");
        QTest::newRow("and the next works") << false;
        QTest::newRow("and so do all after it") << true;
    }
    void eachCallFailsOnce() {
        QFETCH(bool, keepsFailing);
        std::optional<Executor> executor;
        for (int turn = 0;; ++turn) {
            driver.fails = {};
            if (!executor) QCOMPARE(handovers(executor.emplace()), "");
            executor->forgetResults();
            int calls = 0;
            driver.fails = [&](std::string_view) { return keepsFailing ? calls++ >= turn : calls++ == turn; };
            const QString lines = handovers(*executor);
            driver.fails = {};
            if (calls <= turn) {
                QVERIFY(turn > 10);
                return;
            }
            QVERIFY2(lines.contains(" on cpu: ") && lines.contains("OpenCL failed in cl"), qPrintable(lines));
            if (lines.contains("was lost")) executor.reset();
        }
    }

    void aDamagedProgramCacheIsBuiltAgain() {
        const QTemporaryDir folder;
        const auto restore =
            qScopeGuard([usual = qgetenv("XDG_CACHE_HOME")] { qputenv("XDG_CACHE_HOME", usual); });
        qputenv("XDG_CACHE_HOME", folder.path().toUtf8());
        Pipeline p = chain();
        p.experiment.steps.resize(1);
        const auto compiles = [&](bool refusesBinaries) {
            bool compiled = false;
            driver.fails = [&](std::string_view function) {
                compiled = compiled || function == "clCreateProgramWithSource";
                return refusesBinaries && function == "clCreateProgramWithBinary";
            };
            const QString lines = handovers(p);
            driver.fails = {};
            if (!lines.isEmpty()) throw Error(lines.toStdString());
            return compiled;
        };
        QVERIFY(compiles(false));
        QVERIFY(!compiles(false));
        QVERIFY(compiles(true));

        QFile cached(QDirIterator(folder.path(), QDir::Files, QDirIterator::Subdirectories).next());
        QVERIFY(cached.open(QFile::ReadWrite) && cached.seek(cached.size() / 2) &&
                cached.write("damage") > 0);
        cached.close();
        QVERIFY(compiles(false));
        QVERIFY(cached.resize(cached.size() / 2));
        QVERIFY(compiles(false));
        QVERIFY(!compiles(false));
    }
};

REGISTER_SUITE(OpenClFaultsTest);
#include "opencl_test.moc"
