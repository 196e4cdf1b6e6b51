#include "engine/dataset/dataset.h"

#include "engine/dataset/label_set.h"
#include "engine/export/batch.h"
#include "tests/engine/exporting.h"
#include "tests/suite.h"

using namespace loupe;
using namespace loupe::testing;

class DatasetTest : public QObject {
    Q_OBJECT

    /// a.png has one box, b.png has two, and c.png has none.
    static constexpr const char* coco = R"({
        "images": [{"id": 1, "file_name": "a.png"}, {"id": 2, "file_name": "b.png"}, {"id": 3, "file_name": "c.png"}],
        "categories": [{"id": 7, "name": "cat"}, {"id": 9, "name": "dog"}],
        "annotations": [{"image_id": 2, "category_id": 9, "bbox": [0, 0, 4, 4]},
                        {"image_id": 1, "category_id": 7, "bbox": [2, 2, 3, 3]},
                        {"image_id": 2, "category_id": 7, "bbox": [10, 5, 4, 4]}]})";

    static QString classesOf(const BoxSet& set) {
        QStringList classes;
        for (Index box = 0; box < set.size(); ++box)
            classes << QString("%1=%2").arg(set.boxes[box].classId).arg(set.className(box).c_str());
        return classes.join(' ');
    }

    static BoxSet boxesOf(Dataset& dataset, std::size_t image, const std::optional<ImageSize>& size) {
        const std::optional<FileInput> labels = dataset.labelsOf(image, size);
        return labels ? boxesOfFile(dataset.load(*labels)) : BoxSet{};
    }

private slots:
    void aSharedFileIsParsedOnce() {
        const Scratch in;
        Dataset dataset({in.path("other.png"), in.path("a.png"), in.path("b.png"), in.path("c.png")},
                        {.example = {in.write(coco, "all.json")}});
        QCOMPARE(boxesOf(dataset, 0, {}).size(), 0);
        in.write("{ no longer boxes", "all.json");
        QCOMPARE(boxesOf(dataset, 1, {}).boxes.at(0).corners, (Corners{2, 2, 5, 5}));
        QCOMPARE(classesOf(boxesOf(dataset, 2, {})), "9=dog 7=cat");
        QCOMPARE(boxesOf(dataset, 3, {}).size(), 0);
    }

    void aBatchParsesASharedFileOnce() {
        const Scratch in, own;
        for (const char* name : {"a.png", "b.png", "c.png"})
            saveTensor(in.path(name), Tensor::zeros(DType::UInt8, {10, 20}));
        in.write(coco, "all.json");
        QStringList counts;
        const auto spoilTheFile = [&](Index, Index, const BatchItem& item, const RunResult&) {
            counts << (item.error.empty() ? item.values.at({"kept", "count"}) : item.error).c_str();
            in.write("{ no longer boxes", "all.json");
        };
        runBatch(Executor(), {detections(own, 3, 1), {}, {{"photo", in.path("")}}, own.path("out")},
                 {.onItem = spoilTheFile});
        QCOMPARE(counts.join(' '), "1 2 0");
        QVERIFY(textOf(own.path("out") / "b.csv").contains(",9,dog,kept,"));
    }

    void eachImageGetsItsOwnSizeFromASharedFile() {
        const Scratch in;
        const auto table = in.write("image,x1,y1,x2,y2\na.png,0,0,0.5,0.5\nb.png,0,0,0.5,1\n", "all.csv");
        Dataset dataset({in.path("a.png"), in.path("b.png")},
                        {.example = {table, {{"size", std::vector{1.0, 1.0}}}}});
        QCOMPARE(boxesOf(dataset, 0, ImageSize{20, 10}).boxes.at(0).corners, (Corners{0, 0, 10, 5}));
        QCOMPARE(boxesOf(dataset, 1, ImageSize{8, 6}).boxes.at(0).corners, (Corners{0, 0, 4, 6}));
    }

    void aDamagedSharedFileFailsForEveryImage() {
        const Scratch in;
        Dataset dataset(
            {in.path("a.png"), in.path("b.png")},
            {.example = {in.write("image,x1,y1,x2,y2\nb.png,0,0,5,5\na.png,0,0,5,oops\n", "all.csv")}});
        for (const std::size_t image : {0, 1})
            QVERIFY(errorOf([&] { boxesOf(dataset, image, {}); }).contains("oops"));
    }

    void classesAreMatchedByNameAcrossFiles() {
        const Scratch in;
        in.write("x1,y1,x2,y2,class\n0,0,5,5,cat\n0,0,6,6,dog\n", "a.csv");
        in.write("x1,y1,x2,y2,class\n0,0,5,5,owl\n0,0,6,6,cat\n", "b.csv");
        const LabelSet set = readLabelSet({in.path("")}, std::nullopt);
        std::vector<Index> classes;
        for (const LabelledImage& image : set.images) {
            for (const ScoredBox& box : image.boxes) classes.push_back(box.classId);
        }
        QCOMPARE(classes, (std::vector<Index>{0, 1, 2, 0}));
        QCOMPARE(set.names, (ClassNames{{0, "cat"}, {1, "dog"}, {2, "owl"}}));
    }
};

REGISTER_SUITE(DatasetTest);
#include "dataset_test.moc"
