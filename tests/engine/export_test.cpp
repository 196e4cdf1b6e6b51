#include <sys/resource.h>

#include <csignal>
#include <random>

#include "engine/export/bundle.h"
#include "engine/export/open_experiment.h"
#include "engine/io/loader/load_file.h"
#include "engine/io/write_file.h"
#include "tests/engine/exporting.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;
namespace fs = std::filesystem;

namespace {

Tensor randomTensor(DType dtype, const Shape& shape, std::mt19937_64& random) {
    if (dtype == DType::String) {
        Words pool = awkwardTexts, strings;
        pool.insert(pool.end(), {"", " padded ", "\ttab", "\r\n", "12", "# tensor int8 [1]"});
        for (Index i = 0; i < elementCount(shape); ++i) strings.push_back(pool[random() % pool.size()]);
        return Tensor::ofStrings(shape, strings);
    }
    const Buffer bytes = allocateFor(dtype, shape);
    for (std::size_t i = 0; i < bytes.bytes(); ++i) {
        // Runs of equal bytes make zeros, extremes and NaN.
        const std::uint8_t special[] = {0, 0xFF, 0x7F, 0x80};
        const auto byte = random() % 2 == 0 ? special[random() % 4] : static_cast<std::uint8_t>(random());
        bytes.as<std::uint8_t>()[i] = dtype == DType::Bool ? byte % 2 : byte;
    }
    return {dtype, shape, bytes};
}

} // namespace

class ExportTest : public QObject {
    Q_OBJECT

    fs::path exported(const Experiment& experiment, const char* subject, const char* name,
                      const char* kind = "") const {
        exportData(Executor(), experiment, {}, {Reference::parse(subject), scratch_.path(name), kind});
        return scratch_.path(name);
    }

    Scratch scratch_;

private slots:
    void tensorsLoadBackEqual() {
        std::mt19937_64 random(7);
        for (const DTypeInfo& info : allDTypes) {
            for (const Shape& shape : std::vector<Shape>{{}, {0}, {3, 0, 2}, {9}, {7, 6}, {1, 3, 4, 2}}) {
                const Tensor tensor = randomTensor(info.dtype, shape, random);
                for (const char* name : {"t.npy", "t.csv", "t.json"}) {
                    fs::remove(scratch_.path(name));
                    saveTensor(scratch_.path(name), tensor);
                    QCOMPARE(name + outcomeOf(scratch_.path(name)), name + described(tensor));
                }
            }
        }
    }

    void imagesKeepTheirDepth() {
        std::mt19937_64 random(8);
        for (const DTypeInfo& info : allDTypes) {
            const bool widened = isNarrowFloat(info.dtype) && info.dtype != DType::Float16;
            if (info.dtype == DType::Bool || info.dtype == DType::String) continue;
            for (const Index channels : {1, 2, 3, 4, 5}) {
                const Tensor image = randomTensor(info.dtype, {5, 7, channels}, random);
                saveTensor(scratch_.path("i.tif"), image);
                QCOMPARE(
                    outcomeOf(scratch_.path("i.tif")),
                    widened ? "float32" + described(image).mid(std::ssize(info.name)) : described(image));
                const QString error = errorOf([&] { saveTensor(scratch_.path("i.png"), image); });
                if ((info.dtype == DType::UInt8 || info.dtype == DType::UInt16) && channels < 5) {
                    QCOMPARE(outcomeOf(scratch_.path("i.png")), described(image));
                } else {
                    QVERIFY2(error.contains("export it as .tif"), qPrintable(error));
                }
            }
        }
        saveTensor(scratch_.path("mask.png"), Tensor::ofNumbers(DType::Bool, {1, 2}, {1, 0}));
        QCOMPARE(outcomeOf(scratch_.path("mask.png")), "uint8 1×2×1: 255 0");
    }

    void tensorCsvSurvivesASpreadsheet() {
        const auto read = [&](std::string_view text) { return outcomeOf(scratch_.write(text)); };
        QCOMPARE(read("\xEF\xBB\xBF# tensor float16 [2 2];\r\n0,5;1\r\n\r\n-2;nan\r\n"),
                 "float16 2×2: 0.5 1 -2 nan");
        QCOMPARE(read("\"# tensor string [2]\",\n'=a,\nb,\n"), "string 2: =a b");
        QVERIFY(read("# tensor int8 [3]\n1\n2\n").contains("it has 2 rows"));
        QVERIFY(read("# tensor int8 [2 2]\n1,2\n3\n").contains("line 3 has 1 field"));
        QVERIFY(read("# tensor int8 [1]\n300\n").contains("int8 cannot hold 300"));
        QVERIFY(read("# tensor string [1]\n\"open\n").contains("never closed"));
        QVERIFY(read("# tensor int8 [99999 99999]\n1\n").contains("limit"));
    }

    void boxesLoadBackEqual() {
        for (const int count : {0, 1, 60}) {
            const Experiment experiment = detections(scratch_, count, count);
            const LoadedFile original = loadFile(experiment.inputs[1].source.file, {});
            for (const auto& [name, kind] :
                 {std::pair{"b.csv", ""}, {"b.json", "boxes"}, {"b.json", "coco"}}) {
                for (const char* subject : {"raw", "kept"}) {
                    const LoadedFile again = loadFile(exported(experiment, subject, name, kind), {});
                    QCOMPARE(described(again), described(original));
                    QVERIFY2(again.classNames == original.classNames, kind);
                }
            }
            const Settings yolo = optionsIn(count == 0 ? "format=yolo" : "size=[640,480]");
            QCOMPARE(outcomeOf(exported(experiment, "raw", "b.txt"), yolo), described(original));
            QCOMPARE(outcomeOf(exported(experiment, "kept", "b.txt"), yolo),
                     outcomeOf(exported(experiment, "kept.boxes", "b.csv", "boxes")));
        }
    }

