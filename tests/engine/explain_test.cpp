#include <QTest>
#include <cmath>

#include "engine/analysis/explain/explanation.h"
#include "engine/export/open_experiment.h"
#include "engine/ops/cast/facts.h"
#include "engine/ops/gradient/facts.h"
#include "engine/ops/morphology/facts.h"
#include "engine/ops/nms/facts.h"
#include "tests/engine/pipeline.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;
using enum DType;

namespace {

Explanation why(const Pipeline& pipeline, const std::string& reference, const Shape& at) {
    return explain(sharedExecutor(), pipeline.experiment, {}, {Reference::parse(reference), at});
}

QString linksOf(const Explanation& explanation) {
    QStringList links;
    for (const Link& link : explanation.links) links << (link.element.text() + '=' + link.value).c_str();
    return links.join(' ');
}

template <class Facts>
Facts factsOf(const Explanation& explanation) {
    if (!explanation.factsAs<Facts>()) throw Error("the explanation has other facts");
    return *explanation.factsAs<Facts>();
}

bool says(const Explanation& explanation, std::string_view words) {
    return explanationText(explanation).find(words) != std::string::npos;
}

ops::cast::CastFacts castOf(DType from, double value, const std::string& to, const std::string& like = {}) {
    return factsOf<ops::cast::CastFacts>(
        why(Pipeline().input("x", from, {}, {value}).step("y", "cast", {{"x", "x"}}, {{"to", to}}, like), "y",
            {}));
}

Pipeline threeBoxes(const Settings& attrs = {}) {
    return Pipeline()
        .input("b", Float32, {3, 4}, {0, 0, 8, 1, 2, 0, 10, 1, 4, 0, 12, 1})
        .input("s", Float32, {3}, {0.9, 0.8, 0.1})
        .step("y", "nms", {{"boxes", "b"}, {"scores", "s"}}, attrs);
}

QString turnOf(const Explanation& explanation) {
    const auto turn = factsOf<ops::nms::SuppressionFacts>(explanation).turn;
    return turn ? (turn->attribute + '=' + settingText(turn->value)).c_str() : QString("none");
}

Pipeline dilatedRow(const std::vector<double>& row) {
    return Pipeline()
        .input("x", Float32, {1, std::ssize(row)}, row)
        .input("f", Float32, {1, 3}, {0, 0, 0})
        .step("y", "dilation2d", {{"x", "x"}, {"filter", "f"}})
        .step("g", "gradient", {{"of", "y"}, {"wrt", "x"}});
}

} // namespace

class ExplainTest : public QObject {
    Q_OBJECT

private slots:
    void windowShowsWinnerTiesAndPadding() {
        const Explanation explanation = why(dilatedRow({7, 7, 1}), "y", {0, 0});
        const auto taps = factsOf<ops::morphology::WindowFacts>(explanation).taps;
        QVERIFY(taps[0].state == ops::morphology::TapState::Outside &&
                taps[1].state == ops::morphology::TapState::Won &&
                taps[2].state == ops::morphology::TapState::Tied);
        QCOMPARE(linksOf(explanation), "x[0,0]=7 f[0,1]=0");
        QVERIFY(says(why(dilatedRow({NAN}), "y", {0, 0}), "No tap won"));
    }

    void windowFollowsLayoutReversalAndWrap() {
        Pipeline p;
        p.input("x", UInt8, {2, 1, 2}, {9, 9, 3, 200}).input("f", UInt8, {1, 2}, {0, 5});
        p.step("y", "erosion2d", {{"x", "x"}, {"filter", "f"}},
               {{"data_format", "NCHW"}, {"padding", "valid"}});
        QCOMPARE(linksOf(why(p, "y", {1, 0, 0})), "x[1,0,1]=200 f[0,0]=0");
        p.experiment.inputs[1].source.literal = Tensor::ofNumbers(UInt8, {1, 2}, {210, 5});
        QVERIFY(says(why(p, "y", {1, 0, 0}), "200 − 210 = 246"));
        QVERIFY(says(why(p, "y", {1, 0, 0}), "wrapped around"));
    }

    void castShowsBitsNeighboursAndFrameworks() {
        const ops::cast::CastFacts half = castOf(Float32, -2049, "float16");
        QCOMPARE(half.after.sign + ' ' + half.after.exponent + ' ' + half.after.fraction,
                 "1 11010 0000000000");
        QCOMPARE(half.below + ' ' + half.above, "-2050 -2048");
        QCOMPARE(castOf(Float32, 1, "bfloat16").below, "0.99609375");
        QCOMPARE(castOf(Float32, 1e9, "float16").below + '|' + castOf(Float32, 1e9, "float16").above,
                 "65504|");

        const ops::cast::CastFacts byte = castOf(Float32, 300, "uint8", "numpy");
        QVERIFY(byte.change == Change::Wrapped);
        const std::map<std::string, std::string> frameworks(byte.frameworks.begin(), byte.frameworks.end());
        QCOMPARE(frameworks.at("opencv"), "255");
        QCOMPARE(frameworks.at("torch"), "44");
        QVERIFY(!frameworks.contains("tfjs"));
    }

