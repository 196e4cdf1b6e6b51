#include <QMessageBox>
#include <QPushButton>
#include <future>

#include "engine/export/open_experiment.h"
#include "engine/graph/experiment_file.h"
#include "tests/suite.h"
#include "tests/ui/driver.h"
#include "ui/export/report.h"

using namespace loupe;

/// A selection, a pin or an edit belongs to the data that it was made on.
class StalenessTest : public QObject {
    Q_OBJECT

    static void rewrite(Driver& user, const QByteArray& rows) {
        user.write("dets.csv", "x1,y1,x2,y2,score\n" + rows);
        user.window.document().runner().reload();
        user.settle();
    }

    static QString problemsOfReport(Driver& user) {
        const report::Request request{Executor(),
                                      parseExperiment(experimentText(user.experiment(), "/"), "/")};
        const Words problems =
            std::async(std::launch::async, [&] { return report::contentsOf(request, {}).problems; }).get();
        return problems.empty() ? "" : problems.front().c_str();
    }

    static void page(Driver& user, int pages) {
        user.window.importer().stepThroughFolder(pages);
        user.settle();
    }

private slots:
    void initTestCase() { Driver::prepare(); }

    void aPickAndAPinFollowTheirBox() {
        Driver user;
        user.drop({user.writePhoto(), user.writeBoxes("dets.csv")});
        rewrite(user, "1,1,9,9,0.9\n20,20,30,30,0.8\n40,20,50,30,0.7\n");
        user.window.presenter().setPick({1, {1, 0}});
        user.click("pinView");
        QCOMPARE(problemsOfReport(user), "");

        rewrite(user, "20,20,30,30,0.8\n40,20,50,30,0.7\n");
        QCOMPARE(user.window.presenter().pick().box, 0);
        QVERIFY(user.window.presenter().pick().boxesThere.empty());
        QCOMPARE(
            problemsOfReport(user),
            "pin1: dets.csv has changed since this view was pinned. Box 1, which was picked, is now box 0.");
        rewrite(user, "1,1,9,9,0.9\n40,20,50,30,0.7\n");
        QVERIFY(!user.window.presenter().pick().box);
        QVERIFY(problemsOfReport(user).endsWith("is no longer in the data."));
    }

    void aPickOutlastsAVisitToDifference() {
        Driver user;
        user.drop({user.writePhoto(), user.writeBoxes()});
        user.window.presenter().setPick({1});
        user.showView("difference");
        user.showView("why");
        QCOMPARE(user.window.presenter().pick().box, 1);
        QVERIFY(!user.window.findChild<QAction*>("compare.caffe2")->isEnabled());
        QVERIFY(user.window.findChild<QAction*>("compare.torch")->isEnabled());
    }

    void boxesAndEditsStayWithTheirPhoto() {
        Driver user;
        user.writePhoto("second.png");
        user.writePhoto("third.png");
        user.write("second.csv", "x1,y1,x2,y2,score\n1,1,9,9,0.5\n");
        user.drop({user.writePhoto(), user.writeBoxes("dets.csv")});
        user.window.presenter().setPick({0});
        user.click("editBoxes");
        user.click("deleteBox");
        page(user, 1);
        QCOMPARE(user.pane(1).boxes()->set.size(), 1);
        page(user, 1);
        QCOMPARE(user.pane(1).message, "third.png has no boxes.");
        user.window.document().reset(parseExperiment(experimentText(user.experiment(), "/"), "/"), {});
        user.settle();
        page(user, 1);
        QCOMPARE(user.experiment().findInput("raw")->source.file.filename(), "dets.csv");
        QCOMPARE(user.pane(1).boxes()->set.size(), 2);
    }

    void aFailedStepIsNoAllClear() {
        Driver user;
        user.drop({user.writePhoto(), user.writeBoxes("dets.csv")});
        user.clickTab("bottomTabs", 1);
        Driver::waitFor([&] { return user.text("findingsVerdict") == "Nothing looks wrong."; }, "the checks");
        rewrite(user, "1,1,9,9,0.9\n1,1");
        QVERIFY(user.text("findingsVerdict").startsWith("Not everything could be checked. Input \"raw\""));
    }

    void savingOverAnotherWindowsWorkAsksFirst() {
        Driver user;
        user.drop({user.writePhoto()});
        user.trigger("save");
        const std::string path = user.pathOf("e.loupe.json").toStdString();
        user.answerFileDialog(path.c_str());
        Driver::waitFor([&] { return !user.window.document().isModified(); }, "the save");
        Experiment theirs = user.experiment();
        theirs.title = "theirs";
        saveExperiment(theirs, path);

        user.click("try.dilation2d");
        user.trigger("save");
        user.find<QMessageBox>();
        QCOMPARE(loadExperiment(path).title, "theirs");
        user.click("replaceChanged");
        Driver::waitFor([&] { return !user.window.document().isModified(); }, "the save");
        QCOMPARE(loadExperiment(path).steps.size(), 1);
    }
};

REGISTER_SUITE(StalenessTest);
#include "staleness_test.moc"
