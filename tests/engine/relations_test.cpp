#include <QTest>
#include <random>

#include "engine/analysis/relations/box_relations.h"
#include "engine/analysis/relations/tensor_relations.h"
#include "engine/io/loader/load_file.h"
#include "engine/tensor/statistics.h"
#include "tests/engine/pipeline.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;

class RelationsTest : public QObject {
    Q_OBJECT

    using Numbers = std::vector<double>;
    /// A mistake is the kind that it should be named by, and the step that makes it of `x`.
    struct Mistake {
        std::string kind, op;
        Settings attrs;
        std::optional<Tensor> y;
        std::string like;
    };

    static Tensor noise(std::mt19937& random, DType dtype, const Shape& shape, double low, double high) {
        Numbers values(elementCount(shape));
        for (double& value : values) value = low + (high - low) * static_cast<double>(random()) / 0x1p32;
        return Tensor::ofNumbers(dtype, shape, values);
    }

    static Tensor after(Tensor x, const std::vector<Mistake>& mistakes) {
        for (const Mistake& mistake : mistakes) {
            Pipeline p;
            p.input("x", x);
            if (mistake.y)
                p.input("y", *mistake.y).step("made", mistake.op, {{"x", "x"}, {"y", "y"}}, mistake.attrs);
            if (!mistake.y) p.step("made", mistake.op, {{"x", "x"}}, mistake.attrs, mistake.like);
            x = p.tensor("made");
        }
        return x;
    }

    static QString kindsOf(const RelationChain& chain) {
        QStringList kinds;
        for (const Relation& link : chain.links) kinds << link.kind.c_str();
        kinds.sort();
        return kinds.join(' ');
    }

    static RelationChain related(const Tensor& ours, const Tensor& theirs) {
        return relateTensors(sharedExecutor(), {ours}, {theirs});
    }
    static QString sentenceFor(const Tensor& ours, const Tensor& theirs) {
        return related(ours, theirs).sentence("a", "b").c_str();
    }
    static Tensor number(double value) { return Tensor::scalar(DType::Float32, value); }

    static BoxSet scene(std::mt19937& random, Index count) {
        BoxSet set{.hasScores = true, .hasClasses = true};
        const Tensor numbers = noise(random, DType::Float32, {count, 6}, 0, 1);
        for (Index i = 0; i < 6 * count; i += 6) {
            const double x = 20 + 400 * numbers.number(i), y = 20 + 300 * numbers.number(i + 1);
            set.boxes.push_back(
                {{x, y, x + 30 + 99 * numbers.number(i + 2), y + 30 + 99 * numbers.number(i + 3)},
                 0.3 + 0.6 * numbers.number(i + 4),
                 static_cast<Index>(80 * numbers.number(i + 5))});
        }
        return set;
    }

