#include <QTemporaryDir>
#include <QTest>
#include <atomic>
#include <thread>

#include "engine/export/open_experiment.h"
#include "engine/io/arrays/npy.h"
#include "engine/ui_thread.h"
#include "kernels/cast.h"
#include "tests/engine/pipeline.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;
using enum DType;

namespace {

Pipeline chain() {
    Pipeline p;
    p.input("photo", Tensor::zeros(UInt8, {40, 40, 3}))
        .input("mask", Bool, {1, 2}, {1, 1})
        .input("level", Float32, {}, {-1});
    p.step("x", "cast", {{"x", "photo"}}, {{"to", "float32"}})
        .step("grown", "dilation2d", {{"x", "x"}, {"filter", "mask"}});
    return p.step("bright", "greater", {{"x", "grown"}, {"y", "level"}})
        .step("spots", "where", {{"condition", "bright"}});
}

QString recomputed(const Experiment& experiment, const RunResult& result) {
    QStringList names;
    for (const Step& step : experiment.steps) {
        if (!result.reports.at(step.name).cached) names << step.name.c_str();
    }
    return names.join(' ');
}

QString readBacks(const RunResult& result) {
    QStringList all;
    for (const Transfer& t : result.transfers) {
        if (t.toHost)
            all << fmt::format("{} ({}) for {}", t.tensor, t.bytes,
                               t.neededBy.empty() ? "the result" : t.neededBy)
                       .c_str();
    }
    return all.join(", ");
}

/// Counts how many threads each piece of work asks for.
class CountingBackend : public Backend {
public:
    CountingBackend() : Backend(BackendKind::Cpu) {}
    int threadCount() const override { return 4; }
    void runOnThreads(int threads, const std::function<void()>& work) override {
        asked = threads;
        work();
    }
    int asked = 0;
};

} // namespace

class ExecutorTest : public QObject {
    Q_OBJECT

private slots:
    void editRecomputesOnlyWhatFollows() {
        Executor executor;
        Experiment experiment = chain().experiment;
        QCOMPARE(recomputed(experiment, executor.run(wholeRun(experiment))), "x grown bright spots");
        QCOMPARE(recomputed(experiment, executor.run(wholeRun(experiment))), "");
        experiment.findInput("level")->source.literal = Tensor::scalar(Float32, 5);
        QCOMPARE(recomputed(experiment, executor.run(wholeRun(experiment))), "bright spots");
        experiment.findStep("grown")->attrs["strides"] = 2;
        QCOMPARE(recomputed(experiment, executor.run(wholeRun(experiment))), "grown bright spots");
        QCOMPARE(recomputed(experiment, executor.run(wholeRun(experiment, {.backend = "reference"}))),
                 "x grown bright spots");
    }

    void extraOutputsAreComputedOnDemand() {
        Executor executor;
        QStringList kernels;
        RunRequest request = wholeRun(chain().experiment);
        request.onKernel = [&](std::string_view name) { kernels << std::string(name).c_str(); };
        executor.run(request);
        QVERIFY(!kernels.contains("measuring a cast's change"));
        request.wanted = {{"x", "change"}};
        QCOMPARE(recomputed(request.experiment, executor.run(request)), "x");
        QVERIFY(kernels.contains("measuring a cast's change"));
    }

    void cacheStaysWithinItsBudget() {
        constexpr std::size_t budget = 300000;
        Executor executor(std::make_shared<Session>(budget));
        Experiment experiment = chain().experiment;
        for (int edit = 0; edit < 50; ++edit) {
            experiment.findInput("level")->source.literal = Tensor::scalar(Float32, -1 - edit);
            const RunResult result = executor.run({experiment, {}, {{"spots"}}});
            QVERIFY(executor.session().results().bytes() <= budget);
            QCOMPARE(result.reports.at("grown").cached, edit > 0);
        }
    }

    void changedFileIsLoadedAgain() {
        const QTemporaryDir folder;
        const std::string path = folder.filePath("x.npy").toStdString();
        Pipeline p;
        p.experiment.inputs.push_back({"x", {.file = path}});
        p.step("y", "sum", {{"x", "x"}});
        QCOMPARE(p["y"], "needs x, which failed");
        saveNpy(path, Tensor::ofNumbers(Int32, {2}, {1, 2}));
        QCOMPARE(p["y"], "int64 scalar: 3");
        saveNpy(path, Tensor::ofNumbers(Int32, {2}, {5, 2}));
        QCOMPARE(p["y"], "int64 scalar: 7");
        QVERIFY(p["x.scores"].contains("not as boxes"));
    }

