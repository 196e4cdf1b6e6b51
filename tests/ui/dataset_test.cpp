#include <QAbstractButton>
#include <QDir>
#include <QLabel>
#include <QTabBar>

#include "engine/ui_thread.h"
#include "tests/suite.h"
#include "tests/ui/driver.h"
#include "tests/ui/sample_twins.h"
#include "ui/dataset/chart_view.h"
#include "ui/dataset/contact_sheet.h"

using namespace loupe;
using evaluation::Cause;

class DatasetViewTest : public QObject {
    Q_OBJECT

    const QString detector = SOURCE_DIR "/datasets/coin-detector.onnx",
                  photos = SOURCE_DIR "/datasets/coin-photos", scenes = SOURCE_DIR "/tests/truth/scenes/";

    static const evaluation::Evaluation& scored(Driver& user) {
        user.settleDataset();
        return *user.window.scorer().evaluation();
    }

    static void clickCause(Driver& user, Cause cause) {
        auto& chart = user.find<ChartView>("causes");
        chart.repaint();
        const auto spot = std::ranges::find(
            chart.spots(), charts::Focus{.reason = static_cast<std::size_t>(cause)}, &charts::Spot::focus);
        QTest::mouseClick(&chart, Qt::LeftButton, {}, spot->area.center().toPoint());
        user.settleDataset();
    }

    static void clickFirstTile(Driver& user) {
        auto& sheet = user.find<ContactSheet>();
        QTest::mouseClick(sheet.viewport(), Qt::LeftButton, {}, sheet.squareAt(0).center().toPoint());
        user.find<QWidget>("label");
        user.settle();
    }

private slots:
    void initTestCase() { Driver::prepare(); }
    void cleanup() { QCOMPARE(blockingCallCount(), 0); }

    void theStatusIsNotUpToDateBeforeTheScoreIs() {
        Driver user;
        user.drop({scenes + "results.json", scenes + "truth.json"});
        user.settleDataset();
        user.settle();
        const QLabel& state = user.find<QLabel>("state");
        user.window.scorer().resume();
        QCOMPARE(state.text(), "Scoring the photos…");
        user.window.scorer().cancel();
        QCOMPARE(state.text(), "Scoring was cancelled");
        user.window.scorer().resume();
        user.settleDataset();
        user.settle();
        QCOMPARE(state.text(), "Up to date");
    }

    void labelledPhotosAreScoredAndAMissLeadsToItsWhy() {
        Driver user;
        user.drop({detector, SOURCE_DIR "/datasets/coins.png"});
        const auto& classes = *user.window.findChild<QWidget*>("classes");
        QVERIFY(classes.isHidden());
        user.drop({photos});
        QCOMPARE(scored(user).here.counts.objects, 413);
        QVERIFY(classes.isVisible());
        QCOMPARE(user.text("scoringState"), "413 objects in 28 photos");

        const double before = scored(user).here.coco.ap50();
        user.type("overlapOfDataset", "0.2");
        QVERIFY(scored(user).here.coco.ap50() < before);
        QCOMPARE(scored(user).networkRuns, 0);
        QCOMPARE(user.text("figureAP50"), QString::number(scored(user).here.coco.ap50(), 'f', 3));

        clickCause(user, Cause::Suppressed);
        auto& sheet = user.find<ContactSheet>();
        const Index suppressed = scored(user).here.causes[1].count;
        QCOMPARE(sheet.count(), suppressed);
        const charts::Tile tile = sheet.tileAt(0);
        clickFirstTile(user);
        QCOMPARE(user.experiment().findInput("photo")->source.file, tile.photo);
        QVERIFY(user.text("label").contains("NMS removes it"));
        QVERIFY(user.text("reason").contains("a better box overlaps it"));
        user.click("turn");
        user.settle();
        QVERIFY(user.text("label").contains("A box finds it"));

        user.trigger("view.dataset");
        QVERIFY(scored(user).here.causes[1].count < suppressed);
        QCOMPARE(scored(user).networkRuns, 0);
    }

