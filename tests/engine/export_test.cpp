#include <sys/resource.h>

#include <QProcess>
#include <QRegularExpression>
#include <csignal>
#include <random>

#include "engine/analysis/expectations.h"
#include "engine/export/batch.h"
#include "engine/export/bundle.h"
#include "engine/export/script.h"
#include "engine/graph/pins.h"
#include "engine/io/npy.h"
#include "engine/io/zip_archive.h"
#include "tests/engine/pipeline.h"
#include "tests/io/scratch.h"

using namespace loupe;
using namespace loupe::testing;
namespace fs = std::filesystem;

namespace {

const fs::path samples = SOURCE_DIR "/datasets";

const Words awkwardTexts{"=SUM(A1)", "'=x",        "''+1", "-dog",   "@cat",   "a,b",  "say \"hi\"",
                         "x;=1+1",   "two\nlines", "#1",   "Straße", "'plain", "007x", "<b>&"};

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

QString textOf(const fs::path& path) {
    return QString::fromStdString(readWholeFile(path));
}

QStringList namesIn(const fs::path& folder) {
    return QDir(folder.c_str()).entryList(QDir::AllEntries | QDir::Hidden | QDir::NoDotAndDotDot, QDir::Name);
}

/// The failures of its `expect` block.
QString verdictOn(const Experiment& experiment, const std::string& backend) {
    const RunResult result = sharedExecutor().run({experiment, {backend}, expectedReferences(experiment)});
    std::string failures;
    for (const Expectation& expectation : experiment.expectations)
        failures += checkExpectation(expectation, result);
    return QString::fromStdString(failures);
}

} // namespace

class ExportTest : public QObject {
    Q_OBJECT

    /// A photo of 640×480, and boxes with awkward class names, through an nms step.
    Experiment detections(int count, unsigned seed) const {
        std::mt19937 random(seed);
        const auto number = [&](float highest) {
            return static_cast<float>(random() % 100000) / 100000 * highest;
        };
        std::string text = "[";
        for (int i = 0; i < count; ++i) {
            const float x = i == 0 ? 0 : number(100), y = number(100);
            text += fmt::format(R"({}{{"x1": {}, "y1": {}, "x2": {}, "y2": {}, "score": {}, "class": {}}})",
                                i == 0 ? "" : ",", x, y, x + 50 + number(400), y + 50 + number(300),
                                number(1), jsonString(awkwardTexts[i % awkwardTexts.size()]));
        }
        saveTensor(scratch_.path("photo.png"), Tensor::zeros(DType::UInt8, {480, 640}));
        Pipeline p;
        p.experiment.inputs = {
            {"photo", {scratch_.path("photo.png")}},
            {"raw", {scratch_.write(count == 0 ? "x1,y1,x2,y2,score\n" : text + ']', "raw")}}};
        return p.step("kept", "nms", {{"boxes", "raw.boxes"}, {"scores", "raw.scores"}}).experiment;
    }

    fs::path exported(const Experiment& experiment, const char* subject, const char* name,
                      const char* kind = "") const {
        exportData(experiment, {}, {Reference::parse(subject), scratch_.path(name), kind});
        return scratch_.path(name);
    }

