#include <sys/stat.h>

#include <QProcess>

#include "engine/ui_thread.h"
#include "tests/suite.h"
#include "tests/ui/driver.h"
#include "ui/document/inbox.h"
#include "ui/views/canvas.h"

using namespace loupe;

class InboxTest : public QObject {
    Q_OBJECT

    std::optional<QTemporaryDir> folder_;

    /// Runs a line of Python with the package as `t` and NumPy as `np`.
    static void python(const QString& line) {
        QProcess script;
        script.setWorkingDirectory(SOURCE_DIR "/app/python");
        script.start("/usr/bin/python3", {"-B", "-c", "import numpy as np, tensorloupe as t\n" + line});
        Driver::waitFor([&] { return script.state() == QProcess::NotRunning; }, "the script");
        QCOMPARE(script.exitCode(), 0);
    }

    static void waitForValue(Driver& user, const std::string& name, double value) {
        Driver::waitFor(
            [&] {
                const Tensor* shown = user.window.document().runner().known().find({name});
                return shown && shown->number(0) == value;
            },
            "a shown value");
    }

private slots:
    void initTestCase() {
        Driver::prepare();
        // The scripts must not start a window of their own.
        qputenv("TENSORLOUPE", "/no/such/program");
    }
    void init() { qputenv("TENSORLOUPE_INBOX", folder_.emplace().path().toUtf8()); }
    void cleanup() { QCOMPARE(blockingCallCount(), 0); }

    void aNameUpdatesInPlace() {
        Driver user;
        python("t.show(np.full((8, 8), -1), 'a/b.c')");
        Inbox inbox(user.window.document(), true);
        waitForValue(user, "a/b_c", -1);
        python("for i in range(200): t.show(np.full((8, 8), i), 'a/b.c')");
        waitForValue(user, "a/b_c", 199);
        QCOMPARE(user.experiment().inputs.size(), 1U);
        QVERIFY(!user.window.document().isModified());
    }

    void boxesLieOnTheirOwnImage() {
        Driver user;
        user.drop({user.writePhoto()});
        Inbox inbox(user.window.document(), false);
        python("t.show(np.zeros((30, 50, 3), 'uint8'), 'frame', boxes=[[5, 5, 20, 25]], scores=[0.5])");
        Driver::waitFor([&] { return user.window.document().selected() == "frame boxes"; }, "the boxes");
        user.settle();
        QCOMPARE(user.pane(0).boxes()->set.boxes.at(0).corners, (Corners{5, 5, 20, 25}));
        QCOMPARE(user.pane(0).boxes()->set.frame.image, "frame");

        python("t.show(np.zeros((30, 50, 3), 'uint8'), 'frame', boxes=[])");
        Driver::waitFor([&] { return user.cardText("frame boxes").contains("0 boxes"); }, "no boxes");
        python("t.show(np.ones((3, 9)), 'frame')");
        waitForValue(user, "frame", 1);
        QCOMPARE(namesOf(user.experiment().inputs), (Words{"photo", "frame"}));
    }

    void aBadFileCostsAMessage() {
        Driver user;
        Inbox inbox(user.window.document(), true);
        const std::pair<QString, const char*> cases[] = {
            {"np.save(p, np.array([{}])); ", "pickle"},
            {"np.save(p, np.zeros(999)); os.truncate(p, 200); ", "a.npy"},
            {"np.save(p, np.zeros(9)); os.truncate(p, 2 << 30); ", "over the limit"},
            {"shutil.copy('" SOURCE_DIR "/datasets/coin-detector.onnx', p); ", "not a .npy file"},
            {"np.save('.b.npy', [1, 2]); os.symlink('.b.npy', p); ", "not a plain file"},
            {"os.mkfifo(p); ", "not a plain file"}};
        for (const auto& [making, message] : cases) {
            python("import os, shutil; os.chdir(os.environ['TENSORLOUPE_INBOX']); p = '.a.npy'; " + making +
                   "os.rename(p, 'a.npy')");
            QVERIFY2(user.text("noticeText").contains(message), qPrintable(user.text("noticeText")));
            user.click("dismissNotice");
        }
        QVERIFY(user.window.document().isEmpty());
        python("t.show([7, 8], 'a')");
        waitForValue(user, "a", 7);
    }

    void aFolderThatOthersCanWriteIsNotWatched() {
        python("t.show([1, 2], 'a')");
        chmod(qPrintable(folder_->path()), 0777);
        Driver user;
        Inbox inbox(user.window.document(), true);
        QVERIFY(user.text("noticeText").endsWith("is not a private folder of yours"));
        QVERIFY(user.window.document().isEmpty());
    }

    void aSavedExperimentKeepsWhatWasShown() {
        Driver user;
        Inbox inbox(user.window.document(), true);
        python("t.show([5, 6], 'a')");
        waitForValue(user, "a", 5);
        user.window.files().saveAs();
        user.answerFileDialog(user.pathOf("kept.loupe.json"));
        Driver::waitFor([&] { return !user.window.document().path().empty(); }, "the save");
        python("t.show([9, 9], 'a')");
        waitForValue(user, "a", 9);

        Driver later;
        later.drop({user.pathOf("kept.loupe.json")});
        waitForValue(later, "a", 5);
    }
};

REGISTER_SUITE(InboxTest);
#include "inbox_test.moc"
