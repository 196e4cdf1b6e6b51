#include <fmt/format.h>
#include <sys/resource.h>

#include <QDialog>
#include <QDir>
#include <QHeaderView>
#include <QStandardPaths>
#include <QTableView>
#include <cmath>
#include <random>

#include "tests/benchmarks/window/measures.h"
#include "tests/benchmarks/window/scenarios.h"
#include "ui/views/canvas.h"

namespace loupe::bench {
namespace {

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

} // namespace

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
    printPeakMemory();
}

} // namespace loupe::bench
