#include <QCryptographicHash>
#include <QProcess>
#include <QTemporaryDir>

#include <nlohmann/json.hpp>

#include "engine/export/open_experiment.h"
#include "engine/graph/experiment_file.h"
#include "engine/graph/pins.h"
#include "engine/io/json.h"
#include "engine/io/read_file.h"
#include "tests/suite.h"

using namespace loupe;

/// Holds the program to the files that a release saved, and to the flags and attributes that it took.
class ReleasedTest : public QObject {
    Q_OBJECT

    const std::filesystem::path release_ = SOURCE_DIR "/tests/released/0.1.0";
    const QTemporaryDir scratch_;

    /// Throws if the program fails.
    QByteArray outputOf(const QStringList& arguments) const {
        QProcess process;
        process.setWorkingDirectory(release_.c_str());
        process.start(PROGRAM, arguments);
        process.waitForFinished(-1);
        if (process.exitStatus() != QProcess::NormalExit || process.exitCode() != 0)
            throw Error(process.readAllStandardError().toStdString());
        return process.readAllStandardOutput();
    }

    QList<QStringList> rowsOf(const char* name) const {
        QList<QStringList> rows;
        for (const QString& line :
             QString::fromStdString(readWholeFile(release_ / name)).trimmed().split('\n'))
            rows << line.split(' ');
        return rows;
    }

    static const Json& entryNamed(const Json& list, const Json& name) {
        const auto found =
            std::ranges::find_if(list, [&](const Json& entry) { return entry.at("name") == name; });
        if (found == list.end()) fail("{} is gone", jsonText(name));
        return *found;
    }

private slots:
    void everyStepGivesTheSameBytes() {
        std::map<QString, QStringList> commands;
        const auto savedAs = [&](const QStringList& row) {
            return scratch_.filePath(row[0] + row[1] + ".npy");
        };
        for (const QStringList& row : rowsOf("results.txt"))
            commands[row[0]] << "--save" << row[1] + '=' + savedAs(row);
        for (const auto& [file, saves] : commands)
            outputOf(QStringList{"run", file, "--backend", "cpu"} + saves);
        for (const QStringList& row : rowsOf("results.txt")) {
            const auto bytes = QByteArray::fromStdString(readWholeFile(savedAs(row).toStdString()));
            QCOMPARE(QCryptographicHash::hash(bytes, QCryptographicHash::Sha1).toHex(), row[2]);
        }
    }

    void whatTheWindowSavedOpensWholeAndSurvivesSaving() {
        const auto reopened = [&](const char* name) {
            return parseExperiment(experimentText(loadExperiment(release_ / name), release_), release_);
        };
        const Experiment pinned = reopened("coins-pinned.loupe.json");
        QVERIFY(pinned.note.starts_with("A disk detector") && pinned.annotations.empty());
        QCOMPARE(pinned.findStep("grown")->bypassedBy.value().size(), 2U);
        const std::vector<Pin> pins = pinsOf(pinned);
        QCOMPARE(pins.size(), 3U);
        QCOMPARE(pins[0].view.pickedBox, 121);
        QCOMPARE(pins[0].view.zoom, 1.5625);
        QCOMPARE(pins[0].view.crop.x, 0.14589928057553955);
        QVERIFY(pins[1].view.kind == ViewKind::Why && pins[1].view.pickedPixel);
        QVERIFY(pins[2].view.difference.with == ComparedWith(WithVariation{"tfjs"}));
        for (const Pin& pin : pins) QVERIFY(pin.view.annotations.empty() && pin.experiment.steps.size() == 7);
        const Figure figure = figureNamed(pinned, "figure1");
        QVERIFY(figure.pins == namesOf(pins) && figure.inset && figure.annotations.empty());

        QCOMPARE(reopened("edited-boxes.zip").findStep("kept")->classNames.at(1), "big, coin");
        QCOMPARE(reopened("preset.loupe.json").inputs.at(1).source.preset, "disk");
        QCOMPARE(reopened("shrunk.loupe.json").view.subject.name, "in_torch");

        const QString picture = scratch_.filePath("figure.svg");
        outputOf({"export", "coins-pinned.loupe.json", "--figure", "figure1", "-o", picture});
        QVERIFY(readWholeFile(picture.toStdString()).find("Nothing differs from TF.js") != std::string::npos);
    }

    void everyFlagIsStillTaken() {
        for (const QStringList& row : rowsOf("flags.txt")) {
            const QStringList words =
                QString(outputOf({row[0], "--help"})).replace(',', ' ').simplified().split(' ');
            for (const QString& flag : row.mid(1))
                QVERIFY2(words.contains(flag), qPrintable(row[0] + ' ' + flag));
        }
    }

    void everyPortAttributeAndOutputIsStillThere() {
        const Json now = parseJson(outputOf({"ops", "--json"}).toStdString());
        const Json released = parseJson(readWholeFile(release_ / "ops.json"));
        for (const Json& was : released.at("ops")) {
            const Json& is = entryNamed(now.at("ops"), was.at("name"));
            for (const Json& port : was.at("inputs"))
                QVERIFY(entryNamed(is.at("inputs"), port.at("name")) == port);
            for (const Json& attribute : was.at("attributes"))
                QVERIFY(entryNamed(is.at("attributes"), attribute.at("name")).at("default") ==
                        attribute.at("default"));
            for (const Json& output : was.at("outputs"))
                QCOMPARE(std::ranges::count(is.at("outputs"), output), 1);
            for (const auto& framework : was.at("like").items())
                QVERIFY(is.at("like").contains(framework.key()));
        }
    }
};

REGISTER_SUITE(ReleasedTest);
#include "released_test.moc"
