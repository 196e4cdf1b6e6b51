#include <QAbstractButton>
#include <QApplication>
#include <QComboBox>
#include <QDialog>
#include <QDir>
#include <QFileDialog>
#include <QLineEdit>
#include <QListWidget>
#include <QMenuBar>
#include <QMessageBox>
#include <QPointer>
#include <QPushButton>
#include <QSlider>
#include <QTabBar>
#include <QTableView>
#include <QTimer>
#include <filesystem>
#include <future>
#include <random>

#include "engine/analysis/compare/expectations.h"
#include "engine/graph/experiment_file.h"
#include "engine/ui_thread.h"
#include "tests/suite.h"
#include "tests/ui/driver.h"
#include "ui/views/canvas.h"

using namespace loupe;

namespace {

/// Works the window at random, mostly without waiting for it.
class Monkey {
public:
    /// It opens `start` whenever the window is empty, or else any file.
    Monkey(unsigned seed, QStringList start) : random_(seed), start_(std::move(start)) {
        files_ = {user.writePhoto(),
                  user.writePhoto("other.png", 90),
                  user.writeBoxes(),
                  user.write("cats.csv", "x1,y1,x2,y2,score,class\n1,1,9,9,nan,<b>\n30,30,2,2,0.5,=cat\n"),
                  user.writeArray({2, 3, 7}, std::vector<double>(42, -0.1)),
                  user.writeArray({3}, {NAN, INFINITY, 7e4}, "odd.npy"),
                  user.writeArray({0}, {}, "empty.npy"),
                  user.writeArray({}, {3}, "scalar.npy"),
                  user.write("broken.png", "\x89PNG\r\n\x1a\n")};
        collect(user.window.menuBar()->actions());
    }

    void act() {
        if (auto* dialog = user.visible<QDialog>()) return answer(topmost(*dialog));
        Document& document = user.window.document();
        if (document.isEmpty())
            return user.window.importer().open(start_.isEmpty() ? QStringList{oneOf(files_)} : start_);
        if (start_.isEmpty() && document.experiment().names().size() > 14)
            return user.trigger(below(4) ? "remove" : "new");
        const int roll = below(100);
        if (roll < 2) {
            user.window.importer().stepThroughFolder(below(2) ? 1 : -1);
        } else if (roll < 4) {
            rewriteBoxes();
        } else if (roll < 6) {
            user.trigger("pinThisView");
        } else if (roll < 22) {
            if (QAction* action = oneOf(actions_); action->isEnabled()) action->trigger();
        } else if (roll < 30) {
            user.trigger("add." +
                         oneOf(QStringList{"dilation2d", "cast", "where", "select", "nms", "gradient"}));
        } else if (roll < 34) {
            user.window.importer().open(QStringList{oneOf(files_)},
                                        below(2) ? Destination{}
                                        : below(2)
                                            ? Destination::ownResult()
                                            : Destination::replacing(document.experiment().names().front()));
        } else if (roll < 40) {
            below(3) ? document.history().undo() : document.history().redo();
        } else if (roll < 42) {
            document.runner().cancel();
            user.window.presenter().cancel();
        } else if (roll < 54) {
            gesture(user.window.document().view().showsDataset ? user.find<QWidget>("dataset")
                                                               : user.canvas());
        } else if (roll < 60) {
            gesture(*user.find<QListWidget>("cards").viewport());
        } else {
            operate(user.window);
        }
        below(3) ? QCoreApplication::processEvents() : Driver::pause(below(12));
    }

