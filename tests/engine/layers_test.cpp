#include "engine/model/layers/layer_comparison.h"
#include "tests/engine/onnx_builder.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;

class LayersTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

    /// Its input runs from -1 to 3. Coordinates reach 3 × gain, by way of their squares, and are joined with
    /// scores.
    static OnnxBuilder detector(double gain, DType dtype = DType::Float32) {
        OnnxBuilder model;
        return model.input("x", dtype, {1, 1, 1, 41})
            .conv("x", "features", {gain}, dtype)
            .node("Relu", {"features"}, "active")
            .constant("gentle", dtype, {}, {1 / gain})
            .node("Mul", {"features", "gentle"}, "logits")
            .node("Sigmoid", {"logits"}, "scores")
            .node("Mul", {"active", "active"}, "squares")
            .node("Sqrt", {"squares"}, "coordinates")
            .node("Concat", {"coordinates", "scores"}, "joined", {{"axis", 1}})
            .output("joined", dtype);
    }

    /// Rounds one tensor to uint8 and back, with the names that ONNX Runtime's quantiser gives.
    static OnnxBuilder quantised(OnnxBuilder model, const std::string& tensor, double scale, double zero) {
        const std::string before = tensor + "_QuantizeLinear_Input";
        for (const onnx::NodeProto& node : std::exchange(*model.graph().mutable_node(), {})) {
            *model.graph().add_node() = node;
            if (node.output(0) != tensor) continue;
            model.lastNode().set_output(0, before);
            model.constant("scale", DType::Float32, {}, {scale})
                .constant("zero", DType::UInt8, {}, {zero})
                .node("QuantizeLinear", {before, "scale", "zero"}, "levels")
                .node("DequantizeLinear", {"levels", "scale", "zero"}, tensor);
        }
        return model;
    }

    Experiment opened(const OnnxBuilder& model) const {
        std::vector<double> ramp;
        for (int i = -10; i <= 30; ++i) ramp.push_back(i / 10.0);
        return openModel(sharedExecutor(),
                         {model.saved(scratch_),
                          {},
                          {{"x", {.literal = Tensor::ofNumbers(DType::Float32, {1, 1, 1, 41}, ramp)}}}});
    }

    LayerComparison compared(const OnnxBuilder& other, double gain = 50) const {
        return compareLayers(sharedExecutor(), opened(detector(gain)), {}, other.saved(scratch_));
    }

    static QString collapseIn(const LayerComparison& comparison) {
        const std::optional<Collapse>& collapse = comparison.collapse;
        return collapse ? QString::fromStdString(collapse->tensor + ": " + collapse->message) : "none";
    }

    static Words tensorsIn(const LayerComparison& comparison) {
        Words tensors;
        for (const LayerSnr& layer : comparison.layers) tensors.push_back(layer.tensor);
        return tensors;
    }

    const Words everyLayer_{"features", "active", "logits", "scores", "squares", "coordinates", "joined"};

private slots:
    void aCopyIsEqualInEveryLayer() {
        const LayerComparison comparison = compared(detector(50));
        QCOMPARE(tensorsIn(comparison), everyLayer_);
        for (const LayerSnr& layer : comparison.layers) QCOMPARE(layer.decibels, double{INFINITY});
        QCOMPARE(collapseIn(comparison), "none");
    }

    void measuresTheRatioOfSignalToError() {
        // An error of a tenth is 20 dB, and 1.1² − 1 is 0.21.
        const LayerComparison comparison = compared(detector(55));
        QVERIFY(std::abs(comparison.layers.at(0).decibels - 20) < 1e-3);
        QVERIFY(std::abs(comparison.layers.at(4).decibels + 20 * std::log10(0.21)) < 1e-3);
        QCOMPARE(collapseIn(comparison), "none");
    }

    void aFloat16TwinHasNoCollapse() {
        const LayerComparison comparison = compared(detector(50, DType::Float16));
        QCOMPARE(tensorsIn(comparison), everyLayer_);
        for (const LayerSnr& layer : comparison.layers) QVERIFY2(layer.decibels > 50, layer.tensor.c_str());
        QVERIFY(std::isfinite(comparison.layers.back().decibels));
        QCOMPARE(collapseIn(comparison), "none");
    }

    void aWellCalibratedRangeHasNoCollapse() {
        const LayerComparison comparison = compared(quantised(detector(50), "features", 0.8, 64));
        QCOMPARE(tensorsIn(comparison), everyLayer_);
        QVERIFY(comparison.layers.front().decibels > 40 && comparison.layers.front().decibels < 60);
        QCOMPARE(collapseIn(comparison), "none");
    }

    void findsAClippedRange() {
        const QString text = collapseIn(compared(quantised(detector(50), "features", 0.02, 128)));
        QVERIFY2(text.startsWith("features: ") &&
                     text.contains("clipped to the range -2.56 to 2.54, and its values run from -50 to 150"),
                 qPrintable(text));
    }

    void findsScoresThatShareAScaleWithCoordinates() {
        const LayerComparison comparison = compared(quantised(detector(50), "joined", 0.6, 0));
        // The ratio alone would hide it.
        QVERIFY(comparison.layers.back().decibels > 40);
        const QString text = collapseIn(comparison);
        QVERIFY2(text.startsWith("joined: It joins scores, ") &&
                     text.contains("share a scale with coordinates keep 3 levels"),
                 qPrintable(text));
    }

    void findsAFloat16Overflow() {
        const QString text = collapseIn(compared(detector(100, DType::Float16), 100));
        // Of 0, 10 and so on to 300, the squares from 260² up pass 65504.
        QVERIFY2(text.startsWith("squares: ") && text.contains("overflows float16") &&
                     text.contains("it reaches 90000 here, and 5 values are not finite there"),
                 qPrintable(text));
    }

    void anOverflowThatIsClippedAwayIsNoCollapse() {
        const auto clipping = [](DType dtype) {
            OnnxBuilder model;
            return model.input("x", dtype, {1, 1, 1, 41})
                .conv("x", "features", {100}, dtype)
                .node("Mul", {"features", "features"}, "squares")
                .constant("six", dtype, {}, {6})
                .node("Min", {"squares", "six"}, "clipped")
                .node("Sigmoid", {"clipped"}, "scores")
                .output("scores", dtype);
        };
        const LayerComparison comparison = compareLayers(sharedExecutor(), opened(clipping(DType::Float32)),
                                                         {}, clipping(DType::Float16).saved(scratch_));
        QCOMPARE(comparison.layers.at(1).decibels, double{-INFINITY});
        QCOMPARE(collapseIn(comparison), "none");
    }

    void blamesANodeWhoseWeightsDiffer() {
        const QString text = collapseIn(compared(detector(-50)));
        QVERIFY2(text.startsWith("features: The signal falls to -6.0 dB at this Conv") &&
                     text.contains("The fault is in the node itself"),
                 qPrintable(text));
    }
};

REGISTER_SUITE(LayersTest);
#include "layers_test.moc"
