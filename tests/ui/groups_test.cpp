#include <QFile>
#include <QLineEdit>
#include <QListWidget>

#include "engine/graph/experiment_file.h"
#include "engine/ui_thread.h"
#include "tests/suite.h"
#include "tests/ui/driver.h"
#include "ui/panels/card.h"

using namespace loupe;

/// Tests groups of steps and long experiments, through the real widgets.
class GroupsTest : public QObject {
    Q_OBJECT

    /// Opens a chain of `steps` steps named s0, s1 and so on, each of which adds 1 to the photo as floats.
    static void openChain(Driver& user, int steps, const std::function<std::string(int)>& groupOf) {
        Experiment chain;
        chain.inputs = {{"photo", {user.writePhoto().toStdString()}},
                        {"one", {.literal = Tensor::scalar(DType::Float32, 1)}}};
        Reference last{"photo"};
        for (int i = 0; i < steps; ++i) {
            const std::string name = fmt::format("s{}", i);
            chain.steps.push_back(
                {.name = name, .op = "add", .inputs = {{"x", last}, {"y", {"one"}}}, .group = groupOf(i)});
            last = {name};
        }
        const QString path =
            user.write("chain.loupe.json",
                       QByteArray::fromStdString(experimentText(chain, user.pathOf({}).toStdString())));
        user.drop({path});
    }

    /// Steps s0 to s2 are in Prepare, s3 is in no group, and s4 and s5 are in Decode.
    static void openTwoGroups(Driver& user) {
        openChain(user, 6, [](int i) { return i < 3 ? "Prepare" : i > 3 ? "Decode" : ""; });
    }

    static QString rowsOf(const Driver& user) {
        const auto& cards = user.find<QListWidget>("cards");
        QStringList names;
        for (int row = 0; row < cards.count(); ++row) names << cards.item(row)->text();
        return names.join(' ').simplified();
    }

    static void clickArrow(Driver& user, const QString& group) {
        auto& cards = user.find<QListWidget>("cards");
        const QRect row = cards.visualItemRect(cards.findItems(group, Qt::MatchExactly).at(0));
        QTest::mouseClick(cards.viewport(), Qt::LeftButton, {}, row.topRight() + QPoint(-23, 17));
    }

private slots:
    void initTestCase() { Driver::prepare(); }
    void cleanup() { QCOMPARE(blockingCallCount(), 0); }

    void aGroupIsOneCardThatShowsItsLastOutput() {
        Driver user;
        openTwoGroups(user);
        QCOMPARE(rowsOf(user), "photo Prepare s3 Decode");
        const QStringList lines = user.cardText("Prepare").split('\n');
        QVERIFY2(lines[1].startsWith("3 steps · ") && lines[1].endsWith(" ms"), qPrintable(lines[1]));
        QCOMPARE(lines[2], user.cardText("s3").section('\n', 1, 1));
        user.clickCard("Prepare");
        user.settle();
        QCOMPARE(rowsOf(user), "photo Prepare s3 Decode");
        QCOMPARE(user.valueAt(1, 20, 12), "203");
    }

    void theArrowAndTheKeysFoldWithoutEditing() {
        Driver user;
        openTwoGroups(user);
        clickArrow(user, "Prepare");
        QCOMPARE(rowsOf(user), "photo Prepare s0 s1 s2 s3 Decode");
        QCOMPARE(user.window.document().selected(), "s5");
        user.clickCard("s1");
        user.press(Qt::Key_Left);
        QCOMPARE(rowsOf(user), "photo Prepare s3 Decode");
        QCOMPARE(user.find<QListWidget>("cards").currentItem()->text(), "Prepare");
        user.press(Qt::Key_Right);
        QCOMPARE(user.find<QListWidget>("cards").currentItem()->text(), "s1");
        clickArrow(user, "Prepare");
        QCOMPARE(rowsOf(user), "photo Prepare s3 Decode");
        QCOMPARE(user.window.document().history().count(), 0);
        QVERIFY(!user.window.document().isModified());
    }