    void yoloLabelsAreWhatATrainerTakes() {
        const Experiment experiment{
            .inputs = {{"raw",
                        {scratch_.write("x1,y1,x2,y2,score,class\n-4,2,4,6,0.5,3\n9,9,12,12,0.25,1\n",
                                        "spilling.csv")}}}};
        exportData(Executor(), experiment, {},
                   {{"raw"}, scratch_.path("labels.txt"), "yolo-labels", {{8, 8}}});
        QCOMPARE(readWholeFile(scratch_.path("labels.txt")), "3 0.25 0.5 0.5 0.5\n");
    }

    void boxTableGivesFatesAndGuardsFormulas() {
        Pipeline p;
        p.experiment.inputs = {
            {"raw", {scratch_.write("x1,y1,x2,y2,score,class\n0,0,10,10,0.5,=cmd\n0,0,10,8,0.9,=cmd\n")}}};
        p.step("kept", "nms", {{"boxes", "raw.boxes"}, {"scores", "raw.scores"}, {"classes", "raw.classes"}});
        QCOMPARE(textOf(exported(p.experiment, "kept", "k.csv")),
                 "index,x1,y1,x2,y2,score,class_id,class_name,fate,suppressor,iou\n"
                 "0,0,0,10,10,0.5,0,'=cmd,suppressed,1,0.8\n1,0,0,10,8,0.9,0,'=cmd,kept,-1,0\n");
        QCOMPARE(outcomeOf(exported(p.experiment, "kept", "k.csv", "tensor")), "int64 1: 1");
        QVERIFY(textOf(exported(p.experiment, "kept", "k.json", "coco"))
                    .contains(R"("fate": "suppressed", "suppressor": 1)"));
        QVERIFY(errorOf([&] { exported(p.experiment, "kept", "k.txt"); }).contains("--size"));
        QVERIFY(errorOf([&] { exported(p.experiment, "kept.count", "k.csv", "boxes"); }).contains("N×4"));
    }

    void normalisedBoxesReachTheImageOnlyWhereTheFormatNeedsIt() {
        Experiment experiment = detections(scratch_, 1, 0);
        scratch_.write("3 0.5 0.5 0.5 0.25\n", "raw");
        QCOMPARE(outcomeOf(exported(experiment, "raw", "n.csv")), "0.25 0.375 0.75 0.625 1 3");
        QCOMPARE(textOf(exported(experiment, "raw", "n.txt")), "3 0.5 0.5 0.5 0.25\n");
        QCOMPARE(outcomeOf(exported(experiment, "raw", "n.json", "coco")), "160 180 480 300 1 3");
        experiment.steps[0].attrs = {{"coordinate_scale", 640.0}, {"coordinate_scale_y", 480.0}};
        QCOMPARE(outcomeOf(exported(experiment, "kept", "n.json", "coco")), "160 180 480 300 1 3");
        experiment.inputs[1].source.letterbox = Letterbox{0.5, 0, 40};
        QCOMPARE(outcomeOf(exported(experiment, "raw", "n.json", "coco")), "160 160 480 320 1 3");
    }

    void aSaveGoesThroughALink() {
        const Scratch folder;
        fs::create_symlink("run7.txt", folder.path("latest"));
        for (const char* text : {"made", "replaced"}) {
            writeFileAtomically(folder.path("latest"), {text});
            QVERIFY(fs::is_symlink(folder.path("latest")));
            QCOMPARE(textOf(folder.path("run7.txt")), text);
        }
        fs::create_symlink("loop", folder.path("loop"));
        QVERIFY(errorOf([&] { writeFileAtomically(folder.path("loop"), {"x"}); }).contains("symbolic links"));
    }

    void fullDiskOrCancelLeavesTheEarlierFile() {
        const Scratch folder;
        const Experiment coins = loadExperiment(samples / "coins.loupe.json");
        const QStringList names{"a.csv", "a.json", "a.npy", "a.png", "a.tif", "a.zip"};
        for (const QString& name : names) {
            const fs::path path = folder.write("earlier", name.toStdString());
            const auto save = [&](const JobControl& control) {
                if (name == "a.zip") return void(exportBundle(Executor(), coins, {}, path, control));
                exportData(Executor(), coins, {}, {{"photo", ""}, path, "tensor"}, control);
            };
            rlimit usual{};
            getrlimit(RLIMIT_FSIZE, &usual);
            const rlimit small{4096, usual.rlim_max};
            std::signal(SIGXFSZ, SIG_IGN);
            setrlimit(RLIMIT_FSIZE, &small);
            const QString error = errorOf([&] { save({}); });
            setrlimit(RLIMIT_FSIZE, &usual);
            QCOMPARE(error, QString("cannot write %1: File too large").arg(path.c_str()));

            std::stop_source stop;
            // A .npy is written at once, with no progress to report.
            if (name == "a.npy") stop.request_stop();
            const JobControl control{stop.get_token(), [&](double) { stop.request_stop(); }};
            QVERIFY_THROWS_EXCEPTION(Cancelled, save(control));
            QCOMPARE(textOf(path), "earlier");
        }
        QCOMPARE(namesIn(folder.path("")), names);
    }
};

REGISTER_SUITE(ExportTest);
#include "export_test.moc"
