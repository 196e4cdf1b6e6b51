// Drives the real window with mouse and key events, while a 1 ms timer watches its event loop.
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <QApplication>
#include <QDialog>
#include <QDir>
#include <QElapsedTimer>
#include <QHeaderView>
#include <QProcess>
#include <QScrollBar>
#include <QStandardPaths>
#include <QTableView>
#include <cmath>
#include <fstream>
#include <random>

#include "tests/ui/driver.h"
#include "tests/ui/sample_twins.h"
#include "ui/dataset/contact_sheet.h"
#include "ui/document/inbox.h"
#include "ui/launch.h"
#include "ui/views/canvas.h"

using namespace loupe;

namespace {

double millisecondsOf(const QElapsedTimer& timer) {
    return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

double percentile(std::vector<double> values, double share) {
    std::ranges::sort(values);
    return values.at(static_cast<std::size_t>(share * static_cast<double>(values.size() - 1)));
}

void watchGaps(const char* scenario, const std::function<void()>& act) {
    std::vector<double> gaps;
    QElapsedTimer sinceTick, whole;
    QTimer tick;
    tick.setTimerType(Qt::PreciseTimer);
    QObject::connect(&tick, &QTimer::timeout, [&] {
        gaps.push_back(millisecondsOf(sinceTick));
        sinceTick.start();
    });
    whole.start();
    sinceTick.start();
    tick.start(1);
    act();
    Driver::pause(300);
    fmt::print("{:<42} gaps: {:5.1f} ms at the 99th percentile, {:5.1f} at worst, over {:.1f} s\n", scenario,
               percentile(gaps, 0.99), percentile(gaps, 1), millisecondsOf(whole) / 1000);
}

/// Writes uniform noise in RGB.
QString writeNoise(const Driver& user, int width, int height) {
    QByteArray file = QString("P6 %1 %2 255\n").arg(width).arg(height).toUtf8();
    std::minstd_rand random;
    for (qint64 i = 0; i < qint64{width} * height * 3; ++i) file += static_cast<char>(random() >> 8);
    return user.write("noise.ppm", file);
}

/// Writes ten jittered boxes around each object.
QString writeCrowd(const Driver& user, int boxes) {
    std::mt19937 random;
    std::uniform_real_distribution<double> unit;
    std::normal_distribution<double> jitter(0, 0.08);
    const double side = 40 * std::sqrt(boxes / 10.0);
    std::string text = "x1,y1,x2,y2,score\n";
    for (int object = 0; object < boxes / 10; ++object) {
        const double x = unit(random) * side, y = unit(random) * side, size = 20 + 60 * unit(random);
        for (int i = 0; i < 10; ++i) {
            const auto near = [&](double place) { return place + size * jitter(random); };
            text += fmt::format("{:.2f},{:.2f},{:.2f},{:.2f},{:.5f}\n", near(x), near(y), near(x + size),
                                near(y + size), unit(random));
        }
    }
    return user.write("crowd.csv", QByteArray::fromStdString(text));
}

/// Pans at each of several zooms, with a move every 16 ms.
void panAround(Driver& user) {
    Canvas& canvas = user.canvas();
    for (int zoom = 0; zoom < 6; ++zoom) {
        canvas.zoomBy(1.8);
        const QPoint centre = canvas.places().back().frame.center().toPoint();
        QTest::mousePress(&canvas, Qt::LeftButton, {}, centre);
        for (int move = 0; move < 40; ++move) {
            Driver::moveMouse(
                canvas, centre + QPointF(std::sin(move / 6.0) * 120, std::cos(move / 9.0) * 90).toPoint(),
                Qt::LeftButton);
            Driver::pause(16);
        }
        QTest::mouseRelease(&canvas, Qt::LeftButton);
    }
}

/// Returns the pictures shown in a second.
double dragWithoutPause(Driver& user, const std::function<void(int move)>& edit) {
    int pictures = 0;
    const QObject scope;
    const Snapshot* last = user.window.document().runner().snapshot().get();
    QObject::connect(&user.window.presenter(), &Presenter::sceneChanged, &scope, [&] {
        const Snapshot* now = user.window.document().runner().snapshot().get();
        if (std::exchange(last, now) != now) ++pictures;
    });
    QElapsedTimer timer;
    timer.start();
    for (int move = 0; move < 150; ++move) {
        edit(move);
        Driver::pause(16);
    }
    return pictures * 1000 / millisecondsOf(timer);
}

/// Each edit must be one that has not been made before, or the cache would answer it.
void timeEdits(const char* scenario, Driver& user, const std::function<void(int move)>& edit) {
    std::vector<double> times;
    for (int i = 0; i < 15; ++i) {
        Driver::pause(700);
        QElapsedTimer timer;
        timer.start();
        edit(200 + i);
        Driver::waitFor([&] { return user.window.presenter().isCurrent(); }, "the picture");
        user.canvas().repaint();
        times.push_back(millisecondsOf(timer));
    }
    fmt::print("{:<42} edit to picture: {:.0f} ms (median), {:.1f} pictures a second in a drag\n", scenario,
               percentile(times, 0.5), dragWithoutPause(user, edit));
}

void addWeightedDilation(Driver& user, int size) {
    user.add("dilation2d");
    user.choose("port.filter", "Paraboloid");
    user.settle();
    user.type("value.filter", QString::number(size));
}

void paintTap(Driver& user, int turn) {
    user.type("brush", QString::number(turn / 8.0));
    QTest::mouseClick(&user.find<QWidget>("filterGrid"), Qt::LeftButton, {}, {4, 4});
}

void largeImage() {
    Driver user;
    const QString photo = writeNoise(user, 7680, 4320);
    watchGaps("load an 8K image", [&] { user.drop({photo}); });
    watchGaps("pan over it", [&] { panAround(user); });
}

void filterSize() {
    Driver user;
    user.drop({writeNoise(user, 3840, 2160)});
    user.add("dilation2d");
    watchGaps("drag a filter's size on 4K", [&] {
        dragWithoutPause(user, [&](int move) { user.dragSlider("value.filter", move / 150.0); });
        user.releaseSlider("value.filter");
        user.settle();
    });

    user.choose("port.filter", "Paraboloid");
    Driver::pause(400);
    Runner& runner = user.window.document().runner();
    if (!runner.isBusy()) fail("the dilation was over before it could be cancelled");
    QElapsedTimer timer;
    timer.start();
    user.click("cancel");
    // The next run, which is all in the cache, cannot start until the worker has let go of this one.
    user.trigger("undo");
    Driver::waitFor([&] { return runner.isCurrent(); }, "the worker");
    fmt::print("{:<42} {:.0f} ms\n", "cancel a 31×31 weighted dilation of 4K", millisecondsOf(timer));
}

void quitting() {
    auto user = std::make_unique<Driver>();
    user->drop({writeNoise(*user, 3840, 2160)});
    addWeightedDilation(*user, 61);
    Driver::pause(400);
    if (!user->window.document().runner().isBusy()) fail("the dilation was over before the window closed");
    QElapsedTimer timer;
    timer.start();
    user.reset();
    fmt::print("{:<42} {:.0f} ms\n", "quit in a 61×61 weighted dilation of 4K", millisecondsOf(timer));
}

void manyBoxes() {
    Driver user;
    user.drop({writeCrowd(user, 100'000)});
    Driver::pause(2000);
    watchGaps("pan over 100,000 boxes", [&] { panAround(user); });
}

double residentMebibytes() {
    double pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20);
}

void nudges() {
    constexpr int rounds = 5, nudgesInRound = 14;
    for (const int boxes : {100'000, 1'000'000}) {
        Driver user;
        user.drop({writeCrowd(user, boxes)});
        user.window.presenter().setPick({0});
        user.settle();
        user.click("editBoxes");
        user.canvas().setFocus();
        user.press(Qt::Key_Up);
        // `press` would also wait for the Why, which runs the NMS many times.
        const auto tap = [&](Qt::Key key) { QTest::keyClick(user.window.windowHandle(), key); };
        const QDir copies(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/recovery");
        std::vector<double> seconds, memory, cached;
        for (int round = 0; round < rounds; ++round) {
            for (int nudge = 0; nudge < nudgesInRound; ++nudge) {
                tap(nudge % 2 ? Qt::Key_Right : Qt::Key_Down);
                Driver::waitFor([&] { return user.window.presenter().isCurrent(); }, "the picture");
            }
            Driver::pause(3000);
            const QDateTime edited = QDateTime::currentDateTime();
            tap(Qt::Key_Left);
            const auto isNew = [&](const QFileInfo& copy) { return copy.lastModified() > edited; };
            Driver::waitFor(
                [&] { return std::ranges::any_of(copies.entryInfoList({"*.json"}, QDir::Files), isNew); },
                "the recovery copy");
            seconds.push_back(static_cast<double>(edited.msecsTo(QDateTime::currentDateTime())) / 1000);
            memory.push_back(residentMebibytes());
            cached.push_back(static_cast<double>(user.window.document().session().results().bytes()) /
                             (1 << 20));
        }
        fmt::print(
            "nudge one of {} boxes: copied after {:.1f} s; MiB after each {} nudges: {:.0f}, of which cached "
            "{:.0f}\n",
            boxes, percentile(seconds, 0.5), nudgesInRound + 1, fmt::join(memory, ", "),
            fmt::join(cached, ", "));
    }
}

void longTable() {
    Driver user;
    std::vector<double> values(1'000'000);
    std::ranges::generate(values, std::minstd_rand());
    user.drop({user.writeArray({1000, 1000}, values)});
    watchGaps("sort a million rows", [&] {
        user.click("asList");
        user.settle();
        QHeaderView& header = *user.find<QTableView>("table").horizontalHeader();
        QTest::mouseClick(header.viewport(), Qt::LeftButton, {}, {header.sectionViewportPosition(2) + 40, 8});
        user.settle();
    });
}

void coins() {
    Driver user;
    user.drop({SOURCE_DIR "/datasets/coins.loupe.json"});
    Driver::waitFor([&] { return user.window.document().runner().devices().has_value(); }, "the devices");
    watchGaps("build OpenCL programs", [&] {
        user.choose("backend", "OpenCL");
        user.settle();
    });
    for (const char* name : {"report.html", "report.pdf"}) {
        user.trigger("exportReport");
        user.click("exportNow");
        watchGaps(
            name == std::string_view("report.pdf") ? "export a PDF report" : "export an HTML report", [&] {
                user.answerFileDialog(user.pathOf(name));
                Driver::waitFor([&] { return QFile::exists(user.pathOf(name)) && !user.visible<QDialog>(); },
                                "the report");
            });
    }
    Driver::pause(3000);
    const auto used = [] {
        rusage usage{};
        getrusage(RUSAGE_SELF, &usage);
        return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1'000'000 + usage.ru_utime.tv_usec +
               usage.ru_stime.tv_usec;
    };
    const auto before = used();
    Driver::pause(3000);
    fmt::print("{:<42} {:.1f} ms of CPU time in 3 s\n", "idle", static_cast<double>(used() - before) / 1000);
}

void liveEdits() {
    Driver user;
    user.drop({writeNoise(user, 1920, 1080)});
    addWeightedDilation(user, 5);
    user.showView("gradient");
    user.click("paintFilter");
    timeEdits("HD 5×5 dilation with gradients", user, [&](int move) { paintTap(user, move); });

    fmt::print("{:<42} MiB resident after each 200:", "1,000 edits of it");
    for (int edit = 1; edit <= 1000; ++edit) {
        paintTap(user, 1000 + edit);
        Driver::waitFor([&] { return user.window.document().runner().isCurrent(); }, "the run");
        if (edit % 200 == 0) fmt::print(" {:.0f}", residentMebibytes());
    }
    fmt::print("\n");
}

void liveThreshold() {
    Driver user;
    user.drop({writeCrowd(user, 25'000)});
    timeEdits("a threshold over 25,000 boxes", user,
              [&](int move) { user.type("iou_threshold", QString::number(0.3 + move / 1000.0)); });
}

QString pathIn(const char* variable, const char* sample) {
    return qEnvironmentVariable(variable, QString(SOURCE_DIR "/datasets/") + sample);
}

void detector() {
    Driver user;
    QElapsedTimer timer;
    watchGaps("open a model and a photo", [&] {
        timer.start();
        user.window.importer().open(
            QStringList{pathIn("BENCH_MODEL", "coin-detector.onnx"), pathIn("BENCH_PHOTO", "coins.png")}, {});
        user.find<QWidget>("scoreGate");
        Driver::waitFor([&] { return user.window.presenter().isCurrent(); }, "the boxes");
        fmt::print("{:<42} {:.0f} ms\n", "drop to boxes", millisecondsOf(timer));
    });
    user.settle();
    timeEdits("a detector's score threshold", user, [&](int move) {
        user.type("scoreGate", QString::number(0.1 + move / 1000.0));
        const auto& reports = user.window.document().runner().snapshot()->result.reports;
        if (move > 0 && move != 200 && !reports.at("network").cached) fail("a threshold reran the network");
    });
}

void largeModel() {
    Driver user;
    const QString path = user.pathOf("large.onnx");
    writeLargeDetector(path.toStdString());
    watchGaps("open a 250 MB model", [&] {
        user.drop({path, SOURCE_DIR "/datasets/coins.png"});
        user.find<QWidget>("scoreGate");
        Driver::pause(2000);
    });
}

/// Links the sample's photos under 5,000 names, and returns their folder, which has their labels too.
QString writeLargeDataset(const Driver& user) {
    const std::filesystem::path samples = SOURCE_DIR "/datasets/coin-photos",
                                folder = user.pathOf("photos").toStdString();
    const evaluation::Truth truth = evaluation::loadTruth({samples / "labels.json"});
    std::filesystem::create_directory(folder);
    std::string labels = "image,x1,y1,x2,y2,class\n";
    for (std::size_t i = 0; i < 5000; ++i) {
        std::filesystem::create_symlink(samples / truth.nameOf(i % truth.size()).fileName,
                                        folder / fmt::format("{}.jpg", i));
        for (const evaluation::Object& object : truth.objectsOf(i % truth.size(), std::nullopt))
            labels += fmt::format("{}.jpg,{},coin\n", i, fmt::join(object.rect.corners(), ","));
    }
    user.write("photos/labels.csv", QByteArray::fromStdString(labels));
    return user.pathOf("photos");
}

void largeDataset() {
    Driver user;
    const QString photos = writeLargeDataset(user);
    user.drop({SOURCE_DIR "/datasets/coin-detector.loupe.json"});
    DatasetScorer& scorer = user.window.scorer();
    watchGaps("score 5,000 photos", [&] {
        user.drop({photos});
        while (scorer.isBusy()) Driver::pause(100);
    });
    std::vector<double> times;
    watchGaps("move a threshold over them", [&] {
        for (int move = 0; move < 7; ++move) {
            QElapsedTimer timer;
            timer.start();
            user.type("overlapOfDataset", QString::number(0.3 + move / 20.0));
            user.settleDataset();
            times.push_back(millisecondsOf(timer));
            if (scorer.evaluation()->networkRuns > 0) fail("a threshold reran the network");
        }
    });
    fmt::print("{:<42} {:.0f} ms (median)\n", "from that edit to the new score", percentile(times, 0.5));
    QScrollBar& bar = *user.find<ContactSheet>().verticalScrollBar();
    watchGaps("scroll through their misses", [&] {
        for (int move = 0; move < 200; ++move) {
            bar.setValue(40 * move);
            Driver::pause(16);
        }
    });
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print("{:<42} {} MiB resident at the peak\n", "all of that", usage.ru_maxrss >> 10);
}

/// Opens 300 steps on a 4K image, looks at three of them and changes one.
void longChain() {
    Driver user;
    Experiment chain;
    chain.inputs = {{"s0", {writeNoise(user, 3840, 2160).toStdString()}},
                    {"one", {.literal = Tensor::scalar(DType::Float32, 1)}}};
    for (int i = 1; i <= 300; ++i)
        chain.steps.push_back(
            {fmt::format("s{}", i), "add", {{"x", {fmt::format("s{}", i - 1)}}, {"y", {"one"}}}});
    watchGaps("open 300 steps on a 4K image", [&] {
        user.window.document().reset(chain, {});
        user.settle();
    });
    watchGaps("look at three of them, and change one", [&] {
        for (const char* name : {"s10", "s150", "s290"}) {
            user.clickCard(name);
            user.settle();
        }
        user.type("value.y", "2");
        user.settle();
    });
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print("{:<42} {} MiB resident at the peak\n", "all of that", usage.ru_maxrss >> 10);
}

/// Starts this program again as the real one is started, and leaves it at its first frame.
void startUp() {
    std::vector<double> times;
    for (int i = 0; i < 5; ++i) {
        QElapsedTimer timer;
        timer.start();
        QProcess::execute(QCoreApplication::applicationFilePath(), {"--first-frame"});
        times.push_back(millisecondsOf(timer));
    }
    fmt::print("{:<42} {:.0f} ms (median)\n", "start to first frame", percentile(times, 0.5));
}

/// A script shows an HD image for each line that it reads, with the line's number in its first value.
void shownFrames() {
    Driver user;
    const QTemporaryDir folder;
    qputenv("TENSORLOUPE_INBOX", folder.path().toUtf8());
    Inbox inbox(user.window.document(), true);
    QProcess script;
    script.setWorkingDirectory(SOURCE_DIR "/app/python");
    script.start("/usr/bin/python3", {"-B", "-c", R"(import sys, time, numpy, tensorloupe
frame, times = numpy.random.default_rng(0).integers(0, 256, (1080, 1920, 3), numpy.uint8), []
for line in sys.stdin:
    frame[0, 0, 0], start = int(line), time.perf_counter()
    tensorloupe.show(frame, "frame")
    times.append(time.perf_counter() - start)
print(f"{numpy.median(times) * 1000:.1f}", end=""))"});
    const auto send = [&](int frame) { script.write(QByteArray::number(frame) + '\n'); };
    const auto awaitPicture = [&](int frame) {
        Driver::waitFor(
            [&] {
                const Tensor* shown = user.window.document().runner().known().find({"frame"});
                return shown && shown->number(0) == frame && user.window.presenter().isCurrent();
            },
            "the frame");
        user.canvas().repaint();
    };
    std::vector<double> times;
    for (int frame = 0; frame < 21; ++frame) {
        QElapsedTimer timer;
        timer.start();
        send(frame);
        awaitPicture(frame);
        times.push_back(millisecondsOf(timer));
        Driver::pause(300);
    }
    fmt::print("{:<42} {:.0f} ms (median)\n", "from show to the HD picture", percentile(times, 0.5));
    int pictures = 0;
    QObject::connect(&user.window.presenter(), &Presenter::sceneChanged, &script, [&] { ++pictures; });
    watchGaps("show 200 frames at 30 a second", [&] {
        for (int frame = 50; frame < 250; ++frame) {
            send(frame);
            Driver::pause(33);
        }
        awaitPicture(249);
    });
    script.closeWriteChannel();
    script.waitForFinished();
    fmt::print("{:<42} {} pictures, and {} ms in each call (median)\n", "of those", pictures,
               script.readAllStandardOutput().toStdString());
}

class FirstFrame : public QObject {
    bool eventFilter(QObject*, QEvent* event) override {
        if (event->type() == QEvent::Paint) QTimer::singleShot(0, [] { _exit(0); });
        return false;
    }
};

} // namespace

int main(int count, char** arguments) {
    const Words chosen(arguments + 1, arguments + count);
    if (chosen == Words{"--first-frame"}) {
        qAddPreRoutine([] { qApp->installEventFilter(new FirstFrame); });
        return showWindow({}, {}, false);
    }
    const QTemporaryDir coldCache;
    qputenv("XDG_CACHE_HOME", coldCache.path().toUtf8());
    const QApplication application(count, arguments);
    Driver::prepare();
    setvbuf(stdout, nullptr, _IOLBF, 0);
    if (chosen.empty())
        fmt::print("Platform {}, {} threads.\n", QApplication::platformName().toStdString(),
                   std::thread::hardware_concurrency());
    const std::pair<const char*, void (*)()> scenarios[]{
        {"start", startUp},        {"8k", largeImage},           {"filter", filterSize},
        {"quit", quitting},        {"boxes", manyBoxes},         {"table", longTable},
        {"coins", coins},          {"threshold", liveThreshold}, {"edits", liveEdits},
        {"chain", longChain},      {"detector", detector},       {"large-model", largeModel},
        {"dataset", largeDataset}, {"show", shownFrames},        {"nudges", nudges}};
    try {
        for (const auto& [name, run] : scenarios) {
            // Each scenario runs in a process of its own, so that none inherits another's memory.
            if (chosen.empty() && QProcess::execute(QApplication::applicationFilePath(), {name}) != 0)
                return 1;
            if (std::ranges::count(chosen, name) > 0) run();
        }
    } catch (const Error& error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    }
}
