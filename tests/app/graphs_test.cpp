#include <QDir>
#include <QProcess>
#include <QTemporaryDir>
#include <cmath>

#include <nlohmann/json.hpp>

#include "engine/io/json.h"
#include "engine/io/read_file.h"
#include "tests/suite.h"

using namespace loupe;

/// Opens small ONNX and TF.js graphs with the program, and holds its own steps to their recorded outputs.
/// A graph's folder holds `model.*`, `expected.json`, and a file named after each input.
class GraphsTest : public QObject {
    Q_OBJECT

    const QTemporaryDir scratch_;

    /// Throws if the program fails.
    static std::string outputOf(const QStringList& arguments) {
        QProcess process;
        process.start(PROGRAM, arguments);
        process.waitForFinished(-1);
        if (process.exitStatus() != QProcess::NormalExit || process.exitCode() != 0)
            throw Error(process.readAllStandardError().toStdString());
        return process.readAllStandardOutput().toStdString();
    }

    static Json jsonIn(const QString& path) { return Json::parse(readWholeFile(path.toStdString())); }

    /// Returns the path of a new experiment.
    QString experimentOf(const QDir& folder) const {
        const QString path =
            scratch_.filePath(QString(QTest::currentDataTag()).replace('/', '-') + ".loupe.json");
        QStringList arguments{"new", "model", folder.entryInfoList({"model.*"}).value(0).filePath(), "-o",
                              path};
        for (const QFileInfo& file : folder.entryInfoList({"*.npy", "*.json"})) {
            if (file.baseName() != "model" && file.baseName() != "expected")
                arguments << "--input" << file.baseName() + '=' + file.filePath();
        }
        outputOf(arguments);
        return path;
    }

    /// Returns nothing if they agree. TF.js's answers name no dtype.
    static std::string differenceOf(const Json& got, const Json& expected) {
        for (const char* key : {"dtype", "shape"}) {
            if (expected.contains(key) && got.at(key) != expected.at(key))
                return std::string(key) + " is " + got.at(key).dump() + ", expected " +
                       expected.at(key).dump();
        }
        for (std::size_t i = 0; i < expected.at("values").size(); ++i) {
            const Json &ours = got.at("values").at(i), &theirs = expected.at("values").at(i);
            const double allowed = 2e-5 + 2e-6 * std::abs(theirs.get<double>());
            if (!ours.is_number() || std::abs(ours.get<double>() - theirs.get<double>()) > allowed)
                return "element " + std::to_string(i) + " is " + ours.dump() + ", expected " + theirs.dump();
        }
        return {};
    }

private slots:
    void ownStepsGiveTheRecordedOutputs_data() {
        QTest::addColumn<QString>("folder");
        QTest::addColumn<QString>("backend");
        for (const char* kind : {"graphs", "tfjs"}) {
            const QFileInfoList folders =
                QDir(QString(SOURCE_DIR "/tests/") + kind).entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot);
            QVERIFY(!folders.isEmpty());
            for (const QFileInfo& folder : folders) {
                for (const char* backend : {"reference", "cpu", "opencl"}) {
                    QTest::addRow("%s/%s on %s", kind, qPrintable(folder.fileName()), backend)
                        << folder.filePath() << backend;
                }
            }
        }
    }

    void ownStepsGiveTheRecordedOutputs() {
        QFETCH(QString, folder);
        QFETCH(QString, backend);
        const QString path = experimentOf(folder);
        const Json experiment = jsonIn(path), expected = jsonIn(folder + "/expected.json");
        for (const Json& step : experiment.at("steps"))
            QVERIFY2(step.at("op") != "network", "part of the graph is left to a runtime");

        QStringList names;
        for (const auto& output : expected.items()) names << QString::fromStdString(output.key());
        QVERIFY(!names.isEmpty());
        const Json result = Json::parse(outputOf(
            {"run", path, "--backend", backend, "--forward", "0", "--json", "--print", names.join(',')}));
        for (const auto& output : expected.items()) {
            const std::string problem = differenceOf(result.at("tensors").at(output.key()), output.value());
            QVERIFY2(problem.empty(), (output.key() + ": " + problem).c_str());
        }
    }
};

REGISTER_SUITE(GraphsTest);
#include "graphs_test.moc"