    static RelationChain afterEach(BoxSet set, const std::function<void(BoxRecord&)>& change) {
        const RelatedBoxes ours = asRounded(set);
        std::ranges::for_each(set.boxes, change);
        std::ranges::reverse(set.boxes);
        return relateBoxes(ours, asRounded(set));
    }

private slots:
    void plantedMistakesAreFoundAgain() {
        const std::vector<std::vector<Mistake>> stages{
            {{"resized", "resize", {{"size", Numbers{17, 23}}, {"method", "nearest"}}, {}, "opencv"},
             {"resized", "resize", {{"size", Numbers{17, 23}}}, {}, "pillow"},
             {"padded", "pad", {{"before", Numbers{3, 1}}, {"after", Numbers{2, 5}}, {"value", 114.0}}},
             {"padded", "slice", {{"begin", Numbers{2, 5}}, {"end", Numbers{-1, -3}}}}},
            {{"reversed", "slice", {{"axes", Index{2}}, {"step", Index{-1}}}}},
            {{"transposed", "transpose", {{"perm", Numbers{2, 0, 1}}}}},
            {{"affine", "divide", {}, number(255)},
             {"affine", "multiply", {}, number(0.017)},
             {"affine", "subtract", {}, number(117.5)},
             {"wrapped", "cast", {{"to", "int8"}}}}};
        std::mt19937 random(17);
        for (int round = 0; round < 60; ++round) {
            std::vector<Mistake> planted;
            QStringList kinds;
            for (const std::vector<Mistake>& stage : stages) {
                if (random() % 2 == 0 || planted.size() == 3) continue;
                planted.push_back(stage[random() % stage.size()]);
                kinds << planted.back().kind.c_str();
            }
            // Wrapping tears a picture apart, so the resize or the place of a crop cannot be seen beneath it.
            if (kinds.contains("wrapped") && (kinds.contains("resized") || kinds.contains("padded")))
                continue;
            kinds.sort();
            const Tensor ours = noise(random, DType::UInt8, {30, 40, 3}, 0, 255),
                         theirs = after(ours, planted);
            const RelationChain chain = related(ours, theirs);
            QCOMPARE(QString::number(round) + ' ' + kindsOf(chain),
                     QString::number(round) + ' ' + kinds.join(' '));
            if (chain.empty()) continue;
            Pipeline mended;
            mended.experiment = amended(Pipeline().input("x", ours).experiment, chain.mendAt({"x"}));
            const Tensor made = mended.tensor("x");
            QCOMPARE(made.shape(), theirs.shape());
            for (Index i = 0; i < made.size(); ++i)
                QVERIFY(std::abs(made.number(i) - theirs.number(i)) < 1e-4);
        }
    }

    void unrelatedDataHasNoRelation() {
        std::mt19937 random(3);
        const std::vector<Shape> shapes{{2},    {3},    {5},         {2, 2},      {3, 4},
                                        {4, 3}, {9, 6}, {12, 16, 3}, {3, 12, 16}, {6, 8, 3}};
        for (int round = 0; round < 400; ++round) {
            const auto any = [&] {
                const Shape& shape =
                    shapes[round % 2 == 0 ? round / 2 % shapes.size() : random() % shapes.size()];
                return random() % 3 == 0
                           ? noise(random, DType::UInt8, shape, 0, random() % 2 == 0 ? 1 : 255)
                           : noise(random, DType::Float32, shape, random() % 2 == 0 ? 0 : -8, 1);
            };
            const Tensor ours = any(), theirs = any();
            QCOMPARE(QString::number(round) + sentenceFor(ours, theirs), QString::number(round));
        }
        for (Index count = 1; count < 40; ++count)
            QVERIFY(relateBoxes(asRounded(scene(random, count)), asRounded(scene(random, count))).empty());
    }

    void oneWrongElementSpoilsARelation() {
        std::mt19937 random(5);
        const Tensor ours = noise(random, DType::Float32, {200, 200}, 0, 1);
        Numbers values(ours.size());
        readNumbers(after(ours, {{"", "multiply", {}, number(255)}}), 0, 1, values);
        QCOMPARE(sentenceFor(ours, Tensor::ofNumbers(DType::Float32, ours.shape(), values)),
                 "b is a times 255.");
        values[12345] = 255 - values[12345];
        QCOMPARE(sentenceFor(ours, Tensor::ofNumbers(DType::Float32, ours.shape(), values)), "");
    }

    void aLoneMarkOrAConstantIsNoEvidence() {
        Numbers first(400), second(400);
        first[45] = second[67] = 1;
        const Tensor marked = Tensor::ofNumbers(DType::Float32, {20, 20}, first);
        QCOMPARE(sentenceFor(marked, Tensor::ofNumbers(DType::Float32, {20, 20}, second)), "");
        QCOMPARE(sentenceFor(marked, Tensor::zeros(DType::Float32, {20, 20})), "");
    }