    /// Returns how the window differs from a fresh run on reference, or empty.
    std::string discrepancy() {
        while (auto* dialog = user.visible<QDialog>()) {
            topmost(*dialog).reject();
            Driver::pause(1);
        }
        Document& document = user.window.document();
        Driver::waitFor([&] { return !user.window.importer().isBusy(); }, "the files");
        if (!document.runner().isBusy() && !user.window.presenter().isDrawing() &&
            !user.window.presenter().isCurrent())
            document.runner().runAgain();
        user.settle();
        for (const QString& file : files_) {
            if (!QFile::exists(file)) return file.toStdString() + " is gone";
        }
        if (document.isEmpty()) return {};
        const Experiment saved = parseExperiment(experimentText(document.experiment(), "/"), "/");
        const ViewRequest view = document.view();
        // A model decodes with exp, whose last bit differs by backend.
        const RunSettings against =
            saved.model ? document.runner().settings() : RunSettings{.backend = "reference"};
        const auto [fresh, scene] =
            std::async(std::launch::async, [&] {
                const Executor executor;
                const RunRequest request = requestForWindow(saved, view, against);
                const Snapshot snapshot{saved, runForView(executor, saved, request, view, {}),
                                        request.settings, executor};
                return std::pair(snapshot.result, view.kind == ViewKind::Difference
                                                      ? Scene{}
                                                      : SceneBuilder().build(snapshot, view));
            }).get();

        const RunResult& shown = document.runner().known();
        for (const auto& [name, report] : fresh.reports) {
            const Report& ours = shown.reports.at(name);
            if (ours.error.empty() != report.error.empty()) return name + " has failed on only one side";
            if (ours.spec != report.spec) return name + " has another dtype or shape";
        }
        for (const auto& [reference, tensor] : fresh.tensors) {
            if (!shown.find(reference)) return reference.text() + " is missing";
        }
        // The window has fetched only what it shows, so its other steps are compared through its session's
        // cache.
        const auto [cached, expected] =
            std::async(std::launch::async, [&] {
                RunRequest request{document.experiment(), document.runner().settings()};
                for (const std::string& name : saved.names()) request.wanted.push_back({name});
                return std::pair(document.executor().run(request),
                                 Executor().run({saved, against, request.wanted}));
            }).get();
        auto all = fresh.tensors;
        all.insert(expected.tensors.begin(), expected.tensors.end());
        for (const auto& [reference, tensor] : all) {
            const Tensor* ours = shown.find(reference) ? shown.find(reference) : cached.find(reference);
            const std::string difference = ours ? firstDifference(*ours, tensor) : "is missing";
            if (!difference.empty()) return reference.text() + ' ' + difference;
        }
        const Scene& drawn = *user.window.presenter().scene();
        if (drawn.name != document.selected()) return "the picture is of " + drawn.name;
        for (std::size_t i = 0; i < scene.panes.size(); ++i) {
            const Pane &ours = drawn.panes.at(i), &theirs = scene.panes[i];
            if (ours.title != theirs.title || ours.subtitle != theirs.subtitle ||
                ours.isDrawn() != theirs.isDrawn() ||
                (ours.picture() && ours.picture()->levels[0] != theirs.picture()->levels[0]) ||
                (ours.boxes() && ours.boxes()->rects != theirs.boxes()->rects))
                return "the picture of " + ours.title.toStdString() + " is out of date";
        }
        return {};
    }

    Driver user;

private:
    int below(qsizetype limit) { return static_cast<int>(random_() % limit); }
    template <class List>
    typename List::value_type oneOf(const List& list) {
        return list[below(list.size())];
    }
    QPoint somewhereOn(const QWidget& widget) {
        return {below(widget.width() + 1), below(widget.height() + 1)};
    }

    /// Leaves out what ends the test or restyles every widget, and the ops whose last bit differs by backend.
    void collect(const QList<QAction*>& actions) {
        static const QStringList leftOut{"quit",    "about",       "lightTheme", "paste", "add.log",
                                         "add.exp", "add.sigmoid", "palette",    "keys"};
        for (QAction* action : actions) {
            if (action->menu()) collect(action->menu()->actions());
            if (!action->menu() && !action->isSeparator() && !leftOut.contains(action->objectName()))
                actions_ << action;
        }
    }

    void rewriteBoxes() {
        QByteArray rows = "x1,y1,x2,y2,score\n";
        for (int row = below(5); row >= 0; --row)
            rows += fmt::format("{},5,{},30,0.{}\n", 4 * row, 4 * row + 20, 1 + below(9));
        user.write("boxes.csv", rows);
        user.window.document().runner().reload();
    }

    static QDialog& topmost(QDialog& dialog) {
        for (QDialog* inner : dialog.findChildren<QDialog*>()) {
            if (inner->isVisible()) return topmost(*inner);
        }
        return dialog;
    }

    void answer(QDialog& dialog) {
        if (auto* chooser = qobject_cast<QFileDialog*>(&dialog)) {
            const bool saves = chooser->acceptMode() == QFileDialog::AcceptSave;
            if (chooser->fileMode() == QFileDialog::Directory) return dialog.reject();
            QDir().mkpath(user.pathOf("out"));
            chooser->findChild<QLineEdit*>("fileNameEdit")
                ->setText(saves ? user.pathOf(QString("out/%1").arg(++saved_)) : oneOf(files_));
            // A row that is still selected outranks the typed name, so Qt may ask to replace it, in a loop of
            // its own.
            QTimer::singleShot(0, chooser, [chooser] {
                if (auto* question = chooser->findChild<QMessageBox*>()) {
                    qWarning() << "Declined:" << question->text();
                    question->reject();
                }
            });
            dialog.accept();
        } else if (auto* box = qobject_cast<QMessageBox*>(&dialog)) {
            oneOf(box->buttons())->click();
        } else {
            below(8) ? operate(dialog) : dialog.reject();
        }
        Driver::pause(below(5));
    }