    void everyCauseLandsOnItsCandidateInAnNms() {
        Driver user;
        user.drop({scenes + "scene.loupe.json"});
        user.trigger("view.dataset");
        user.find<QWidget>("chooseLabels");
        user.drop({scenes + "scene-truth.json"});
        for (const auto& [cause, words] : {std::pair{Cause::BelowThreshold, "scores too little"},
                                           {Cause::Suppressed, "NMS removes it"},
                                           {Cause::CutByLimit, "cuts it off"},
                                           {Cause::SharedBox, "counts for another"},
                                           {Cause::WrongClass, "its class is"},
                                           {Cause::PoorlyPlaced, "short of"},
                                           {Cause::NoCandidate, "No box"}}) {
            user.settleDataset();
            clickCause(user, cause);
            const charts::Tile tile = user.find<ContactSheet>().tileAt(0);
            clickFirstTile(user);
            QVERIFY2(user.text("label").contains(words), qPrintable(user.text("label")));
            const std::optional<Index> box = user.window.presenter().pick().box;
            QCOMPARE(box ? user.pane(0).boxes()->rects[*box] : QRectF(), tile.box);
            user.trigger("view.dataset");
        }
    }

    void anotherSideShowsWhatItLoses() {
        Driver user;
        user.drop({scenes + "scene.loupe.json"});
        user.trigger("view.dataset");
        user.drop({scenes + "scene-truth.json"});
        user.window.document().compareWith(WithVariation{"kept.score_threshold=0.9"});
        const Index lost = std::ssize(scored(user).lost);
        QVERIFY(lost > 0);
        QCOMPARE(user.find<ContactSheet>().count(), lost);
        user.click("stopComparing");
        QVERIFY(!scored(user).there);
    }

    void aWorseTwinIsTracedToItsLayer() {
        Driver user;
        const std::string twin = user.pathOf("twin.onnx").toStdString();
        writeClippedDetector(twin);
        user.drop({detector, photos});
        user.settleDataset();
        user.window.document().compareWith(WithFile{twin});
        QVERIFY(!scored(user).lost.empty());
        QVERIFY2(user.text("datasetWarnings").contains("twin.onnx collapses at"),
                 qPrintable(user.text("datasetWarnings")));

        auto& sheet = user.find<ContactSheet>();
        QTest::mouseClick(sheet.viewport(), Qt::LeftButton, {}, sheet.squareAt(0).center().toPoint());
        Driver::waitFor([&] { return user.text("collapse").contains("Collapse at"); }, "the layers");
    }

    void truthAndResultsNeedNoModel() {
        Driver user;
        user.drop({scenes + "scene-truth.json",
                   user.write("results.csv", "image,x1,y1,x2,y2,score,class\n1,520,30,620,150,0.9,1\n")});
        QCOMPARE(scored(user).here.counts.found, 1);
    }

    void aBetterMappingIsOneClickAway() {
        Driver user;
        QByteArray truth = "image,x1,y1,x2,y2,class\n", results = "image,x1,y1,x2,y2,score,class\n";
        for (int i = 0; i < 8; ++i) {
            truth += QString("%1,0,0,50,50,%2\n").arg(i).arg(i % 2 + 1).toUtf8();
            results += QString("%1,0,0,50,50,0.9,%2\n").arg(i).arg(i % 2).toUtf8();
        }
        user.drop({user.write("results.csv", results), user.write("truth.csv", truth)});
        QCOMPARE(scored(user).here.counts.found, 0);
        QVERIFY(user.text("datasetWarnings").contains("Adding 1"));
        user.click("mendClasses");
        QCOMPARE(scored(user).here.counts.found, 8);
    }

    void badLabelsCostOneMessage() {
        Driver user;
        user.drop({scenes + "scene.loupe.json"});
        user.trigger("view.dataset");
        user.drop({user.write("cut.json", R"({"images": [{"id": 1)")});
        QVERIFY(user.text("noticeText").contains("cut short"));
        QVERIFY(!user.experiment().dataset);
    }

    void theEvidenceGoesInANewFolder() {
        Driver user;
        user.drop({scenes + "scene.loupe.json"});
        user.trigger("view.dataset");
        user.drop({scenes + "scene-truth.json"});
        user.settleDataset();
        QDir(user.pathOf(".")).mkdir("kept-evaluation");
        user.trigger("exportEvaluation");
        user.answerFileDialog(user.pathOf("."));
        Driver::waitFor([&] { return QFile::exists(user.pathOf("kept-evaluation-2/report.pdf")); },
                        "the report");
        QVERIFY(QDir(user.pathOf("kept-evaluation")).isEmpty());
    }

    void theTabIsOnlyForDetectors() {
        Driver user;
        user.drop({user.writePhoto()});
        const auto& tabs = user.find<QTabBar>("views");
        QVERIFY(!tabs.isTabVisible(tabs.count() - 1));
        user.drop({user.writeBoxes()});
        user.add("nms");
        QVERIFY(tabs.isTabVisible(tabs.count() - 1));
    }
};

REGISTER_SUITE(DatasetViewTest);
#include "dataset_test.moc"
