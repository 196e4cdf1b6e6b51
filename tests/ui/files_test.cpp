#include <QApplication>
#include <QClipboard>
#include <QDoubleSpinBox>
#include <QLineEdit>
#include <QListWidget>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPushButton>

#include "engine/io/arrays/npy.h"
#include "engine/ui_thread.h"
#include "tests/suite.h"
#include "tests/ui/driver.h"
#include "ui/common/recent_files.h"
#include "ui/views/canvas.h"
#include "ui/views/drop_targets.h"

using namespace loupe;

class FilesTest : public QObject {
    Q_OBJECT

    static void chooseReading(Driver& user, const QString& part) {
        auto& list = user.find<QListWidget>("readings");
        Driver::waitFor([&] { return !list.findItems(part, Qt::MatchContains).isEmpty(); },
                        "the reading " + part);
        QListWidgetItem* item = list.findItems(part, Qt::MatchContains).front();
        list.scrollToItem(item);
        QTest::mouseClick(list.viewport(), Qt::LeftButton, {}, list.visualItemRect(item).center());
        Driver::waitFor([&] { return user.find<QPushButton>("use").isEnabled(); }, "the preview");
    }

    static QRectF firstBox(const Canvas& canvas) { return canvas.scene().subject()->boxes()->rects.at(0); }

private slots:
    void initTestCase() { Driver::prepare(); }
    void cleanup() { QCOMPARE(blockingCallCount(), 0); }

    void ambiguousBoxesArePreviewedAndTheChoiceCanChange() {
        Driver user;
        user.drop({user.writePhoto(), user.write("bare.csv", "10,12,20,30,0.9\n11,12,22,30,0.8\n")});
        QCOMPARE(user.experiment().names(), Words{"photo"});
        chooseReading(user, "corner and size");
        QCOMPARE(firstBox(user.find<Canvas>("preview")), QRectF(10, 12, 20, 30));
        QVERIFY(user.find<Canvas>("preview").scene().subject()->picture());
        user.click("use");
        user.settle();
        QCOMPARE(settingText(user.experiment().findInput("raw")->source.options.at("box_format")), "xywh");

        user.clickCard("raw");
        user.click("fileHolds");
        chooseReading(user, "corners");
        user.click("use");
        user.settle();
        QCOMPARE(firstBox(user.canvas()), QRectF(10, 12, 10, 18));
    }

    void letterboxedAndNormalisedBoxesMoveOnlyInThePicture() {
        Driver user;
        user.drop({user.writePhoto(), user.write("net.csv", "x1,y1,x2,y2,score\n100,180,300,280,0.9\n")});
        user.clickCard("raw");
        user.click("fileHolds");
        chooseReading(user, "As it is read now");
        user.click("letterboxed");
        QCOMPARE(user.find<QDoubleSpinBox>("gain").value(), 10.0);
        QCOMPARE(user.find<QDoubleSpinBox>("pad y").value(), 80.0);
        user.click("use");
        user.settle();
        QCOMPARE(firstBox(user.canvas()), QRectF(10, 10, 20, 10));
        QCOMPARE(user.pane(0).boxes()->set.boxes[0].corners[0], 100.0);

        user.drop({user.write("unit.csv", "x1,y1,x2,y2,score\n0.25,0.25,0.5,0.75,0.9\n")},
                  user.cardCentre("raw"));
        QCOMPARE(firstBox(user.canvas()), QRectF(16, 12, 16, 24));
        QCOMPARE(user.pane(0).boxes()->set.boxes[0].corners[0], 0.25);
    }

    void rawBytesAreDescribedByHand() {
        Driver user;
        user.drop({user.write("dump.bin", QByteArray("\0\1\2\3\4\xff", 6))});
        user.choose("dtype", "uint8");
        QTest::keyClicks(&user.find<QLineEdit>("shape"), "2x3");
        user.click("use");
        user.settle();
        QCOMPARE(user.valueAt(0, 2, 1), "255");
    }

