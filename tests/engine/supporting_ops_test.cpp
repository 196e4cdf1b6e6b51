#include <QTest>
#include <cmath>
#include <random>

#include "engine/io/read_file.h"
#include "engine/op_api/manual.h"
#include "tests/engine/pipeline.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;
using enum DType;

namespace {

using List = std::vector<double>;

QString apply(const std::string& op, const std::vector<Tensor>& operands, const Settings& attrs = {}) {
    Pipeline p;
    std::map<std::string, std::string> wiring;
    for (const Tensor& operand : operands) {
        const std::string& port = findOp(op)->ports.at(wiring.size()).name;
        p.input(port, operand);
        wiring[port] = port;
    }
    return p.step("result", op, wiring, attrs)["result"];
}

Tensor of(DType dtype, const List& values) {
    return Tensor::ofNumbers(dtype, {std::ssize(values)}, values);
}

const Tensor grid = Tensor::ofNumbers(Int16, {2, 3}, {1, 2, 3, 6, 5, 6});

Tensor randomOperand(std::mt19937& random) {
    Shape shape(random() % 5);
    for (Index& extent : shape) extent = random() % 8 == 0 ? random() % 5 : 1 + random() % 2 * 3;
    const DType dtype = random() % 2 == 0 ? Float32 : allDTypes[random() % allDTypes.size()].dtype;
    if (dtype == String) return Tensor::ofStrings(shape, Words(elementCount(shape), "2"));
    List values(elementCount(shape) * (isComplex(dtype) ? 2 : 1));
    for (double& value : values) value = static_cast<double>(random() % 5) - 1;
    return {dtype, shape, of(partOf(dtype), values).buffer()};
}

Setting randomSetting(const Attribute& attribute, std::mt19937& random) {
    const auto small = [&] { return static_cast<std::int64_t>(random() % 6) - 2; };
    if (!attribute.choices.empty() && random() % 4 != 0)
        return attribute.choices[random() % attribute.choices.size()].word;
    if (attribute.type == AttributeType::Flag) return random() % 2 == 0;
    if (attribute.type == AttributeType::Integers && random() % 2 == 0)
        return List{static_cast<double>(small()), static_cast<double>(small())};
    return small();
}

} // namespace

class SupportingOpsTest : public QObject {
    Q_OBJECT

private slots:
    void absoluteValueAndItsGradient() {
        QCOMPARE(apply("abs", {of(Float16, {-0.0, -2.5, 3, -INFINITY, NAN})}), "float16 5: 0 2.5 3 inf nan");
        QCOMPARE(apply("abs", {of(Int8, {-128, -7, 7})}), "int8 3: -128 7 7");
        QCOMPARE(apply("abs", {of(UInt8, {0, 200})}), "uint8 2: 0 200");
        Pipeline p;
        p.input("x", of(Float32, {-2, 0, 3})).step("y", "abs", {{"x", "x"}});
        QCOMPARE(p.step("dx", "gradient", {{"of", "y"}, {"wrt", "x"}})["dx"], "float32 3: -1 0 1");
    }

    void arithmeticKeepsTheDType() {
        QCOMPARE(apply("add", {of(UInt8, {250, 1}), Tensor::scalar(UInt8, 10)}), "uint8 2: 4 11");
        QCOMPARE(apply("multiply", {of(Int16, {300}), of(Int16, {300})}), "int16 1: 24464");
        QCOMPARE(apply("add", {of(Float16, {2048}), Tensor::scalar(Float32, 1)}), "float16 1: 2048");
        QCOMPARE(apply("subtract", {of(UInt8, {1}), of(Int8, {2})}), "int16 1: -1");
        QCOMPARE(apply("divide", {of(Int32, {1, 1}), of(Int32, {2, 0})}), "float32 2: 0.5 inf");
        QCOMPARE(apply("minimum", {of(Float32, {NAN, 1, 3}), of(Float32, {1, NAN, 2})}),
                 "float32 3: nan nan 2");
        QCOMPARE(apply("clip", {of(UInt8, {1, 200})}, {{"min", 5.0}, {"max", 300.0}}), "uint8 2: 5 200");
        QCOMPARE(apply("sigmoid", {of(Float32, {0, -1000, 1000})}), "float32 3: 0.5 0 1");
    }

