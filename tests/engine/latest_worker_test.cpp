#include "engine/runtime/latest_worker.h"

#include <QTest>
#include <future>
#include <latch>

#include "kernels/error.h"
#include "tests/suite.h"

using namespace loupe;
using namespace std::chrono_literals;

class LatestWorkerTest : public QObject {
    Q_OBJECT

    /// Returns once a job is running that ends only by being stopped.
    static void startEndlessJob(LatestWorker& worker, std::atomic<bool>& stopped) {
        const auto started = std::make_shared<std::latch>(1);
        worker.submit([started, &stopped](const std::stop_token& stop) {
            started->count_down();
            while (!stop.stop_requested()) std::this_thread::sleep_for(1ms);
            stopped = true;
            throw Cancelled{};
        });
        started->wait();
    }

private slots:
    void onlyTheNewestWaitsAndAShortJobFinishes() {
        std::latch started(1), release(1), finished(1);
        std::vector<int> ran;
        LatestWorker worker(std::make_shared<WorkerPool>(), 1h);
        worker.submit([&](const std::stop_token& stop) {
            started.count_down();
            release.wait();
            ran.push_back(stop.stop_requested() ? -1 : 0);
        });
        started.wait();
        for (int job = 1; job <= 3; ++job) {
            worker.submit([&, job](const std::stop_token&) {
                ran.push_back(job);
                finished.count_down();
            });
        }
        release.count_down();
        finished.wait();
        QCOMPARE(ran, (std::vector{0, 3}));
    }

    void aLongJobIsStoppedOnlyForANewerOne() {
        std::atomic<bool> stopped = false;
        std::promise<bool> newerWasStopped;
        LatestWorker worker(std::make_shared<WorkerPool>(), 1ms);
        startEndlessJob(worker, stopped);
        std::this_thread::sleep_for(30ms);
        QVERIFY(!stopped);
        worker.submit([&](const std::stop_token& stop) { newerWasStopped.set_value(stop.stop_requested()); });
        QVERIFY(!newerWasStopped.get_future().get());
        QVERIFY(stopped);
    }

    void cancelAndDestructionStopTheJobAndDropTheNext() {
        for (const bool cancels : {true, false}) {
            std::atomic<bool> stopped = false;
            std::atomic<bool> nextRan = false;
            {
                LatestWorker worker(std::make_shared<WorkerPool>(), 1h);
                startEndlessJob(worker, stopped);
                worker.submit([&](const std::stop_token&) { nextRan = true; });
                if (cancels) worker.cancel();
                while (cancels && !stopped) std::this_thread::yield();
            }
            QVERIFY(stopped && !nextRan);
        }
    }
};

REGISTER_SUITE(LatestWorkerTest);
#include "latest_worker_test.moc"
