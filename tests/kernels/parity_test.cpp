#include "tests/parity/parity.h"

#include <QTest>

#include "kernels/opencl/device.h"
#include "kernels/opencl/platform.h"
#include "tests/suite.h"

using namespace loupe;

class ParityTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        QVERIFY2(!opencl::listDevices().devices.empty(), opencl::listDevices().problem.c_str());
        for (const bool forGpu : {false, true}) devices_[forGpu] = opencl::makeTunedDevice(0, forGpu);
    }

    void backendsGiveTheReferenceBits_data() {
        QTest::addColumn<int>("family");
        int index = 0;
        for (const parity::Family& family : parity::families()) QTest::newRow(family.name.c_str()) << index++;
    }

    void backendsGiveTheReferenceBits() {
        QFETCH(int, family);
        // Three threads share the tiles unevenly on any machine.
        const parity::Tally tally = parity::compare(
            parity::families()[family], {makeCpuBackend(3).get(), devices_[0].get(), devices_[1].get()});
        for (std::size_t i = 0; i < std::min<std::size_t>(8, tally.failures.size()); ++i)
            qWarning("%s", tally.failures[i].c_str());
        QCOMPARE(tally.failures.size(), 0U);
        QVERIFY(tally.compared > 0);
        if (opencl::listDevices().devices[0].hasFloat64) QCOMPARE(tally.skipped, 0);
    }

    void softNmsOnCpuGivesTheReferenceBits() {
        const parity::Tally tally =
            parity::compare({"soft", parity::softSuppressions}, {makeCpuBackend(3).get()});
        QVERIFY2(tally.failures.empty(), tally.failures.empty() ? "" : tally.failures[0].c_str());
        QVERIFY(tally.compared > 0);
    }

private:
    /// Both are the same device, with the kernels for a CPU and with those for a GPU.
    std::array<std::unique_ptr<Backend>, 2> devices_;
};

REGISTER_SUITE(ParityTest);
#include "parity_test.moc"
