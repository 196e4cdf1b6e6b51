#include "engine/analysis/findings/findings.h"

#include <QTest>

#include "engine/export/open_experiment.h"
#include "tests/engine/pipeline.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;
using enum DType;

namespace {

std::vector<DetailedFinding> findingsIn(const Experiment& experiment, const RunSettings& settings = {}) {
    // Only a step that runs afresh transfers anything.
    sharedExecutor().forgetResults();
    return findingsOf(sharedExecutor(), experiment, settings,
                      sharedExecutor().run(wholeRun(experiment, settings)));
}

/// Returns "code@elements" for each finding, and a complaint if its fix leaves it standing.
QString found(const Pipeline& p, const RunSettings& settings = {}) {
    QStringList all;
    for (const DetailedFinding& finding : findingsIn(p.experiment, settings)) {
        QString text = finding.code.c_str();
        for (const Index element : finding.elements) text += '@' + QString::number(element);
        if (finding.fix) {
            const auto after = findingsIn(withSettings(p.experiment, finding.fix->settings), settings);
            text += std::ranges::count(after, finding.code, &Finding::code) == 0 ? " fixed" : " NOT FIXED";
        }
        all << text;
    }
    return all.join(", ");
}

Pipeline cast(DType from, const std::vector<double>& values, const char* to) {
    return Pipeline()
        .input("x", from, {std::ssize(values)}, values)
        .step("y", "cast", {{"x", "x"}}, {{"to", to}});
}

Pipeline nmsOfBoxes(const std::vector<double>& boxes, const std::vector<double>& scores,
                    const Settings& attrs = {}) {
    Pipeline p;
    p.input("boxes", Float32, {std::ssize(scores), 4}, boxes)
        .input("scores", Float32, {std::ssize(scores)}, scores);
    return p.step("kept", "nms", {{"boxes", "boxes"}, {"scores", "scores"}}, attrs);
}

Pipeline onCoins(Pipeline p) {
    p.experiment.inputs.push_back({"photo", {.file = SOURCE_DIR "/datasets/coins.png"}});
    return p;
}

Pipeline dilation(DType dtype, const std::vector<double>& x, DType filterDType,
                  const std::vector<double>& filter) {
    Pipeline p;
    p.input("x", dtype, {1, std::ssize(x)}, x).input("filter", filterDType, {1, std::ssize(filter)}, filter);
    return p.step("y", "dilation2d", {{"x", "x"}, {"filter", "filter"}});
}

Pipeline choice(const std::vector<double>& condition, const Shape& shape, const std::vector<double>& x) {
    Pipeline p;
    p.input("c", Bool, {std::ssize(condition)}, condition)
        .input("x", Float32, shape, x)
        .input("mask", Float32, {}, {-INFINITY});
    return p.step("y", "select", {{"condition", "c"}, {"x", "x"}, {"y", "mask"}});
}

Pipeline samplePipeline(const std::string& name) {
    return {loadExperiment(SOURCE_DIR "/datasets/" + name + ".loupe.json")};
}

} // namespace

/// Each finding gets an input that raises it, and one as near as can be that does not.
class FindingsTest : public QObject {
    Q_OBJECT

private slots:
    void casts() {
        QCOMPARE(found(cast(Float32, {1, 256, -1}, "uint8")), "cast-out-of-range@1@2 fixed");
        QCOMPARE(found(cast(Float32, {1, 255.9, -0.9}, "uint8")), "");
        QCOMPARE(found(cast(Int32, {128}, "int8")), "cast-out-of-range@0 fixed");
        QCOMPARE(found(cast(Float32, {0x1p63, 0x1p62}, "int64")), "cast-out-of-range@0 fixed");
        QCOMPARE(found(cast(Float32, {0, NAN}, "int32")), "cast-nan-lost@1");
        QCOMPARE(found(cast(Float32, {INFINITY, NAN, 65519, 1e-7, 0}, "float16")), "");
        QCOMPARE(found(cast(Float32, {65520}, "float16")), "cast-overflow@0 fixed");
        QCOMPARE(found(cast(Float32, {1e-8}, "float16")), "cast-flush-to-zero@0 fixed");
        QCOMPARE(found(cast(Int32, {16777216, 16777217}, "float32")), "cast-integers-merge@1 fixed");
        QCOMPARE(found(cast(Int32, {16777216, 16777218}, "float32")), "");
    }

