#include <sys/wait.h>
#include <unistd.h>

#include <QDir>
#include <csignal>
#include <future>

#include "engine/runtime/network_step.h"
#include "tests/engine/onnx_builder.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;

class RuntimeFaultsTest : public QObject {
    Q_OBJECT

    static constexpr double endless = 1e15;
    Scratch scratch_;

    /// Returns the fields of a process's status line that follow its name.
    static QByteArrayList statusOf(pid_t process) {
        QFile file(QString("/proc/%1/stat").arg(process));
        if (!file.open(QFile::ReadOnly)) return {};
        const QByteArray line = file.readAll();
        return line.mid(line.lastIndexOf(')') + 2).split(' ');
    }

    /// Each test has a session of its own, so this program's only children are that session's helpers.
    static std::vector<pid_t> helpers() {
        std::vector<pid_t> children;
        for (const QString& name : QDir("/proc").entryList({"[1-9]*"}, QDir::Dirs)) {
            if (statusOf(name.toInt()).value(1).toInt() == getpid()) children.push_back(name.toInt());
        }
        return children;
    }

    static pid_t onlyHelper() {
        const std::vector<pid_t> children = helpers();
        if (children.size() != 1) fail("there are {} helpers", children.size());
        return children.front();
    }

    /// y is x plus 1 for each turn of a Loop.
    Experiment counting(const Settings& attrs = {}) const {
        OnnxBuilder turn;
        turn.input("turn", DType::Int64, {})
            .input("go", DType::Bool, {})
            .input("sum", DType::Float32, {2})
            .constant("one", DType::Float32, {}, {1})
            .node("Identity", {"go"}, "go_on")
            .node("Add", {"sum", "one"}, "next")
            .output("go_on", DType::Bool)
            .output("next");
        OnnxBuilder model;
        model.input("turns", DType::Int64, {})
            .input("x", DType::Float32, {2})
            .node("Loop", {"turns", "", "x"}, "y")
            .body("body", turn)
            .output("y");
        Pipeline p;
        p.input("turns", DType::Int64, {}, {3}).input("x", DType::Float32, {2}, {1, 2});
        p.experiment.inputs.push_back({"model", model.saved(scratch_)});
        p.experiment.steps.push_back(
            networkStep("network", {"model"}, {{"turns", {"turns"}}, {"x", {"x"}}}, {"y"}, attrs));
        return p.step("beside", "identity", {{"x", "x"}}).experiment;
    }

    /// Returns the network's values, or every failure. With one thread, an idle helper uses no processor
    /// time.
    static QString after(double turns, Experiment experiment, const Executor& executor,
                         const std::stop_token& stop = {}) {
        experiment.findInput("turns")->source.literal = Tensor::scalar(DType::Int64, turns);
        const RunResult result =
            executor.run({experiment, {.threads = 1}, {{"network"}}, AlsoReport::Everything}, stop);
        QStringList failures;
        for (const auto& [name, report] : result.reports) {
            if (!report.error.empty()) failures << QString::fromStdString(name + ": " + report.error);
        }
        return failures.empty() ? valuesOf(*result.find({"network"})) : failures.join('\n');
    }

    /// Starts an endless run, and returns once the helper is at work on it.
    static std::future<QString> startEndless(const Experiment& experiment, const Executor& executor,
                                             const std::stop_token& stop = {}) {
        const pid_t helper = onlyHelper();
        const auto ticks = [&] { return statusOf(helper).value(11).toInt(); };
        const int idle = ticks();
        auto run = std::async(std::launch::async, [=] { return after(endless, experiment, executor, stop); });
        while (run.wait_for(std::chrono::milliseconds(5)) == std::future_status::timeout &&
               ticks() < idle + 3) {
        }
        return run;
    }

    static OnnxBuilder tripling() {
        OnnxBuilder model;
        return model.input("x", DType::Float32, {1, 1, 1, 2}).conv("x", "y", {3}).output("y");
    }

    static Experiment opened(const Executor& executor, const Source& model, const Settings& options = {},
                             const Shape& shape = {1, 1, 1, 2}) {
        return openModel(
            executor,
            {model, {}, {{"x", {.literal = Tensor::ofNumbers(DType::Float32, shape, {1, 2})}}}, options});
    }

    /// The model lies in a folder of its own, and finds its weights at `location`.
    Source withWeightsAt(const std::string& location) const {
        OnnxBuilder model = tripling();
        onnx::TensorProto& weights = *model.graph().mutable_initializer(0);
        std::filesystem::create_directories(scratch_.path("own"));
        for (const char* name : {"own/inside.bin", "outside.bin"})
            scratch_.write("skip" + weights.raw_data(), name);
        weights.clear_raw_data();
        weights.set_data_location(onnx::TensorProto::EXTERNAL);
        for (const auto& [key, value] :
             std::map<std::string, std::string>{{"location", location}, {"offset", "4"}, {"length", "4"}}) {
            auto& entry = *weights.add_external_data();
            entry.set_key(key);
            entry.set_value(value);
        }
        return model.saved(scratch_, "own");
    }

private slots:
    void cleanup() { QVERIFY2(helpers().empty(), "a helper outlived its session"); }

    void keepsTheNetworkLoadedBetweenRuns() {
        const Executor executor;
        const Experiment experiment = counting();
        QCOMPARE(after(3, experiment, executor), "4 5");
        const pid_t first = onlyHelper();
        QCOMPARE(after(5, experiment, executor), "6 7");
        QCOMPARE(onlyHelper(), first);
    }

