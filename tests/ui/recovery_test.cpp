#include <QApplication>
#include <QDir>
#include <QMessageBox>
#include <QProcess>
#include <QPushButton>
#include <QStandardPaths>

#include "engine/export/open_experiment.h"
#include "engine/graph/experiment_file.h"
#include "tests/suite.h"
#include "tests/ui/driver.h"

using namespace loupe;

namespace {

void showSide(const char* line) {
    puts(line);
    fflush(stdout);
}

/// Runs in the process that is to be killed. It paints a filter and edits a box, and then goes on editing or
/// saving for ever.
[[noreturn]] void workUntilKilled(const QString& folder, bool saves) {
    Driver user;
    user.drop({folder + "/work.loupe.json"});
    user.clickCard("grown");
    user.click("paintFilter");
    QTest::mouseClick(&user.find<QWidget>("filterGrid"), Qt::LeftButton, {}, {4, 4});
    user.clickCard("kept");
    user.click("editBoxes");
    user.settle();
    user.dragOnPicture(1, {2, 35}, {12, 45});
    Driver::waitFor([&] { return user.window.recovery().isCurrent(); }, "the copy");
    for (int turn = 0;; ++turn) {
        // The experiment is made large, so that most of the time is spent in writing it.
        user.window.document().edit("", [&](Experiment& experiment, std::string&) {
            experiment.title = std::string(saves ? 4 << 20 : 8, static_cast<char>('a' + turn % 26));
        });
        if (saves) user.trigger("save");
        if (turn == 2) showSide("ready");
        user.settle();
    }
}

QStringList copies() {
    return QDir(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/recovery")
        .entryList({"*.loupe.json"});
}

} // namespace

class RecoveryTest : public QObject {
    Q_OBJECT

    static void saveWork(Driver& user) {
        user.drop({user.writePhoto(), user.writeBoxes()});
        user.add("dilation2d");
        user.trigger("save");
        user.answerFileDialog(user.pathOf("work.loupe.json"));
        user.trigger("new");
    }

    static void startWorker(QProcess& process, const Driver& user, const QString& mode) {
        // Once killed, it cannot remove its own folders.
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        environment.insert("TMPDIR", user.pathOf("."));
        process.setProcessEnvironment(environment);
        process.start(QCoreApplication::applicationFilePath(),
                      {"work-until-killed", mode, user.pathOf("."), qEnvironmentVariable("XDG_DATA_HOME")});
        Driver::waitFor([&] { return process.canReadLine() || process.state() == QProcess::NotRunning; },
                        "the other process");
        if (process.readLine() != "ready\n")
            fail("the other process failed: {}", process.readAllStandardError().toStdString());
    }

    static void kill(QProcess& process) {
        process.kill();
        process.waitForFinished();
    }

    static bool holdsTheEdits(const Experiment& experiment) {
        return experiment.findInput("grown_filter")->source.literal->number(0) == 1 &&
               experiment.findInput("edited_boxes") &&
               experiment.findInput("edited_boxes")->source.literal->shape()[0] == 4;
    }

private slots:
    void initTestCase() { Driver::prepare(); }

    void workIsOfferedBackAfterAKill() {
        Driver user;
        saveWork(user);
        QProcess other;
        startWorker(other, user, "--edit");

        std::optional<QString> offer;
        connect(&user.window.recovery(), &Recovery::orphanFound, this,
                [&](const QString& found) { offer = found; });
        user.window.recovery().lookForOrphan();
        Driver::waitFor([&] { return offer.has_value(); }, "the search");
        QCOMPARE(*offer, ""); // Its window is still open.

        kill(other);
        user.window.recovery().lookForOrphan();
        QVERIFY(user.text("offerText").contains("unsaved work on work.loupe.json"));
        user.click("restoreWork");
        user.settle();
        QVERIFY(holdsTheEdits(user.experiment()) && user.window.document().isModified());
        QVERIFY(!holdsTheEdits(loadExperiment(user.pathOf("work.loupe.json").toStdString())));
        QVERIFY(!copies().isEmpty());

        user.trigger("save");
        user.settle();
        Driver::waitFor([] { return copies().isEmpty(); }, "the copy to go");
        QVERIFY(holdsTheEdits(loadExperiment(user.pathOf("work.loupe.json").toStdString())));
    }

    void workThatIsLetGoLeavesNothing() {
        {
            Driver user;
            user.drop({user.writePhoto()});
            Driver::waitFor([] { return !copies().isEmpty(); }, "the copy");
            user.window.close();
            QTest::mouseClick(user.find<QMessageBox>().button(QMessageBox::Discard), Qt::LeftButton);
            Driver::waitFor([&] { return !user.window.isVisible(); }, "the window to close");
        }
        QCOMPARE(copies(), QStringList());
    }

    void aKillInMidSaveLeavesAWholeFile() {
        for (const int delay : {0, 15, 40}) {
            Driver user;
            saveWork(user);
            QProcess other;
            startWorker(other, user, "--save");
            Driver::pause(delay);
            kill(other);
            const Experiment saved = loadExperiment(user.pathOf("work.loupe.json").toStdString());
            QVERIFY(holdsTheEdits(saved));
            QVERIFY(saved.title == std::string(4 << 20, saved.title.at(0)));
        }
    }
};

REGISTER_SUITE(RecoveryTest);

const auto registeredVictim =
    testing::registeredSuites().emplace("work-until-killed", [](int, char** given) -> int {
        Driver::prepare();
        qputenv("XDG_DATA_HOME", given[3]);
        workUntilKilled(given[2], std::string_view(given[1]) == "--save");
    });

#include "recovery_test.moc"
