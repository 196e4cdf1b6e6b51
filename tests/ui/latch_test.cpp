#include <QLineEdit>
#include <QScopeGuard>
#include <atomic>

#include "engine/edit/edits.h"
#include "engine/ui_thread.h"
#include "tests/suite.h"
#include "tests/ui/driver.h"
#include "ui/views/canvas.h"

using namespace loupe;

namespace {

/// Holds kernels back while it is shut.
struct Latch {
    std::atomic<bool> shut = false;
    std::atomic<bool> holding = false;

    RunnerOptions options() {
        return {.backendChosen = true, .onKernel = [this](std::string_view) {
                    holding = shut.load();
                    shut.wait(true);
                    holding = false;
                }};
    }
    void open() {
        shut = false;
        shut.notify_all();
    }
};

} // namespace

class LatchTest : public QObject {
    Q_OBJECT

    /// Leaves a 5×5 dilation on show, and one of 9×9 held at the latch.
    static void holdAKernel(Driver& user, Latch& latch) {
        user.drop({user.writePhoto()});
        user.click("try.dilation2d");
        user.settle();
        latch.shut = true;
        user.type("value.filter", "9");
        Driver::waitFor([&] { return latch.holding.load(); }, "the kernel to reach the latch");
    }

    /// Returns how far right of the bright pixel the picture shows it to have spread.
    static int reach(const Driver& user) {
        int pixels = 0;
        while (user.valueAt(1, 21 + pixels, 12) == "200") ++pixels;
        return pixels;
    }

private slots:
    void initTestCase() { Driver::prepare(); }
    void cleanup() { QCOMPARE(blockingCallCount(), 0); }

    void theWindowTakesInputAndShowsNothingStaleAsCurrent() {
        Latch latch;
        Driver user(latch.options());
        const QScopeGuard release([&] { latch.open(); });
        holdAKernel(user, latch);
        Presenter& presenter = user.window.presenter();
        QVERIFY(!presenter.isCurrent());
        QVERIFY(user.text("state") != "Up to date");
        Driver::waitFor([&] { return user.canvas().staleMark() == "Out of date"; }, "the stale mark");
        Driver::waitFor([&] { return user.cardText("grown").contains("working"); }, "the busy mark");
        QCOMPARE(reach(user), 2);

        user.clickPicture(1, {20.5, 12.5});
        QCOMPARE(presenter.pick().pixel, QPoint(20, 12));
        user.clickCard("photo");
        Driver::waitFor([&] { return user.canvas().scene().name == "photo"; }, "the photo");
        user.clickCard("grown");
        Driver::waitFor([&] { return user.canvas().scene().name == "grown"; }, "the old dilation");
        user.type("value.filter", "13");
        user.type("value.filter", "21");
        QCOMPARE(user.experiment().inputs.back().source.literal->shape(), (Shape{21, 21}));
        QVERIFY(latch.holding);

        std::vector<int> shown;
        QObject watcher;
        connect(&presenter, &Presenter::stateChanged, &watcher, [&] {
            shown.push_back(reach(user));
            QVERIFY(!presenter.isCurrent() || shown.back() == 10);
        });
        latch.open();
        user.settle();
        QVERIFY(std::ranges::is_sorted(shown));
        QCOMPARE(std::ranges::count(shown, 6), 0);
        QCOMPARE(reach(user), 10);
        QCOMPARE(user.text("state"), "Up to date");
        QVERIFY(user.canvas().staleMark().isEmpty());
    }

    void anOldPictureCanBeAskedAboutAfterRewiring() {
        Driver user;
        user.drop({user.writeArray({2, 3}, {0, 0, 0.9, 0, 0.8, 0})});
        user.add("where");
        Document& document = user.window.document();
        const std::string where = document.selected();
        document.edit(
            "", [&](Experiment& experiment, std::string&) { rewire(experiment, where, "condition", {}); });
        document.runner().cancel();
        user.window.explainer().follow({{where}, {1, 0}});
        Driver::waitFor([&] { return user.window.presenter().pick().pixel.has_value(); }, "the pick");
        QCOMPARE(user.window.presenter().pick().pixel, QPoint(1, 1));

        user.drop({user.writeBoxes()});
        const Scene boxes = user.canvas().scene();
        user.choose("port.scores", "Typed value");
        user.type("value.scores", "0.5");
        user.settle();
        QVERIFY(!elementPicked(boxes, {0}, document.view(), user.experiment(), document.runner().known()));
    }

    void cancelKeepsTheLastPictureMarked() {
        Latch latch;
        Driver user(latch.options());
        const QScopeGuard release([&] { latch.open(); });
        holdAKernel(user, latch);
        user.click("cancel");
        latch.open();
        Driver::waitFor([&] { return !latch.holding && user.canvas().staleMark() == "Out of date"; },
                        "the stale mark");
        QCOMPARE(user.text("state"), "Stopped");
        QCOMPARE(reach(user), 2);

        user.click("cancel"); // It now reads "Run again".
        user.settle();
        QCOMPARE(reach(user), 4);
    }
};

REGISTER_SUITE(LatchTest);
#include "latch_test.moc"
