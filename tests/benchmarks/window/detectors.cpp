#include <fmt/format.h>

#include <QScrollBar>

#include "tests/benchmarks/window/measures.h"
#include "tests/benchmarks/window/scenarios.h"
#include "tests/ui/sample_twins.h"
#include "ui/dataset/contact_sheet.h"

namespace loupe::bench {
namespace {

QString pathIn(const char* variable, const char* sample) {
    return qEnvironmentVariable(variable, QString(SOURCE_DIR "/datasets/") + sample);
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

} // namespace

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
    printPeakMemory();
}

} // namespace loupe::bench
