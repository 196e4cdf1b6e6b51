#include <QDir>
#include <QTest>

#include "engine/io/read_file.h"
#include "tests/fuzz/targets.h"
#include "tests/suite.h"

using namespace loupe;

/// Runs the fuzzer's targets without the fuzzer. A broken promise throws, and a sanitizer adds its own
/// checks.
class ReplayTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { fuzz::useSmallBudget(); }

    /// Seeds that no longer loaded would leave the fuzzer at the front door.
    void mostSeedsAreAccepted() {
        for (const fuzz::Target& target : fuzz::targets()) {
            const Words seeds = target.seeds();
            QVERIFY2(2 * std::ranges::count_if(seeds, target.feed) > std::ssize(seeds), target.name.c_str());
        }
    }

    /// They are found/TARGET/accepted-NAME and found/TARGET/refused-NAME.
    void foundInputsDoNoHarm_data() {
        QTest::addColumn<int>("target");
        QTest::addColumn<QString>("path");
        for (int target = 0; target < std::ssize(fuzz::targets()); ++target) {
            const QString name = fuzz::targets()[target].name.c_str();
            for (const QFileInfo& file :
                 QDir(SOURCE_DIR "/tests/fuzz/found/" + name).entryInfoList(QDir::Files))
                QTest::newRow(qPrintable(name + '/' + file.fileName())) << target << file.filePath();
        }
    }
    void foundInputsDoNoHarm() {
        QFETCH(int, target);
        QFETCH(QString, path);
        QCOMPARE(fuzz::targets()[target].feed(readWholeFile(path.toStdString())),
                 QFileInfo(path).fileName().startsWith("accepted-"));
    }
};

REGISTER_SUITE(ReplayTest);
#include "replay_test.moc"
