#include <sys/resource.h>

#include <QDir>
#include <QProcess>
#include <QRegularExpression>
#include <QTemporaryDir>
#include <nlohmann/json.hpp>

#include "engine/io/json.h"
#include "engine/io/read_file.h"
#include "tests/suite.h"

using namespace loupe;

/// Drives `evaluate` and what goes with it from outside.
class EvaluateTest : public QObject {
    Q_OBJECT

    struct Ending {
        int status = -1;
        QString out, messages;

        Json json() const { return Json::parse(out.toStdString()); }
    };

    /// No file may grow past `mostBytes`, which is how a full disk looks.
    Ending run(const QStringList& arguments, rlim_t mostBytes = RLIM_INFINITY) const {
        QProcess process;
        process.setWorkingDirectory(folder_.path());
        process.setChildProcessModifier([mostBytes] {
            const rlimit limit{mostBytes, mostBytes};
            setrlimit(RLIMIT_FSIZE, &limit);
        });
        process.start(PROGRAM, arguments);
        process.waitForFinished(-1);
        return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1,
                process.readAllStandardOutput(), process.readAllStandardError()};
    }

    QString textIn(const QString& name) const {
        return QString::fromStdString(readWholeFile(folder_.filePath(name).toStdString()));
    }

    const QString scenes = SOURCE_DIR "/tests/truth/scenes/",
                  detector = SOURCE_DIR "/datasets/coin-detector.loupe.json";
    const QStringList scoreScenes{"evaluate", scenes + "scene.loupe.json", "--truth",
                                  scenes + "scene-truth.json"};
    QTemporaryDir folder_;