    void failureStopsOnlyItsDependents() {
        Pipeline p = chain().step("other", "sum", {{"x", "x"}});
        p.experiment.findStep("grown")->inputs.erase("filter");
        QCOMPARE(p["grown"], "input filter is not connected");
        QCOMPARE(p["spots"], "needs grown, which failed");
        QCOMPARE(p["other"], "float32 scalar: 0");
    }

    void cancelledRunKeepsFinishedSteps() {
        Executor executor;
        const std::stop_source source;
        RunRequest request = wholeRun(chain().experiment);
        request.onKernel = [&](std::string_view name) {
            if (name == "dilation") source.request_stop();
        };
        QVERIFY_THROWS_EXCEPTION(Cancelled, executor.run(request, source.get_token()));
        QCOMPARE(recomputed(request.experiment, executor.run(wholeRun(request.experiment))),
                 "grown bright spots");
    }

    void kernelStopsBetweenTiles() {
        const auto backend = makeCpuBackend(2);
        const std::stop_source source;
        std::atomic<int> tiles{0};
        const auto stopAtOnce = [&](Index, Index) {
            source.request_stop();
            ++tiles;
        };
        QVERIFY_THROWS_EXCEPTION(Cancelled,
                                 Context({*backend, source.get_token()}).forTiles(1000, 1 << 20, stopAtOnce));
        QVERIFY(tiles <= 2);
    }

    void smallCastsRunInline() {
        CountingBackend backend;
        for (const auto& [count, threads] : {std::pair<Index, int>{1000, 1}, {1000000, 4}}) {
            castKernel({backend}, {Float32, UInt8, count}, Buffer::zeros(4 * count));
            QCOMPARE(backend.asked, threads);
        }
    }

    void pipelineStaysOnTheDevice() {
        const RunResult result =
            Executor().run({chain().experiment, {.backend = "opencl"}, {{"bright"}}, AlsoReport::Everything});
        for (const char* step : {"x", "grown", "bright", "spots"})
            QCOMPARE(result.reports.at(step).backend, "opencl");
        QCOMPARE(readBacks(result), "bright (4800) for the result");
    }

    void forwardingAvoidsTheReadBack() {
        Experiment experiment = loadExperiment(SOURCE_DIR "/datasets/deeplab-resize.loupe.json");
        const auto run = [&](Index forward) {
            return Executor().run(wholeRun(experiment, {.backend = "opencl", .forward = forward}));
        };
        QCOMPARE(readBacks(run(0)), "size (12) for resized");

        const RunResult forwarded = run(128);
        QCOMPARE(readBacks(forwarded), "");
        QCOMPARE(forwarded.reports.at("size").backend, "cpu");
        QCOMPARE(forwarded.reports.at("resized").backend, "opencl");

        experiment.findStep("size")->backend = "opencl";
        QCOMPARE(readBacks(run(128)), "size (12) for resized");
    }

    void aReadBackIsRememberedWithTheResult() {
        const Executor executor;
        const RunRequest request = wholeRun(loadExperiment(SOURCE_DIR "/datasets/deeplab-resize.loupe.json"),
                                            {.backend = "opencl", .forward = 0});
        executor.forTrials().run(request);
        const RunResult cached = executor.run(request);
        QCOMPARE(readBacks(cached), "");
        QCOMPARE(cached.reports.at("resized").readBack.value().tensor, "size");
    }

    void handoversAreReported() {
        Pipeline p = chain().step("top", "shape", {{"x", "x"}});
        const Report top = p.run("top", "opencl").reports.at("top");
        QCOMPARE(top.backend, "cpu");
        QCOMPARE(top.note, "the host already knows the shape");

        const Report missing =
            Executor().run(wholeRun(p.experiment, {.backend = "opencl", .device = 99})).reports.at("grown");
        QCOMPARE(missing.backend, "cpu");
        QVERIFY(missing.note.starts_with("there is no OpenCL device 99"));
    }

    void runningOnTheUiThreadIsCaught() {
        const int before = blockingCallCount();
        std::jthread([] {
            markUiThread();
            Executor().run({});
        }).join();
        QCOMPARE(blockingCallCount(), before + 1);
    }
};

REGISTER_SUITE(ExecutorTest);
#include "executor_test.moc"
