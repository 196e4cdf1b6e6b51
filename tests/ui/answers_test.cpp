#include <QListView>
#include <QMenu>
#include <QPushButton>
#include <QTableWidget>

#include "engine/io/read_file.h"
#include "engine/ui_thread.h"
#include "tests/suite.h"
#include "tests/ui/driver.h"
#include "ui/document/folder_pages.h"
#include "ui/views/canvas.h"

using namespace loupe;

/// Objects, folders, types, baselines, and the user's place.
class AnswersTest : public QObject {
    Q_OBJECT

    /// Boxes 0 and 12 are the best of two people who overlap by 0.6.
    static void openCrowd(Driver& user) {
        std::string rows = "x1,y1,x2,y2,score\n";
        for (const double left : {10, 15}) {
            for (int copy = 0; copy < 12; ++copy)
                rows += fmt::format("{},{},{},40,{}\n", left, 8 + copy * 0.1, left + 20,
                                    1 - left / 100 - copy * 0.01);
        }
        user.drop({user.writePhoto(), user.write("photo.csv", rows.c_str())});
    }

private slots:
    void initTestCase() { Driver::prepare(); }
    void cleanup() { QCOMPARE(blockingCallCount(), 0); }

    void aClickOnAMissingPersonPicksTheirBestCandidate() {
        Driver user;
        openCrowd(user);
        QVERIFY(user.text("removedWhole").contains("Box 12 (0.85, best of 12), removed by box 0"));
        user.pick(1, 26, 24);
        QCOMPARE(user.window.presenter().pick().box, 12);
        Driver::waitFor([&] { return user.visible("turn"); }, "the advice");
        QVERIFY(user.find<QPushButton>("turn").text().contains("IoU threshold 0.6"));

        user.clickMenu("exportFigure");
        user.click("exportNow");
        user.answerFileDialog(user.pathOf("why.svg"));
        Driver::waitFor([&] { return !user.visible<QDialog>(); }, "the figure");
        const std::string svg = readWholeFile(user.pathOf("why.svg").toStdString());
        for (const char* words :
             {"Why box 12 is suppressed", "0.600", "box 12: 0.85", "box 0: 0.90", "box 0, which removed it"})
            QVERIFY2(svg.find(words) != svg.npos, words);
    }

    void theLegendHidesAndShows() {
        Driver user;
        openCrowd(user);
        user.showView("output");
        const auto clickKey = [&](std::size_t place) {
            user.canvas().repaint();
            QTest::mouseClick(&user.canvas(), Qt::LeftButton, {},
                              user.canvas().switches().at(place).area.center().toPoint());
            user.settle();
        };
        const auto shown = [&](Index box) { return user.pane(0).boxes()->isShown(box); };
        QVERIFY(shown(0) && shown(12) && !shown(1));
        clickKey(0);
        clickKey(2);
        QVERIFY(!shown(0) && shown(12) && shown(1));
    }

    void aFolderHasAFilmstripWithCounts() {
        Driver user;
        for (const char* name : {"a.png", "b.png", "c.png"}) user.writePhoto(name);
        user.writeBoxes("a.csv");
        user.write("c.csv", "x1,y1,x2,y2,score\n1,1,9,9,0.5\n");
        user.drop({user.pathOf(".")});
        auto& strip = user.find<QListView>("filmstrip");
        const auto countAt = [&](int row) {
            return strip.model()->index(row, 0).data(FolderPages::countRole).toString();
        };
        Driver::waitFor([&] { return countAt(2) == "1 box"; }, "the counts");
        QCOMPARE(countAt(0) + ", " + countAt(1), "2 boxes, 0 boxes");
        QTest::mouseClick(strip.viewport(), Qt::LeftButton, {},
                          strip.visualRect(strip.model()->index(2, 0)).center());
        Driver::waitFor([&] { return user.find<QPushButton>("pagePlace").text() == "3 of 3"; },
                        "the third photo");
        user.type("score_threshold", "0.6");
        Driver::waitFor([&] { return countAt(2) == "0 boxes"; }, "the new counts");
    }

    void aClickOnATypeOpensThatCast() {
        Driver user;
        user.drop({user.writeArray({2, 2}, {1, 7e4, 3, 4})});
        user.clickTab("bottomTabs", 3);
        auto& table = user.find<QTableWidget>("types");
        Driver::waitFor([&] { return table.rowCount() == 6; }, "the scorecard");
        QCOMPARE(table.item(0, 5)->text(), "1");
        QTest::mouseClick(table.viewport(), Qt::LeftButton, {},
                          table.visualItemRect(table.item(0, 0)).center());
        user.settle();
        QCOMPARE(user.window.document().selectedStep()->attrs.at("to"), Setting("float16"));
        QVERIFY(user.valueAt(1, 1, 0).startsWith("overflowed"));
    }

    void aBaselineAndAnotherSettingNeedOnlyTheMouse() {
        Driver user;
        openCrowd(user);
        user.clickMenu("freezeBaseline");
        user.settle();
        QCOMPARE(user.text("headline"), "Nothing differs from the baseline.");
        user.type("iou_threshold", "0.7");
        user.settle();
        QVERIFY(user.text("summary").startsWith("Since the baseline, 1 box is new."));

        emit qobject_cast<QMenu*>(
            user.window.findChild<QAction*>("compare.setting")->associatedObjects().front())
            ->aboutToShow();
        user.trigger("compare.kept.iou_threshold=0.5");
        user.settle();
        QCOMPARE(user.text("headline"), "kept differs from kept.iou_threshold=0.5.");
    }

    void aFileOpensWhereItWasLeft() {
        Driver user;
        openCrowd(user);
        user.showView("why");
        user.window.presenter().setPick({12});
        user.canvas().zoomBy(2);
        user.trigger("save");
        const QString path = user.pathOf("e.loupe.json");
        user.answerFileDialog(path);
        Driver::waitFor([&] { return !user.window.document().isModified(); }, "the save");

        Driver other;
        other.drop({path});
        QCOMPARE(other.window.document().view().kind, ViewKind::Why);
        QCOMPARE(other.window.presenter().pick().box, 12);
        QCOMPARE(other.canvas().camera().zoom, 2);
        other.clickCard("raw");
        other.trigger("new");
        other.drop({path});
        QCOMPARE(other.window.document().selected(), "raw");
    }
};

REGISTER_SUITE(AnswersTest);
#include "answers_test.moc"
