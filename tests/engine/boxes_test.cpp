#include "engine/analysis/findings/findings.h"
#include "engine/boxes/resolve.h"
#include "engine/io/arrays/npy.h"
#include "tests/engine/exporting.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;

class BoxesTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

    Source photo(Index width, Index height) {
        const std::string name = fmt::format("{}x{}.png", width, height);
        saveTensor(scratch_.path(name), Tensor::zeros(DType::UInt8, {height, width}));
        return {scratch_.path(name)};
    }

    /// Returns a photo of 200×100, a file of these rows, and an nms step that is not given its classes.
    Pipeline keptOf(const std::string& rows, const Settings& attrs = {}) {
        Pipeline p;
        const std::string name = fmt::format("{}.csv", std::hash<std::string>()(rows));
        p.experiment.inputs = {{"photo", photo(200, 100)},
                               {"raw", {scratch_.write("x1,y1,x2,y2,score,class\n" + rows, name)}}};
        return p.step("kept", "nms", {{"boxes", "raw.boxes"}, {"scores", "raw.scores"}}, attrs);
    }

    static ResolvedBoxes resolved(const Pipeline& p, const std::string& text) {
        const Reference reference = Reference::parse(text);
        const RunResult result = sharedExecutor().run(
            {p.experiment, {}, boxReferences(p.experiment, reference), AlsoReport::EveryInput});
        return resolveBoxes(p.experiment, result, reference).value();
    }

    static Corners firstInPixels(const Pipeline& p, const std::string& text) {
        const BoxSet set = resolved(p, text).set;
        return set.frame.toPixels(set.boxes.at(0).corners);
    }

private slots:
    void fractionsAreScaledToTheImageOnce() {
        const std::string row = "0.25,0.5,0.5,1,0.9,cat\n";
        QCOMPARE(firstInPixels(keptOf(row), "raw"), (Corners{50, 50, 100, 100}));
        QCOMPARE(firstInPixels(keptOf(row), "kept"), (Corners{50, 50, 100, 100}));
        QCOMPARE(
            firstInPixels(keptOf(row, {{"coordinate_scale", 200.0}, {"coordinate_scale_y", 100.0}}), "kept"),
            (Corners{50, 50, 100, 100}));
    }

    void aLetterboxIsUndoneForEveryone() {
        Pipeline p = keptOf("100,200,400,300,0.9,cat\n");
        const auto findings = [&] {
            RunRequest request{p.experiment, {}, {{"kept"}}, AlsoReport::Everything};
            return findingsOf(sharedExecutor(), p.experiment, {}, sharedExecutor().run(request));
        };
        QCOMPARE(findings().at(0).code, "boxes-outside-image");
        p.experiment.findInput("raw")->source.letterbox = Letterbox{2, 0, 100};
        QCOMPARE(firstInPixels(p, "kept.boxes"), (Corners{50, 50, 200, 100}));
        QVERIFY(findings().empty());
    }

    void unitsAndNamesSurviveACast() {
        Pipeline p = keptOf("0,0,1,1,0.9,cat\n0,0,1,1,0.8,dog\n");
        p.experiment.findInput("raw")->source.options["normalised"] = false;
        p.step("half", "cast", {{"x", "raw.boxes"}}, {{"to", "float16"}})
            .step("small", "cast", {{"x", "raw.classes"}}, {{"to", "uint8"}})
            .step("again", "nms", {{"boxes", "half"}, {"scores", "raw.scores"}, {"classes", "small"}});
        const BoxSet set = resolved(p, "again").set;
        QVERIFY(!set.frame.normalised);
        QCOMPARE(set.className(1), "dog");
    }

    void classesThatTheStepIgnoredStillLabelItsBoxes() {
        const ResolvedBoxes kept = resolved(keptOf("0,0,9,9,0.5,cat\n0,0,9,9,0.75,dog\n"), "kept.boxes");
        QCOMPARE(kept.candidateNumbers, std::vector<Index>{1});
        QCOMPARE(kept.set.className(0), "dog");
        QCOMPARE(kept.set.boxes[0].score, 0.75);
        QVERIFY(!kept.decisions->sawClasses);
    }

    void typedBoxesTakeTheFormatOfTheirReader() {
        Pipeline p;
        p.input("b", DType::Float32, {1, 4}, {2, 3, 4, 5}).input("s", DType::Float32, {1}, {0.5});
        QCOMPARE(resolved(p, "b").source, BoxSource::Tensor);
        p.step("kept", "nms", {{"boxes", "b"}, {"scores", "s"}}, {{"box_format", "xywh"}});
        const ResolvedBoxes typed = resolved(p, "b");
        QCOMPARE(typed.set.boxes.at(0).corners, (Corners{2, 3, 6, 8}));
        QVERIFY(typed.source == BoxSource::TypedCandidates && !typed.decisions);
    }

    void boxesLieOnTheLastImageBeforeThem() {
        Pipeline p = keptOf("0,0,9,9,0.5,cat\n");
        auto& inputs = p.experiment.inputs;
        saveNpy(scratch_.path("map.npy"), Tensor::zeros(DType::Float32, {3, 30, 40}));
        inputs.insert(inputs.begin() + 1, {"map", {scratch_.path("map.npy")}});
        QVERIFY(resolved(p, "kept").set.frame.sizeIsCertain);
        inputs.push_back({"later", photo(50, 60)});
        const BoxFrame frame = resolved(p, "kept").set.frame;
        QVERIFY(frame.image == "photo" && frame.imageSize == (ImageSize{200, 100}) && !frame.sizeIsCertain);

        std::erase_if(inputs, [](const Input& input) { return input.source.file.extension() == ".png"; });
        QVERIFY(resolved(p, "kept").set.frame.imageSize == (ImageSize{40, 30}));
    }
};

REGISTER_SUITE(BoxesTest);
#include "boxes_test.moc"
