#include "tests/benchmarks/window/measures.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

#include "ui/views/canvas.h"

namespace loupe::bench {

double millisecondsOf(const QElapsedTimer& timer) {
    return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

double percentile(std::vector<double> values, double share) {
    std::ranges::sort(values);
    return values.at(static_cast<std::size_t>(share * static_cast<double>(values.size() - 1)));
}

double residentMebibytes() {
    double pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20);
}

void printPeakMemory() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print("{:<42} {} MiB resident at the peak\n", "all of that", usage.ru_maxrss >> 10);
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

} // namespace loupe::bench
