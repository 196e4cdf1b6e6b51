#include "tests/parity/parity.h"

#include <QTest>

#include "kernels/opencl/platform.h"

using namespace loupe;

class ParityTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        QVERIFY2(!opencl::listDevices().devices.empty(), opencl::listDevices().problem.c_str());
        device_ = makeOpenClBackend(0);
    }

    void backendsGiveTheReferenceBits_data() {
        QTest::addColumn<int>("family");
        int index = 0;
        for (const parity::Family& family : parity::families()) QTest::newRow(family.name.c_str()) << index++;
    }

    void backendsGiveTheReferenceBits() {
        QFETCH(int, family);
        // Three threads, so that tiles are shared unevenly on any machine.
        const parity::Tally tally =
            parity::compare(parity::families()[family], {makeCpuBackend(3).get(), device_.get()});
        for (std::size_t i = 0; i < std::min<std::size_t>(8, tally.failures.size()); ++i)
            qWarning("%s", tally.failures[i].c_str());
        QCOMPARE(tally.failures.size(), 0U);
        QVERIFY(tally.compared > 0);
        if (opencl::listDevices().devices[0].hasFloat64) QCOMPARE(tally.skipped, 0);
    }

private:
    std::unique_ptr<Backend> device_;
};

QTEST_APPLESS_MAIN(ParityTest)
#include "parity_test.moc"