    void comparisonsDoNotNarrowAnOperand() {
        QCOMPARE(apply("greater", {of(UInt8, {100, 101}), Tensor::scalar(Float32, 100.5)}),
                 "bool 2: false true");
        QCOMPARE(apply("less", {of(UInt8, {255}), Tensor::scalar(Int32, 300)}), "bool 1: true");
        QCOMPARE(apply("less_equal", {of(BFloat16, {1, NAN}), of(BFloat16, {1, NAN})}), "bool 2: true false");
        QCOMPARE(apply("logical_and", {of(Bool, {1, 1, 0}), of(Float32, {NAN, 0, 2})}),
                 "bool 3: true false false");
        QCOMPARE(apply("logical_or", {of(Bool, {0, 1, 0}), of(Int8, {0, 0, -1})}), "bool 3: false true true");
        QCOMPARE(apply("logical_not", {of(Float32, {-0.0, NAN})}), "bool 2: true false");
    }

    void shapesAndIndices() {
        QCOMPARE(apply("shape", {grid}), "int32 2: 2 3");
        QCOMPARE(apply("reshape", {grid}, {{"shape", List{-1, 2}}}), "int16 3×2: 1 2 3 6 5 6");
        QCOMPARE(apply("reshape", {grid}, {{"shape", List{4, -1}}}),
                 "x has 6 elements (2×3), which do not make shape [4, -1]");
        QCOMPARE(apply("expand_dims", {grid}, {{"axis", -1}}), "int16 2×3×1: 1 2 3 6 5 6");
        QCOMPARE(apply("transpose", {grid}), "int16 3×2: 1 6 2 5 3 6");
        QCOMPARE(apply("slice", {grid}, {{"end", 1}, {"step", List{1, -2}}}), "int16 1×2: 3 1");
        QCOMPARE(apply("stack", {of(Int8, {1, 2}), of(Int8, {3, 4})}, {{"axis", 1}}), "int8 2×2: 1 3 2 4");
        QCOMPARE(apply("gather", {grid, of(Int64, {-1, 0})}, {{"axis", 1}}), "int16 2×2: 3 1 6 6");
        QCOMPARE(apply("gather", {grid, of(Int64, {2})}),
                 "element 0 of y is 2, but that axis of x has 2 entries");
    }

    void reductions() {
        QCOMPARE(apply("sum", {grid}), "int64 scalar: 23");
        QCOMPARE(apply("sum", {grid}, {{"axis", 0}, {"keep_dims", true}}), "int64 1×3: 7 7 9");
        QCOMPARE(apply("sum", {of(Float16, List(70000, 0.5))}), "float16 scalar: 35008");
        QCOMPARE(apply("sum", {Tensor::zeros(Float32, {0, 2})}, {{"axis", 0}}), "float32 2: 0 0");
        QCOMPARE(apply("reduce_max", {grid}, {{"axis", 1}}), "int16 2: 3 6");
        QCOMPARE(apply("argmax", {grid}, {{"axis", -1}}), "int64 2: 2 0");
        QCOMPARE(apply("argmax", {of(Float32, {1, NAN, 9})}), "int64 scalar: 1");
    }

    void imagesAndQuantisation() {
        QCOMPARE(apply("grayscale", {Tensor::ofNumbers(UInt8, {1, 2, 4}, {255, 255, 255, 0, 0, 255, 0, 9})}),
                 "uint8 1×2×1: 255 150");
        QCOMPARE(apply("resize_bilinear", {Tensor::ofNumbers(UInt8, {1, 2}, {0, 10}), of(Int32, {1, 3})},
                       {{"align_corners", true}}),
                 "float32 1×3: 0 5 10");
        // The example of ONNX's QuantizeLinear.
        const Settings onnxGrid{{"scale", 2.0}, {"zero_point", 128}};
        QCOMPARE(apply("quantize", {of(Float32, {0, 2, 3, 1000, -254, -1000})}, onnxGrid),
                 "uint8 6: 128 129 130 255 1 0");
        QCOMPARE(apply("dequantize", {of(UInt8, {0, 3, 128, 255})}, onnxGrid), "float32 4: -256 -250 0 254");
    }