    void aDropReplacesAnInputOrAddsOne() {
        Driver user;
        user.drop({user.writePhoto()});
        user.click("try.dilation2d");
        user.drop({user.writePhoto("second.png", 150)}, user.cardCentre("photo"));
        QCOMPARE(user.valueAt(1, 21, 12), "150");
        const auto* targets = static_cast<DropTargets*>(user.window.findChild<QWidget*>("dropTargets"));
        user.drop({user.writePhoto("third.png", 90)},
                  targets->mapTo(&user.window, targets->areaOf(Destination::replacing("photo")).center()));
        QCOMPARE(user.valueAt(1, 21, 12), "90");
        user.drop({user.pathOf("second.png")});
        QVERIFY(user.cardText("photo2").contains("second.png"));
        QCOMPARE(recentFiles().front(), user.pathOf("second.png"));
    }

    void aFolderIsPagedWithItsBoxes() {
        Driver user;
        for (const int frame : {1, 2, 10}) user.writePhoto(QString("frame%1.png").arg(frame), 100 + frame);
        user.writeBoxes("frame1.csv");
        user.write("frame10.csv", "x1,y1,x2,y2,score\n1,1,9,9,0.5\n");
        user.drop({user.pathOf(".")});
        QVERIFY(user.cardText("kept").contains("2 of 3 boxes"));
        const auto turn = [&](Qt::Key key) {
            QTest::keyClick(user.window.windowHandle(), key);
            user.settle();
        };
        turn(Qt::Key_PageDown);
        QVERIFY(user.cardText("photo").contains("frame2.png"));
        QVERIFY2(user.pane(1).boxes()->rects.empty(), "another image's boxes must not be drawn on this one");
        QCOMPARE(user.pane(1).message, "frame2.png has no boxes.");
        QVERIFY(!user.pane(1).failed() && !user.visible("stepError"));
        QCOMPARE(user.text("stepNote"), "frame2.png has no boxes.");
        QVERIFY(user.cardText("raw").contains("\nno boxes") && user.cardText("kept").contains("\nno boxes"));
        QCOMPARE(user.valueAt(0, 20, 12), "102");
        turn(Qt::Key_PageDown);
        QCOMPARE(user.valueAt(1, 20, 12), "110");
        QVERIFY(user.cardText("kept").contains("1 of 1 box"));
        QVERIFY(!user.experiment().findInput("raw")->source.noBoxesFor);
        turn(Qt::Key_PageUp);
        QVERIFY(user.cardText("photo").contains("frame2.png"));
    }

    void pagingNeverLeavesTheLastBoxesOnTheNextImage() {
        Driver user;
        for (const char* name : {"b.png", "c.png"}) user.writePhoto(name);
        user.write("c.png.csv", "x1,y1,x2,y2,score\n1,1,banana,9,0.5\n");
        user.drop({user.writePhoto("a.png"), user.writeBoxes("a.png.csv")});
        user.press(Qt::Key_PageDown);
        QCOMPARE(user.pane(1).message, "b.png has no boxes.");
        user.press(Qt::Key_PageUp);
        QVERIFY(user.cardText("kept").contains("2 of 3 boxes"));
        user.press(Qt::Key_PageUp);
        QVERIFY(user.pane(1).failed() && user.cardText("raw").contains("banana"));
        QCOMPARE(user.valueAt(0, 20, 12), "200");
    }

    void aFolderFindsTheOneFileOfItsBoxes() {
        Driver user;
        for (const char* name : {"a.png", "b.png"}) user.writePhoto(name);
        user.write("all.csv",
                   "filename,x1,y1,x2,y2,score\nb.png,1,1,9,9,0.5\na.png,1,1,9,9,0.5\na.png,20,1,29,9,0.5\n");
        user.drop({user.pathOf(".")});
        QVERIFY(user.cardText("kept").contains("2 of 2 boxes"));
        user.writePhoto("c.png");
        user.press(Qt::Key_PageUp);
        QCOMPARE(user.pane(1).message, "c.png has no boxes.");
    }

    void aCancelledLoadLeavesNoTrace() {
        Driver user;
        user.window.importer().open({user.writePhoto()});
        QVERIFY(user.text("state").startsWith("Reading"));
        user.window.findChild<QPushButton*>("cancel")->click();
        user.drop({user.writeBoxes()});
        QCOMPARE(user.experiment().names(), (Words{"raw", "kept"}));
    }

    void aLoadDoesNotFollowIntoANewExperiment() {
        Driver user;
        user.drop({user.writePhoto()});
        user.window.document().history().setClean();
        user.window.importer().open({user.writeBoxes()});
        user.trigger("new");
        user.settle();
        QVERIFY(user.window.document().isEmpty());
    }

