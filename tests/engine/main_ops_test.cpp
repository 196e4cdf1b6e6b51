#include <QTest>
#include <cmath>

#include "tests/engine/pipeline.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;
using enum DType;

namespace {

using List = std::vector<double>;

Pipeline cast(const Tensor& x, const Settings& attrs, const std::string& like = {}) {
    return Pipeline().input("x", x).step("y", "cast", {{"x", "x"}}, attrs, like);
}

Tensor vectorOf(DType dtype, const List& values) {
    return Tensor::ofNumbers(dtype, {std::ssize(values)}, values);
}

Pipeline morph(const std::string& op, const Tensor& x, const Tensor& filter, const Settings& attrs = {},
               const std::string& like = {}) {
    return Pipeline()
        .input("x", x)
        .input("f", filter)
        .step("y", op, {{"x", "x"}, {"filter", "f"}}, attrs, like);
}

Tensor rowOf(DType dtype, const List& values) {
    return vectorOf(dtype, values).reshaped({1, std::ssize(values)});
}

Pipeline nms(const List& boxes, const List& scores, const Settings& attrs = {},
             const std::string& like = {}) {
    return Pipeline()
        .input("b", Float32, {std::ssize(scores), 4}, boxes)
        .input("s", vectorOf(Float32, scores))
        .step("y", "nms", {{"boxes", "b"}, {"scores", "s"}}, attrs, like);
}

/// Each overlaps the next by 0.6, and the one after that by a third.
const List chainedBoxes{0, 0, 8, 1, 2, 0, 10, 1, 4, 0, 12, 1};

} // namespace

/// Tests what the recorded cases leave out: extra outputs, single rules and errors.
class MainOpsTest : public QObject {
    Q_OBJECT

private slots:
    void castReportsEachKindOfChange() {
        const Tensor floats = vectorOf(Float32, {2, 2.5, 511, NAN, 1e-10, 7e4});
        QCOMPARE(cast(floats, {{"to", "uint8"}})["y.change"], "uint8 6: 0 1 2 6 1 2");
        QCOMPARE(cast(floats, {{"to", "uint8"}}, "numpy")["y.change"], "uint8 6: 0 1 3 6 1 3");
        QCOMPARE(cast(floats, {{"to", "float16"}})["y.change"], "uint8 6: 0 0 0 0 5 4");
        QCOMPARE(cast(floats, {{"to", "float8_e4m3fn"}, {"overflow", "saturate"}})["y.change"],
                 "uint8 6: 0 0 2 0 5 2");
        QCOMPARE(cast(vectorOf(Int32, {2049, 300}), {{"to", "float16"}})["y.error"], "float64 2: -1 0");
        const Tensor complex(Complex64, {2}, vectorOf(Float32, {1, 0, 1, 2}).buffer());
        QCOMPARE(cast(complex, {{"to", "float32"}})["y.change"], "uint8 2: 0 7");
    }

    void sameDTypeSharesTheBuffer() {
        const Tensor x = vectorOf(Float32, {1, 2, 3});
        for (const std::string& backend : everyBackend) {
            Executor executor;
            const RunResult result = executor.run(
                {cast(x, {{"to", "float32"}}).experiment, {.backend = backend, .forward = 0}, {{"y"}}});
            QCOMPARE(result.find({"y"})->data(), x.data());
        }
    }

    void castsStrings() {
        QCOMPARE(cast(vectorOf(Float16, {0.1, 65504, -INFINITY}), {{"to", "string"}})["y"],
                 "string 3: 0.1 65500 -inf");
        QCOMPARE(cast(vectorOf(Float32, {0.1}), {{"to", 4}}, "caffe2")["y"], "string 1: 0.100000");
        QCOMPARE(cast(Tensor::ofStrings({3}, {" 9007199254740993", "-2.9", "true"}), {{"to", "int64"}})["y"],
                 "int64 3: 9007199254740993 -2 1");
        QCOMPARE(cast(Tensor::ofStrings({2}, {"1e-3-2e+1j", "3j"}), {{"to", "complex64"}})["y"],
                 "complex64 2: [0.001, -20] [0, 3]");
        QCOMPARE(cast(Tensor::ofStrings({2}, {"1", "1,5"}), {{"to", "float32"}})["y"],
                 "element 1 is \"1,5\", which is not a number");
    }

    void everySixteenBitFloatSurvivesText() {
        std::vector<std::uint16_t> patterns(1 << 16);
        for (std::size_t i = 0; i < patterns.size(); ++i) patterns[i] = i;
        for (const DType dtype : {Float16, BFloat16}) {
            const Tensor x(dtype, {1 << 16}, Buffer::copyOf(patterns));
            Pipeline p = cast(x, {{"to", "string"}})
                             .step("back", "cast", {{"x", "y"}}, {{"to", std::string(nameOf(dtype))}});
            QCOMPARE(valuesOf(p.tensor("back")), valuesOf(x));
        }
    }

