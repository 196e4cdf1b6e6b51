#include <QTest>
#include <algorithm>
#include <cmath>
#include <random>

#include "tests/engine/pipeline.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;
using enum DType;

Q_DECLARE_METATYPE(Pipeline)

namespace {

/// The values are positive and far enough apart that a small step crosses no tie.
Tensor randomTensor(const Shape& shape, unsigned seed) {
    std::mt19937 engine(seed);
    std::vector<double> values(elementCount(shape));
    for (double& value : values) value = 0.5 + 2 * static_cast<double>(engine()) / 0x1p32;
    return Tensor::ofNumbers(Float64, shape, values);
}

Pipeline withInputs(const Shape& a, const Shape& b = {}) {
    return Pipeline().input("a", randomTensor(a, 1)).input("b", randomTensor(b, 2));
}

double seededSum(Pipeline pipeline, const std::string& name, Index element, double shift,
                 const Tensor& seed) {
    Tensor& literal = *pipeline.experiment.findInput(name)->source.literal;
    std::vector<double> values(literal.values<double>().begin(), literal.values<double>().end());
    values[element] += shift;
    literal = Tensor::ofNumbers(Float64, literal.shape(), values);
    const Tensor y = pipeline.tensor("y", "reference");
    double sum = 0;
    for (Index i = 0; i < y.size(); ++i) sum += y.number(i) * seed.number(i);
    return sum;
}

} // namespace

class GradientTest : public QObject {
    Q_OBJECT

private slots:
    void matchesFiniteDifferences_data() {
        QTest::addColumn<Pipeline>("pipeline");
        const auto row = [](const std::string& name, const Pipeline& pipeline) {
            QTest::newRow(name.c_str()) << pipeline;
        };
        const std::map<std::string, std::string> a{{"x", "a"}}, ab{{"x", "a"}, {"y", "b"}},
            filtered{{"x", "a"}, {"filter", "b"}};
        using List = std::vector<double>;

        for (const std::string op : {"dilation2d", "erosion2d"}) {
            row(op, withInputs({5, 6, 2}, {3, 2, 2}).step("y", op, filtered));
            row(op + " strided",
                withInputs({2, 7, 6, 1}, {2, 3})
                    .step("y", op, filtered,
                          {{"strides", List{2, 1}}, {"dilations", 2}, {"padding", "valid"}}));
            row(op + " NCHW",
                withInputs({1, 3, 4, 5}, {2, 2})
                    .step("y", op, filtered, {{"data_format", "NCHW"}, {"padding", List{1, 0, 0, 1}}}));
            row(op + " mirrored", withInputs({3, 2}, {4, 7}).step("y", op, filtered, {}, "scipy"));
        }
        for (const char* op : {"add", "subtract", "multiply", "divide", "minimum", "maximum", "stack"})
            row(op, withInputs({2, 1, 3}, {4, 1}).step("y", op, ab));
        for (const char* op :
             {"sqrt", "log", "exp", "sigmoid", "transpose", "reshape", "expand_dims", "sum", "grayscale"})
            row(op, withInputs({2, 3, 4}).step("y", op, a));
        row("cast", withInputs({5})
                        .step("z", "cast", a, {{"to", "complex128"}})
                        .step("y", "cast", {{"x", "z"}}, {{"to", "float64"}}));
        row("narrowing cast", withInputs({5}).step("y", "cast", a, {{"to", "float32"}}));
        row("clip", withInputs({9}).step("y", "clip", a, {{"min", 1.0}, {"max", 2.0}}));
        row("slice",
            withInputs({4, 5}).step("y", "slice", a, {{"begin", List{1, -1}}, {"step", List{2, -2}}}));
        row("reduce_max", withInputs({3, 4, 2}).step("y", "reduce_max", a, {{"axis", List{0, 2}}}));
        row("top_k", withInputs({2, 5, 3}).step("y", "top_k", a, {{"k", 2}, {"axis", 1}}));
        row("top_k smallest", withInputs({3, 6}).step("y", "top_k", a, {{"k", 4}, {"largest", false}}));
        row("concat",
            withInputs({2, 3}, {2, 1})
                .step("y", "concat", {{"x1", "a"}, {"x2", "b"}, {"x3", "a"}}, {{"axis", 1}, {"count", 3}}));
        row("split", withInputs({2, 5})
                         .step("s", "split", a, {{"axis", 1}, {"sizes", List{2, 1, 2}}})
                         .step("y", "multiply", {{"x", "s"}, {"y", "s.part3"}}));
        row("gather", withInputs({2, 4})
                          .input("i", Int32, {3}, {3, -1, 0})
                          .step("y", "gather", {{"x", "a"}, {"y", "i"}}, {{"axis", 1}}));
        row("resize",
            withInputs({3, 4, 2})
                .input("s", Int32, {2}, {5, 3})
                .step("y", "resize_bilinear", {{"x", "a"}, {"size", "s"}}, {{"half_pixel_centers", true}}));
        row("select", withInputs({3, 4}, {4})
                          .step("c", "greater", ab)
                          .step("y", "select", {{"condition", "c"}, {"x", "a"}, {"y", "b"}}));
        row("select rows",
            withInputs({3, 3})
                .input("c", Bool, {3}, {1, 0, 1})
                .step("y", "select", {{"condition", "c"}, {"x", "a"}, {"y", "b"}}, {{"broadcast", "rows"}}));
        row("nms", withInputs({6, 4}, {6})
                       .step("n", "nms", {{"boxes", "a"}, {"scores", "b"}}, {{"max_output_size", 4}})
                       .step("y", "multiply", {{"x", "n.boxes"}, {"y", "n.scores"}}));
        row("paths that join", withInputs({4, 4}, {2, 2})
                                   .step("d", "dilation2d", filtered)
                                   .step("e", "erosion2d", {{"x", "d"}, {"filter", "b"}})
                                   .step("y", "multiply", {{"x", "e"}, {"y", "a"}}));
    }

