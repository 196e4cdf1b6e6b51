#include "engine/analysis/explain/explanation.h"
#include "engine/edit/edits.h"
#include "engine/export/script.h"
#include "tests/engine/exporting.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;

/// These two ops have ports and outputs that depend on their attributes.
class ConcatSplitTest : public QObject {
    Q_OBJECT

    /// Cuts the columns of x into three parts, and joins them again in reverse order.
    static Pipeline swapped() {
        return Pipeline()
            .input("x", DType::Float32, {2, 4}, {1, 2, 3, 4, 5, 6, 7, 8})
            .step("parts", "split", {{"x", "x"}}, {{"axis", -1}, {"sizes", std::vector{1.0, -1.0, 1.0}}})
            .step("y", "concat", {{"x1", "parts.part3"}, {"x2", "parts.part2"}, {"x3", "parts"}},
                  {{"axis", 1}, {"count", 3}});
    }

private slots:
    void partsAreCutAndJoined() {
        QCOMPARE(swapped()["parts.part1"], "float32 2×1: 1 5");
        QCOMPARE(swapped()["parts.part2"], "float32 2×2: 2 3 6 7");
        QCOMPARE(swapped()["y"], "float32 2×4: 4 2 3 1 8 6 7 5");

        Pipeline p;
        p.input("words", Tensor::ofStrings({3}, {"a", "b", "c"}))
            .input("none", Tensor::ofStrings({0}, {}))
            .step("halves", "split", {{"x", "words"}})
            .step("y", "concat", {{"x1", "halves.part2"}, {"x2", "none"}, {"x3", "halves"}}, {{"count", 3}});
        QCOMPARE(p["y"], "string 3: c a b");
    }

    void badInputNamesItsCause() {
        const auto errorWith = [](const std::string& step, const std::string& attribute,
                                  const Setting& value) {
            Pipeline p = swapped();
            p.experiment.findStep(step)->attrs[attribute] = value;
            return p[step];
        };
        QCOMPARE(errorWith("parts", "sizes", std::vector{1.0, 1.0, 1.0}),
                 "sizes must add up to the 4 entries of axis 1, got [1, 1, 1]");
        QCOMPARE(errorWith("parts", "sizes", std::vector{5.0, -1.0, 0.0}),
                 "sizes must add up to the 4 entries of axis 1, got [5, -1, 0]");
        QCOMPARE(errorWith("parts", "sizes", std::vector{-1.0, -1.0, 1.0}),
                 "sizes may hold one -1, got [-1, -1, 1]");
        QCOMPARE(errorWith("y", "axis", 0), "x1 and x2 must have one shape but for axis 0, got 2×1 and 2×2");
        QCOMPARE(errorWith("y", "count", 4), "input x4 is not connected");
    }

    void theSignatureFollowsTheAttributes() {
        Experiment experiment = parseExperiment(experimentText(swapped().experiment, {}), {});
        QCOMPARE(namesOf(signatureOf(experiment.steps[0]).extraOutputs), (Words{"part1", "part2", "part3"}));
        QCOMPARE(namesOf(signatureOf(experiment.steps[1]).ports), (Words{"x1", "x2", "x3"}));

        experiment.steps[0].attrs["sizes"] = "1,0,1";
        QVERIFY(errorOf([&] { validate(experiment); }).contains("parts: sizes must be"));
        experiment.steps[0].attrs.erase("sizes");
        QVERIFY(errorOf([&] { validate(experiment); }).contains("part3"));
        dropLostWires(experiment, "parts");
        experiment.steps[1].attrs["count"] = 2;
        dropLostWires(experiment, "y");
        QCOMPARE(errorOf([&] { validate(experiment); }), "no error");
        QCOMPARE(experiment.steps[1].inputs.size(), 1);
        QCOMPARE(experiment.steps[1].inputs.at("x2").text(), "parts.part2");
    }

    void whyLeadsBackToTheElement() {
        const Experiment experiment = swapped().experiment;
        const Explanation joined = explain(sharedExecutor(), experiment, {}, {{"y"}, {1, 2}});
        QCOMPARE(joined.sentences,
                 Words{"It is a copy of parts.part2[1,1], which is input x2 and starts at 1 on axis 1."});
        const Explanation cut = explain(sharedExecutor(), experiment, {}, joined.links.at(0).element);
        QCOMPARE(cut.sentences, Words{"It is a copy of x[1,2], since part 2 of 3 starts at 1 on axis 1."});
        QCOMPARE(cut.links.at(0).value, "7");
    }

    void aGradientScriptPassesThroughEveryPart() {
        const Scratch scratch;
        const Pipeline p = swapped().step("g", "gradient", {{"of", "y"}, {"wrt", "x"}});
        exportScript(Executor(), p.experiment, {}, "g", scratch.path("g.py"));
        const QString script = textOf(scratch.path("g.py"));
        QVERIFY(script.contains("t_parts_part3 = torch.split(wrt, [1, 2, 1], 1)[2]"));
        QVERIFY(script.contains("torch.cat([t_parts_part3, t_parts_part2, t_parts], 1)"));
    }
};

REGISTER_SUITE(ConcatSplitTest);
#include "concat_split_test.moc"
