#include <numeric>
#include <random>

#include "engine/analysis/explain/explanation.h"
#include "engine/analysis/shrink/shrink.h"
#include "engine/edit/starters.h"
#include "engine/export/script.h"
#include "kernels/scalar.h"
#include "tests/engine/exporting.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;

class TopKTest : public QObject {
    Q_OBJECT

    static Pipeline topOf(const Tensor& x, const Settings& attrs, const std::string& like = {}) {
        return Pipeline().input("x", x).step("y", "top_k", {{"x", "x"}}, attrs, like);
    }

    static Tensor floats(const std::vector<double>& values) {
        return Tensor::ofNumbers(DType::Float32, {std::ssize(values)}, values);
    }

    /// Draws from a few random bit patterns and their neighbours, so that there are ties, near ties and NaNs.
    static Tensor randomBits(DType dtype, const Shape& shape, std::mt19937_64& random) {
        const std::uint64_t patterns[] = {random(), random(), 0, ~std::uint64_t{0},
                                          1ULL << (8 * sizeOf(dtype) - 1)};
        const Buffer buffer = allocateFor(dtype, shape);
        for (Index i = 0; i < elementCount(shape); ++i) {
            const std::uint64_t bits = patterns[random() % 5] ^ (random() % 2);
            storeBits(buffer.data(), i, sizeOf(dtype), dtype == DType::Bool ? bits % 2 : bits);
        }
        return {dtype, shape, buffer};
    }

