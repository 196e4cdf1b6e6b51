#include <QDir>
#include <QProcess>
#include <QTemporaryDir>
#include <QTest>
#include <clocale>
#include <locale>

#include "engine/analysis/compare/expectations.h"
#include "engine/export/data.h"
#include "engine/export/open_experiment.h"
#include "engine/graph/experiment_file.h"
#include "engine/io/read_file.h"
#include "tests/suite.h"

using namespace loupe;

namespace {

constexpr const char* german = "de_DE.UTF-8";

struct Exit {
    int status;
    QByteArray printed;
};

Exit run(const QString& folder, const QString& variable, const QString& value, const QStringList& arguments) {
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert(variable, value);
    QProcess process;
    process.setProcessEnvironment(environment);
    process.setProcessChannelMode(QProcess::MergedChannels);
    process.setWorkingDirectory(folder);
    process.start(PROGRAM, arguments);
    process.waitForFinished(-1);
    return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1, process.readAll()};
}

} // namespace

/// The locale, the paths, the output and the memory budget that the program is given.
class EnvironmentTest : public QObject {
    Q_OBJECT

    QTemporaryDir root_;
    /// The same sample in each.
    const QString plain_ = root_.filePath("plain");
    const QString accented_ = root_.filePath("Meine Größen, été 50%");

private slots:
    void initTestCase() {
        QCOMPARE(QProcess::execute("localedef", {"-i", "de_DE", "-f", "UTF-8", root_.filePath(german)}), 0);
        qputenv("LOCPATH", root_.path().toUtf8());
        for (const QString& folder : {plain_, accented_}) {
            QVERIFY(QDir().mkpath(folder));
            for (const QString name : {"coins.loupe.json", "coins.png", "coins.csv"})
                QVERIFY(QFile::copy(SOURCE_DIR "/datasets/" + name, folder + '/' + name));
        }
    }

    void theProgramWritesTheSameBytes_data() {
        QTest::addColumn<QString>("flags");
        QTest::addColumn<QString>("ending");
        for (const auto& [flags, ending] : {std::pair{"kept", ".csv"},
                                            {"kept --as coco", ".json"},
                                            {"kept", ".txt"},
                                            {"kept.scores", ".json"},
                                            {"kept --set kept.like=torch", ".py"},
                                            {"kept --size 600", ".png"},
                                            {"grown --size 600", ".png"},
                                            {"--threads 1", ".loupe.zip"}}) {
            QTest::addRow("%s -o FILE%s", flags, ending) << flags << ending;
        }
    }
    void theProgramWritesTheSameBytes() {
        QFETCH(QString, flags);
        QFETCH(QString, ending);
        std::vector<std::string> written;
        for (const auto& [folder, locale] : {std::pair{plain_, "C"}, {accented_, german}}) {
            const QString output = folder + "/Maß für Maß" + ending;
            QStringList arguments{"export", folder + "/coins.loupe.json", "--backend=cpu",
                                  "--set=kept.iou_threshold=0.35"};
            arguments << flags.split(' ') << "-o" << output;
            const Exit outcome = run(root_.path(), "LC_ALL", locale, arguments);
            QVERIFY2(outcome.status == 0, outcome.printed);
            written.push_back(readWholeFile(output.toStdString()));
        }
        QVERIFY(written[0].size() > 100 && written[0] == written[1]);
    }

    void theProgramPrintsTheSameBytes() {
        for (const QString command :
             {"info coins.csv", "explain coins.loupe.json kept --at 5 --backend cpu"}) {
            const Exit usual = run(plain_, "LC_ALL", "C", command.split(' '));
            QCOMPARE(usual.status, 0);
            QCOMPARE(run(accented_, "LC_ALL", german, command.split(' ')).printed, usual.printed);
        }
    }

    void aFullDiskStopsPrintingAndIsNamed() {
        QProcess process;
        process.setStandardOutputFile("/dev/full");
        process.start(PROGRAM, {"run", plain_ + "/coins.loupe.json", "--backend=cpu", "--print=grown"});
        QVERIFY(process.waitForFinished(-1));
        QCOMPARE(process.exitCode(), 2);
        QVERIFY(process.readAllStandardError().contains("No space left on device"));
    }

    /// Most verbs never adopt the user's locale, but the window does.
    void theEngineIgnoresAnAdoptedLocale() {
        const auto work = [&](const QString& folder) {
            Words results;
            for (const char* name : {"files/arrays", "files/boxes", "files/images", "cases/cast-tensorflow",
                                     "cases/cast-onnxruntime", "engine/version-1"}) {
                const Experiment experiment =
                    loadExperiment(fmt::format(SOURCE_DIR "/tests/{}.loupe.json", name));
                const RunResult result = Executor().run({experiment, {}, expectedReferences(experiment)});
                for (const Expectation& expectation : experiment.expectations) {
                    if (const std::string wrong = checkExpectation(expectation, result); !wrong.empty())
                        throw Error(wrong);
                }
                results.push_back(experimentText(experiment, SOURCE_DIR));
            }
            const std::filesystem::path place = folder.toStdString();
            for (const char* name : {"à.csv", "à.json", "à.txt"}) {
                for (const Reference& subject : {Reference{"kept", "boxes"}, Reference{"kept"}}) {
                    exportData(Executor(), loadExperiment(place / "coins.loupe.json"), {},
                               {subject, place / name});
                    results.push_back(readWholeFile(place / name));
                }
            }
            return results;
        };
        const Words usual = work(plain_);
        std::locale::global(std::locale(german));
        QCOMPARE(std::localeconv()->decimal_point, ",");
        QVERIFY(work(accented_) == usual);
        std::locale::global(std::locale::classic());
    }

    void theMemoryBudgetCanBeSet() {
        const QStringList arguments{"run", "coins.loupe.json", "--backend=cpu",
                                    "--input=photo=" SOURCE_DIR "/datasets/camera.png"};
        QCOMPARE(run(plain_, "TENSORLOUPE_MEMORY_MIB", "64", arguments).status, 0);
        for (const auto& [value, said] : {std::pair{"1", "over the memory budget of 1 MiB"},
                                          {"2G", "whole number of MiB from 1 up, got \"2G\""}}) {
            const Exit outcome = run(plain_, "TENSORLOUPE_MEMORY_MIB", value, arguments);
            QCOMPARE(outcome.status, 2);
            QVERIFY2(outcome.printed.contains(said), outcome.printed);
        }
    }
};

REGISTER_SUITE(EnvironmentTest);
#include "environment_test.moc"
