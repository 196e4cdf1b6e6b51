#include <QAbstractItemModelTester>
#include <QDialog>
#include <QHeaderView>
#include <QListWidget>
#include <QMessageBox>
#include <QPushButton>
#include <QSlider>
#include <QTableView>
#include <QTextDocumentFragment>
#include <future>

#include "engine/export/bundle.h"
#include "engine/export/open_experiment.h"
#include "engine/graph/experiment_file.h"
#include "engine/op_api/op.h"
#include "engine/ui_thread.h"
#include "tests/suite.h"
#include "tests/ui/driver.h"
#include "ui/layers/mark_layers.h"
#include "ui/views/canvas.h"

using namespace loupe;

class StoryTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { Driver::prepare(); }
    void cleanup() { QCOMPARE(blockingCallCount(), 0); }

    void fromDropToExport_data() {
        QTest::addColumn<QString>("entry");
        QTest::newRow("cpu") << "CPU";
        QTest::newRow("opencl") << "OpenCL";
    }

    void fromDropToExport() {
        QFETCH(QString, entry);
        Driver user({.settings = {.forward = 0}, .backendChosen = true});
        const QString backend = entry.toLower();
        QVERIFY(user.window.windowTitle().contains("TensorLoupe"));
        QVERIFY(user.visible("dropZone"));
        Driver::waitFor([&] { return user.window.document().runner().devices().has_value(); }, "devices");
        user.choose("backend", entry);

        // A photo shows at once, and one click dilates it.
        user.drop({user.writePhoto()});
        QVERIFY(user.cardText("photo").contains("uint8 48×64×1"));
        user.click("try.dilation2d");
        user.settle();
        QVERIFY2(user.cardText("grown").contains(backend), qPrintable(user.cardText("grown")));
        QCOMPARE(user.valueAt(0, 22, 12), "10");
        QCOMPARE(user.valueAt(1, 22, 12), "200");
        QCOMPARE(user.valueAt(1, 30, 12), "10");

        // The picture follows a drag before the button is let go, and the drag is undone as one.
        const QSlider* slider = &user.find<QSlider>("value.filter.slider");
        for (const double fraction : {0.4, 0.6, 0.9}) user.dragSlider("value.filter", fraction);
        user.settle();
        QVERIFY(slider == &user.find<QSlider>("value.filter.slider") && slider->isSliderDown());
        QCOMPARE(user.valueAt(1, 30, 12), "200");
        user.releaseSlider("value.filter");
        user.trigger("undo");
        user.settle();
        QCOMPARE(user.valueAt(1, 30, 12), "10");
        QCOMPARE(user.valueAt(1, 22, 12), "200");

        // The bright pixel wins all nine windows that hold it, and the taps share one win for each output.
        user.choose("port.filter", "Square");
        user.type("value.filter", "3");
        user.clickTab("views", 3);
        user.settle();
        QCOMPARE(user.valueAt(0, 20, 12), "9");
        QCOMPARE(user.pane(1).picture()->tensor.shape(), (Shape{3, 3}));
        QCOMPARE(qRound(user.pane(1).picture()->statistics.mean * 9), 64 * 48);
        user.clickTab("views", 0);

        user.trigger("add.where");
        user.settle();
        QCOMPARE(user.pane(1).find<MarksLayer>()->indices.shape(), (Shape{9, 3}));
        user.clickCard("mask");
        user.trigger("add.select");
        user.settle();
        QCOMPARE(user.valueAt(1, 21, 13), "200");
        QCOMPARE(user.valueAt(1, 5, 5), "0");
        user.trigger("add.cast");
        user.settle();
        user.choose("to", "int8");
        user.settle();
        QCOMPARE(user.valueAt(1, 21, 13), "-56");

        // Boxes land on the photo with an NMS step. A second click reaches the box beneath the kept one.
        user.drop({user.writeBoxes()});
        QVERIFY2(user.cardText("kept").contains("2 of 3 boxes\n" + backend),
                 qPrintable(user.cardText("kept")));
        QCOMPARE(user.pane(1).picture()->size(), QSizeF(64, 48));
        user.clickPicture(1, {20, 20});
        QCOMPARE(user.text("verdict"), "Kept in round 1.");
        user.clickPicture(1, {20, 20});
        QCOMPARE(user.text("verdict"), "Suppressed by box 0 in round 1.");
        QCOMPARE(user.text("reason"), "Their IoU is 0.640, above 0.5, and its score 0.800 is below 0.900.");
        QVERIFY(user.visible("crop"));
        user.dragSlider("iou_threshold", 0.8);
        user.settle();
        QCOMPARE(user.text("verdict"), "Kept in round 2.");
        user.releaseSlider("iou_threshold");

        user.clickMenu("exportFigure");
        user.click("exportNow");
        user.answerFileDialog(user.pathOf("view.png"));
        Driver::waitFor([&] { return !user.visible<QDialog>(); }, "the export");
        const QImage exported(user.pathOf("view.png"));
        QCOMPARE(exported.width(), 1600);
        QCOMPARE(exported.pixelColor(1550, exported.height() / 2), QColor(10, 10, 10));

        QVERIFY(user.window.document().isModified());
        user.trigger("save");
        user.answerFileDialog(user.pathOf("story.loupe.json"));
        QVERIFY(!user.window.document().isModified());
        const Words names = user.experiment().names();
        user.trigger("new");
        QVERIFY(user.visible("dropZone"));
        user.click("openButton");
        user.answerFileDialog(user.pathOf("story.loupe.json"));
        QCOMPARE(user.experiment().names(), names);
        QVERIFY(user.cardText("kept").contains("3 of 3 boxes"));
        QVERIFY(user.window.windowTitle().startsWith("story.loupe.json"));
    }

    void panesShareZoomPanAndCursor() {
        Driver user;
        user.drop({user.writePhoto()});
        user.click("try.dilation2d");
        user.settle();
        Canvas& canvas = user.canvas();
        const QPointF peak(21.5, 12.5);
        const QPoint at = user.onCanvas(0, peak);
        const double fitted = canvas.places()[1].toView.m11();
        QWheelEvent wheel(at, canvas.mapToGlobal(at), {}, {0, 600}, Qt::NoButton, {}, Qt::NoScrollPhase,
                          false);
        QCoreApplication::sendEvent(&canvas, &wheel);
        QVERIFY(canvas.places()[1].toView.m11() > 3 * fitted);
        QVERIFY((user.onCanvas(0, peak) - at).manhattanLength() <= 4);

        const QPoint before = user.onCanvas(1, peak);
        QTest::mousePress(&canvas, Qt::LeftButton, {}, at);
        QTest::mouseMove(&canvas, at + QPoint(-30, 20));
        QTest::mouseRelease(&canvas, Qt::LeftButton, {}, at + QPoint(-30, 20));
        QVERIFY((user.onCanvas(1, peak) - before - QPoint(-30, 20)).manhattanLength() <= 2);
        QCOMPARE(user.text("readout"), "x 21 y 12 · photo = 10 · grown = 200");
        QVERIFY(!user.window.presenter().pick().pixel);
        user.click("actualSize");
        QCOMPARE(canvas.places()[1].toView.m11(), 1.0);
    }

    void stepsAreWiredAndRemovedByHand() {
        Driver user;
        user.drop({user.writePhoto()});
        user.trigger("add.dilation2d");
        user.settle();
        user.trigger("add.greater");
        user.settle();
        user.type("value.y", "100");
        user.settle();
        QCOMPARE(user.valueAt(1, 21, 12), "true");
        user.choose("port.x", "photo");
        user.settle();
        QCOMPARE(user.valueAt(1, 21, 12), "false");
        user.trigger("undo");
        user.clickCard("grown");
        user.trigger("remove");
        user.settle();
        QCOMPARE(user.experiment().names(), (Words{"photo", "greater_y", "greater"}));
        QCOMPARE(user.experiment().steps.back().inputs.at("x").name, "photo");
    }

    void tableAndPictureShareThePick() {
        Driver user;
        user.drop({user.writeBoxes(), user.writePhoto()});
        auto& table = user.find<QTableView>("table");
        const QAbstractItemModelTester tester(table.model());
        const auto cell = [&](int row, int column) {
            return table.model()->index(row, column).data().toString();
        };
        QTRY_COMPARE(table.model()->rowCount(), 3);
        QCOMPARE(cell(1, 6) + ' ' + cell(1, 7) + ' ' + cell(1, 8), "suppressed 0 0.640");
        QTest::mouseClick(table.viewport(), Qt::LeftButton, {},
                          table.visualRect(table.model()->index(1, 0)).center());
        QCOMPARE(user.text("verdict"), "Suppressed by box 0 in round 1.");
        user.clickPicture(0, {50, 30});
        QCOMPARE(table.currentIndex().row(), 2);

        QHeaderView& header = *table.horizontalHeader();
        QTest::mouseClick(header.viewport(), Qt::LeftButton, {}, {header.sectionViewportPosition(1) + 20, 5});
        QTRY_COMPARE(cell(0, 1), "0.700");
        QTRY_COMPARE(table.currentIndex().row(), 0);

        user.clickCard("photo");
        user.settle();
        const QAbstractItemModelTester valueTester(table.model());
        user.clickPicture(0, {20.5, 12.5});
        QCOMPARE(table.currentIndex().data().toString(), "200");
        user.click("try.where");
        user.settle();
        const QAbstractItemModelTester indexTester(table.model());
        QCOMPARE(cell(0, 0) + ' ' + cell(0, 1) + ' ' + cell(0, 3), "12 20 200");
    }

    void badInputChangesNothing() {
        Driver user;
        user.drop({user.writePhoto(), user.writeBoxes()});
        const quint64 revision = user.window.document().revision();
        user.drop({user.write("<b>cut.png", "\x89PNG\r\n\x1a\n and no more")});
        QVERIFY(user.text("noticeText").contains("<b>cut.png"));
        user.drop(
            {user.write("typo.loupe.json", R"({"version": 1, "steps": [{"name": "a", "op": "nsm"}]})")});
        QVERIFY(user.text("noticeText").contains("nsm"));
        user.type("iou_threshold", "banana");
        QVERIFY(user.refusal().contains("banana"));
        QCOMPARE(user.window.document().revision(), revision);

        // These are valid values that this step cannot run with.
        user.trigger("add.dilation2d");
        user.settle();
        user.type("value.filter", "0");
        QVERIFY(user.refusal().contains("size"));
        user.clickCard("photo");
        user.trigger("add.reshape");
        user.settle();
        user.type("shape", "7, 7");
        QVERIFY(!user.refusal().isEmpty());
        QCOMPARE(user.window.document().revision(), revision + 2);
    }

    void undoNamesAFileAsItIs() {
        Driver user;
        user.drop({user.writePhoto("<b>R&D.png")});
        const QAction& undo = *user.window.findChild<QAction*>("undo");
        QCOMPARE(undo.iconText(), "Undo Open <b>R&D.png");
        QCOMPARE(QTextDocumentFragment::fromHtml(undo.toolTip()).toPlainText(), "Undo Open <b>R&D.png");
    }

    void aFindingLeadsToItsStep() {
        Driver user;
        user.drop({user.writePhoto()});
        user.trigger("add.greater");
        user.settle();
        user.trigger("add.gradient");
        user.clickCard("photo");
        user.settle();
        user.clickTab("bottomTabs", 1);
        QVERIFY(user.text("finding").contains("greater"));
        QVERIFY(user.cardText("d_photo").contains("1 finding"));
        user.click("show.gradient-stopped");
        QCOMPARE(user.window.document().selected(), "d_photo");
    }

    void unsavedWorkIsNotLostUnasked() {
        Driver user;
        user.drop({user.writePhoto()});
        const auto answer = [&](QMessageBox::StandardButton button) {
            QTest::mouseClick(user.find<QMessageBox>().button(button), Qt::LeftButton);
        };
        QVERIFY(!user.window.close());
        answer(QMessageBox::Cancel);
        QVERIFY(user.window.isVisible());
        user.trigger("new");
        answer(QMessageBox::Discard);
        QVERIFY(user.window.document().isEmpty());

        user.drop({user.writePhoto()});
        user.window.close();
        answer(QMessageBox::Save);
        user.answerFileDialog(user.pathOf("kept.loupe.json"));
        QVERIFY(!user.window.isVisible());
        QVERIFY(QFile::exists(user.pathOf("kept.loupe.json")));
    }

    void bundleOpensAndIsNeverSavedOver() {
        Driver user;
        const QString bundle = user.pathOf("coins.zip");
        std::async(std::launch::async, [&] {
            exportBundle(Executor(), loadExperiment(SOURCE_DIR "/datasets/coins.loupe.json"), {},
                         bundle.toStdString());
        }).get();
        user.drop({bundle});
        QVERIFY(user.cardText("photo").contains("303×384"));
        user.trigger("save");
        user.answerFileDialog(user.pathOf("copy.loupe.json"));
        Driver::waitFor([&] { return QFile::exists(user.pathOf("copy.loupe.json")); }, "the saved copy");
        QVERIFY(isBundle(bundle.toStdString()));
    }

    void everyOpStartsWithSomethingToShow() {
        Driver user;
        user.drop({user.writePhoto()});
        for (const Op& op : allOps()) {
            if (op.ports.front().role == PortRole::Model) continue;
            user.trigger("add." + QString::fromStdString(op.name));
            user.settle();
            QVERIFY2(user.canvas().scene().subject()->isDrawn(),
                     qPrintable(QString::fromStdString(op.name) + ": " +
                                user.canvas().scene().subject()->message));
            user.trigger("undo");
            user.settle();
        }
    }

    void theSampleOpensFromTheStartPage() {
        Driver user({.backendChosen = true}, SOURCE_DIR "/datasets");
        user.click("sample.coins");
        user.settle();
        const Snapshot& snapshot = *user.window.document().runner().snapshot();
        for (const std::string& name : snapshot.experiment.names())
            QCOMPARE(snapshot.result.reports.at(name).error, "");
        QCOMPARE(user.pane(1).boxes()->kept().size(), 24);
    }
};

REGISTER_SUITE(StoryTest);
#include "story_test.moc"