    /// Returns the order of the line of x through `at`, by a plain stable sort.
    static std::vector<Index> stableOrder(const Tensor& x, Shape at, std::size_t axis, bool largest) {
        std::vector<std::pair<bool, Exact>> keys;
        for (at[axis] = 0; at[axis] < x.shape()[axis]; ++at[axis]) {
            const Exact value = loadExact(x.dtype(), x.data(), flatIndex(x.shape(), at));
            keys.emplace_back(std::isnan(value), std::isnan(value) ? 0 : value);
        }
        std::vector<Index> order(keys.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(
            order, [&](Index a, Index b) { return largest ? keys[a] > keys[b] : keys[a] < keys[b]; });
        return order;
    }

private slots:
    void takesTiesByIndexAndNanAsLargest() {
        const Tensor x = floats({1, NAN, 3, 3, -0.0, 0, INFINITY});
        QCOMPARE(topOf(x, {{"k", 4}})["y"], "float32 4: nan inf 3 3");
        QCOMPARE(topOf(x, {{"k", 4}})["y.indices"], "int64 4: 1 6 2 3");
        QCOMPARE(topOf(x, {{"k", 7}, {"largest", false}})["y.indices"], "int64 7: 4 5 0 2 3 6 1");
        QCOMPARE(topOf(x, {{"k", 0}})["y"], "float32 0: ");
    }

    void refusesWhatDoesNotFit() {
        QCOMPARE(topOf(floats({1, 2}), {{"k", 3}})["y"], "k is 3, but axis 0 of x has only 2 entries");
        QCOMPARE(topOf(Tensor::scalar(DType::Int8, 1), {})["y"], "x is a scalar, so it has no axis -1");
        QCOMPARE(topOf(Tensor::ofStrings({1}, {"a"}), {})["y"],
                 "x must be bool, an integer or a float, got string");
    }

    void agreesWithAStableSortInEveryDType() {
        std::mt19937_64 random(14);
        for (const DTypeInfo& info : allDTypes) {
            for (int trial = 0; trial < 20 && isReal(info.dtype); ++trial) {
                Shape shape(1 + random() % 3);
                for (Index& extent : shape)
                    extent = static_cast<Index>(random() % 8 == 0 ? 0 : 1 + random() % 3);
                const std::size_t axis = random() % shape.size();
                shape[axis] = static_cast<Index>(random() % 40);
                const auto k = static_cast<Index>(random() % (shape[axis] + 1));
                const bool largest = random() % 2 == 0;
                const Tensor x = randomBits(info.dtype, shape, random);
                const Pipeline p =
                    topOf(x, {{"k", k}, {"axis", static_cast<Index>(axis)}, {"largest", largest}});
                const std::string& backend = everyBackend[trial % 2];
                const Tensor values = p.tensor("y", backend), indices = p.tensor("y.indices", backend);
                Shape expected = shape;
                expected[axis] = k;
                QVERIFY(values.spec() == (TensorSpec{info.dtype, expected}));
                for (Index i = 0; i < values.size(); ++i) {
                    Shape at = indexOf(expected, i);
                    at[axis] = stableOrder(x, at, axis, largest)[at[axis]];
                    QCOMPARE(indices.values<Index>()[i], at[axis]);
                    QCOMPARE(loadBits(values.data(), i, info.bytes),
                             loadBits(x.data(), flatIndex(shape, at), info.bytes));
                }
            }
        }
    }

    void saysThatItLeftTheDevice() {
        const Report report = topOf(floats({4, 8, 6}), {}).run("y", "opencl").reports.at("y");
        QVERIFY2(report.note.find("top_k has no OpenCL kernel") != std::string::npos, report.note.c_str());
    }

    void whyNamesTheSourceTheTiesAndTheRunnerUp() {
        const Pipeline p =
            topOf(Tensor::ofNumbers(DType::Int8, {4, 2}, {0, 5, 0, 9, 0, 5, 0, 1}), {{"k", 2}, {"axis", 0}});
        const Explanation why = explain(sharedExecutor(), p.experiment, {}, {{"y"}, {1, 1}});
        QCOMPARE(why.sentences,
                 (Words{"It stands for x[0,1], which is 5 and ranks 2 of 4 along axis 0, largest first.",
                        "1 other value ties with it, and the lower index goes first.",
                        "The first to be cut is x[2,1], which is 5 and lost only by its higher index."}));
        QVERIFY(explanationJson(why).ends_with(R"("facts":{"rank":2,"index":0,"ties":1,"runner_up":2}})"
                                               "\n"));
        QCOMPARE(explain(sharedExecutor(), p.experiment, {}, {{"y", "indices"}, {0, 1}})
                     .links.at(0)
                     .element.text(),
                 "x[1,1]");
    }

    void shrinksToTheValuesThatFloat16Merges() {
        std::vector<double> values(60, 1);
        values[47] = 2048;
        values[53] = 2048.5;
        const Pipeline p = topOf(Tensor::ofNumbers(DType::Float32, {3, 20}, values), {});
        const Shrunk small =
            shrink(Executor(), {p.experiment, {}, {"y", "indices"}, CompareTarget::parse("float16")});
        QCOMPARE(valuesOf(*small.experiment.inputs.at(0).source.literal), "2048 2048.5");
    }

    void startsAlongTheColumnsOfAnImage() {
        Experiment experiment{.inputs = {{"photo", {.literal = Tensor::zeros(DType::UInt8, {8, 9, 3})}}}};
        const std::string name = addStarter(experiment, *findOp("top_k"), "photo", {});
        QCOMPARE(Pipeline{experiment}.tensor(name).shape(), (Shape{8, 5, 3}));
    }

    void hasAScriptInEachFramework() {
        const Scratch scratch;
        const auto script = [&](const std::string& like, const char* file) {
            const Pipeline p =
                topOf(Tensor::zeros(DType::Int32, {3, 2}), {{"k", 2}, {"axis", 0}, {"largest", false}}, like);
            exportScript(Executor(), p.experiment, {}, "y", scratch.path(file));
            return textOf(scratch.path(file));
        };
        QVERIFY(script("torch", "s.py").contains(", 2, dim=0, largest=False).values"));
        QVERIFY(script("tensorflow", "s.py").contains("tf.math.top_k(tf.bitwise.invert(tf.transpose("));
        QVERIFY(script("tfjs", "s.js")
                    .contains(R"(tf.topk(tf.sub(tf.scalar(-1, "int32"), tf.transpose(x, [1, 0])), 2))"));
        QVERIFY(script("onnxruntime", "s.py").contains("axis=0, largest=0"));

        const Pipeline p = topOf(floats({1, 2}), {}).step("g", "gradient", {{"of", "y"}, {"wrt", "x"}});
        QVERIFY(errorOf([&] {
                    exportScript(Executor(), p.experiment, {}, "g", scratch.path("g.js"));
                }).endsWith("no gradient for topk"));
    }
};

REGISTER_SUITE(TopKTest);
#include "top_k_test.moc"
