#include <QRectF>
#include <QRegularExpression>
#include <random>
#include <ranges>

#include "engine/analysis/explain/explanation.h"
#include "engine/boxes/decisions.h"
#include "tests/engine/pipeline.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;

/// Reads each sentence of a box's Why as a user would, and carries it out.
class WhyClaimsTest : public QObject {
    Q_OBJECT

    static constexpr Index count = 9;

    static Pipeline randomScene(std::mt19937& random, Settings attrs) {
        const auto upTo = [&](unsigned limit) { return static_cast<double>(random() % limit); };
        std::vector<double> boxes, scores;
        for (Index box = 0; box < count; ++box) {
            const double x = upTo(24), y = upTo(12);
            boxes.insert(boxes.end(), {x, y, x + 14 + upTo(10), y + 14 + upTo(10)});
            scores.push_back((1 + upTo(990)) / 1000);
        }
        attrs.insert({{"iou_threshold", (20 + upTo(40)) / 100}, {"score_threshold", 0.1}});
        return Pipeline()
            .input("b", DType::Float32, {count, 4}, boxes)
            .input("s", DType::Float32, {count}, scores)
            .step("y", "nms", {{"boxes", "b"}, {"scores", "s"}}, attrs);
    }

    static bool keeps(Pipeline scene, Index box, const Settings& changes) {
        for (const auto& [name, value] : changes) scene.experiment.steps[0].attrs[name] = value;
        return scene.tensor("y.fate").values<Fate>()[box] == Fate::Kept;
    }

    static double iouOf(const Pipeline& scene, Index a, Index b) {
        const Tensor boxes = scene.tensor("b");
        const auto rect = [&](Index box) {
            return QRectF(QPointF(boxes.number(4 * box), boxes.number(4 * box + 1)),
                          QPointF(boxes.number(4 * box + 2), boxes.number(4 * box + 3)));
        };
        const auto area = [](const QRectF& each) { return each.width() * each.height(); };
        const double shared = area(rect(a) & rect(b));
        return shared / (area(rect(a)) + area(rect(b)) - shared);
    }

    /// Returns the first claim that does not hold, and counts those that were tried by their pattern.
    QString falseClaim(const Pipeline& scene, Index box) {
        const QString text =
            explanationText(explain(sharedExecutor(), scene.experiment, {}, {{"y"}, {box}})).c_str();
        QString broken;
        const auto check = [&](const char* pattern, const std::function<bool(const QStringList&)>& holds) {
            const auto match = QRegularExpression(pattern).match(text.simplified());
            tried_[pattern] += match.hasMatch() ? 1 : 0;
            if (match.hasMatch() && !holds(match.capturedTexts())) broken = match.captured() + " in " + text;
        };
        check(R"(With (\w+) at ([\d.]+), it is (kept|removed))", [&](const QStringList& said) {
            const bool kept =
                keeps(scene, box, {{said[1].toStdString(), parseSetting(said[2].toStdString())}});
            return kept == (said[3] == "kept") && kept != keeps(scene, box, {});
        });
        check(R"(With iou_threshold at ([\d.]+), box (\d+) is removed)", [&](const QStringList& said) {
            return keeps(scene, said[2].toInt(), {}) &&
                   !keeps(scene, said[2].toInt(), {{"iou_threshold", said[1].toDouble()}});
        });
        check("kept at every IoU threshold", [&](const QStringList&) {
            return std::ranges::all_of(std::views::iota(0, 101), [&](int hundredths) {
                return keeps(scene, box, {{"iou_threshold", hundredths / 100.0}});
            });
        });
        check(R"(box (\d+)(?: in round \d+\. T|, survived: t)heir IoU is ([\d.]+\d))",
              [&](const QStringList& said) {
                  return std::abs(iouOf(scene, box, said[1].toInt()) - said[2].toDouble()) < 6e-4 &&
                         keeps(scene, said[1].toInt(), {});
              });
        check(R"(It removed (\d+) box)", [&](const QStringList& said) {
            const Tensor suppressors = scene.tensor("y.suppressor");
            return said[1].toInt() ==
                   std::ranges::count_if(std::views::iota(Index{0}, count), [&](Index other) {
                       return suppressors.number(other) == static_cast<double>(box);
                   });
        });
        check(R"(Greedy NMS by the plain IoU would (keep|remove) it)", [&](const QStringList& said) {
            return (said[1] == "keep") ==
                   keeps(scene, box,
                         {{"method", "greedy"}, {"overlap_measure", "iou"}, {"soft_nms_sigma", 0.0}});
        });
        return broken;
    }

    std::map<std::string, int> tried_;

private slots:
    void everyClaimHoldsWhenCarriedOut() {
        std::mt19937 random(5);
        const std::vector<Settings> rules{{},
                                          {},
                                          {{"max_output_size", Index{2}}},
                                          {{"overlap_measure", "diou"}},
                                          {{"soft_nms_sigma", 0.1}},
                                          {{"method", "matrix"}}};
        for (std::size_t round = 0; round < 2 * rules.size(); ++round) {
            const Pipeline scene = randomScene(random, rules[round % rules.size()]);
            for (Index box = 0; box < count; ++box) QCOMPARE(falseClaim(scene, box), "");
        }
        for (const auto& [pattern, times] : tried_) QVERIFY2(times > 0, pattern.c_str());
    }
};

REGISTER_SUITE(WhyClaimsTest);
#include "why_claims_test.moc"