    void scoresThatMerge() {
        const auto ranked = [](double second) {
            return cast(Float32, {0.9, second}, "float16")
                .input("boxes", Float32, {2, 4}, {0, 0, 1, 1, 5, 5, 6, 6})
                .step("kept", "nms", {{"boxes", "boxes"}, {"scores", "y"}});
        };
        QCOMPARE(found(ranked(0.90001)), "cast-scores-merge@0@1 fixed");
        QCOMPARE(found(ranked(0.91)), "");
        QCOMPARE(found(cast(Float32, {0.9, 0.90001}, "float16")), "");
    }

    void gradients() {
        const auto through = [](const char* dtype, double seed) {
            return cast(Float32, {1, 2, 3}, dtype)
                .input("seed", Float32, {3}, {1, seed, 0})
                .step("dx", "gradient", {{"of", "y"}, {"wrt", "x"}, {"seed", "seed"}});
        };
        QCOMPARE(found(through("float16", 1e-9)), "gradient-underflow@1");
        QCOMPARE(found(through("float16", 1e-4)), "");
        QCOMPARE(found(through("int32", 1)), "gradient-stopped fixed");
    }

    void coordinates() {
        QCOMPARE(found(nmsOfBoxes({0, 0, 9, 9, 20, 20, 30, 30}, {0.9, 0.8})), "");
        QCOMPARE(found(nmsOfBoxes({0, 0, 9, 9, 30, 20, 20, 30}, {0.9, 0.8})), "boxes-flipped@1");
        QCOMPARE(found(nmsOfBoxes({0, 0, 9, 9, 20, 20, 20, 30}, {0.9, 0.8})), "boxes-empty@1");
        QCOMPARE(found(nmsOfBoxes({0, 0, 9, 9, 20, NAN, 30, 30}, {0.9, 0.8})), "boxes-nan@1");
        QCOMPARE(found(nmsOfBoxes({0, 0, 9, 9, 20, 20, 30, 30}, {NAN, 0.8})), "boxes-nan-score@0");
        QCOMPARE(found(nmsOfBoxes({50, 60, 9, 9, 200, 200, 30, 30}, {0.9, 0.8})),
                 "boxes-other-format@0@1 fixed");
        QCOMPARE(found(onCoins(nmsOfBoxes({0, 0, 9, 9, 380, 0, 400, 9}, {0.9, 0.8}))),
                 "boxes-outside-image@1");
        QCOMPARE(found(onCoins(nmsOfBoxes({0, 0, 9, 9, 360, 0, 386, 9}, {0.9, 0.8}))), "");
        QCOMPARE(found(onCoins(nmsOfBoxes({0, 320, 9, 340, 20, 350, 30, 380}, {0.9, 0.8}))),
                 "boxes-other-format@0@1 fixed");
        QCOMPARE(found(nmsOfBoxes({0, 0, 182, 182}, {0.9}, {{"iou_precision", "float16"}})),
                 "boxes-area-overflow@0 fixed");
        QCOMPARE(found(nmsOfBoxes({0, 0, 180, 180}, {0.9}, {{"iou_precision", "float16"}})), "");
        QCOMPARE(found(nmsOfBoxes({0, 0, 182, 182}, {0.9})), "");
    }

