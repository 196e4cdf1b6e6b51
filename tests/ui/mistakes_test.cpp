#include <fmt/format.h>

#include <QApplication>
#include <QClipboard>
#include <QLabel>
#include <numeric>

#include "engine/analysis/compare/compare.h"
#include "engine/ui_thread.h"
#include "tests/suite.h"
#include "tests/ui/driver.h"
#include "ui/views/canvas.h"

using namespace loupe;

/// Tests the way from the user's own result to its cause, through the real widgets.
class MistakesTest : public QObject {
    Q_OBJECT

    const QStringList coins{SOURCE_DIR "/datasets/coin-detector.onnx", SOURCE_DIR "/datasets/coins.png"};

    static void paste(Driver& user, const QString& text, const QString& action = "paste") {
        QApplication::clipboard()->setText(text);
        user.trigger(action);
        user.settle();
    }

    static void applyTheMend(Driver& user) {
        user.click("applyMend");
        user.settle();
        QVERIFY(!user.canvas().scene().comparison->differs);
        QVERIFY(!user.visible("cause"));
    }

private slots:
    void initTestCase() { Driver::prepare(); }
    void cleanup() { QCOMPARE(blockingCallCount(), 0); }

    void aPastedPrintOfDetectionsGetsItsCause() {
        Driver user;
        user.drop(coins);
        user.window.document().applySettings("Plant", {{"fitted.method", "nearest"}});
        user.settle();
        QStringList rows;
        for (const BoxRecord& box : user.canvas().scene().subject()->boxes()->set.boxes)
            rows << fmt::format("[{:.4e}, {:.4e}, {:.4e}]", fmt::join(box.corners, ", "), box.score, 0.0)
                        .c_str();
        user.press(Qt::Key_Z, Qt::ControlModifier);
        user.settle();

        paste(user, "tensor([" + rows.join(",\n        ") + "], device='cuda:0')");
        QCOMPARE(user.text("causeSentence"), "Your code resizes by OpenCV's INTER_NEAREST.");
        applyTheMend(user);
    }

    void aRelationIsMendedByNewSteps() {
        Driver user;
        user.drop({user.writeArray({4, 2}, {-3, 1.5, 0.25, -7, 2, 4, -1, 0.5})});
        user.add("abs");
        paste(user, "[[0.9526 0.8176]\n [0.5622 0.9991]\n [0.8808 0.982 ]\n [0.7311 0.6225]]",
              "compare.pasted");
        QCOMPARE(user.text("causeSentence"), "Your result is our abs after a sigmoid.");
        applyTheMend(user);
        QCOMPARE(user.experiment().findStep("abs")->op, "sigmoid");
        user.press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(user.experiment().findStep("abs")->op, "abs");
    }

    void aPictureShapedResultStandsForWhatIsFed() {
        Driver user;
        user.drop(coins);
        std::vector<double> values(3 * 8 * 8);
        std::iota(values.begin(), values.end(), 0);
        user.trigger("compare.result");
        user.answerFileDialog(user.writeArray({1, 3, 8, 8}, values));
        user.settle();
        QCOMPARE(user.window.document().selected(), "fed");
    }

    void aTruncatedPrintSaysHowToPrintItWhole() {
        Driver user;
        user.drop(coins);
        paste(user, "tensor([1., 2.,  ..., 8., 9.])");
        QVERIFY2(user.pane(0).message.contains("set_printoptions"), qPrintable(user.pane(0).message));
    }
};

REGISTER_SUITE(MistakesTest);
#include "mistakes_test.moc"
