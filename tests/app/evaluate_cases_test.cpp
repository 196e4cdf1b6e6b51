#include <QDir>
#include <QProcess>
#include <cmath>
#include <map>

#include <nlohmann/json.hpp>

#include "engine/io/json.h"
#include "engine/io/read_file.h"
#include "kernels/error.h"
#include "tests/suite.h"

using namespace loupe;

/// Holds `evaluate` to answers recorded from pycocotools, and to the causes planted in made-up scenes.
/// A case's folder holds `truth.json`, `results.json` and `expected.json`; tests/truth/record.py says why.
class EvaluateCasesTest : public QObject {
    Q_OBJECT

    /// Throws if the program fails.
    static Json reportOf(const QStringList& arguments) {
        QProcess process;
        process.start(PROGRAM, QStringList{"evaluate", "--json"} + arguments);
        process.waitForFinished(-1);
        if (process.exitStatus() != QProcess::NormalExit || process.exitCode() != 0)
            throw Error(process.readAllStandardError().toStdString());
        return Json::parse(process.readAllStandardOutput().toStdString());
    }

    static Json expectedIn(const QString& folder) {
        return Json::parse(readWholeFile((folder + "/expected.json").toStdString()));
    }

private slots:
    void theTwelveNumbersAreThoseRecorded_data() {
        QTest::addColumn<QString>("folder");
        const QFileInfoList folders =
            QDir(SOURCE_DIR "/tests/truth").entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot);
        QVERIFY(!folders.isEmpty());
        for (const QFileInfo& folder : folders) {
            if (folder.fileName() != "__pycache__")
                QTest::newRow(qPrintable(folder.fileName())) << folder.filePath();
        }
    }

    void theTwelveNumbersAreThoseRecorded() {
        QFETCH(QString, folder);
        const Json report =
            reportOf({"--truth", folder + "/truth.json", "--results", folder + "/results.json"});
        const Json expected = expectedIn(folder).at("coco");
        QCOMPARE(expected.size(), std::size_t{12});
        for (const auto& number : expected.items()) {
            const Json& got = report.at("coco").at(number.key());
            QVERIFY2(got.is_number() && std::abs(got.get<double>() - number.value().get<double>()) <= 1e-9,
                     (number.key() + " is " + got.dump() + ", expected " + number.value().dump()).c_str());
        }
    }

    void eachMissHasItsPlantedCause_data() {
        QTest::addColumn<QString>("backend");
        for (const char* backend : {"reference", "cpu", "opencl"}) QTest::newRow(backend) << backend;
    }

    void eachMissHasItsPlantedCause() {
        QFETCH(QString, backend);
        const QString folder = SOURCE_DIR "/tests/truth/scenes";
        const Json report = reportOf({folder + "/scene.loupe.json", "--truth", folder + "/scene-truth.json",
                                      "--backend", backend, "--forward", "0"});
        const Json expected = expectedIn(folder).at("missed");
        std::map<std::string, std::string> causes;
        for (const Json& miss : report.at("missed"))
            causes[miss.at("truth").dump()] = miss.at("cause").get<std::string>();
        for (const auto& planted : expected.items()) {
            const std::string& cause = causes[planted.key()];
            QVERIFY2(cause == planted.value().get<std::string>(),
                     ("label " + planted.key() + " has \"" + cause + "\", expected " + planted.value().dump())
                         .c_str());
        }
        QCOMPARE(report.at("missed").size(), expected.size());
    }
};

REGISTER_SUITE(EvaluateCasesTest);
#include "evaluate_cases_test.moc"
