#include "engine/export/bundle.h"

#include "engine/analysis/compare/compare_target.h"
#include "engine/analysis/compare/expectations.h"
#include "engine/export/open_experiment.h"
#include "engine/graph/pins.h"
#include "engine/io/arrays/npy.h"
#include "engine/io/loader/load_file.h"
#include "engine/io/zip_archive.h"
#include "tests/engine/exporting.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;
namespace fs = std::filesystem;

namespace {

/// Returns the failures of its `expect` block.
QString verdictOn(const Experiment& experiment, const std::string& backend) {
    const RunResult result = sharedExecutor().run({experiment, {backend}, expectedReferences(experiment)});
    std::string failures;
    for (const Expectation& expectation : experiment.expectations)
        failures += checkExpectation(expectation, result);
    return QString::fromStdString(failures);
}

} // namespace

class BundleTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

private slots:
    void initTestCase() { qputenv("XDG_DATA_HOME", scratch_.path("data").c_str()); }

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
        const Words notes = exportBundle(Executor(), experiment, {}, scratch_.path("b.zip"));
        QVERIFY(notes.size() == 1 && notes[0].starts_with("broken failed"));
        fs::remove_all(folder.path(""));

        QVERIFY(isExperimentFile(scratch_.path("b.zip")));
        Experiment opened = loadExperiment(scratch_.path("b.zip"));
        QCOMPARE(opened.annotations, experiment.annotations);
        QCOMPARE(opened.note, experiment.note);
        QVERIFY(opened.view == experiment.view);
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
            addPin(experiment, name, {.difference = {WithFile{folder.path("pinned.npy")}}});
        }
        fs::remove(folder.path("gone.npy"));
        const Words notes = exportBundle(Executor(), experiment, {}, scratch_.path("pins.zip"));
        QVERIFY(notes.size() == 1 && notes[0].find("gone.npy") != std::string::npos);

        const auto pinnedFile = [&](const fs::path& bundle, int pin) {
            return pinsOf(loadExperiment(bundle)).at(pin).experiment.inputs[0].source.file;
        };
        const fs::path unpacked = pinnedFile(scratch_.path("pins.zip"), 0);
        QVERIFY(unpacked.string().starts_with(fs::canonical(scratch_.path("data")).string()));
        QCOMPARE(loadFile(unpacked, {}).tensor.size(), 10);
        QCOMPARE(comparedWithText(
                     pinsOf(loadExperiment(scratch_.path("pins.zip")))[2].view.difference.with.value()),
                 "file:" + unpacked.string());
        QVERIFY(!fs::exists(pinnedFile(scratch_.path("pins.zip"), 1)));

        experiment.inputs.clear();
        const std::string reaching = io::zipped({{"e.loupe.json", experimentText(experiment, {})}}, {});
        QVERIFY(!fs::exists(pinnedFile(scratch_.write(reaching, "reaching.zip"), 0)));
    }

    void aViewIsComparedOnlyWithTheBundlesFiles() {
        const auto withIn = [](const Experiment& experiment) {
            return Words{comparedWithText(experiment.view.difference.with.value()),
                         comparedWithText(pinsOf(experiment).at(0).view.difference.with.value())};
        };
        const auto comparedWith = [](const std::string& with) {
            Experiment experiment{.view = {.difference = {parseComparedWith(with)}}};
            addPin(experiment, "", experiment.view);
            return experiment;
        };
        const auto zippedByHand = [&](const Experiment& experiment) {
            return scratch_.write(io::zipped({{"e.loupe.json", experimentText(experiment, {})}}, {}),
                                  "v.zip");
        };
        for (const char* name : {"theirs.npy", "a=b.npy"}) {
            const fs::path theirs = scratch_.path(name);
            saveNpy(theirs, Tensor::zeros(DType::UInt8, {7}));
            for (const std::string& with : withIn(loadExperiment(zippedByHand(comparedWith(theirs)))))
                QVERIFY2(!fs::exists(CompareTarget::fileIn(with).value()), with.c_str());

            QVERIFY(exportBundle(Executor(), comparedWith(theirs), {}, scratch_.path("packed.zip")).empty());
            fs::remove(theirs);
            for (const std::string& with : withIn(loadExperiment(scratch_.path("packed.zip"))))
                QCOMPARE(loadFile(CompareTarget::fileIn(with).value(), {}).tensor.size(), 7);
        }
        for (const std::string with : {"tfjs", "all", "input:a/b", "kept.iou_threshold=0.3"})
            QCOMPARE(withIn(loadExperiment(zippedByHand(comparedWith(with)))), (Words{with, with}));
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
};

REGISTER_SUITE(BundleTest);
#include "bundle_test.moc"
