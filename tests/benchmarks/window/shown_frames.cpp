#include <fmt/format.h>

#include <QProcess>

#include "tests/benchmarks/window/measures.h"
#include "tests/benchmarks/window/scenarios.h"
#include "ui/document/inbox.h"
#include "ui/views/canvas.h"

namespace loupe::bench {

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

} // namespace loupe::bench
