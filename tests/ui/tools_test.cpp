#include <QAbstractItemModelTester>
#include <QAccessible>
#include <QComboBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QListWidget>
#include <QSplitter>
#include <QTableView>
#include <future>
#include <numeric>

#include "engine/graph/experiment_file.h"
#include "engine/graph/pins.h"
#include "engine/ui_thread.h"
#include "tests/suite.h"
#include "tests/ui/driver.h"
#include "ui/common/theme.h"
#include "ui/layers/box_layer.h"
#include "ui/layers/mark_layers.h"
#include "ui/layers/picture_layer.h"
#include "ui/layers/wipe_layer.h"
#include "ui/views/canvas.h"

using namespace loupe;

namespace {

/// Returns one column, from top to bottom.
QString column(Driver& user, int number) {
    user.settle();
    const QAbstractItemModel& model = *user.find<QTableView>("table").model();
    QStringList cells;
    for (int row = 0; row < model.rowCount(); ++row) cells << model.index(row, number).data().toString();
    return cells.join(' ');
}

std::array<double, 4> cornersOf(Driver& user, Index box) {
    return user.pane(1).boxes()->set.boxes.at(box).corners;
}

bool isNear(const std::array<double, 4>& corners, const std::array<double, 4>& wanted) {
    // The mouse lands on whole pixels of the screen.
    return std::ranges::equal(corners, wanted, [](double a, double b) { return std::abs(a - b) < 0.3; });
}

} // namespace