    void castRaisesFindingsOnlyWhenDue() {
        QCOMPARE(cast(vectorOf(Float32, {-1}), {{"to", "uint32"}}, "numpy").findings(),
                 "y:cast-varies-by-build");
        QCOMPARE(cast(vectorOf(Float32, {-0.5}), {{"to", "uint32"}}, "numpy").findings(), "");
        QCOMPARE(cast(vectorOf(Float32, {1}), {{"to", 12}}, "caffe2").findings(), "y:framework-lacks-dtype");
    }

    void ownAttributeOverridesLike() {
        const Tensor x = vectorOf(Float32, {300, NAN});
        QCOMPARE(cast(x, {{"to", "uint8"}}, "tensorflow")["y"], "uint8 2: 44 0");
        QCOMPARE(cast(x, {{"to", "uint8"}, {"overflow", "saturate"}}, "tensorflow")["y"], "uint8 2: 255 0");
        QCOMPARE(nms({0, 0, 4, 4, 0, 0, 4, 2}, {0.9, 0.8}, {{"suppress_when", "above"}}, "tfjs")["y"],
                 "int64 2: 0 1");
    }

    void dilationNamesWinnersAndTies() {
        const Pipeline p =
            morph("dilation2d", rowOf(Float32, {7, 7, NAN, NAN, NAN}), rowOf(Float32, {0, 0, 0}));
        QCOMPARE(p["y.winner"], "int32 1×5: 1 0 0 -1 -1");
        QCOMPARE(p["y.ties"], "int32 1×5: 2 2 1 0 0");
        QCOMPARE(morph("dilation2d", rowOf(UInt8, {0, 0}), rowOf(Bool, {1, 0, 1}))["y.winner"],
                 "int32 1×2: 2 0");
        // The filter is reversed, but the winner is numbered as it was given.
        QCOMPARE(morph("erosion2d", rowOf(Float32, {1, 1, 1}), rowOf(Float32, {5, 0, 0}),
                       {{"padding", "valid"}})["y.winner"],
                 "int32 1×1: 0");
    }

    void integersWrap() {
        QCOMPARE(morph("dilation2d", rowOf(UInt8, {255, 3}), rowOf(UInt8, {1}))["y"], "uint8 1×2: 0 4");
        QCOMPARE(morph("erosion2d", rowOf(Int8, {-128, 3}), rowOf(Int32, {1}))["y"], "int8 1×2: 127 2");
    }

    void channelsMayComeFirst() {
        const Tensor x = Tensor::ofNumbers(Int32, {2, 1, 3}, {1, 5, 2, 30, 10, 20});
        const Tensor filter = Tensor::ofNumbers(Int32, {1, 2, 2}, {0, 100, 0, 100});
        QCOMPARE(morph("dilation2d", x, filter, {{"data_format", "NCHW"}})["y"],
                 "int32 2×1×3: 5 5 2 130 120 120");
    }

    void nmsExplainsEachBox() {
        Pipeline p = nms({0, 0, 8, 1, 2, 0, 10, 1, 4, 0, 12, 1, 50, 0, 51, 1, 60, 0, 61, 1},
                         {0.9, 0.8, 0.7, 0.6, 0.1}, {{"score_threshold", 0.1}, {"max_output_size", 2}});
        QCOMPARE(p["y.fate"], "uint8 5: 0 1 0 3 2");
        QCOMPARE(p["y.suppressor"], "int64 5: -1 0 -1 -1 -1");
        QCOMPARE(p["y.overlap"], "float32 5: 0 0.6 0 0 0");
        QCOMPARE(p["y.boxes"], "float32 2×4: 0 0 8 1 4 0 12 1");
    }

    void eachNmsRuleChangesTheAnswer() {
        const List falling{0.9, 0.8, 0.7};
        QCOMPARE(nms(chainedBoxes, falling)["y"], "int64 2: 0 2");
        QCOMPARE(nms(chainedBoxes, falling, {{"removed_boxes_suppress", true}})["y"], "int64 1: 0");
        QCOMPARE(nms(chainedBoxes, falling, {{"max_candidates", 2}})["y.fate"], "uint8 3: 0 1 3");
        QCOMPARE(nms(chainedBoxes, {1, 1, 1}, {{"equal_scores", "higher_index_first"}})["y"], "int64 2: 2 0");
        QCOMPARE(nms(chainedBoxes, falling, {{"iou_threshold", 0.35}, {"inclusive_sizes", true}})["y"],
                 "int64 1: 0");
        QCOMPARE(nms({0, 0, 200, 200, 4, 4, 204, 204}, {0.9, 0.8}, {{"iou_precision", "float16"}})["y"],
                 "int64 2: 0 1");
        QCOMPARE(nms({10, 10, 4, 4, 11, 10, 4, 4}, {0.9, 0.8}, {{"box_format", "xywh"}})["y.overlap"],
                 "float32 2: 0 0.6");
        QCOMPARE(nms({10, 10, 4, 4, 11, 10, 6, 4}, {0.9, 0.8}, {{"box_format", "cxcywh"}})["y.overlap"],
                 "float32 2: 0 0.6666667");
    }

