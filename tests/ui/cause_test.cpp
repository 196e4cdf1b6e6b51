#include <QComboBox>
#include <QLabel>
#include <QSlider>

#include "engine/analysis/compare/compare.h"
#include "engine/ui_thread.h"
#include "tests/suite.h"
#include "tests/ui/driver.h"
#include "ui/layers/mark_layers.h"
#include "ui/layers/wipe_layer.h"
#include "ui/views/canvas.h"
#include "ui/views/drop_targets.h"

using namespace loupe;

namespace {

/// Boxes 0 and 1 overlap by exactly 0.5, which only TF.js suppresses.
void dropBoxesOnTheThreshold(Driver& user) {
    user.drop(
        {user.writePhoto(),
         user.write(
             "b.csv",
             "x1,y1,x2,y2,score\n10,10,30,30,0.9\n10,10,30,20,0.8\n40,20,60,40,0.7\n41,21,60,40,0.6\n")});
}

void compareWith(Driver& user, const QString& target) {
    user.clickMenu("compare." + target);
    user.settle();
}

void dropAsMyResult(Driver& user, const QString& path) {
    auto* targets = static_cast<DropTargets*>(user.window.findChild<QWidget*>("dropTargets"));
    targets->offer({Destination::replacing("photo"), Destination::replacing("raw"), Destination::ownResult()},
                   "New input", "My result");
    user.drop({path}, targets->mapTo(&user.window, targets->areaOf(Destination::ownResult()).center()));
}

} // namespace

/// Tests compare, Diagnose, Shrink and Findings, through the real widgets.
class CauseTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { Driver::prepare(); }
    void cleanup() { QCOMPARE(blockingCallCount(), 0); }

    void frameworksPartOnOneBoxAndItIsShrunk() {
        Driver user;
        dropBoxesOnTheThreshold(user);
        compareWith(user, "all");
        QCOMPARE(user.text("headline"), "The frameworks give 2 different answers on this input.");
        user.clickLink("firstDifference", "tfjs");
        QCOMPARE(user.text("headline"), "kept differs from TF.js.");
        QCOMPARE(user.pane(0).boxes()->presence,
                 (std::vector{Presence::Both, Presence::OnlyHere, Presence::Both, Presence::Neither}));
        QVERIFY(user.window.presenter().scene()->caption.endsWith(
            "is kept in this experiment, and not with TF.js."));
        QVERIFY(user.text("here").startsWith("Kept") && user.text("there").contains("at or above 0.5"));
        user.clickLink("firstDifference", "first");
        QCOMPARE(user.window.presenter().pick().box, 1);
        user.pick(0, 50, 30);
        QVERIFY(user.text("there").startsWith("Kept in round 2"));

        user.window.document().history().setClean();
        user.click("shrink");
        user.answerFileDialog(user.pathOf("small.loupe.json"));
        Driver::waitFor([&] { return user.window.document().path().filename() == "small.loupe.json"; },
                        "the shrunk experiment");
        user.settle();
        QCOMPARE(user.pane(0).boxes()->presence, (std::vector{Presence::Both, Presence::OnlyHere}));

        user.showView("output");
        user.click("editBoxes");
        user.pick(0, 20, 25);
        user.type("boxScore", "0.1");
        user.settle();
        QCOMPARE(user.pane(0).boxes()->kept(), (std::vector<Index>{1, 0}));
        user.click("deleteBox");
        user.settle();
        QCOMPARE(user.pane(0).boxes()->kept(), std::vector<Index>{0});
    }

    void valuesDifferWithinATolerance() {
        Driver user;
        user.drop({user.writeArray({2, 2}, {1, 2, 3, 1000.25})});
        user.add("multiply");
        compareWith(user, "float16");
        QCOMPARE(user.pane(1).subtitle, "1 element differs");
        QCOMPARE(user.valueAt(1, 1, 1), "0.5");
        user.pick(1, 1, 1);
        QVERIFY(user.text("there").endsWith("Held in float16, it becomes 2000."));
        user.choose("differenceMode", "Wipe");
        user.settle();
        QCOMPARE(user.pane(0).find<WipeLayer>()->other.picture()->valuesAt({1, 1}), QStringList{"2000"});
        user.dragOnPicture(0, {1, 1}, {0.5, 1});
        QVERIFY(std::abs(user.pane(0).find<WipeLayer>()->at - 0.25) < 0.01);
        user.type("atol", "0.5");
        user.settle();
        QCOMPARE(user.text("headline"), "Nothing differs from float16.");
    }

    void anotherSettingNamesTheFirstStep() {
        Driver user;
        user.drop({user.writePhoto()});
        user.add("dilation2d");
        user.add("where");
        user.clickMenu("compare.setting");
        user.type("answer", "grown.dilaitons=2");
        QVERIFY(user.refusal().contains("did you mean \"dilations\""));
        user.type("answer", "grown.dilations=2");
        user.settle();
        QVERIFY(user.text("headline").startsWith("grown is the first step that differs"));
        QCOMPARE(user.valueAt(1, 21, 12), "1");
        user.clickLink("firstDifference", "first");
        QCOMPARE(user.window.document().selected(), "grown");
    }

    void myResultIsDiagnosedAndApplied() {
        Driver user;
        dropBoxesOnTheThreshold(user);
        dropAsMyResult(user, user.write("mine.txt", "2\n0\n"));
        QCOMPARE(user.text("headline"), "kept differs from mine.txt.");
        QVERIFY2(user.text("because").contains("overlap by exactly 0.5"), qPrintable(user.text("because")));
        user.click("applyMatch");
        user.settle();
        QCOMPARE(user.experiment().findStep("kept")->like, "tfjs");
        QCOMPARE(user.text("headline"), "Nothing differs from mine.txt.");
        QVERIFY(!user.visible("applyMatch"));
    }

    void anotherFilterIsDiagnosed() {
        Driver user;
        QImage mine(64, 48, QImage::Format_Grayscale8);
        mine.fill(10);
        for (int y = 9; y <= 15; ++y) std::fill_n(mine.scanLine(y) + 17, 7, 200);
        QVERIFY(mine.save(user.pathOf("mine.png")));
        user.drop({user.writePhoto()});
        user.add("dilation2d");
        user.clickMenu("compare.result");
        user.answerFileDialog(user.pathOf("mine.png"));
        QVERIFY2(user.text("because").contains("square:7"), qPrintable(user.text("because")));
    }

    void findingShowsItsElementsAndIsFixed() {
        Driver user;
        user.drop({user.writeArray({2, 3}, {1, 300, 2, 3, -7, 4})});
        user.add("cast");
        user.choose("to", "uint8");
        user.choose("like", "NumPy");
        user.clickCard("array");
        user.clickTab("bottomTabs", 1);
        user.click("show.cast-out-of-range");
        user.settle();
        QCOMPARE(user.text("verdict"), "cast[0,1] is 44");
        QCOMPARE(user.pane(1).find<HighlightLayer>()->places.size(), 2);
        user.click("show.cast-out-of-range");
        user.settle();
        QCOMPARE(user.text("verdict"), "cast[1,1] is 249");
        user.click("fix.cast-out-of-range");
        user.settle();
        QCOMPARE(user.text("verdict"), "cast[1,1] is 0");
        Driver::waitFor([&] { return !user.window.document().runner().isInspecting(); }, "the findings");
        QVERIFY(!user.visible("finding"));
    }
};

REGISTER_SUITE(CauseTest);
#include "cause_test.moc"