    void matchesFiniteDifferences() {
        QFETCH(Pipeline, pipeline);
        const Tensor y = pipeline.tensor("y");
        const Tensor seed = randomTensor(y.shape(), 3);
        const double step = y.dtype() == Float32 ? 1e-2 : 1e-6;
        const double tolerance = y.dtype() == Float32 ? 1e-3 : 1e-6;

        for (const std::string name : {"a", "b"}) {
            Pipeline differentiated = pipeline;
            differentiated.input("seed", seed)
                .step("g", "gradient", {{"of", "y"}, {"wrt", name}, {"seed", "seed"}});
            std::vector<Tensor> gradients;
            for (const std::string& backend : everyBackend)
                gradients.push_back(differentiated.tensor("g", backend));
            QVERIFY(gradients[0].spec() == pipeline.tensor(name).spec());
            for (Index i = 0; i < gradients[0].size(); ++i) {
                const double slope =
                    (seededSum(pipeline, name, i, step, seed) - seededSum(pipeline, name, i, -step, seed)) /
                    (2 * step);
                for (const Tensor& gradient : gradients) {
                    QVERIFY2(
                        std::fabs(gradient.number(i) - slope) <= tolerance * std::max(1.0, std::fabs(slope)),
                        fmt::format("{}[{}] is {}, but the slope is {}", name, i, gradient.number(i), slope)
                            .c_str());
                }
            }
        }
    }

    void integerPhotoHasFloatGradients() {
        Pipeline p;
        p.input("x", UInt8, {1, 4}, {0, 0, 9, 0})
            .input("mask", Bool, {1, 3}, {1, 1, 1})
            .step("y", "dilation2d", {{"x", "x"}, {"filter", "mask"}});
        p.step("dx", "gradient", {{"of", "y"}, {"wrt", "x"}})
            .step("df", "gradient", {{"of", "y"}, {"wrt", "mask"}});
        QCOMPARE(p["dx"], "float32 1×4: 1 0 3 0");
        QCOMPARE(p["df"], "float32 1×3: 1 2 1");
        QCOMPARE(p.findings(), "");
    }

    void integerCastStopsItAndIsNamed() {
        Pipeline p;
        p.input("x", Float16, {2}, {1.5, 2}).step("whole", "cast", {{"x", "x"}}, {{"to", "int32"}});
        p.step("y", "cast", {{"x", "whole"}}, {{"to", "float32"}})
            .step("g", "gradient", {{"of", "y"}, {"wrt", "x"}});
        QCOMPARE(p["g"], "float16 2: 0 0");
        QCOMPARE(p.findings(), "g:gradient-stopped");
        QVERIFY(p.run("g").findings.at(0).message.find("step whole") != std::string::npos);

        p.experiment.findStep("whole")->like = "caffe2";
        QCOMPARE(p["g"], "float16 2: 1 1");
    }

    void equalInputsAreToldApart() {
        Pipeline p;
        p.input("a", Float32, {}, {2})
            .input("b", Float32, {}, {2})
            .step("y", "add", {{"x", "a"}, {"y", "b"}})
            .step("g", "gradient", {{"of", "y"}, {"wrt", "a"}});
        QCOMPARE(p["g"], "float32 scalar: 1");
        p.experiment.findStep("y")->inputs["y"] = {"a"};
        QCOMPARE(p["g"], "float32 scalar: 2");
        p.experiment.findStep("g")->inputs["wrt"] = {"b"};
        QCOMPARE(p["g"], "float32 scalar: 0");
        QCOMPARE(p.findings(), "g:gradient-no-path");
    }

    void branchNotTakenStillMakesNan() {
        Pipeline p;
        p.input("x", Float32, {3}, {4, 0, -1})
            .input("zero", Float32, {}, {0})
            .step("c", "greater", {{"x", "x"}, {"y", "zero"}})
            .step("root", "sqrt", {{"x", "x"}});
        p.step("y", "select", {{"condition", "c"}, {"x", "root"}, {"y", "zero"}})
            .step("g", "gradient", {{"of", "y"}, {"wrt", "x"}});
        QCOMPARE(p["g"], "float32 3: 0.25 nan nan");
        p.experiment.findStep("root")->like = "tensorflow";
        QCOMPARE(p["g"], "float32 3: 0.25 0 0");
    }
};

REGISTER_SUITE(GradientTest);
#include "gradient_test.moc"