    Scratch scratch_;

private slots:
    void initTestCase() { qputenv("XDG_DATA_HOME", scratch_.path("data").c_str()); }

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
            const Experiment experiment = detections(count, count);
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
        Experiment experiment = detections(1, 0);
        scratch_.write("3 0.5 0.5 0.5 0.25\n", "raw");
        QCOMPARE(outcomeOf(exported(experiment, "raw", "n.csv")), "0.25 0.375 0.75 0.625 1 3");
        QCOMPARE(textOf(exported(experiment, "raw", "n.txt")), "3 0.5 0.5 0.5 0.25\n");
        QCOMPARE(outcomeOf(exported(experiment, "raw", "n.json", "coco")), "160 180 480 300 1 3");
        experiment.inputs[1].source.annotations["letterbox"] = "[0.5, 0, 40]";
        QCOMPARE(outcomeOf(exported(experiment, "raw", "n.json", "coco")), "160 160 480 320 1 3");
    }

    void fullDiskOrCancelLeavesTheEarlierFile() {
        const Scratch folder;
        const Experiment coins = loadExperiment(samples / "coins.loupe.json");
        const QStringList names{"a.csv", "a.json", "a.npy", "a.png", "a.tif", "a.zip"};
        for (const QString& name : names) {
            const fs::path path = folder.write("earlier", name.toStdString());
            const auto save = [&](const ExportControl& control) {
                if (name == "a.zip") return void(exportBundle(coins, {}, path, control));
                exportData(coins, {}, {{"photo", ""}, path, "tensor"}, control);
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
            const ExportControl control{stop.get_token(), [&](double) { stop.request_stop(); }};
            QVERIFY_THROWS_EXCEPTION(Cancelled, save(control));
            QCOMPARE(textOf(path), "earlier");
        }
        QCOMPARE(namesIn(folder.path("")), names);
    }

    void bundleRunsWithoutItsOriginals() {
        Experiment experiment = loadExperiment(samples / "coins.loupe.json");
        const Scratch folder;
        for (int i = 0; i < 2; ++i) {
            fs::create_directory(folder.path(std::to_string(i)));
            const fs::path copy = folder.path(std::to_string(i)) / "same\\name\n";
            fs::copy_file(experiment.inputs[i].source.file, copy);
            experiment.inputs[i].source.file = copy;
        }
        experiment.steps.push_back({"/etc/x", "cast", {{"x", {"x", ""}}}, {{"to", "bfloat16"}}});
        experiment.steps.push_back({"broken", "cast", {{"x", {"x", ""}}}});
        const Words notes = exportBundle(experiment, {}, scratch_.path("b.zip"));
        QVERIFY(notes.size() == 1 && notes[0].starts_with("broken failed"));
        fs::remove_all(folder.path(""));

        QVERIFY(isExperimentFile(scratch_.path("b.zip")));
        Experiment opened = loadExperiment(scratch_.path("b.zip"));
        QCOMPARE(opened.annotations, experiment.annotations);
        QCOMPARE(opened.expectations.size(), experiment.steps.size());
        QCOMPARE(verdictOn(opened, "reference"), "");
        // A file that was changed since is unpacked again.
        saveNpy(opened.expectations[1].answer.file, Tensor());
        QVERIFY(!verdictOn(opened, "cpu").isEmpty());
        QCOMPARE(verdictOn(loadExperiment(scratch_.path("b.zip")), "cpu"), "");
        QVERIFY(!isExperimentFile(sample("two.npz")));
    }

    void bundleCarriesWhatPinsRead() {
        const Scratch folder;
        Experiment experiment;
        for (const char* name : {"pinned.npy", "gone.npy", "now.npy"}) {
            saveNpy(folder.path(name), Tensor::zeros(DType::UInt8, {std::ssize(std::string(name))}));
            experiment.inputs = {{"x", {folder.path(name)}}};
            addPin(experiment, name, "{\"with\": " + jsonString(folder.path("pinned.npy").string()) + '}');
        }
        fs::remove(folder.path("gone.npy"));
        const Words notes = exportBundle(experiment, {}, scratch_.path("pins.zip"));
        QVERIFY(notes.size() == 1 && notes[0].find("gone.npy") != std::string::npos);

        const auto pinnedFile = [&](const fs::path& bundle, int pin) {
            return pinsOf(loadExperiment(bundle)).at(pin).experiment.inputs[0].source.file;
        };
        const fs::path unpacked = pinnedFile(scratch_.path("pins.zip"), 0);
        QVERIFY(unpacked.string().starts_with(fs::canonical(scratch_.path("data")).string()));
        QCOMPARE(loadFile(unpacked, {}).tensor.size(), 10);
        QCOMPARE(jsonMemberText(pinsOf(loadExperiment(scratch_.path("pins.zip")))[2].view, "with"),
                 "file:" + unpacked.string());
        QVERIFY(!fs::exists(pinnedFile(scratch_.path("pins.zip"), 1)));

        experiment.inputs.clear();
        const std::string reaching = io::zipped({{"e.loupe.json", experimentText(experiment, {})}}, {});
        QVERIFY(!fs::exists(pinnedFile(scratch_.write(reaching, "reaching.zip"), 0)));
    }

    void bundleStaysInItsFolder() {
        const auto reading = [](const std::string& file) {
            return io::ZipMember{"e.loupe.json",
                                 R"({"version": 1, "inputs": {"x": {"file": )" + jsonString(file) + "}}}"};
        };
        const auto refusalOf = [&](const std::string& bytes) {
            return errorOf([&] { loadExperiment(scratch_.write(bytes, "bad.zip")); });
        };
        const std::string outside = scratch_.path("escaped").string();
        for (const std::string& name :
             Words{"../../../escaped", "a/../../../../escaped", "..\\escaped", outside}) {
            QVERIFY(refusalOf(io::zipped({reading(name), {name, "1"}}, {})).contains("leads outside"));
            QVERIFY(refusalOf(io::zipped({reading(name)}, {})).contains(" the bundle"));
        }
        QVERIFY(!fs::exists(outside) && !fs::exists(scratch_.path("data/escaped")));

        const std::string fine = io::zipped({reading("x"), {"x", std::string(5000, '1')}}, {});
        QCOMPARE(refusalOf(fine), "no error");
        // These alter x's record in the table of contents.
        const auto patched = [&](std::size_t offset, std::uint32_t value) {
            return std::string(fine).replace(fine.rfind("PK\1\2") + offset, 4,
                                             reinterpret_cast<char*>(&value), 4);
        };
        QVERIFY(refusalOf(patched(38, 0120777u << 16)).contains("symbolic link"));
        QVERIFY(refusalOf(patched(24, 4'000'000'000)).contains("would unpack to over"));
        QVERIFY(refusalOf(patched(24, 10)).contains("damaged"));
        QVERIFY(refusalOf(patched(16, 1)).contains("damaged"));
        QVERIFY(refusalOf(fine.substr(0, fine.size() / 2)).contains("cut short"));
        QVERIFY(refusalOf(readWholeFile(sample("two.npz"))).contains("not an experiment"));
    }

    void batchPairsBoxesAndOutlivesABadFile() {
        const Scratch in;
        BatchRequest request{detections(3, 1), {}, {{"photo", in.path("")}}, scratch_.path("out")};
        for (const char* name : {"=a.png", "f2.png", "f10.png", "f10.tif", "shared.png", "summary.png"})
            saveTensor(in.path(name), Tensor::zeros(DType::UInt8, {10, 20}));
        in.write("not a picture", "f3.png");
        in.write("x1,y1,x2,y2,score\n0,0,5,5,1\n0,0,5,5,0.5\n9,9,12,12,1\n", "=a.csv");
        in.write("0 0.5 0.5 0.5 0.25\n", "f2.txt");
        in.write("x1,y1,x2,y2\n0,0,5,oops\n", "f10.csv");
        in.write("image,x1,y1,x2,y2,score\nshared.png,0,0,5,5,1\nother.png,0,0,5,5,1\n", "all.csv");

        QStringList seen;
        const BatchSummary summary = runBatch(
            request, {.onItem = [&](Index number, Index count, const BatchItem& item, const RunResult&) {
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
        QVERIFY(errorOf([&] { runBatch(request); }).contains("holds inputs"));
    }

    void batchTellsDamagedBoxesFromNone() {
        const Scratch in;
        saveTensor(in.path("a.png"), Tensor::zeros(DType::UInt8, {10, 20}));
        in.write(R"({"exposure": 3})", "settings.json");
        const auto errorWith = [&](const std::string& table, const char* name) {
            const fs::path path = in.write(table, name);
            const BatchSummary summary =
                runBatch({detections(3, 1), {}, {{"photo", in.path("")}}, scratch_.path("told")});
            fs::remove(path);
            return QString::fromStdString(summary.items.at(0).error);
        };
        QCOMPARE(errorWith("image,x1,y1,x2,y2\nb.png,0,0,5,5\nc.png,0,0,5,5\n", "all.csv"), "");
        QVERIFY(
            errorWith("image,x1,y1,x2,y2\nb.png,0,0,5,5\na.png,0,0,5,oops\n", "all.csv").contains("oops"));
        QVERIFY(errorWith(R"([{"image_id": "a", "bbox": [0, 0, 5, 5]}, {)", "all.json").contains("all.json"));
    }

    void scriptNamesRulesThatTheFrameworkLacks() {
        Experiment experiment = detections(3, 2);
        experiment.title = "coding: x\nimport os\u2028evil";
        Step& kept = experiment.steps[0];
        kept.like = "torch";
        QVERIFY(exportScript(experiment, {}, "kept", scratch_.path("s.py")).notes.empty());
        const QString script = textOf(scratch_.path("s.py"));
        QVERIFY(script.contains("torchvision.ops.nms(") && !script.contains("\nimport os"));
        QVERIFY(script.split('\n').indexOf(QRegularExpression(".*coding:.*")) >= 2);

        kept.like = "tfjs";
        kept.attrs["inclusive_sizes"] = true;
        QVERIFY(
            errorOf([&] { exportScript(experiment, {}, "kept", scratch_.path("s.py")); }).contains(".js"));
        const Words notes = exportScript(experiment, {}, "kept", scratch_.path("s.js")).notes;
        QVERIFY(notes.size() == 1 && notes[0].starts_with("TF.js has no setting for inclusive_sizes"));
        QVERIFY(textOf(scratch_.path("s.js")).contains(notes[0].c_str()));
        QVERIFY(!textOf(scratch_.path("s.js")).contains(QChar(0x2028)));
    }

    void scriptRunsAndTellsSameFromDifferent() {
        const auto outcome = [&](const Experiment& experiment) {
            exportScript(experiment, {}, "bytes", scratch_.path("cast.py"));
            QProcess python;
            python.setProcessChannelMode(QProcess::MergedChannels);
            python.start("/usr/bin/python3", {scratch_.path("cast.py").c_str()});
            python.waitForFinished(-1);
            return QString::number(python.exitCode()) + ' ' + python.readAll().trimmed().split('\n').back();
        };
        QCOMPARE(outcome(loadExperiment(samples / "speckles.loupe.json")), "0 The same.");
        Pipeline p;
        p.input("x", DType::Float32, {2}, {1, 2.75})
            .step("bytes", "cast", {{"x", "x"}}, {{"to", "int8"}, {"rounding", "nearest_even"}}, "numpy");
        QCOMPARE(outcome(p.experiment), "1 Different: 1 of 2; element 1 is 2, not 3.");
    }
};

QTEST_GUILESS_MAIN(ExportTest)
#include "export_test.moc"
