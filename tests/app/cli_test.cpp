#include <QDir>
#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QTemporaryDir>
#include <QTest>

#include "tests/suite.h"

namespace {

const QString coins = SOURCE_DIR "/datasets/coins.loupe.json";

const QString deepLab = SOURCE_DIR "/datasets/deeplab-resize.loupe.json";

struct Outcome {
    int status = -1;
    QByteArray out;
    QString messages;

    QJsonDocument json() const { return QJsonDocument::fromJson(out); }
};

QByteArray contentsOf(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

} // namespace

/// Drives the built program from outside, with no display.
class CliTest : public QObject {
    Q_OBJECT

    Outcome run(const QStringList& arguments, bool withOpenCl = true) {
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}) environment.remove(name);
        if (!withOpenCl) environment.insert("OCL_ICD_VENDORS", folder_.path());
        QProcess process;
        process.setProcessEnvironment(environment);
        process.setWorkingDirectory(folder_.path());
        process.start(PROGRAM, arguments);
        process.waitForFinished(-1);
        return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1,
                process.readAllStandardOutput(), process.readAllStandardError()};
    }

    void write(const QString& name, const QByteArray& bytes) {
        QFile file(folder_.filePath(name));
        QVERIFY(file.open(QFile::WriteOnly) && file.write(bytes) == bytes.size());
    }

    QTemporaryDir folder_;