    void gesture(QWidget& widget) {
        const QPoint from = somewhereOn(widget), to = below(2) ? from : somewhereOn(widget);
        const QPointer<QWidget> alive(&widget);
        QTest::mousePress(&widget, Qt::LeftButton, {}, from);
        for (const QPoint point : {(from + to) / 2, to}) {
            if (alive) Driver::moveMouse(widget, point, Qt::LeftButton);
            QCoreApplication::processEvents();
        }
        if (alive) QTest::mouseRelease(&widget, Qt::LeftButton, {}, to);
    }

    void operate(QWidget& parent) {
        QList<QWidget*> controls = parent.findChildren<QWidget*>();
        controls.removeIf([](QWidget* each) {
            const auto* button = qobject_cast<QPushButton*>(each);
            const bool isControl = each->inherits("QAbstractButton") || each->inherits("QComboBox") ||
                                   each->inherits("QLineEdit") || each->inherits("QSlider") ||
                                   each->inherits("QTabBar") || each->inherits("QTableView") ||
                                   each->objectName() == "filterGrid";
            return !isControl || !each->isVisible() || !each->isEnabled() || (button && button->menu());
        });
        if (controls.isEmpty()) return;
        QWidget* control = oneOf(controls);
        if (auto* button = qobject_cast<QAbstractButton*>(control)) {
            button->click();
        } else if (auto* box = qobject_cast<QComboBox*>(control)) {
            for (int turns = below(4), key = below(2) ? Qt::Key_Up : Qt::Key_Down;
                 turns-- >= 0 && box->isVisible();)
                QTest::keyClick(box, static_cast<Qt::Key>(key));
        } else if (auto* line = qobject_cast<QLineEdit*>(control)) {
            line->selectAll();
            QTest::keyClicks(line, oneOf(QStringList{"0", "1", "2", "-1", "0.4", "nan", "1e9", "[1, 0]",
                                                     "[[1, 2], [3, 4]]", "> 0", "<i>x", "3, 3", " "}));
            QTest::keyClick(line, Qt::Key_Return);
        } else {
            auto* table = qobject_cast<QTableView*>(control);
            gesture(table ? *table->viewport() : *control);
        }
    }

    std::mt19937 random_;
    QStringList start_;
    QStringList files_;
    QList<QAction*> actions_;
    int saved_ = 0;
};

} // namespace

/// MONKEY_ACTIONS and MONKEY_SEED make a longer or another run.
class MonkeyTest : public QObject {
    Q_OBJECT

    const QString startedIn_ = QDir::currentPath();
    QTemporaryDir scratch_;

    /// Results go beside the files that are open, so those must not be in the source tree.
    QString copyOf(const std::filesystem::path& folder) const {
        const std::filesystem::path copy = scratch_.path().toStdString() / folder.filename();
        std::filesystem::copy(SOURCE_DIR / folder, copy, std::filesystem::copy_options::recursive);
        return QString::fromStdString(copy.string()) + '/';
    }

private slots:
    void initTestCase() {
        Driver::prepare();
        // What is typed into a folder's field is a relative path, and results are written there.
        QVERIFY(QDir::setCurrent(scratch_.path()));
    }
    void cleanupTestCase() { QVERIFY(QDir::setCurrent(startedIn_)); }

    void windowAgreesWithAFreshRun_data() {
        const QString samples = copyOf("datasets"), scenes = copyOf("tests/truth/scenes");
        QTest::addColumn<QStringList>("start");
        QTest::addColumn<int>("usualActions");
        QTest::newRow("files") << QStringList{} << 500;
        QTest::newRow("model") << QStringList{samples + "coin-detector.onnx",
                                              samples + "coin-photos/table-01.jpg"}
                               << 50;
        QTest::newRow("dataset") << QStringList{scenes + "results.json", scenes + "truth.json"} << 100;
    }
    void windowAgreesWithAFreshRun() {
        QFETCH(QStringList, start);
        QFETCH(int, usualActions);
        Monkey monkey(qEnvironmentVariableIntValue("MONKEY_SEED"), start);
        const int actions = qEnvironmentVariableIsSet("MONKEY_ACTIONS")
                                ? qEnvironmentVariableIntValue("MONKEY_ACTIONS")
                                : usualActions;
        for (int done = 1; done <= actions; ++done) {
            monkey.act();
            const std::string discrepancy = done % 25 == 0 ? monkey.discrepancy() : "";
            QVERIFY2(discrepancy.empty(), fmt::format("after {} actions, {}\n{}", done, discrepancy,
                                                      experimentText(monkey.user.experiment(), "/"))
                                              .c_str());
        }
        QCOMPARE(blockingCallCount(), 0);
    }
};

REGISTER_SUITE(MonkeyTest);
#include "monkey_test.moc"