    /// Whatever is wired to an op, it either refuses before any kernel runs, or gives what it inferred.
    void everyOpGivesWhatItInfers() {
        std::mt19937 random(7);
        for (const Op& op : allOps()) {
            // The suites that open models cover the ops that read one.
            if (op.ports.front().role == PortRole::Model) continue;
            int accepted = 0;
            for (int round = 0; round < 20000 && accepted < 60; ++round) {
                Pipeline p;
                InputSpecs specs;
                std::map<std::string, std::string> wiring;
                Settings attrs;
                for (const Attribute& attribute : op.attributes) {
                    if (attribute.required() || random() % 4 == 0)
                        attrs[attribute.name] = randomSetting(attribute, random);
                }
                const Signature signature = op.signatureFor(attrs);
                for (const Port& port : signature.ports) {
                    if (port.role == PortRole::AttributeValue || (port.optional && random() % 2 == 0))
                        continue;
                    specs[port.name] = p.input(port.name, randomOperand(random))
                                           .experiment.inputs.back()
                                           .source.literal->spec();
                    wiring[port.name] = port.name;
                }
                TensorSpec inferred;
                if (errorOf([&] { inferred = op.infer(op.resolve(attrs, ""), specs); }) != "no error")
                    continue;

                p.step("result", op.name, wiring, attrs)
                    .step("g", "gradient", {{"of", "result"}, {"wrt", op.ports[0].name}});
                RunRequest request{p.experiment, {}, {{"result"}, {"g"}}};
                for (const ExtraOutput& output : signature.extraOutputs)
                    request.wanted.push_back({"result", output.name});
                const RunResult result = sharedExecutor().run(request);
                const Report& report = result.reports.at("result");
                // These can refuse an input's values, which infer does not see.
                if (!report.error.empty() &&
                    (op.name.starts_with("gather") || op.name == "range" || op.name == "branch" ||
                     op.name == "resize_bilinear" || signature.findPort("filter")))
                    continue;
                const std::string text = experimentText(p.experiment, "/");
                QVERIFY2(result.missing.empty() || op.readsHistory,
                         (result.missing.empty() ? "" : result.missing.begin()->second + text).c_str());
                for (int axis = 0; axis < std::min(inferred.rank(), report.spec.rank()); ++axis) {
                    if (inferred.shape[axis] == unknownExtent) inferred.shape[axis] = report.spec.shape[axis];
                }
                QVERIFY2(report.spec == inferred, text.c_str());
                QVERIFY2(op.readsHistory || result.find({"g"})->shape() == specs.at(op.ports[0].name).shape,
                         text.c_str());
                ++accepted;
            }
            QVERIFY2(accepted > 0, op.name.c_str());
        }
    }

    void frameworksAreRowsOfValidAttributes() {
        for (const Op& op : allOps()) {
            const Settings required = op.name == "cast" ? Settings{{"to", "bool"}} : Settings{};
            for (const FrameworkRules& rules : op.frameworks) {
                QCOMPARE(errorOf([&] { op.resolve(required, rules.framework); }), "no error");
                QVERIFY(frameworkTitle(rules.framework) != rules.framework);
            }
        }
    }

    void manualIsCurrent() {
        QVERIFY2(readWholeFile(SOURCE_DIR "/docs/ops.md") == opsManual(),
                 "docs/ops.md is stale; run ./dev docs");
    }
};

REGISTER_SUITE(SupportingOpsTest);
#include "supporting_ops_test.moc"