    void selectAndWhereLinkToTheirInputs() {
        Pipeline p;
        p.input("c", Bool, {2}, {0, 1}).input("x", Int8, {2, 2}, {1, 2, 3, 4}).input("z", Int8, {}, {9});
        p.step("y", "select", {{"condition", "c"}, {"x", "x"}, {"y", "z"}})
            .step("w", "where", {{"condition", "y"}})
            .step("t", "transpose", {{"x", "y"}});
        QCOMPARE(linksOf(why(p, "y", {1, 0})), "z=9 c[0]=false x[1,0]=3");
        QCOMPARE(linksOf(why(p, "w", {3})), "y[1,1]=4");
        QCOMPARE(linksOf(why(p, "t", {1, 0})), "y[0,1]=2");
        p.experiment.findStep("y")->attrs["broadcast"] = "rows";
        QCOMPARE(linksOf(why(p, "y", {1, 0})), "x[1,0]=3 c[1]=true z=9");
    }

    void boxComesWithTheSettingThatTurnsIt() {
        const Explanation removed = why(threeBoxes(), "y", {1});
        const auto facts = factsOf<ops::nms::SuppressionFacts>(removed);
        QCOMPARE(facts.other.value(), 0);
        QCOMPARE(facts.containment, 0.75);
        QCOMPARE(turnOf(removed), "iou_threshold=0.6");
        QCOMPARE(turnOf(why(threeBoxes(), "y", {2})), "iou_threshold=0.333");
        QCOMPARE(turnOf(why(threeBoxes(), "y", {0})), "none");
        QCOMPARE(turnOf(why(threeBoxes({{"score_threshold", 0.5}}), "y", {2})), "score_threshold=0.099");
        QCOMPARE(turnOf(why(threeBoxes({{"max_output_size", 1}}), "y", {2})), "max_output_size=2");
    }

    void overlapHiddenByFloat16IsPointedOut() {
        Pipeline p = threeBoxes({{"iou_precision", "float16"}});
        QVERIFY(!says(why(p, "y", {0}), "really overlaps"));
        p.experiment.inputs[0].source.literal =
            Tensor::ofNumbers(Float32, {3, 4}, {0, 0, 200, 200, 4, 4, 204, 204, 0, 0, 1, 1});
        QVERIFY(says(why(p, "y", {1}), "Box 0 really overlaps it by 0.924"));
    }

    void gradientNamesItsFeedersAndKnowsTies() {
        const Explanation peak = why(dilatedRow({1, 5, 2, 3, 9}), "g", {0, 1});
        QCOMPARE(linksOf(peak), "x[0,1]=5 y[0,0]=1 y[0,1]=1 y[0,2]=1");
        const auto smooth = factsOf<ops::gradient::GradientFacts>(peak).slopes.value();
        QVERIFY(smooth.agrees && !smooth.atTie && smooth.left == 3);

        const auto tied = factsOf<ops::gradient::GradientFacts>(why(dilatedRow({7, 7}), "g", {0, 1}));
        QVERIFY(tied.slopes->atTie && tied.slopes->agrees && tied.slopes->right == 2);
        QVERIFY(tied.fedBy.empty());
    }

    void nanIsTracedToTheStepThatMadeIt() {
        const Pipeline p{loadExperiment(SOURCE_DIR "/datasets/nan-gradient.loupe.json")};
        for (const char* wrt : {"x", "photo"}) {
            Pipeline changed = p;
            changed.experiment.findStep("dx")->inputs["wrt"] = {wrt};
            const Explanation explanation = why(changed, "dx", {300, 100});
            QCOMPARE(explanation.value, "nan");
            QCOMPARE(factsOf<ops::gradient::GradientFacts>(explanation).nanStep, "root");
            QVERIFY(says(explanation, "branch not taken"));
        }
    }

    void aFailureIsNamedWhereItBegan() {
        Pipeline p = threeBoxes();
        p.experiment.inputs[0].source = {.file = "/nowhere.npy"};
        QVERIFY(errorOf([&] { why(p, "y", {0}); }).startsWith("input \"b\": /nowhere.npy"));
    }

    void badIndexIsAnError() {
        QCOMPARE(errorOf([] {
                     why(dilatedRow({1, 2}), "y", {0, 2});
                 }),
                 "y is 1×2, so 2 is out of range on axis 1");
        QCOMPARE(errorOf([] { why(threeBoxes(), "y", {}); }), "y is 3, so it takes 1 index, got 0");
    }
};

REGISTER_SUITE(ExplainTest);
#include "explain_test.moc"
