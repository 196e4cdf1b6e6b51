#include <QAbstractButton>
#include <QDir>
#include <QFile>
#include <QListWidget>
#include <QSettings>

#include "tests/suite.h"
#include "tests/ui/driver.h"
#include "ui/common/appearance.h"
#include "ui/common/theme.h"
#include "ui/views/canvas.h"

using namespace loupe;

/// Tests that the window still reads what an earlier release saved.
class ReleasedTest : public QObject {
    Q_OBJECT

private slots:
    void settingsAreRead() {
        Driver::prepare();
        const QString path = QSettings().fileName();
        QDir().mkpath(QFileInfo(path).path());
        QVERIFY(QFile::copy(SOURCE_DIR "/tests/released/0.1.0/tensorloupe.conf", path));
        QSettings().sync();
        applyTheme();

        Driver user;
        user.window.restoreLayout();
        QCOMPARE(user.find<QAbstractButton>("recent").text(), "/data/coins-pinned.loupe.json");
        user.drop({user.writePhoto()});
        QCOMPARE(user.find<QListWidget>("cards").width(), 308);
        QCOMPARE(user.canvas().grab().toImage().pixelColor(1, 1), theme::light.canvas);
    }
};

REGISTER_SUITE(ReleasedTest);
#include "released_test.moc"