    void anExperimentWaitsForTheDialogOfTheLastOne() {
        Driver user;
        user.drop({user.writePhoto()});
        user.window.document().history().setClean();
        user.window.importer().open(
            {user.write("next.loupe.json", R"({"version": 1, "inputs": {"other": {"file": "photo.png"}}})")});
        user.trigger("exportReport");
        user.settle();
        QCOMPARE(user.experiment().names(), Words{"photo"});

        QTest::keyClicks(&user.find<QPlainTextEdit>("reportNotes"), "mine");
        user.click("closeExport");
        QAbstractButton* discard = user.find<QMessageBox>().button(QMessageBox::Discard);
        QCOMPARE(user.experiment().note, "mine");
        discard->click();
        QCOMPARE(user.experiment().names(), Words{"other"});
        QVERIFY(user.experiment().note.empty());
    }

    void aLoadAndAChangeOfSelectionKeepApart() {
        Driver user;
        user.drop({user.writePhoto()});
        user.window.importer().open({user.writeBoxes()});
        user.trigger("rename");
        user.settle();
        user.type("answer", "scan");
        QCOMPARE(user.experiment().names(), (Words{"scan", "raw", "kept"}));

        user.clickCard("kept");
        user.window.importer().open({user.write("mine.txt", "0\n2\n")}, Destination::ownResult());
        user.window.document().select("raw");
        user.settle();
        QCOMPARE(user.window.document().selected(), "kept");
        QVERIFY(user.experiment().findInput("my_kept"));
    }

    void imagesAndTablesArePasted() {
        Driver user;
        QApplication::clipboard()->setImage(QImage(user.writePhoto()));
        user.trigger("paste");
        user.settle();
        QCOMPARE(user.valueAt(0, 20, 12), "200");
        QApplication::clipboard()->setText("x1\ty1\tx2\ty2\tscore\n1\t2\t30\t40\t0.5");
        user.trigger("paste");
        user.settle();
        QCOMPARE(firstBox(user.canvas()), QRectF(1, 2, 29, 38));
    }

    void aChangedFileIsReloadedEvenAfterBeingHalfWritten() {
        Driver user;
        const QString path = user.pathOf("live.npy");
        const auto save = [&](double value) {
            saveNpy(path.toStdString(), Tensor::ofNumbers(DType::Int32, {1, 2}, {0, value}));
        };
        const auto waitForValue = [&](const QString& value) {
            Driver::waitFor([&] { return user.pane(0).picture() && user.valueAt(0, 1, 0) == value; },
                            "the value " + value);
        };
        save(1);
        user.drop({path});
        save(2);
        waitForValue("2");
        QVERIFY(QFile::resize(path, 20));
        Driver::waitFor([&] { return !user.window.presenter().isCurrent(); }, "the change to be seen");
        QCOMPARE(user.valueAt(0, 1, 0), "2");
        Driver::waitFor([&] { return user.pane(0).failed(); }, "a file that stays broken to be reported");
        save(3);
        waitForValue("3");
    }

    void aMovedFileKeepsItsReading() {
        Driver user;
        user.drop({user.write("moved.loupe.json",
                              R"({"version": 1, "inputs": {"raw": {"file": "old/det.txt", "image": 2}}})")});
        user.click("locate");
        user.answerFileDialog(SOURCE_DIR "/tests/files/det.txt");
        QVERIFY(user.cardText("raw").contains("3 boxes"));

        user.click("fileHolds");
        chooseReading(user, "frame 1");
        user.click("use");
        user.settle();
        QVERIFY(user.cardText("raw").contains("1 box\n"));
    }

    void aMissingInputIsLocated() {
        Driver user;
        user.drop({user.write("moved.loupe.json", R"({"version": 1, "inputs": {"photo": {"file": "gone.png"}},
            "steps": [{"name": "x", "op": "cast", "inputs": {"x": "photo"}, "attrs": {"to": "float32"}}]})")});
        QVERIFY(user.text("stepError").contains("gone.png"));
        QCOMPARE(user.find<QPushButton>("locate").text(), "Locate…");
        user.click("locate");
        user.answerFileDialog(user.writePhoto());
        user.clickCard("x");
        user.settle();
        QCOMPARE(user.valueAt(1, 20, 12), "200");
    }
};

REGISTER_SUITE(FilesTest);
#include "files_test.moc"
