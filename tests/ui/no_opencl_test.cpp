#include "tests/suite.h"
#include "tests/ui/driver.h"

using namespace loupe;

/// This suite needs a process of its own, since a process looks for drivers only once.
class NoOpenClTest : public QObject {
    Q_OBJECT

private slots:
    void runsOnTheCpuAndSaysWhy() {
        const QTemporaryDir noDrivers;
        qputenv("OCL_ICD_VENDORS", noDrivers.path().toUtf8());
        Driver::prepare();
        Driver user({.settings = {.backend = "opencl"}, .backendChosen = true});
        user.drop({user.writePhoto()});
        user.click("try.dilation2d");
        user.settle();
        QCOMPARE(user.valueAt(1, 22, 12), "200");
        QVERIFY(user.cardText("grown").contains("\ncpu"));
        QVERIFY(user.text("stepNote").contains("OpenCL"));
        Driver::waitFor([&] { return user.text("backendProblem").contains("OpenCL"); }, "the reason");
    }
};

REGISTER_SUITE(NoOpenClTest);
#include "no_opencl_test.moc"
