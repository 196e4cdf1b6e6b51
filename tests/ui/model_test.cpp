#include <QAbstractButton>

#include "engine/ui_thread.h"
#include "tests/suite.h"
#include "tests/ui/driver.h"
#include "tests/ui/sample_twins.h"
#include "ui/views/canvas.h"

using namespace loupe;

class ModelTest : public QObject {
    Q_OBJECT

    const QString detector = SOURCE_DIR "/datasets/coin-detector.onnx",
                  photo = SOURCE_DIR "/datasets/coins.png";

    static BoxSet boxesShown(Driver& user) {
        user.settle();
        return user.canvas().scene().subject()->boxes()->set;
    }

private slots:
    void initTestCase() { Driver::prepare(); }
    void cleanup() { QCOMPARE(blockingCallCount(), 0); }

    void twoFilesAreEnough_data() {
        QTest::addColumn<QList<QStringList>>("drops");
        QTest::newRow("together") << QList<QStringList>{{detector, photo}};
        QTest::newRow("model first") << QList<QStringList>{{detector}, {photo}};
        QTest::newRow("photo first") << QList<QStringList>{{photo}, {detector}};
    }

    void twoFilesAreEnough() {
        QFETCH(const QList<QStringList>, drops);
        Driver user;
        for (const QStringList& paths : drops) user.drop(paths);
        const BoxSet boxes = boxesShown(user);
        QCOMPARE(boxes.size(), 24);
        QCOMPARE(boxes.className(0), "coin");
        QVERIFY(user.text("assumed").contains("24 of its 24 boxes came back"));
    }

    void theSampleOpensFromTheStartPage() {
        Driver user({.backendChosen = true}, SOURCE_DIR "/datasets");
        user.click("sample.coin-detector");
        QCOMPARE(boxesShown(user).size(), 24);
    }

    void anotherPhotoKeepsThePipeline() {
        Driver user;
        user.drop({detector, photo});
        const std::size_t steps = user.experiment().steps.size();
        user.drop({user.writePhoto()});
        QCOMPARE(boxesShown(user).size(), 0);
        QCOMPARE(user.experiment().steps.size(), steps);
    }

    void theAssumptionsMakeRoomForTheFilmstripAndNameTheirPhoto() {
        Driver user;
        user.drop({detector, SOURCE_DIR "/datasets/coin-photos/table-01.jpg"});
        const QWidget& runnerUp = user.find<QWidget>("recipe2");
        user.click("nextPage");
        user.find<QWidget>("filmstrip");
        user.settle();
        QVERIFY(runnerUp.isHidden());
        user.click("assumedDetails");
        QVERIFY(runnerUp.isVisible());
        QVERIFY(user.text("assumed").contains("when table-01.jpg was mirrored"));
    }

    void aRunnerUpIsOneClickAway() {
        Driver user;
        user.drop({detector, photo});
        const double best = boxesShown(user).boxes.front().score;
        user.click("recipe2");
        QVERIFY(boxesShown(user).boxes.front().score != best);
        QVERIFY(user.text("assumed").startsWith("You chose"));
        QVERIFY(user.find<QAbstractButton>("recipe2").isChecked());
        user.click("recipe1");
        QCOMPARE(boxesShown(user).boxes.front().score, best);
    }

    void aLostObjectComesBackWithoutTheNetworkRunning() {
        Driver user;
        user.drop({detector, photo});
        const BoxSet all = boxesShown(user);
        const auto& [left, top, right, bottom] = all.boxes.back().corners;
        user.type("scoreGate", QString::number((all.boxes[22].score + all.boxes[23].score) / 2, 'f', 7));
        QCOMPARE(boxesShown(user).size(), 23);
        QVERIFY(user.window.document().runner().snapshot()->result.reports.at("network").cached);

        user.pick(0, static_cast<int>((left + right) / 2), static_cast<int>((top + bottom) / 2));
        user.find<QWidget>("turn");
        QVERIFY(user.text("reason").contains("the score threshold is"));
        QVERIFY(user.window.presenter().pick().answer.value().isLost);
        user.click("turn");
        QCOMPARE(boxesShown(user).size(), 24);
    }

    void aCutOffModelCostsOneMessageAndNoWork() {
        Driver user;
        user.drop({photo});
        QFile whole(detector);
        QVERIFY(whole.open(QIODevice::ReadOnly));
        user.drop({user.write("cut.onnx", whole.read(50'000))});
        QVERIFY(user.text("noticeText").contains("cut short"));
        QCOMPARE(user.experiment().names(), Words{"photo"});
    }

    void aClickOnALayerOpensItsDifference() {
        Driver user;
        user.drop({detector, photo});
        writeClippedDetector(user.pathOf("twin.onnx").toStdString());
        user.trigger("compare.model");
        user.answerFileDialog(user.pathOf("twin.onnx"));
        auto& chart = user.find<QWidget>("layerChart");
        QVERIFY2(user.text("collapse").contains("clip"), qPrintable(user.text("collapse")));
        QTest::mouseClick(&chart, Qt::LeftButton, {}, chart.rect().center());
        user.settle();
        const ViewState& view = user.window.document().view();
        QCOMPARE(view.kind, ViewKind::Difference);
        QCOMPARE(view.subject.name, "network");
        QVERIFY(!view.subject.output.empty());
    }
};

REGISTER_SUITE(ModelTest);
#include "model_test.moc"
