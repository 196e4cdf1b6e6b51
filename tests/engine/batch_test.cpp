#include "engine/export/batch.h"

#include "tests/engine/exporting.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;
namespace fs = std::filesystem;

class BatchTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

private slots:
    void batchPairsBoxesAndOutlivesABadFile() {
        const Scratch in;
        BatchRequest request{detections(scratch_, 3, 1), {}, {{"photo", in.path("")}}, scratch_.path("out")};
        for (const char* name : {"=a.png", "f2.png", "f10.png", "f10.tif", "shared.png", "summary.png"})
            saveTensor(in.path(name), Tensor::zeros(DType::UInt8, {10, 20}));
        in.write("not a picture", "f3.png");
        in.write("x1,y1,x2,y2,score\n0,0,5,5,1\n0,0,5,5,0.5\n9,9,12,12,1\n", "=a.csv");
        in.write("0 0.5 0.5 0.5 0.25\n", "f2.txt");
        in.write("x1,y1,x2,y2\n0,0,5,oops\n", "f10.csv");
        in.write("image,x1,y1,x2,y2,score\nshared.png,0,0,5,5,1\nother.png,0,0,5,5,1\n", "all.csv");

        QStringList seen;
        const BatchSummary summary =
            runBatch(Executor(), request,
                     {.onItem = [&](Index number, Index count, const BatchItem& item, const RunResult&) {
                         seen << QString::fromStdString(
                             fmt::format("{}/{} {} {}", number, count, item.file.filename().string(),
                                         item.error.empty() ? item.values.at({"kept", "count"}) : "failed"));
                     }});
        QCOMPARE(seen.join(", "),
                 "1/7 =a.png 2, 2/7 f2.png 1, 3/7 f3.png failed, 4/7 f10.png failed, "
                 "5/7 f10.tif failed, 6/7 shared.png 1, 7/7 summary.png 0");
        QCOMPARE(namesIn(request.out).join(' '), "=a.csv f2.csv shared.csv summary-2.csv summary.csv");
        QVERIFY(textOf(summary.path).contains("\n'=a.png,ok,'=a.csv,2,"));
        QVERIFY(textOf(summary.path).contains("oops"));

        request.out = in.path("");
        QVERIFY(errorOf([&] { runBatch(Executor(), request); }).contains("holds inputs"));
    }

    void batchRaisesTheFindingsOfASingleRun() {
        const Scratch in;
        saveTensor(in.path("a.png"), Tensor::zeros(DType::UInt8, {10, 20}));
        in.write("x1,y1,x2,y2,score\n0,0,4,4,0.9\n0,0,4,2,0.8\n", "a.csv");
        const BatchSummary summary = runBatch(
            Executor(), {detections(scratch_, 3, 1), {}, {{"photo", in.path("")}}, scratch_.path("found")});
        QCOMPARE(summary.items.at(0).details.at(0).elements, std::vector<Index>{1});
        QVERIFY(textOf(summary.path).contains(",nms-on-threshold,"));
    }

    void batchTellsDamagedBoxesFromNone() {
        const Scratch in;
        saveTensor(in.path("a.png"), Tensor::zeros(DType::UInt8, {10, 20}));
        in.write(R"({"exposure": 3})", "settings.json");
        const auto errorWith = [&](const std::string& table, const char* name) {
            const fs::path path = in.write(table, name);
            const BatchSummary summary =
                runBatch(Executor(),
                         {detections(scratch_, 3, 1), {}, {{"photo", in.path("")}}, scratch_.path("told")});
            fs::remove(path);
            return QString::fromStdString(summary.items.at(0).error);
        };
        QCOMPARE(errorWith("image,x1,y1,x2,y2\nb.png,0,0,5,5\nc.png,0,0,5,5\n", "all.csv"), "");
        QVERIFY(
            errorWith("image,x1,y1,x2,y2\nb.png,0,0,5,5\na.png,0,0,5,oops\n", "all.csv").contains("oops"));
        QVERIFY(errorWith(R"([{"image_id": "a", "bbox": [0, 0, 5, 5]}, {)", "all.json").contains("all.json"));
    }
};

REGISTER_SUITE(BatchTest);
#include "batch_test.moc"