private slots:
    void theSampleNeedsNoFlags() {
        const Ending scored = run({"evaluate", SOURCE_DIR "/datasets/coin-photos.loupe.json"});
        QCOMPARE(scored.status, 0);
        QVERIFY(scored.out.contains("413 objects in 28 images"));
        QVERIFY(scored.out.contains("suppressed"));
    }

    void aSweepAndAnotherSideAreInTheJson() {
        const Ending scored =
            run(scoreScenes + QStringList{"--json", "--sweep", "kept.iou_threshold=0.3:0.9:4", "--with",
                                          "kept.score_threshold=0.1"});
        QCOMPARE(scored.status, 1);
        const Json report = scored.json();
        QCOMPARE(report["sweep"].size(), 4U);
        QCOMPARE(report["sweep"][1]["value"].get<double>(), 0.5);
        QVERIFY(report["sweep"][3]["recall"] > report["sweep"][0]["recall"]);
        QVERIFY(report["there"]["coco"]["ap"] > report["coco"]["ap"]);
        QCOMPARE(report["gained"][0]["cause"].get<std::string>(), "below-threshold");
        QVERIFY(report["causes"]["suppressed"]["ap50_gain"] > 0);
    }

    void theEvidenceIsWrittenWholeOrNotAtAll() {
        QCOMPARE(run(scoreScenes + QStringList{"--out", "out"}).status, 0);
        const QDir out(folder_.filePath("out"));
        const QStringList names{"coco-truth.json", "evaluation.json", "misses.csv",
                                "report.html",     "report.pdf",      "results.json"};
        QCOMPARE(out.entryList(QDir::Files | QDir::Hidden), names);
        QVERIFY(textIn("out/report.html").contains("Removed by NMS"));
        QVERIFY(textIn("out/report.pdf").startsWith("%PDF"));
        QCOMPARE(textIn("out/misses.csv").count('\n'), 39);

        const QString page = textIn("out/report.html");
        const Ending full =
            run(scoreScenes + QStringList{"--out", "out", "--set", "kept.iou_threshold=0.9"}, 4096);
        QCOMPARE(full.status, 2);
        QVERIFY(full.messages.contains("cannot write"));
        QVERIFY(full.out.contains("AP50"));
        QCOMPARE(out.entryList(QDir::Files | QDir::Hidden), names);
        QCOMPARE(textIn("out/report.html"), page);

        const Ending onto = run({"evaluate", "--truth", scenes + "scene-truth.json", "--results",
                                 "out/results.json", "--out", "out"});
        QCOMPARE(onto.status, 2);
        QVERIFY(onto.messages.contains("would be overwritten"));
    }

    void aFailedImageMakesTheStatusTwo() {
        QDir(folder_.path()).mkdir("one");
        QFile::copy(SOURCE_DIR "/datasets/coin-photos/table-11.jpg", folder_.filePath("one/table-11.jpg"));
        const Ending scored =
            run({"evaluate", detector, "--truth", QString(SOURCE_DIR) + "/datasets/coin-photos/labels.json",
                 "--each", "photo=one", "--json"});
        QCOMPARE(scored.status, 2);
        QCOMPARE(scored.json()["failed"].size(), 27U);
        QCOMPARE(scored.json()["counts"]["found"].get<int>(), 13);
        QVERIFY(scored.messages.contains("table-01.jpg: its photo is not in"));
    }

    void badRequestsAreNamed_data() {
        QTest::addColumn<QStringList>("arguments");
        QTest::addColumn<QString>("message");
        QTest::newRow("no truth") << QStringList{"evaluate", detector} << "--truth is required";
        QTest::newRow("nothing to score")
            << QStringList{"evaluate", "--truth", "t.json"} << "either an EXPERIMENT";
        QTest::newRow("absent truth") << QStringList{"evaluate", detector, "--truth", "t.json"} << "t.json";
        QTest::newRow("no photos") << QStringList{"evaluate", detector, "--truth",
                                                  scenes + "scene-truth.json"}
                                   << "name the folder";
        QTest::newRow("sweep's form")
            << scoreScenes + QStringList{"--sweep", "kept.iou_threshold=0:1"} << "FROM:TO:COUNT";
        QTest::newRow("sweep's setting")
            << scoreScenes + QStringList{"--sweep", "kept.iou_treshold=0:1:3"} << "did you mean";
        QTest::newRow("sweep's range")
            << scoreScenes + QStringList{"--sweep", "kept.iou_threshold=0:2:3"} << "iou_threshold";
        QTest::newRow("rule") << scoreScenes + QStringList{"--classes", "nmae"} << "did you mean \"name\"";
    }

    void badRequestsAreNamed() {
        QFETCH(const QStringList, arguments);
        QFETCH(const QString, message);
        const Ending refused = run(arguments);
        QCOMPARE(refused.status, 2);
        QVERIFY2(refused.messages.contains(message), qPrintable(refused.messages));
    }

    void onePhotoExportsAsCocoResults() {
        QCOMPARE(run({"export", scenes + "scene.loupe.json", "--set", "raw.image=3", "--as", "coco-results",
                      "-o", "one.json"})
                     .status,
                 0);
        const Json results = Json::parse(textIn("one.json").toStdString());
        QVERIFY(results.is_array() && !results.empty());
        for (const Json& box : results)
            QVERIFY(box["image_id"] == 3 && box["bbox"].size() == 4 && box["score"] > 0.25);
    }

    void aBoxOnThePhotoIsExplained() {
        const QStringList ask{"explain", detector, "detections", "--json"};
        const auto lostAt = [&](const QStringList& more) {
            return run(ask + more)
                .out.section("\"lost_at\"", 1)
                .section(',', 0, 0)
                .remove(QRegularExpression("[\": ]"));
        };
        QCOMPARE(lostAt({"--at", "18,231,74,287"}), "null");
        QCOMPARE(lostAt({"--at", "18,231,74,287,0", "--set", "kept.score_threshold=0.999"}), "kept");
        QCOMPARE(lostAt({"--at", "18,231,74,287,5"}), "network");
    }
};

REGISTER_SUITE(EvaluateTest);
#include "evaluate_test.moc"