private slots:
    void helpAndVersion() {
        QVERIFY(run({"--version"}).out.startsWith("TensorLoupe "));
        QVERIFY(run({"--help"}).out.contains("devices"));
        QCOMPARE(run({"run", "--help"}).status, 0);
        QVERIFY(run({"ops"}).out.contains("resize_bilinear"));
        QVERIFY(run({"ops", "nms"}).out.contains("iou_threshold"));
        QCOMPARE(run({"ops", "cast", "--json"}).json()["ops"][0]["like"]["tfjs"]["float_to_integer"], "wrap");
    }

    void ownFilesAreNotOverwrittenAndExportsDiagnoseClean() {
        for (const QString name : {"coins.png", "coins.csv", "coins.loupe.json"})
            QVERIFY(QFile::copy(SOURCE_DIR "/datasets/" + name, folder_.filePath(name)));
        for (const QString name : {"coins.png", "./coins.csv", "coins.loupe.json"}) {
            QVERIFY(run({"export", "coins.loupe.json", "-o", name}).messages.contains("choose another name"));
            QCOMPARE(run({"run", "coins.loupe.json", "--save", "photo=" + name}).status, 2);
            QCOMPARE(run({"run", "coins.loupe.json", "--trace", name}).status, 2);
            QVERIFY(
                run({"shrink", "coins.loupe.json", "kept", "--with", "kept.max_output_size=0", "-o", name})
                    .messages.contains("choose another name"));
            QCOMPARE(contentsOf(folder_.filePath(name)), contentsOf(SOURCE_DIR "/datasets/" + name));
        }
        for (const char* kind : {"boxes", "coco"}) {
            QCOMPARE(run({"export", "coins.loupe.json", "kept", "--as", kind, "-o", "own.json"}).status, 0);
            QVERIFY(run({"diagnose", "coins.loupe.json", "kept", "own.json"})
                        .out.startsWith("Your result is this"));
        }
        QVERIFY(run({"new", "nms", "own.json", "-o", "own.json"}).messages.contains("choose another name"));
        for (const QString name : {"coins.png", "coins.csv", "coins.loupe.json"})
            QFile::remove(folder_.filePath(name));
    }

    void newBuildsWhatADropWould() {
        const QString photo = SOURCE_DIR "/datasets/coins.png";
        QCOMPARE(run({"new", "where", photo, "-o", "where.loupe.json"}).status, 0);
        QCOMPARE(run({"run", "where.loupe.json", "--print", "found", "--json"})
                     .json()["tensors"]["found"]["shape"][1],
                 3);

        const QString tracks = SOURCE_DIR "/tests/files/det.txt";
        QVERIFY(run({"new", "nms", photo, tracks, "-o", "nms.loupe.json"}).messages.contains("\"image\""));
        QCOMPARE(run({"new", "nms", photo, tracks, "--option", "image=2", "-o", "nms.loupe.json"}).status, 0);
        QCOMPARE(run({"run", "nms.loupe.json", "--print", "kept.count", "--json"})
                     .json()["tensors"]["kept.count"]["values"][0],
                 3);
        QCOMPARE(run({"new", "cast", photo, "--option", "image=2", "-o", "cast.loupe.json"}).status, 2);
    }

    void exportNeedsNoDisplay() {
        QCOMPARE(run({"export", coins, "grown", "--view", "gradient", "--size", "800x300", "-o", "view.png"})
                     .status,
                 0);
        QCOMPARE(contentsOf(folder_.filePath("view.png")).mid(12, 12),
                 "IHDR" + QByteArray::fromHex("000003200000012c"));
        QCOMPARE(run({"export", coins, "kept.count", "-o", "count.npy"}).status, 0);
        QCOMPARE(contentsOf(folder_.filePath("count.npy")).right(8), QByteArray::fromHex("1800000000000000"));

        QCOMPARE(run({"export", coins, "--set", "grown.strides=0", "grown", "-o", "failed.png"}).status, 2);
        QVERIFY(!QFile::exists(folder_.filePath("failed.png")));
        QVERIFY(run({"export", coins, "--size", "big", "-o", "view.png"}).messages.contains("--size"));
        QVERIFY(run({coins}).messages.contains("no display"));
    }

    void exportMakesFiguresAndReports() {
        const auto made = [&](const QStringList& arguments, const QString& name) {
            const Outcome outcome = run(QStringList{"export"} + arguments + QStringList{"-o", name});
            return outcome.status == 0 ? contentsOf(folder_.filePath(name)) : outcome.messages.toUtf8();
        };
        const QString inputs =
            R"("version": 1, "inputs": {"x": {"dtype": "int8", "shape": [1, 2], "values": [3, 9]}})";
        const QString name = "it's.loupe.json";
        write(name,
              QString(
                  R"({%1, "title": "<T>\u0000", "steps": [{"name": "y", "op": "cast", "inputs": {"x": "x"}}],
            "figures": {"f": {"title": "A & B", "pins": ["p", "p"], "width_mm": 85, "scale": 0.25},
                        "old": {"pins": ["gone"]}, "wide": {"pins": ["p"], "width_mm": 0}},
            "pinned_views": [{"name": "p", "caption": "<c>", "view": {"step": "x"}, "experiment": {%1}}]})")
                  .arg(inputs)
                  .toUtf8());
        const QByteArray svg = made({name, "--figure", "f"}, "f.svg");
        QVERIFY(svg.contains("width=\"85mm\"") && svg.contains(">A &amp; B<") &&
                svg.count(">&lt;c&gt;<") == 2);
        QCOMPARE(made({name, "--figure", "f"}, "f.png").mid(16, 4), QByteArray::fromHex("00000190"));
        QVERIFY(made({name, "--figure", "p", "--width-mm", "127"}, "f.pdf").contains("/MediaBox [0 0 360"));
        QVERIFY(made({name, "--figure", "old"}, "f.svg").contains("no longer pinned"));
        QVERIFY(made({name, "--figure", "wide"}, "f.svg").contains("\"width_mm\" must be"));
        QVERIFY(made({name, "--figure", "wde"}, "f.svg").contains("did you mean \"wide\""));
        QVERIFY(made({name, "x", "--scale", "nan"}, "f.png").contains("--scale must be"));
        QVERIFY(made({name, "--figure", "f", "--font-pt", "36"}, "f.svg").contains("too large"));
        QCOMPARE(contentsOf(folder_.filePath("f.svg")), svg);

        QVERIFY(made({name}, "r.html").contains("<h1><span>&lt;T&gt;\uFFFD</span></h1>"));
        QVERIFY(run({"export", name, "-o", "r.md"}).messages.contains("y failed"));
        QVERIFY(made({name, "--set", "y.to=bool", "--backend", "reference"}, "r.md")
                    .contains(R"(tensorloupe run 'it'\''s.loupe.json' --set y.to=bool --backend reference)"));
        QCOMPARE(QDir(folder_.filePath("r-images")).entryList(QDir::Files).size(), 2);
        QVERIFY(made({coins, "--with", "kept.iou_threshold=0.5"}, "d.svg")
                    .contains(">14 only with kept.iou_threshold=0.5<"));
        QVERIFY(made({coins}, "r.pdf").count("/Type /Page\n") > 2);
        QCOMPARE(made({coins, "kept"}, "kept.pdf").count("/Type /Page\n"), 1);
    }

    void exportChoosesTheFormatByName() {
        QCOMPARE(run({"export", coins, "-o", "view.png"}).messages, "");
        QCOMPARE(run({"export", coins, "bright", "--as", "tensor", "-o", "mask.PNG"}).status, 0);
        QVERIFY(run({"info", "mask.PNG"}).out.contains("uint8 303×384×1"));
        QCOMPARE(run({"export", coins, "-o", "kept.txt"}).status, 0);
        QCOMPARE(contentsOf(folder_.filePath("kept.txt")).count('\n'), 24);
        QVERIFY(run({"export", coins, "--as", "coco", "-o", "kept.csv"}).messages.contains(".json"));
        QVERIFY(run({"export", coins, "-o", "kept.doc"}).messages.contains(".zip"));

        QCOMPARE(run({"export", coins, "--set", "kept.iou_threshold=0.6", "-o", "coins.zip"}).status, 0);
        QVERIFY(run({"run", "coins.zip"}).out.contains("expect: 8 of 8 hold"));
        QCOMPARE(run({"run", "coins.zip", "--set", "kept.iou_threshold=0.3"}).status, 1);
    }

    void eachRunsAFolder() {
        const QString each = "photo=" SOURCE_DIR "/datasets";
        const QString sample = SOURCE_DIR "/datasets/astronaut.loupe.json";
        const Outcome outcome =
            run({"run", sample, "--each", each, "--out", "all", "--save", "kept=kept.txt", "--json"});
        QCOMPARE(outcome.status, 0);
        const QJsonValue first = outcome.json()["files"][0];
        QCOMPARE(first["saved"][0], "all/astronaut-kept.txt");
        QCOMPARE(first["run"]["tensors"]["kept.count"]["values"][0], 9);
        QVERIFY(contentsOf(folder_.filePath("all/summary.csv")).contains("coins.png,ok,coins.csv,24,"));
        QVERIFY(run({"run", coins, "--each", each}).messages.contains("--out"));
    }

    void infoSaysHowAFileWasRead() {
        const QString tracks = SOURCE_DIR "/tests/files/det.txt";
        const Outcome doubt = run({"info", tracks, "--json"});
        QCOMPARE(doubt.status, 2);
        QCOMPARE(doubt.json()["readings"][1]["options"]["image"], 2);
        QVERIFY(run({"info", tracks}).messages.contains("--option image=2"));

        const QJsonDocument frame = run({"info", tracks, "--option", "image=2", "--json"}).json();
        QCOMPARE(frame["format"], "MOT");
        QCOMPARE(frame["shape"], QJsonArray({3, 4}));
        QVERIFY(run({"info", SOURCE_DIR "/tests/files/phone-6.jpg"}).out.contains("uint8 16×8×1"));
        QCOMPARE(run({"info", "missing.png"}).status, 2);

        write("named.json",
              R"([{"image_id": "0.5", "bbox": [0, 0, 5, 5]}, {"image_id": "true", "bbox": [0, 0, 5, 5]}])");
        QVERIFY(run({"info", "named.json", "--option", "box_format=xywh"})
                    .messages.contains(R"(--option 'image="true"')"));
    }

    void runPrintsJsonOnEachBackend() {
        for (const QString backend : {"reference", "cpu", "opencl"}) {
            const Outcome outcome = run({"run", coins, "--backend", backend, "--json", "--print",
                                         "kept.count,level", "--repeat", "2"});
            QCOMPARE(outcome.status, 0);
            const QJsonDocument json = outcome.json();
            QCOMPARE(json["tensors"]["kept.count"]["values"][0], 24);
            QCOMPARE(json["tensors"]["level"]["dtype"], "float32");
            QCOMPARE(json["steps"]["grown"]["backend"], backend);
            QCOMPARE(json["transfers"].toArray().isEmpty(), backend != "opencl");
        }
    }

    void exitStatusTellsDifferenceFromFailure() {
        const Outcome differs =
            run({"run", "--set", "kept.iou_threshold=0.9", coins, "--set", "kept.like=tfjs"});
        QCOMPARE(differs.status, 1);
        QVERIFY(differs.out.contains("expect kept.count fails"));

        const Outcome failed =
            run({"run", coins, "--json", "--set", "grown.strides=0", "--print", "kept.count"});
        QCOMPARE(failed.status, 2);
        QVERIFY(failed.json()["steps"]["grown"]["error"].toString().startsWith("strides must be"));
        QCOMPARE(failed.json()["tensors"]["kept.count"]["values"][0], 24);
    }

    void aFailureIsSaidOnceHoweverManyStepsNeedIt() {
        const Outcome failed = run({"run", coins, "--json", "--set", "grown.strides=0"});
        QCOMPARE(failed.status, 2);
        QVERIFY(failed.messages.startsWith("tensorloupe: step \"grown\": strides must be"));
        QCOMPARE(failed.messages.count('\n'), 1);
        QCOMPARE(failed.json()["steps"]["spots"]["error"], "needs grown, which failed");
    }

    void explainGivesTextAndJson() {
        const QString speckles = SOURCE_DIR "/datasets/speckles.loupe.json";
        QVERIFY(
            run({"explain", speckles, "bytes", "--at", "203,320"}).out.contains("43.7 was rounded to 43."));
        const QJsonDocument json = run({"explain", speckles, "bytes", "--at", "203,320,0", "--json"}).json();
        QCOMPARE(json["facts"]["frameworks"]["opencv"], "44");
        QCOMPARE(json["links"][0]["tensor"], "brighter");
        QCOMPARE(run({"explain", coins, "kept", "--at", "99999"}).status, 2);
    }

    void nmsTakesBoxesAndScoresFromSeparateArrays() {
        QCOMPARE(run({"run", coins, "--save", "raw.boxes=b.npy", "--save", "raw.scores=s.npy"}).status, 0);
        for (const QStringList& options : {QStringList{}, QStringList{"--option", "box_format=xyxy"}}) {
            QCOMPARE(run(QStringList{"new", "nms", "b.npy", "s.npy", "-o", "n.loupe.json"} + options).status,
                     0);
            const QJsonDocument json =
                run({"run", "n.loupe.json", "--set", "kept.iou_threshold=0.3", "--json", "--print", "kept"})
                    .json();
            QVERIFY(json["tensors"]["kept"] ==
                    run({"run", coins, "--json", "--print", "kept"}).json()["tensors"]["kept"]);
        }
        QVERIFY(run({"new", "nms", "b.npy", "-o", "n.loupe.json"}).messages.contains("box_format"));
        QVERIFY(run({"run", coins, "--input", "raw=b.npy", "--option", "box_format=xyxy"})
                    .out.contains("boxes-without-scores"));
        QVERIFY(!run({"run", coins}).out.contains("boxes-without-scores"));
    }

    void aDisagreementIsComparedDiagnosedAndShrunk() {
        const QString sample = SOURCE_DIR "/datasets/tfjs-and-torch.loupe.json";
        const Outcome ran = run({"run", sample, "--repeat", "2", "--json", "--save", "in_tfjs=theirs.npy",
                                 "--save", "in_torch=ours.npy"});
        QCOMPARE(ran.json()["findings"].toArray().size(), 2);
        QCOMPARE(ran.json()["findings"][0]["code"], "nms-on-threshold");

        QCOMPARE(run({"compare", sample, "--with", "reference"}).status, 0);
        QCOMPARE(run({"compare", "ours.npy", "ours.npy"}).status, 0);
        QCOMPARE(run({"compare", "ours.npy", "theirs.npy"}).status, 1);
        QCOMPARE(run({"compare", sample, "--with", "all", "--json"}).json()["differs"], true);
        const Outcome compared = run({"compare", sample, "--with", "tfjs", "--json"});
        QCOMPARE(compared.status, 1);
        QCOMPARE(compared.messages, "");
        QCOMPARE(compared.json()["first"]["step"], "in_torch");
        QCOMPARE(compared.json()["first"]["there"]["value"], "suppressed");

        QCOMPARE(run({"diagnose", sample, "in_torch", "theirs.npy", "--json"})
                     .json()["matches"][0]["set"]["in_torch.like"],
                 "tfjs");
        QCOMPARE(run({"export", sample, "in_tfjs", "-o", "fates.csv"}).status, 0);
        QVERIFY(run({"diagnose", sample, "in_torch", "fates.csv"}).out.contains("--set in_torch.like=tfjs"));
        QCOMPARE(run({"diagnose", sample, "raw.scores", "theirs.npy"}).status, 1);

        QCOMPARE(run({"shrink", sample, "in_torch", "--with", "torch", "-o", "small.loupe.json"}).status, 2);
        QVERIFY(!QFile::exists(folder_.filePath("small.loupe.json")));
        QCOMPARE(run({"shrink", sample, "in_torch", "--with", "tfjs", "-o", "small.loupe.json"}).status, 0);
        QCOMPARE(run({"compare", "small.loupe.json", "--with", "tfjs"}).status, 1);
    }

    void savedTensorLoadsAsAnInput() {
        QCOMPARE(run({"run", coins, "--save", "grown=grown.npy"}).status, 0);
        const QJsonValue fromFile =
            run({"run", coins, "--input", "photo=grown.npy", "--json", "--print", "x"})
                .json()["tensors"]["x"];
        QCOMPARE(fromFile["shape"], QJsonArray({303, 384, 1}));
        QVERIFY(fromFile == run({"run", coins, "--json", "--print", "grown"}).json()["tensors"]["grown"]);
    }

    void traceShowsTheForcedReadBack() {
        for (const QString forward : {"0", "128"}) {
            QCOMPARE(
                run({"run", deepLab, "--backend", "opencl", "--forward", forward, "--trace", "trace.json"})
                    .status,
                0);
            int forced = 0;
            const QJsonArray events =
                QJsonDocument::fromJson(contentsOf(folder_.filePath("trace.json")))["traceEvents"].toArray();
            for (const QJsonValue event : events)
                forced += event["name"] == "read back size" && event["args"]["for"] == "resized";
            QVERIFY(events.size() > 5);
            QCOMPARE(forced, forward == "0" ? 1 : 0);
        }
    }

    void badUsageNamesTheCause_data() {
        QTest::addColumn<QStringList>("arguments");
        const auto row = [](const char* message, const QStringList& arguments) {
            QTest::newRow(message) << arguments;
        };
        row("did you mean \"run\"", {"rnu", coins});
        row("EXPERIMENT is required", {"run"});
        row("nowhere.loupe.json", {"run", "nowhere.loupe.json"});
        row("did you mean \"opencl\"", {"run", coins, "--backend", "opencv"});
        row("no OpenCL device 99", {"run", coins, "--device", "99"});
        row("did you mean \"kept\"", {"run", coins, "--print", "kpet"});
        row("expected STEP.ATTR=VALUE", {"run", coins, "--set", "kept.iou_threshold"});
        row("nowhere.png", {"run", coins, "--input", "photo=nowhere.png"});
        row("cannot write nowhere/x.npy", {"run", coins, "--save", "x=nowhere/x.npy"});
    }

    void badUsageNamesTheCause() {
        QFETCH(QStringList, arguments);
        const Outcome outcome = run(arguments);
        QCOMPARE(outcome.status, 2);
        QVERIFY2(outcome.messages.contains(QTest::currentDataTag()), qPrintable(outcome.messages));
    }

    void withoutOpenClItRunsOnCpuAndSaysWhy() {
        QVERIFY(run({"devices"}).out.contains("opencl 0"));
        QVERIFY(run({"devices"}, false).out.contains("no OpenCL platform"));
        const QJsonValue pinned =
            run({"run", coins, "--json", "--set", "kept.backend=opencl"}, false).json()["steps"]["kept"];
        QCOMPARE(pinned["backend"], "cpu");
        QVERIFY(pinned["note"].toString().contains("no OpenCL platform"));

        const Outcome demanded = run({"run", coins, "--backend", "opencl"}, false);
        QCOMPARE(demanded.status, 2);
        QVERIFY(demanded.messages.contains("no OpenCL platform"));
    }
};

REGISTER_SUITE(CliTest);
#include "cli_test.moc"
