// Drives the real window with mouse and key events, while a 1 ms timer watches its event loop.
#include <fmt/format.h>
#include <unistd.h>

#include <QApplication>
#include <QProcess>

#include "tests/benchmarks/window/measures.h"
#include "tests/benchmarks/window/scenarios.h"
#include "ui/launch.h"

using namespace loupe;
using namespace loupe::bench;

namespace {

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
