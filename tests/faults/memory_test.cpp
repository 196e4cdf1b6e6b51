#include <QTest>
#include <numeric>

#include "tests/engine/pipeline.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;
using enum DType;

namespace {

/// The step `grid` adds a column to a row, which makes a square of float32.
Pipeline square(Index side) {
    Pipeline p;
    p.input("column", Tensor::zeros(Float32, {side, 1})).input("row", Tensor::zeros(Float32, {1, side}));
    return p.step("grid", "add", {{"x", "column"}, {"y", "row"}});
}

} // namespace

class MemoryTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        qputenv("TENSORLOUPE_MEMORY_MIB", "10");
        QCOMPARE(memoryBudget(), 10U << 20);
    }

    void aResultPastTheBudgetIsRefusedBeforeAnyKernel() {
        int kernels = 0;
        RunRequest request = wholeRun(square(40000).experiment);
        request.onKernel = [&](std::string_view) { ++kernels; };
        QCOMPARE(Executor().run(request).reports.at("grid").error,
                 "float32 40000×40000 takes 6103 MiB, over the memory budget of 10 MiB");
        QCOMPARE(kernels, 0);
    }

    void aResultWhoseSizeDependsOnValuesIsRefusedToo() {
        Pipeline p;
        p.input("ones", Bool, {100, 100, 100}, std::vector<double>(1'000'000, 1));
        p.step("spots", "where", {{"condition", "ones"}});
        for (const std::string& backend : everyBackend) {
            const QString error = errorOf([&] { p.tensor("spots", backend); });
            QVERIFY2(error.contains("22 MiB") && error.contains("memory budget of 10 MiB"),
                     qPrintable(error));
        }
    }

    /// Each result would fit, but the scratch space to compute it does not.
    void scratchSpacePastTheBudgetIsRefused_data() {
        QTest::addColumn<QString>("step");
        QTest::newRow("the text of strings") << "text";
        QTest::newRow("a resize's neighbours") << "thin";
        QTest::newRow("a filter's spread weights") << "grown";
    }
    void scratchSpacePastTheBudgetIsRefused() {
        QFETCH(QString, step);
        std::vector<double> weights(300 * 300);
        std::iota(weights.begin(), weights.end(), 0);
        Pipeline p;
        p.input("bytes", Tensor::zeros(UInt8, {400'000}))
            .input("pixel", Float32, {1, 1}, {0})
            .input("size", Int32, {2}, {1, 500'000})
            .input("filter", Float32, {300, 300}, weights);
        p.step("text", "cast", {{"x", "bytes"}}, {{"to", "string"}})
            .step("thin", "resize_bilinear", {{"x", "pixel"}, {"size", "size"}})
            .step("grown", "dilation2d", {{"x", "pixel"}, {"filter", "filter"}});
        const std::string error = Executor().run(wholeRun(p.experiment)).reports.at(step.toStdString()).error;
        QVERIFY2(error.ends_with("over the memory budget of 10 MiB") && !error.starts_with("its result"),
                 error.c_str());
    }

    void theResultsOfARunShareTheBudget() {
        Pipeline p = square(1024);
        p.step("flat", "reshape", {{"x", "grid"}}, {{"shape", -1}})
            .step("twice", "add", {{"x", "grid"}, {"y", "grid"}})
            .step("thrice", "add", {{"x", "twice"}, {"y", "grid"}})
            .step("total", "sum", {{"x", "twice"}});
        QCOMPARE(
            p["thrice"],
            "its result takes 4 MiB, which with the 8 MiB of those before it is over the memory budget of "
            "10 MiB");
        QCOMPARE(p["total"], "float32 scalar: 0");
    }

    void aResultThatNothingWillReadLeavesTheBudget() {
        Pipeline p = square(1024);
        std::string last = "grid";
        for (int i = 0; i < 20; ++i) {
            p.step(last + '+', "maximum", {{"x", last}, {"y", "row"}});
            last += '+';
        }
        QCOMPARE(p.step("total", "sum", {{"x", last}})["total"], "float32 scalar: 0");
    }

    void theCacheDropsWhatWasUsedLongestAgo() {
        Executor executor(std::make_shared<Session>(2'500'000));
        const auto isCached = [&](Index side) {
            return executor.run({square(side).experiment, {}, {{"grid"}}}).reports.at("grid").cached;
        };
        QVERIFY(!isCached(500) && !isCached(501) && isCached(500));
        QVERIFY(!isCached(502) && isCached(500));
        QVERIFY(!isCached(501));
        QVERIFY(executor.session().results().bytes() <= 2'500'000);
    }
};

REGISTER_SUITE(MemoryTest);
#include "memory_test.moc"