    void foldingIsSavedAndUndoLeavesItAlone() {
        Driver user;
        openTwoGroups(user);
        user.clickCard("s3");
        user.clickMenu("bypass");
        clickArrow(user, "Decode");
        user.trigger("undo");
        QCOMPARE(rowsOf(user), "photo Prepare s3 Decode s4 s5");
        user.trigger("save");
        user.settle();
        clickArrow(user, "Decode");
        user.drop({user.pathOf("chain.loupe.json")});
        QCOMPARE(rowsOf(user), "photo Prepare s3 Decode s4 s5");
    }

    void aLinkUnfoldsTheGroupThatItLeadsInto() {
        Driver user;
        openTwoGroups(user);
        user.clickCard("s3");
        user.settle();
        user.pick(1, 20, 12);
        user.clickLink("links", "0");
        QCOMPARE(rowsOf(user), "photo Prepare s0 s1 s2 s3 Decode");
        QCOMPARE(user.find<QListWidget>("cards").currentItem()->text(), "s2");
        QCOMPARE(user.window.presenter().pick().pixel, QPoint(20, 12));
    }

    void aFoldedGroupShowsTheFirstErrorInside() {
        Driver user;
        openTwoGroups(user);
        user.window.document().edit(
            "", [](Experiment& experiment, std::string&) { experiment.findStep("s1")->inputs.erase("y"); });
        user.settle();
        QVERIFY2(user.cardText("Prepare").contains("\ns1: input y is not connected\n"),
                 qPrintable(user.cardText("Prepare")));
    }

    void groupingRenamingAndUngroupingAreUndone() {
        Driver user;
        openChain(user, 3, [](int) { return ""; });
        QVERIFY(!user.window.findChild<QAction*>("ungroup")->isEnabled());
        user.clickMenu("group");
        QCOMPARE(rowsOf(user), "photo s0 Group 1 s1 s2");
        user.clickMenu("renameGroup");
        user.type("answer", "");
        QCOMPARE(user.refusal(), "A name cannot be empty");
        user.type("answer", "<b>Tail");
        QCOMPARE(rowsOf(user), "photo s0 <b>Tail s1 s2");
        user.clickMenu("ungroup");
        for (const char* rows : {"photo s0 s1 s2", "photo s0 <b>Tail s1 s2", "photo s0 Group 1 s1 s2"}) {
            QCOMPARE(rowsOf(user), rows);
            user.trigger("undo");
        }
        QCOMPARE(rowsOf(user), "photo s0 s1 s2");
    }

    void aDragPassesAFoldedGroupWhole() {
        Driver user;
        openTwoGroups(user);
        auto& cards = user.find<QListWidget>("cards");
        const QPoint to = cards.viewport()->mapFrom(&user.window, user.cardCentre("Prepare")) - QPoint(0, 20);
        QTest::mousePress(cards.viewport(), Qt::LeftButton, {},
                          cards.viewport()->mapFrom(&user.window, user.cardCentre("s3")));
        Driver::moveMouse(*cards.viewport(), to, Qt::LeftButton);
        QTest::mouseRelease(cards.viewport(), Qt::LeftButton, {}, to);
        QCOMPARE(rowsOf(user), "photo s3 Prepare Decode");
    }

    void aLongChainBringsBackOnlyWhatIsShown() {
        Driver user;
        openChain(user, 300, [](int) { return ""; });
        const Runner& runner = user.window.document().runner();
        const auto held = [&] {
            Words names;
            for (const auto& [reference, tensor] : runner.known().tensors) names.push_back(reference.text());
            return names;
        };
        QCOMPARE(held(), (Words{"one", "photo", "s298", "s299"}));
        QCOMPARE(user.valueAt(1, 20, 12), "500");
        QVERIFY(user.cardText("s7").contains("float32") && user.cardText("s7").endsWith(" ms"));
        user.clickCard("s7");
        user.settle();
        QCOMPARE(held(), (Words{"one", "photo", "s6", "s7"}));
        QCOMPARE(user.valueAt(1, 20, 12), "208");
        const auto hasThumbnail = [&](const QString& name) {
            const auto* item = user.find<QListWidget>("cards").findItems(name, Qt::MatchExactly).at(0);
            return !item->data(Qt::UserRole).value<Card>().thumbnail.isNull();
        };
        Driver::waitFor([&] { return hasThumbnail("s7") && hasThumbnail("s8"); }, "the thumbnails in view");
        QVERIFY(!hasThumbnail("s150"));
    }
};

REGISTER_SUITE(GroupsTest);
#include "groups_test.moc"