    void classOffsetLetsFarClassesCollide() {
        Pipeline p = nms({7680, 7680, 7690, 7690, 0, 0, 10, 10}, {0.9, 0.8});
        p.input("c", Int64, {2}, {0, 1}).experiment.findStep("y")->inputs["classes"] = {"c"};
        QCOMPARE(p["y"], "int64 2: 0 1");
        p.experiment.findStep("y")->like = "ultralytics";
        QCOMPARE(p["y"], "int64 1: 0");
    }

    void batchedNmsExplainsEachClass() {
        Pipeline p;
        p.input("b", Float32, {1, 3, 4}, chainedBoxes)
            .input("s", Float32, {1, 2, 3}, {0.9, 0.8, 0.7, 0.1, 0.5, 0.2})
            .step("y", "nms", {{"boxes", "b"}, {"scores", "s"}});
        QCOMPARE(p["y"], "int64 3×3: 0 0 0 0 0 2 0 1 1");
        QCOMPARE(p["y.scores"], "float32 3: 0.9 0.7 0.5");
        QCOMPARE(p["y.suppressor"], "int64 1×2×3: -1 0 -1 1 -1 1");
    }

    void selectCopiesStrings() {
        Pipeline p;
        p.input("c", Bool, {2}, {0, 1})
            .input("n", Int32, {2}, {1, 2})
            .input("word", Tensor::ofStrings({}, {"none"}));
        p.step("text", "cast", {{"x", "n"}}, {{"to", "string"}})
            .step("y", "select", {{"condition", "c"}, {"x", "text"}, {"y", "word"}});
        QCOMPARE(p["y"], "string 2: none 2");
        QCOMPARE(p["y.branch"], "bool 2: false true");
    }

    void errorsGiveWhatWasExpectedAndWhatCame() {
        const Tensor image = Tensor::zeros(Float32, {2, 2, 3});
        const Tensor square = Tensor::zeros(Float32, {3, 3});
        QCOMPARE(morph("dilation2d", image, Tensor::zeros(Float32, {1, 1, 1}))["y"],
                 "filter has 1 channel, x has 3");
        QCOMPARE(morph("dilation2d", vectorOf(Float32, {1}), square)["y"],
                 "x must have rank 2, 3 or 4 (HW, HWC or NHWC), got rank 1 (1)");
        QCOMPARE(morph("dilation2d", image, square, {{"strides", 0}})["y"],
                 "strides must be a whole number from 1 to 1048576 or a list of 2, got 0");
        QVERIFY(morph("dilation2d", image, square, {{"padding", "valid"}})["y"].startsWith(
            "the filter spans 3 rows, but x has only 2"));
        QVERIFY(morph("dilation2d", image, square, {{"padding", 1000000}})["y"].contains(
            "over the limit of 2,147,483,647 elements"));
        QVERIFY(morph("dilation2d", rowOf(UInt8, {1}), rowOf(Float32, {-INFINITY}))["y"].contains(
            "uint8 cannot hold its weight -inf"));
        QCOMPARE(
            morph("dilation2d", image, square, {}, "torch")["y"],
            "dilation2d cannot be like \"torch\"; its frameworks are tensorflow, tfjs, opencv and scipy");
        QCOMPARE(nms(chainedBoxes, {1, 2, 3}, {{"iou_threshold", 1.5}})["y"],
                 "iou_threshold must be a number from 0 to 1, got 1.5");
        QCOMPARE(nms(chainedBoxes, {1, 2, 3}, {{"pad_to_max_output_size", true}})["y"],
                 "pad_to_max_output_size needs a max_output_size");
        QCOMPARE(cast(image, {{"to", "flaot16"}})["y"],
                 "to cannot be \"flaot16\"; did you mean \"float16\"?");
        QVERIFY(cast(image, {{"to", 3}}, "caffe2")["y"].contains("deprecated"));
        QVERIFY(cast(image, {{"to", 2}})["y"].contains("need like: caffe2"));
    }
};

REGISTER_SUITE(MainOpsTest);
#include "main_ops_test.moc"
