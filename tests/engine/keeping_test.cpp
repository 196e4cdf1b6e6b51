#include "engine/edit/stored_version.h"
#include "engine/export/batch.h"
#include "kernels/container_limits.h"
#include "tests/engine/exporting.h"
#include "tests/engine/onnx_builder.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;

/// What is kept, what is let go, and the limits on both.
class KeepingTest : public QObject {
    Q_OBJECT

private slots:
    void dotsAfterALinkLeaveFromWhereItLeads() {
        const Scratch scratch;
        create_directories(scratch.path("far/deep"));
        create_directory_symlink(scratch.path("far/deep"), scratch.path("link"));
        const auto fileOf = [&](const std::string& written) {
            const std::string inputs = "{\"x\": {\"file\": " + jsonString(written) + "}}";
            return parseExperiment("{\"version\": 1, \"steps\": [], \"inputs\": " + inputs + '}',
                                   scratch.path(""))
                .inputs[0]
                .source.file;
        };
        QCOMPARE(fileOf("link/../x.npy"), scratch.path("far/x.npy"));
        QCOMPARE(fileOf("./far/../link/x.npy"), scratch.path("link/x.npy"));
    }

    void aRerunLeavesNoEarlierResultAmongTheNew() {
        const Scratch scratch, in;
        for (const char* name : {"a.png", "b.png", "c.png"})
            saveTensor(in.path(name), Tensor::zeros(DType::UInt8, {4, 4}));
        const BatchRequest request{
            detections(scratch, 3, 1), {}, {{"photo", in.path("")}}, scratch.path("out")};
        runBatch(Executor(), request);
        std::stop_source stop;
        QVERIFY_THROWS_EXCEPTION(
            Cancelled,
            runBatch(Executor(), request, {stop.get_token(), [&](auto&&...) { stop.request_stop(); }}));
        QCOMPARE(namesIn(request.out).join(' '), ".earlier a.csv summary.csv");
        QCOMPARE(textOf(request.out / "summary.csv").count(",unfinished,"), 2);

        in.write("damaged", "a.png");
        runBatch(Executor(), request);
        QCOMPARE(namesIn(request.out).join(' '), ".earlier b.csv c.csv summary.csv");
        QCOMPARE(namesIn(request.out / ".earlier"), QStringList{"a.csv"});
    }

    void aStoredVersionComesBackWhole() {
        std::mt19937 random(3);
        std::vector<double> numbers(40'000);
        for (double& number : numbers) number = static_cast<double>(random() % 7);
        const auto experimentOf = [&] {
            return Pipeline().input("x", DType::Float32, {std::ssize(numbers)}, numbers).experiment;
        };
        for (int round = 0; round < 12; ++round) {
            const Experiment before = experimentOf();
            const auto place =
                numbers.begin() + (round < 3 ? 0 : static_cast<Index>(random() % numbers.size()));
            if (round % 3 == 0) *place += 1;
            if (round % 3 == 1) numbers.erase(place);
            if (round % 3 == 2) numbers.push_back(9);
            StoredVersion stored(before);
            stored.compactAgainst(experimentOf());
            QVERIFY(std::ranges::equal(
                stored.whole(experimentOf()).inputs[0].source.literal.value().values<float>(),
                before.inputs[0].source.literal.value().values<float>()));
        }
    }

    void aStepsTimeLeavesOutExplainingIt() {
        const Pipeline cast = Pipeline()
                                  .input("x", DType::Float32, {2}, {0.1, 7})
                                  .step("y", "cast", {{"x", "x"}}, {{"to", "float16"}});
        const Executor executor;
        const Report plain = executor.run({cast.experiment, {}, {{"y"}}}).reports.at("y");
        const Report explained = executor.run({cast.experiment, {}, {{"y", "error"}}}).reports.at("y");
        QCOMPARE(explained.milliseconds, plain.milliseconds);
        QVERIFY(plain.explainingMilliseconds == 0 && explained.explainingMilliseconds > 0);
        const RunResult fresh = Executor().run(
            {.experiment = cast.experiment, .wanted = {{"y", "error"}}, .timesOpsApart = true});
        QVERIFY(fresh.reports.at("y").explainingMilliseconds > 0);
    }

    void aContainersLimitsAreItsTightest() {
        const Scratch root;
        for (const char* folder :
             {"proc/self", "sys/fs/cgroup/a/b", "sys/fs/cgroup/cpu,cpuacct", "sys/fs/cgroup/memory"})
            create_directories(root.path(folder));
        root.write("0::/a/b\n", "proc/self/cgroup");
        root.write("max\n", "sys/fs/cgroup/a/b/memory.max");
        root.write("max 100000\n", "sys/fs/cgroup/a/b/cpu.max");
        QVERIFY(!containerLimits(root.path("")).bytes && !containerLimits(root.path("")).cores);
        root.write("4096\n", "sys/fs/cgroup/a/memory.max");
        root.write("8192\n", "sys/fs/cgroup/memory.max");
        root.write("150000 100000\n", "sys/fs/cgroup/cpu.max");
        QCOMPARE(containerLimits(root.path("")).bytes, 4096);
        QCOMPARE(containerLimits(root.path("")).cores, 1.5);

        root.write("4:memory:/docker/c\n3:cpu,cpuacct:/docker/c\n", "proc/self/cgroup");
        root.write("1024\n", "sys/fs/cgroup/memory/memory.limit_in_bytes");
        root.write("50000\n", "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us");
        root.write("100000\n", "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us");
        QCOMPARE(containerLimits(root.path("")).bytes, 1024);
        QCOMPARE(containerLimits(root.path("")).cores, 0.5);
    }

    void aModelPastALimitIsRefused() {
        const Scratch scratch;
        OnnxBuilder deep, wide;
        onnx::GraphProto* graph = &deep.graph();
        for (int level = 0; level < 40; ++level) graph = graph->add_node()->add_attribute()->mutable_g();
        for (int node = 0; node <= 200'000; ++node) wide.graph().add_node();
        QVERIFY(
            outcomeOf(scratch.write(deep.model.SerializeAsString(), "a.onnx")).contains("limit of 32 deep"));
        QVERIFY(
            outcomeOf(scratch.write(wide.model.SerializeAsString(), "a.onnx")).contains("limit of 200,000"));
    }

    void classNamesStayAndTheOddOneIsBlamed() {
        const Scratch scratch;
        const auto exported =
            scratch.write("x1,y1,x2,y2,class,class_name\n0,0,5,5,3,cat\n0,0,5,5,1,dog\n", "a.csv");
        QCOMPARE(loadFile(exported, {{"class_names", true}}).classNames.at(1), "dog");
        std::string rows = "x1,y1,x2,y2,label\n";
        for (const char* label : {"cat", "dog", "cow", "pig", "7", "hen"})
            rows += fmt::format("0,0,5,5,{}\n", label);
        QVERIFY(outcomeOf(scratch.write(rows, "b.csv")).contains("got \"7\""));
    }
};

REGISTER_SUITE(KeepingTest);
#include "keeping_test.moc"