/// Tests the window's tools and habits, through the real widgets.
class ToolsTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { Driver::prepare(); }
    void cleanup() { QCOMPARE(blockingCallCount(), 0); }

    void boxesAreEditedOnlyWithTheTool() {
        Driver user;
        user.drop(
            {user.writePhoto(),
             user.write("b.csv", "x1,y1,x2,y2,score,class\n10,10,30,30,0.9,cat\n12,12,28,28,0.8,cat\n")});
        user.pick(1, 20, 20);
        const int edits = user.window.document().history().count();
        user.dragOnPicture(1, {20, 20}, {40, 20});
        QCOMPARE(user.window.document().history().count(), edits);

        user.click("editBoxes");
        user.dragOnPicture(1, {20, 20}, {40, 20});
        QVERIFY(isNear(cornersOf(user, 0), {30, 10, 50, 30}));
        QCOMPARE(user.window.document().history().count(), edits + 1);
        QCOMPARE(user.pane(1).boxes()->kept().size(), 2);
        user.dragOnPicture(1, {50, 30}, {60, 40});
        QVERIFY(isNear(cornersOf(user, 0), {30, 10, 60, 40}));

        user.dragOnPicture(1, {12, 13}, {28, 28});
        QCOMPARE(user.text("verdict"), "Suppressed by box 1 in round 2.");
        QCOMPARE(user.pane(1).boxes()->set.className(2), "cat");
        user.type("boxScore", "0.85");
        user.settle();
        QCOMPARE(user.text("verdict"), "Kept in round 2.");
        user.canvas().setFocus();
        user.press(Qt::Key_Delete);
        QCOMPARE(user.pane(1).boxes()->rects.size(), 2);

        while (user.window.document().history().index() > edits) user.trigger("undo");
        QCOMPARE(user.experiment().names(), (Words{"photo", "raw", "kept"}));
    }

    void bothReadingsOfABoxAreDrawn() {
        Driver user;
        user.drop({user.writePhoto(), user.writeBoxes()});
        user.showView("why");
        QVERIFY(!user.pane(0).find<FileBoxesLayer>());
        user.window.document().editStep(
            "", [](Experiment&, Step& step) { step.attrs["box_format"] = std::string("xywh"); });
        user.settle();
        QCOMPARE(user.pane(0).find<FileBoxesLayer>()->inFile->rects[0], QRectF(10, 10, 20, 20));
        QCOMPARE(user.pane(0).boxes()->rects[0], QRectF(10, 10, 30, 30));
    }

    void gradientIsSeededByAPixelThenARegion() {
        Driver user;
        user.drop({user.writePhoto()});
        user.add("dilation2d");
        user.showView("gradient");
        user.choose("seed", "One pixel");
        user.settle();
        user.pick(0, 21, 12);
        QCOMPARE(user.window.document().selected(), "d_photo");
        QCOMPARE(user.valueAt(1, 20, 12), "1");
        QCOMPARE(user.pane(1).picture()->statistics.mean * 64 * 48, 1.0);

        user.choose("seed", "A painted region");
        user.settle();
        user.dragOnPicture(0, {40, 30}, {50, 30});
        QVERIFY(user.pane(0).find<SeedLayer>()->blocks.size() > 2 &&
                user.pane(1).picture()->statistics.mean * 64 * 48 > 40);
        user.pick(2, 1, 2);
        QCOMPARE(user.canvas().scene().subjectPane, 2);
        user.choose("seed", "grown");
        user.settle();
        QCOMPARE(user.pane(0).subtitle, "the seed");
        QCOMPARE(user.valueAt(1, 20, 12), "4200");
    }

    void theStrokeThatAddsAGradientStepIsUndoneAsOne() {
        Driver user;
        user.drop({user.writePhoto()});
        user.add("dilation2d");
        user.showView("gradient");
        user.choose("seed", "A painted region");
        user.settle();
        user.dragOnPicture(0, {10, 30}, {50, 30});
        QVERIFY(user.experiment().findStep("d_photo"));
        user.trigger("undo");
        QVERIFY(!user.experiment().findStep("d_photo"));
    }

    void stepsAreReorderedAndBypassed() {
        Driver user;
        user.drop({user.writePhoto()});
        user.add("opening");
        QCOMPARE(user.valueAt(1, 20, 12), "10");
        auto& cards = user.find<QListWidget>("cards");
        const QPoint from = cards.viewport()->mapFrom(&user.window, user.cardCentre("opened"));
        const QPoint to = cards.viewport()->mapFrom(&user.window, user.cardCentre("shrunk")) - QPoint(0, 20);
        QTest::mousePress(cards.viewport(), Qt::LeftButton, {}, from);
        QTest::mouseMove(cards.viewport(), to);
        QTest::mouseRelease(cards.viewport(), Qt::LeftButton, {}, to);
        user.clickCard("shrunk");
        user.settle();
        QCOMPARE(user.valueAt(1, 20, 12), "200");

        user.clickCard("opened");
        user.clickMenu("bypass");
        user.settle();
        QVERIFY(user.pane(1).subtitle.startsWith("bypassed, so later steps skip it"));
        QVERIFY(user.visible("stepNote") && user.text("stepNote").startsWith("Bypassed"));
        user.clickCard("shrunk");
        user.settle();
        QVERIFY(user.cardText("opened").endsWith("bypassed"));
        QCOMPARE(user.valueAt(1, 20, 12), "10");
        user.press(Qt::Key_Down, Qt::AltModifier);
        QCOMPARE(user.text("noticeText"), "shrunk is last already");
    }

    void theFormFollowsPortsThatComeAndGo() {
        Driver user;
        user.drop({user.writeArray({1, 2}, {1, 2})});
        user.add("concat");
        QVERIFY(user.visible("port.x2") && !user.visible("port.x3"));
        const QWidget* field = user.visible("count");
        user.type("count", "3");
        user.choose("port.x3", "array");
        user.settle();
        QCOMPARE(user.pane(1).picture()->tensor.size(), 6);
        QCOMPARE(user.visible("count"), field);
        user.type("count", "2");
        user.settle();
        QVERIFY(!user.visible("port.x3") && user.refusal().isEmpty());
        QCOMPARE(user.pane(1).picture()->tensor.size(), 4);
        user.trigger("undo");
        QCOMPARE(user.find<QComboBox>("port.x3").currentText(), "array");
    }

    void theOutputPickerFollowsOutputsThatComeAndGo() {
        Driver user;
        user.drop({user.writeArray({6}, {1, 2, 3, 4, 5, 6})});
        user.add("split");
        const auto& outputs = user.find<QComboBox>("output");
        QCOMPARE(outputs.findText(".part3"), -1);
        user.type("sizes", "1, 2, 3");
        user.choose("output", ".part3");
        user.settle();
        QCOMPARE(user.valueAt(1, 0, 0), "4");
        user.type("sizes", "2, 4");
        user.settle();
        QCOMPARE(outputs.findText(".part3"), -1);
        QCOMPARE(outputs.currentText(), "result");
        QCOMPARE(user.valueAt(1, 1, 0), "2");
    }

    void pinComesBackAfterSaving() {
        Driver user;
        user.drop({user.writePhoto(), user.writeBoxes()});
        const QAbstractItemModelTester tester(user.window.findChild<QListWidget*>("pins")->model());
        user.pick(1, 50, 30);
        user.canvas().zoomBy(3);
        user.click("pinView");
        user.type("iou_threshold", "0.9");
        user.clickCard("photo");
        user.canvas().fit();
        user.trigger("save");
        user.answerFileDialog(user.pathOf("pinned.loupe.json"));
        user.drop({user.pathOf("pinned.loupe.json")});

        user.click("restorePin");
        user.settle();
        QCOMPARE(user.pane(1).boxes()->kept().size(), 2);
        QCOMPARE(user.canvas().camera().zoom, 3);
        QCOMPARE(user.window.presenter().pick().box, 2);
        user.click("unpin");
        QVERIFY(pinsOf(user.experiment()).empty());
    }

    void tablesAreFilteredAndSorted() {
        Driver user;
        const QAbstractItemModelTester cardTester(user.window.findChild<QListWidget*>("cards")->model());
        user.drop({user.writeArray({2, 3}, {0.1, NAN, 7, -2, 3, 0.1})});
        user.type("tableFilter", "> 0.1");
        QCOMPARE(column(user, 2), "7 3");
        auto& table = user.find<QTableView>("table");
        const QAbstractItemModelTester elementTester(table.model());
        QHeaderView& header = *table.horizontalHeader();
        QTest::mouseClick(header.viewport(), Qt::LeftButton, {}, {header.sectionViewportPosition(2) + 40, 8});
        QCOMPARE(column(user, 2), "3 7");
        QTest::mouseClick(table.viewport(), Qt::LeftButton, {},
                          table.visualRect(table.model()->index(0, 0)).center());
        QCOMPARE(user.window.presenter().pick().pixel, QPoint(1, 1));
        user.type("tableFilter", "nan");
        QCOMPARE(column(user, 1), "1");
        user.type("tableFilter", "vlaue > 1");
        user.settle();
        QCOMPARE(user.text("rowCount"), "Unknown column \"vlaue\"; did you mean \"value\"?");

        user.drop({user.writeBoxes()});
        const QAbstractItemModelTester boxTester(table.model());
        user.type("tableFilter", "kept, score < 0.8");
        QCOMPARE(column(user, 0), "2");
        QCOMPARE(user.text("rowCount"), "1 of 3");
    }

    void keysReachAnyElement() {
        Driver user;
        std::vector<double> counting(2 * 5 * 6 * 7);
        std::iota(counting.begin(), counting.end(), 0);
        user.drop({user.writeArray({2, 5, 6, 7}, counting)});
        user.press(Qt::Key_BracketRight);
        QCOMPARE(user.valueAt(0, 0, 0), "1");
        user.press(Qt::Key_G, Qt::ControlModifier);
        user.type("answer", "2, 0, 0, 0");
        QCOMPARE(user.refusal(), "[2, 0, 0, 0] is not an index of a 2×5×6×7 tensor");
        user.type("answer", "1, 2, 3, 4");
        user.settle();
        QCOMPARE(user.text("verdict"), "array[1,2,3,4] is 319");
        user.canvas().setFocus();
        user.press(Qt::Key_Right);
        QCOMPARE(user.text("verdict"), "array[1,2,4,4] is 326");
        user.choose("layout", "Channels first");
        user.settle();
        QCOMPARE(user.pane(0).extent(), QRectF(0, 0, 7, 6));
    }

    void shiftFlipsBeforeAndAfter() {
        Driver user;
        user.drop({user.writePhoto()});
        user.add("dilation2d");
        const auto brightness = [&] {
            return qGray(user.canvas().grab().toImage().pixel(user.onCanvas(1, {22.5, 12.5})));
        };
        QCOMPARE(brightness(), 200);
        QTest::keyPress(&user.canvas(), Qt::Key_Shift);
        QCOMPARE(brightness(), 10);
        QTest::keyRelease(&user.canvas(), Qt::Key_Shift);
        QCOMPARE(brightness(), 200);
    }

    void largePictureSharpensFromTiles() {
        Driver user;
        QImage stripes(9000, 300, QImage::Format_Grayscale8);
        for (int y = 0; y < stripes.height(); ++y) {
            for (int x = 0; x < stripes.width(); ++x) stripes.scanLine(y)[x] = x % 2 * 255;
        }
        QVERIFY(stripes.save(user.pathOf("wide.png")));
        user.drop({user.pathOf("wide.png")});
        user.click("actualSize");
        user.canvas().zoomBy(2);
        const auto brightness = [&](double x) {
            return qGray(user.canvas().grab().toImage().pixel(user.onCanvas(0, {x + 0.4, 150})));
        };
        QCOMPARE(brightness(4501), 0);
        Driver::waitFor([&] { return !user.canvas().isLoadingTiles(); }, "the tiles");
        QCOMPARE(brightness(4501), 255);
        QCOMPARE(brightness(4502), 0);

        // The same holds behind a wipe, for a picture that has no tiles yet.
        Scene wiped = user.canvas().scene();
        Pane& pane = wiped.panes[0];
        const auto fresh =
            std::async(std::launch::async, [&] { return makePicture(pane.picture()->tensor, {}); }).get();
        pane.add<WipeLayer>(Pane{.layers = {std::make_shared<const PictureLayer>(fresh)}}, 0.1);
        user.canvas().setScene(std::make_shared<const Scene>(wiped));
        QCOMPARE(brightness(4501), 0);
        Driver::waitFor([&] { return !user.canvas().isLoadingTiles(); }, "the other side's tiles");
        QCOMPARE(brightness(4501), 255);
    }

    void themeAndLayoutAreRemembered() {
        QList<int> sizes;
        {
            Driver user;
            user.drop({user.writePhoto()});
            user.clickMenu("lightTheme");
            user.find<QSplitter>("side").setSizes({150, 600});
            sizes = user.find<QSplitter>("side").sizes();
            user.window.saveLayout();
        }
        theme::setForWindow(theme::dark);
        Driver::prepare();
        Driver user;
        const QSize size = user.window.size();
        user.window.restoreLayout();
        user.window.resize(size);
        user.drop({user.writePhoto()});
        QCOMPARE(user.find<QSplitter>("side").sizes(), sizes);
        QCOMPARE(user.canvas().grab().toImage().pixelColor(1, 1), theme::light.canvas);
    }

    void everyControlHasAnAccessibleName() {
        Driver user;
        user.drop({SOURCE_DIR "/datasets/coins.loupe.json"});
        for (const QString card : {"kept", "grown", "raw"}) {
            user.clickCard(card);
            user.settle();
            for (QWidget* widget : user.window.findChildren<QWidget*>()) {
                if (!widget->isVisible() || !(widget->focusPolicy() & Qt::TabFocus) || widget->focusProxy())
                    continue;
                const QAccessibleInterface& reader = *QAccessible::queryAccessibleInterface(widget);
                QVERIFY2(!widget->accessibleName().isEmpty() || !reader.text(QAccessible::Name).isEmpty(),
                         qPrintable(widget->metaObject()->className() + (' ' + widget->objectName())));
            }
        }
    }
};

REGISTER_SUITE(ToolsTest);
#include "tools_test.moc"