    void knownMistakesAreNamed() {
        std::mt19937 random(9);
        const Tensor photo = noise(random, DType::UInt8, {12, 16, 3}, 0, 255),
                     logits = noise(random, DType::Float32, {50, 6}, -20, 20);
        const Mistake unit{"", "divide", {}, number(255)}, sigmoid{"", "sigmoid"};
        QCOMPARE(sentenceFor(photo, after(photo, {unit, unit})), "b is a divided by 255 twice.");
        QCOMPARE(sentenceFor(photo, photo.reshaped({3, 12, 16})),
                 "b is a reshaped from HWC (12×16×3) to CHW (3×12×16).");
        const Mistake standardised{"",
                                   "normalise",
                                   {{"scale", 1 / 255.0},
                                    {"mean", Numbers{0.485, 0.456, 0.406}},
                                    {"std", Numbers{0.229, 0.224, 0.225}},
                                    {"data_format", "NHWC"}}};
        QCOMPARE(sentenceFor(photo, after(photo, {standardised})),
                 "b is a divided by 255 and standardised by ImageNet's mean and deviation.");
        QCOMPARE(sentenceFor(after(photo, {unit}), after(photo, {{"", "cast", {{"to", "int8"}}}})),
                 "b is a times 255, then with its bytes read as int8.");
        QCOMPARE(sentenceFor(after(logits, {sigmoid}), logits), "b is a before its sigmoid.");
        QCOMPARE(sentenceFor(after(logits, {{"", "softmax"}}), logits),
                 "a is b after a softmax along axis -1.");
        QCOMPARE(sentenceFor(logits, after(logits, {{"", "cast", {{"to", "float16"}}}})),
                 "b is a rounded to float16.");
        const Mistake down{"", "pad", {{"before", Index{2}}}}, cut{"", "slice", {{"end", Index{12}}}};
        QCOMPARE(sentenceFor(photo, after(photo, {down, cut})), "b is a moved down by 2, and filled with 0.");
    }

    void aSharedScaleSaysWhatItDestroys() {
        std::mt19937 random(11);
        const Tensor head =
            after(noise(random, DType::Float32, {200, 6}, 0, 1),
                  {{"", "multiply", {}, Tensor::ofNumbers(DType::Float32, {6}, {637, 637, 637, 637, 1, 1})}});
        const Settings scale{{"scale", 2.5}};
        const RelationChain chain =
            related(head, after(head, {{"", "quantize", scale}, {"", "dequantize", scale}}));
        QCOMPARE(chain.sentence("a", "b"), "b is a rounded to steps of 2.5.");
        QVERIFY2(chain.reasons().starts_with("That destroys columns 4 to 5"), chain.reasons().c_str());
        QCOMPARE(kindsOf(related(head, after(head, {{"", "quantize", scale}}))), "quantised");
    }

    void boxesAreRelatedInAnyOrder() {
        std::mt19937 random(13);
        const BoxSet set = scene(random, 9);
        const auto letterboxed = [](BoxRecord& box) {
            for (std::size_t i = 0; i < 4; ++i)
                box.corners[i] = box.corners[i] * 0.65 + (i % 2 == 1 ? 52 : 0);
        };
        QCOMPARE(afterEach(set, letterboxed).sentence("a", "b"), "b is a at x × 0.65 and y × 0.65 + 52.");
        QCOMPARE(
            kindsOf(afterEach(set, [](BoxRecord& box) { box.corners = writtenAs(box.corners, "xywh"); })),
            "box-format");
        QCOMPARE(afterEach(set, [](BoxRecord& box) { box.score *= 100; }).sentence("a", "b"),
                 "b is a with each score times 100.");
        QCOMPARE(kindsOf(afterEach(set, [](BoxRecord& box) { box.score = std::sqrt(box.score); })),
                 "rescored");
        QCOMPARE(kindsOf(afterEach(set, [&](BoxRecord& box) { letterboxed(box), --box.classId; })),
                 "affine class-offset");
        QVERIFY(afterEach(set, [](BoxRecord&) {}).empty());

        const RelationChain jittered = afterEach(set, [&](BoxRecord& box) {
            box.corners[random() % 4] += 1.5;
            ++box.classId;
        });
        QCOMPARE(kindsOf(jittered), "class-offset");
        QCOMPARE(jittered.remark, "The boxes overlap their partners, but are not equal to them.");
    }
};

REGISTER_SUITE(RelationsTest);
#include "relations_test.moc"