    void decisions() {
        QCOMPARE(found(nmsOfBoxes({0, 0, 4, 4, 0, 0, 4, 2}, {0.9, 0.8})), "nms-on-threshold@1");
        QCOMPARE(found(nmsOfBoxes({0, 0, 10, 10, 0, 0, 10, 3}, {0.9, 0.8}, {{"iou_threshold", 0.3}})),
                 "nms-on-threshold@1");
        QCOMPARE(found(nmsOfBoxes({0, 0, 4, 4, 0, 0, 4, 2.001}, {0.9, 0.8})), "");
        QCOMPARE(found(nmsOfBoxes({0, 0, 9, 9, 1, 1, 9, 9}, {0.9, 0.9})), "nms-tied-scores@0@1");
        QCOMPARE(found(nmsOfBoxes({0, 0, 9, 9, 20, 20, 30, 30}, {0.9, 0.9})), "");
        for (const char* limit : {"max_output_size", "max_candidates"}) {
            QCOMPARE(found(nmsOfBoxes({0, 0, 9, 9, 20, 20, 30, 30}, {0.9, 0.8}, {{limit, 1}})),
                     "nms-cut-by-limit@1 fixed");
            QCOMPARE(found(nmsOfBoxes({0, 0, 9, 9, 1, 1, 9, 9}, {0.9, 0.8}, {{limit, 1}})), "");
        }
    }

    void windows() {
        QCOMPARE(found(dilation(Float32, {1, 2}, Float32, {0, 1, 1})), "dilation-filter-added@1@2 fixed");
        QCOMPARE(found(dilation(Float32, {1, 2}, Bool, {0, 1, 1})), "");
        QCOMPARE(found(dilation(Float32, {1, 2}, Float32, {0, 0, 0})), "");
        QCOMPARE(found(dilation(UInt8, {0, 254}, UInt8, {0, 2, 0})), "dilation-integer-wrap@1");
        QCOMPARE(found(dilation(UInt8, {0, 253}, UInt8, {0, 2, 0})), "");
        QCOMPARE(found(dilation(Float32, {NAN, NAN, 1}, Float32, {0, 0})), "dilation-no-winner@0");
        QCOMPARE(found(dilation(Float32, {NAN, 1, 1}, Float32, {0, 0})), "");
        QCOMPARE(found(dilation(UInt8, {0, 0, 0, 0, 0, 0}, Bool, {0, 0, 1})), "dilation-no-winner@5");
        QCOMPARE(found(dilation(UInt8, {0, 0, 0, 0, 0, 0}, Bool, {1, 0, 1})), "");
    }

    void branches() {
        QCOMPARE(found(choice({1, 0}, {2}, {1, NAN})), "select-nan-not-taken@1");
        QCOMPARE(found(choice({1, 0}, {2}, {NAN, 1})), "");
        QCOMPARE(found(choice({1, 0}, {2, 2}, {1, 2, 3, 4})), "select-ambiguous-broadcast fixed");
        QCOMPARE(found(choice({1, 0}, {3, 2}, {1, 2, 3, 4, 5, 6})), "");
    }

    void readBacks() {
        QCOMPARE(found(samplePipeline("deeplab-resize"), {.backend = "opencl", .forward = 0}),
                 "read-back fixed");
        QCOMPARE(found(samplePipeline("deeplab-resize"), {.backend = "opencl"}), "");
    }

    void samplesRaiseOnlyWhatTheyShow() {
        const std::map<std::string, std::string> expected{
            {"astronaut", ""},
            {"coins", ""},
            {"deeplab-resize", ""},
            {"dilation-gradient", ""},
            {"filter-of-ones", "dilation-filter-added"},
            {"float16-duplicates", "boxes-area-overflow"},
            {"nan-gradient", "select-nan-not-takengradient-nan"},
            {"speckles", "cast-out-of-range"},
            {"tfjs-and-torch", "nms-on-thresholdnms-on-threshold"}};
        for (const auto& [name, codes] : expected) {
            std::string raised;
            for (const DetailedFinding& finding : findingsIn(samplePipeline(name).experiment))
                raised += finding.code;
            QCOMPARE(QString::fromStdString(name + ": " + raised),
                     QString::fromStdString(name + ": " + codes));
        }
    }
};

REGISTER_SUITE(FindingsTest);
#include "findings_test.moc"