    void aHelperKilledMidRunCostsOneStep() {
        const Executor executor;
        const Experiment experiment = counting();
        QCOMPARE(after(3, experiment, executor), "4 5");
        std::future<QString> run = startEndless(experiment, executor);
        QCOMPARE(kill(onlyHelper(), SIGKILL), 0);
        QCOMPARE(run.get(),
                 "network: the runtime's process was killed, by someone or for lack of memory, while it was "
                 "running the network");
        QCOMPARE(after(5, experiment, executor), "6 7");
    }

    void aHelperKilledBetweenRunsCostsNothing() {
        const Executor executor;
        const Experiment experiment = counting();
        QCOMPARE(after(3, experiment, executor), "4 5");
        const pid_t first = onlyHelper();
        QCOMPARE(kill(first, SIGKILL), 0);
        siginfo_t ending{};
        QCOMPARE(waitid(P_PID, first, &ending, WEXITED | WNOWAIT), 0);
        QCOMPARE(after(5, experiment, executor), "6 7");
        QVERIFY(onlyHelper() != first);
    }

    void aHangEndsAtTheTimeLimit() {
        const Executor executor;
        Experiment experiment = counting({{"time_limit", 0.5}});
        // On a busy machine, loading may already take that long.
        QCOMPARE(after(endless, experiment, executor).replace("loading", "running"),
                 "network: the runtime gave no answer in 0.5 s while it was running the network, so it was "
                 "stopped; raise time_limit if the model is only slow");
        QVERIFY(helpers().empty());
        experiment.findStep("network")->attrs.erase("time_limit");
        QCOMPARE(after(3, experiment, executor), "4 5");
    }

    void cancellingEndsTheHelper() {
        const Executor executor;
        const Experiment experiment = counting();
        QCOMPARE(after(3, experiment, executor), "4 5");
        std::stop_source stop;
        std::future<QString> run = startEndless(experiment, executor, stop.get_token());
        stop.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, run.get());
        QVERIFY(helpers().empty());
        QCOMPARE(after(5, experiment, executor), "6 7");
    }

    void saysThatAFileIsCutShort() {
        const std::string whole = tripling().model.SerializeAsString();
        for (const std::size_t size : {std::size_t{8}, whole.size() / 2, whole.size() - 1}) {
            const Source cut{scratch_.write(whole.substr(0, size), "cut.onnx")};
            const QString message = errorOf([&] { opened(Executor(), cut); });
            QVERIFY2(message.contains("cut.onnx") &&
                         message.contains(QString("cut short or damaged, at %1 bytes").arg(size)),
                     qPrintable(message));
        }
    }

    void namesAnUnknownOp() {
        const Executor executor;
        OnnxBuilder model = tripling();
        model.lastNode().set_op_type("Frobnicate");
        for (const char* runtime : {"onnxruntime", "opencv"}) {
            const QString message = errorOf([&] {
                opened(executor, model.saved(scratch_), {{"runtime", runtime}});
            });
            QVERIFY2(message.contains("cannot load the network") && message.contains("Frobnicate") &&
                         !message.contains('\n'),
                     qPrintable(message));
        }
        QCOMPARE(valuesOf(tensorIn(opened(executor, tripling().saved(scratch_)), "y", executor)), "3 6");
    }

    void givesBothShapesOfAWrongInput() {
        const Executor executor;
        const QString message = errorOf([&] { opened(executor, tripling().saved(scratch_), {}, {2, 1}); });
        QVERIFY2(message.contains("takes float32 1×1×1×2") && message.contains("float32 2×1"),
                 qPrintable(message));

        Experiment experiment = counting();
        experiment.findInput("x")->source.literal = Tensor::zeros(DType::Float32, {3});
        QCOMPARE(after(3, experiment, executor),
                 "network: the model takes float32 2 as \"x\", and was given float32 3");
    }

    void readsExternalDataOnlyFromTheModelsFolder() {
        const Executor executor;
        QCOMPARE(valuesOf(tensorIn(opened(executor, withWeightsAt("inside.bin")), "y", executor)), "3 6");
        std::filesystem::create_symlink(scratch_.path("outside.bin"), scratch_.path("own/link.bin"));
        for (const std::string& location :
             Words{"../outside.bin", scratch_.path("outside.bin"), "link.bin"}) {
            const QString message = errorOf([&] { opened(executor, withWeightsAt(location)); });
            QVERIFY2(message.contains("outside the model's"), qPrintable(message));
        }
        const QString message = errorOf([&] { opened(executor, withWeightsAt("absent.bin")); });
        QVERIFY2(message.contains("its weights in \"absent.bin\""), qPrintable(message));
    }

    void bothRuntimesAgreeAndSayWhichRan() {
        const Executor executor;
        Experiment experiment = openModel(executor, {{SOURCE_DIR "/datasets/coin-detector.onnx"}});
        experiment.findInput("photo")->source = {SOURCE_DIR "/datasets/coins.png"};
        std::vector<Tensor> outputs;
        for (const auto& [runtime, title] :
             {std::pair{"onnxruntime", "ONNX Runtime"}, {"opencv", "OpenCV"}}) {
            experiment.findStep("network")->attrs["runtime"] = runtime;
            const Report report = executor.run(wholeRun(experiment)).reports.at("network");
            QVERIFY2(report.error.empty(), report.error.c_str());
            QCOMPARE(report.backend, runtime);
            QVERIFY2(report.note.starts_with(title), report.note.c_str());
            QCOMPARE(tensorIn(experiment, "detections.scores", executor).size(), 24);
            outputs.push_back(tensorIn(experiment, "output0", executor));
        }
        QCOMPARE(outputs[0].shape(), outputs[1].shape());
        for (Index i = 0; i < outputs[0].size(); ++i)
            QVERIFY(std::abs(outputs[0].number(i) - outputs[1].number(i)) < 0.01);
    }
};

REGISTER_SUITE(RuntimeFaultsTest);
#include "runtime_faults_test.moc"
