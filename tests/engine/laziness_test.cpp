#include <random>
#include <thread>

#include "tests/engine/pipeline.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;

namespace {

constexpr Index linkElements = 1 << 14;
constexpr std::size_t linkBytes = linkElements * sizeof(float);

std::string linkName(int number) {
    return fmt::format("s{}", number);
}

/// Each step adds 1 to the one before, so step N holds N.
Pipeline countingChain(int length) {
    Pipeline p;
    p.input("s0", Tensor::zeros(DType::Float32, {linkElements})).input("one", DType::Float32, {}, {1});
    for (int i = 1; i <= length; ++i) p.step(linkName(i), "add", {{"x", linkName(i - 1)}, {"y", "one"}});
    return p;
}

int stepsComputed(const RunResult& result) {
    return static_cast<int>(std::ranges::count(result.trace, SpanKind::Step, &TraceSpan::kind));
}

/// Each step reads two earlier ones at random, and the last is a gradient back through them all.
Experiment tangle(std::mt19937& random, int length) {
    Pipeline p;
    std::vector<double> values(1024);
    for (double& value : values) value = static_cast<double>(random() % 64) / 64;
    p.input("s0", DType::Float32, {std::ssize(values)}, values);
    const Words ops{"add", "subtract", "maximum", "minimum"};
    for (int i = 1; i <= length; ++i) {
        p.step(linkName(i), ops[random() % ops.size()],
               {{"x", linkName(std::max(0, i - 1 - static_cast<int>(random() % 2)))},
                {"y", linkName(static_cast<int>(random() % i))}});
    }
    return p.step(linkName(length + 1), "gradient", {{"of", linkName(length)}, {"wrt", "s0"}}).experiment;
}

} // namespace

class LazinessTest : public QObject {
    Q_OBJECT

private slots:
    void onlyWhatIsAskedForIsComputed() {
        Pipeline p = countingChain(10).step("aside", "sqrt", {{"x", "s1"}});
        p.experiment.inputs.push_back({"unread", {.file = "/no/such/file.npy"}});
        const RunResult result = Executor().run({p.experiment, {}, {{"s3"}}});
        QCOMPARE(result.find({"s3"})->number(0), 3);
        QCOMPARE(stepsComputed(result), 3);
        QCOMPARE(result.reports.size(), 5U);

        const RunResult inputsToo = Executor().run({p.experiment, {}, {{"s3"}}, AlsoReport::EveryInput});
        QCOMPARE(stepsComputed(inputsToo), 3);
        QVERIFY(!inputsToo.reports.at("unread").error.empty());
    }

    void aLongChainLeavesLittleInTheCache() {
        const Executor executor(std::make_shared<Session>(200 * linkBytes));
        const RunResult result = executor.run({countingChain(300).experiment, {}, {{"s300"}}});
        QCOMPARE(result.find({"s300"})->number(0), 300);
        QVERIFY(executor.session().results().bytes() < 100 * linkBytes);
    }

    void reportsOutliveTheirTensors() {
        const Executor executor(std::make_shared<Session>(200 * linkBytes));
        const Experiment experiment = countingChain(300).experiment;
        QCOMPARE(stepsComputed(executor.run(wholeRun(experiment))), 300);
        const RunResult again = executor.run(wholeRun(experiment));
        QCOMPARE(stepsComputed(again), 0);
        QCOMPARE(again.reports.at("s7").spec.shape, Shape{linkElements});

        // A dropped tensor comes back from the nearest one that is still held.
        QCOMPARE(stepsComputed(executor.run({experiment, {}, {{"s100"}}, AlsoReport::Everything})), 100);
        QCOMPARE(stepsComputed(executor.run({experiment, {}, {{"s102"}}, AlsoReport::Everything})), 2);
    }

    void trialsShareTheSessionAndSpareWhatIsWanted() {
        const Executor executor(std::make_shared<Session>(16 * linkBytes));
        Pipeline p = countingChain(3);
        const RunRequest shown{p.experiment, {}, {{"s3"}}};
        executor.run(shown);
        p.input("offset", DType::Float32, {}, {0}).step("trial", "add", {{"x", "s3"}, {"y", "offset"}});
        for (int offset = 2; offset < 50; ++offset) {
            p.experiment.findInput("offset")->source.literal = Tensor::scalar(DType::Float32, offset);
            QCOMPARE(stepsComputed(executor.forTrials().run({p.experiment, {}, {{"trial"}}})), 1);
        }
        QCOMPARE(stepsComputed(executor.run(shown)), 0);
    }

    void aSmallCacheAndOtherThreadsChangeNoResult() {
        constexpr int length = 30;
        std::mt19937 random(14);
        const Experiment experiment = tangle(random, length);
        RunRequest everything{experiment, {.backend = "reference"}};
        for (const Step& step : experiment.steps) everything.wanted.push_back({step.name});
        const RunResult expected = Executor().run(everything);

        const Executor cramped(std::make_shared<Session>(64 << 10));
        std::atomic<int> agreeing = 0;
        const auto askAtRandom = [&](unsigned seed, const std::string& backend) {
            std::mt19937 choices(seed);
            for (int turn = 0; turn < 20; ++turn) {
                const Reference wanted{
                    linkName(turn % 5 == 0 ? length + 1 : 1 + static_cast<int>(choices() % length))};
                const RunResult result =
                    cramped.run({experiment,
                                 {.backend = backend},
                                 {wanted},
                                 turn % 2 == 0 ? AlsoReport::Nothing : AlsoReport::Everything});
                agreeing +=
                    result.find(wanted) && valuesOf(*result.find(wanted)) == valuesOf(*expected.find(wanted));
            }
        };
        {
            const std::jthread first(askAtRandom, 1, "cpu"), second(askAtRandom, 2, "cpu");
            const std::jthread third(askAtRandom, 3, "opencl"), fourth(askAtRandom, 4, "opencl");
        }
        QCOMPARE(agreeing, 80);
    }
};

REGISTER_SUITE(LazinessTest);
#include "laziness_test.moc"
