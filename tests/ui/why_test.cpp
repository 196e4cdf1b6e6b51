#include <QAbstractButton>
#include <QLabel>
#include <QLineEdit>
#include <QSlider>

#include "engine/ui_thread.h"
#include "tests/suite.h"
#include "tests/ui/driver.h"
#include "ui/forms/filter_grid.h"
#include "ui/layers/legend_layers.h"
#include "ui/layers/mark_layers.h"
#include "ui/ops/tap_arrow_layer.h"
#include "ui/ops/threshold_plot.h"
#include "ui/panels/timeline.h"
#include "ui/render/colour_bar.h"
#include "ui/views/canvas.h"

using namespace loupe;

namespace {

QString legendOf(const Pane& pane) {
    QStringList labels;
    for (const LegendKey& key : pane.find<CodeLegendLayer>()->keys) labels << key.label;
    return labels.join(", ");
}

} // namespace

/// Tests what people come to the window to find out, through the real widgets.
class WhyTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { Driver::prepare(); }

    void topKMarksWhatItChoseOnItsInput() {
        Driver user;
        user.drop({user.writeArray({2, 3}, {5, 9, 1, 8, 2, 6})});
        user.add("top_k");
        user.type("k", "2");
        user.showView("why");
        const auto marks = [&] {
            const Picture& stencil = *user.pane(0).find<TintLayer>()->marks;
            QString text;
            for (int i = 0; i < 6; ++i)
                text += stencil.levels[0].pixelColor(i % 3, i / 3).alpha() > 0 ? 'x' : '.';
            return text;
        };
        QCOMPARE(marks(), "xx.x.x");
        user.pick(1, 1, 0);
        QVERIFY2(user.text("verdict").endsWith("[0,1] is 5"), qPrintable(user.text("verdict")));
        user.pick(0, 1, 1);
        QCOMPARE(user.text("verdict"), "array[1,1] is 2");
        user.type("k", "1");
        user.settle();
        QCOMPARE(marks(), ".x.x..");
        user.type("axis", "0");
        user.click("largest");
        user.settle();
        QCOMPARE(marks(), "x.x.x.");
    }
    void cleanup() { QCOMPARE(blockingCallCount(), 0); }

    void vanishedBoxIsBroughtBack() {
        Driver user;
        user.drop({user.writePhoto(), user.writeBoxes()});
        user.pick(1, 20, 20);
        user.pick(1, 20, 20);
        QCOMPARE(user.text("verdict"), "Suppressed by box 0 in round 1.");
        QCOMPARE(user.find<QAbstractButton>("turn").text(), "Bring it back: IoU threshold 0.64");
        user.click("turn");
        user.settle();
        QCOMPARE(user.text("verdict"), "Kept in round 2.");

        const auto& plot = static_cast<ThresholdPlot&>(user.find<QWidget>("thresholdPlot"));
        Driver::waitFor([&] { return !plot.counts().empty(); }, "the plot");
        QCOMPARE(plot.counts()[12], 2);
        QCOMPARE(plot.counts()[13], 3);
    }

    void roundsAreSteppedThrough() {
        Driver user;
        user.drop({user.writePhoto(), user.writeBoxes()});
        user.showView("why");
        QTest::keyClick(&user.find<QSlider>("rounds"), Qt::Key_Left);
        user.settle();
        QCOMPARE(user.text("roundLabel"), "round 1 of 2");
        QVERIFY(!user.pane(0).boxes()->isWaiting(1) && user.pane(0).boxes()->isWaiting(2));
        user.choose("fateFilter", "Suppressed");
        user.settle();
        QVERIFY(user.pane(0).boxes()->isShown(1) && !user.pane(0).boxes()->isShown(0));
    }

    void paintedTapWinsAndTakesTheGradient() {
        Driver user;
        user.drop({user.writePhoto()});
        user.add("dilation2d");
        QCOMPARE(user.valueAt(1, 22, 14), "10");

        auto& grid = static_cast<FilterGrid&>(user.find<QWidget>("filterGrid"));
        const auto clickCorner = [&] {
            QTest::mouseClick(&grid, Qt::LeftButton, {}, grid.cellOf(0, 0).center().toPoint());
            user.settle();
        };
        clickCorner();
        QCOMPARE(user.valueAt(1, 22, 14), "10"); // Not until the tool is chosen.
        user.click("paintFilter");
        clickCorner();
        QCOMPARE(user.valueAt(1, 22, 14), "200");

        user.showView("why");
        user.pick(1, 22, 14);
        QVERIFY(user.text("reason").startsWith("photo[12,20,0] won"));
        QVERIFY(user.visible("diagram") && user.pane(1).find<TapArrowLayer>());
        user.showView("gradient");
        user.pick(0, 20, 12);
        QVERIFY2(user.text("reason").contains("fed by 22 elements of grown. Finite differences agree"),
                 qPrintable(user.text("reason")));
    }

    void castDamageIsCountedAndExplained() {
        Driver user;
        user.drop({user.writeArray({2, 3}, {1, 0.1, 70000, 1e-9, -3, 300})});
        user.add("cast");
        user.showView("why");
        QCOMPARE(legendOf(user.pane(1)), "1 flushed to zero, 1 overflowed, 1 rounded, 3 exact");
        user.pick(1, 2, 0);
        QVERIFY(user.text("reason").startsWith("70000 is too large for float16"));
        QVERIFY(user.visible("diagram"));
        user.choose("to", "uint8");
        user.settle();
        QCOMPARE(legendOf(user.pane(1)), "3 saturated, 2 rounded, 1 exact");
        QVERIFY(user.text("reason").contains("saturated to 255"));
    }

    void indexIsFollowedBackToTheFile() {
        Driver user;
        user.drop({user.writeArray({2, 3}, {0, 0, 0.9, 0, 0.8, 0})});
        user.add("where");
        user.pick(1, 1, 1);
        QVERIFY(user.text("reason").startsWith("Row 1 is the place of mask[1,1]"));
        user.clickLink("links", "0");
        QCOMPARE(user.text("verdict"), "mask[1,1] is true");
        user.clickLink("links", "0");
        QCOMPARE(user.text("verdict"), "array[1,1] is 0.8");
        QCOMPARE(user.text("reason"), "It was read from array.npy.");
    }

    void openingCleansAScanWithoutShiftingIt() {
        Driver user;
        QImage page(32, 24, QImage::Format_Grayscale8);
        page.fill(220);
        for (int y = 8; y < 14; ++y) std::fill_n(page.scanLine(y) + 8, 6, 30);
        page.scanLine(3)[25] = 30;
        QVERIFY(page.save(user.pathOf("page.png")));
        user.drop({user.pathOf("page.png")});
        for (const char* recipe : {"threshold", "invert", "opening"}) user.add(recipe);
        user.type("value.filter", "4");
        user.choose("before", "vs photo");
        user.settle();
        QCOMPARE(user.experiment().findStep("shrunk")->inputs.at("filter").name,
                 user.experiment().findStep("opened")->inputs.at("filter").name);
        QCOMPARE(user.valueAt(0, 25, 3), "30");
        for (int y = 0; y < page.height(); ++y) {
            for (int x = 0; x < page.width(); ++x)
                QCOMPARE(user.valueAt(1, x, y), QRect(8, 8, 6, 6).contains(x, y) ? "true" : "false");
        }
    }

    void nanIsTracedInAPipelineWiredByHand() {
        Driver user;
        user.drop({user.writeArray({1, 3}, {4, -1, 9})});
        user.add("sqrt");
        user.clickCard("array");
        user.add("greater");
        user.type("value.y", "0");
        user.settle();
        user.add("select");
        user.choose("port.x", "sqrt");
        user.settle();
        user.showView("gradient");
        QCOMPARE(user.valueAt(1, 1, 0), "nan");
        user.showView("before-after");
        user.add("gradient");
        QCOMPARE(user.valueAt(1, 0, 0), "0.25");
        user.pick(1, 1, 0);
        QVERIFY2(user.text("reason").startsWith("The NaN was born in step sqrt"),
                 qPrintable(user.text("reason")));
    }

    void timelineMarksTheForcedReadBack() {
        Driver user({.settings = {.backend = "opencl"}, .backendChosen = true});
        user.drop({SOURCE_DIR "/datasets/deeplab-resize.loupe.json"});
        user.clickTab("bottomTabs", 2);
        const auto& timeline = static_cast<Timeline&>(user.find<QWidget>("timeline"));
        QVERIFY(!timeline.spans().empty() && !timeline.windowSpans().empty() && timeline.stalls().isEmpty());
        user.click("forward");
        user.settle();
        QCOMPARE(timeline.stalls(), QStringList{"resized forced a read-back of size"});
    }

    void rangeFollowsItsHandleAndThePalette() {
        Driver user;
        user.drop({user.writePhoto()});
        QCOMPARE(user.pane(0).picture()->histogram[2], 64 * 48 - 1);
        const ColourBar bar(*user.pane(0).picture(), user.canvas().places()[0].footer);
        QTest::mouseClick(&user.canvas(), Qt::LeftButton, {},
                          QPointF(bar.placeOf(180), bar.area.center().y()).toPoint());
        user.settle();
        QCOMPARE(qRound(user.pane(0).picture()->scale.highest / 10), 18);

        user.trigger("palette");
        user.type("commandSearch", "norm range");
        user.settle();
        QCOMPARE(user.pane(0).picture()->scale.lowest, 10);
        QCOMPARE(user.pane(0).picture()->scale.highest, 200);
    }
};

REGISTER_SUITE(WhyTest);
#include "why_test.moc"
