#include <set>

#include "engine/model/heads/head.h"
#include "tests/engine/onnx_builder.h"
#include "tests/suite.h"

// Each expected box is worked out from the family's own rule, and mapped by the fit that the family uses.
namespace loupe::testing::planted {
namespace {

struct HeadCase {
    std::string name;
    std::string head;
    Outputs outputs;
    QString detections;
    /// It is the metadata's word.
    std::string task;
    Settings options;
};
using HeadCases = std::vector<HeadCase>;

double logit(double chance) {
    return std::log(chance / (1 - chance));
}

Index cellsAt(Index stride) {
    return divideUp(fedWidth, stride) * divideUp(fedHeight, stride);
}

Table with(Table table, Index place, const Row& row) {
    table.at(place) = row;
    return table;
}

/// The cell in column 2 and row 1 of stride 16 has this place in its level, and this among all levels.
constexpr Index cellInLevel = 8, cellInAll = 96 + cellInLevel;

/// Returns one stride's rows, with `row` in that cell's last anchor.
Table levelAt(Index stride, const Row& usual, const Row& row, Index anchors = 1) {
    const Table table(cellsAt(stride) * anchors, usual);
    return stride == 16 ? with(table, (cellInLevel + 1) * anchors - 1, row) : table;
}

Tensor asMap(const Table& table, Index stride) {
    return byColumns(table).reshaped({1, std::ssize(table.front()), fedHeight / stride, fedWidth / stride});
}

void addLevels(Outputs& outputs, const std::string& name, const Row& usual, const Row& row,
               Index anchors = 1) {
    for (const Index stride : {8, 16, 32})
        outputs.emplace_back(fmt::format("{}_{}", name, stride),
                             byRows(levelAt(stride, usual, row, anchors)));
}

/// Returns logits whose softmax has each distance as its mean.
Row binsFor(const Row& distances, int bins) {
    Row logits;
    for (const double distance : distances) {
        for (int bin = 0; bin < bins; ++bin) logits.push_back(std::abs(bin - distance) < 1 ? 15 : -15);
    }
    return logits;
}

Tensor listOf(const Row& values, DType dtype = DType::Float32) {
    return Tensor::ofNumbers(dtype, {1, std::ssize(values)}, values);
}

HeadCases yolov8Cases() {
    const Row box{40, 28, 16, 8}, quiet{0.01, 0.01}, loud{0.1, 0.875};
    const auto output = [&](const Row& usual, const Row& rest) {
        return Outputs{{"output0", byColumns(with(background(usual), 41, box + rest))}};
    };
    Row keypoints;
    for (int i = 0; i < 17; ++i) keypoints = keypoints + Row{30.0 + i, 25, 0.95};
    Outputs segment = output(quiet + Row(32, -0.5), loud + Row(32, 0.95));
    segment.emplace_back("output1", asMap(Table(cellsAt(4), Row(32, 0.1)), 4));
    // With a cosine of 0.8 and a sine of 0.6, the upright box around 16×8 is 17.6×16.
    const Row turned = loud + Row{std::atan2(0.6, 0.8)};
    return {{"YOLOv8", "yolov8", output(quiet, loud), "64 32 96 48 0.875 1"},
            {"YOLOv8 by rows",
             "yolov8",
             {{"output0", byRows(with(background(quiet), 41, box + loud))}},
             "64 32 96 48 0.875 1"},
            {"YOLOv8 OBB", "yolov8", output(quiet + Row{0.5}, turned), "62.4 24 97.6 56 0.875 1", "obb"},
            {"YOLOv8 OBB with no metadata", "yolov8", output(quiet + Row{-0.5}, turned),
             "62.4 24 97.6 56 0.875 1"},
            {"YOLOv8 pose", "yolov8", output(Row{0.01} + keypoints, Row{0.875} + keypoints),
             "64 32 96 48 0.875 0"},
            {"YOLOv8 segment", "yolov8", segment, "64 32 96 48 0.875 1"}};
}

/// The second anchor of stride 16 is 62×45, so the centre is (48, 24) and the size a quarter of that.
Outputs rawYolov5(Index classes, bool asMaps) {
    const Row usual = Row{0, 0, 0, 0, -8} + Row(classes, -4);
    Row found = Row{logit(0.75), 0, logit(0.25), logit(0.25), logit(0.8)} + Row(classes, -4);
    found[5 + 1] = logit(0.75);
    Outputs outputs;
    for (const Index stride : {8, 16, 32}) {
        Table byAnchor(3 * cellsAt(stride), usual);
        if (stride == 16) byAnchor[cellsAt(stride) + cellInLevel] = found;
        outputs.emplace_back(
            fmt::format("level_{}", stride),
            asMaps ? asMap(levelAt(stride, usual + usual + usual, usual + found + usual), stride)
                   : byRows(byAnchor).reshaped({1, 3, fedHeight / stride, fedWidth / stride, 5 + classes}));
    }
    return outputs;
}

HeadCases objectnessCases() {
    const Row quiet{0.01, 0.5, 0.5}, loud{0.8, 0.1, 0.75};
    const Table yolox = with(Table(126, Row{0.5, 0.5, -0.25, -0.25} + quiet), cellInAll,
                             Row{0.5, 0.75, 0, std::log(0.5)} + loud);
    const QString onAnchor = "80.5 20.75 111.5 43.25 0.6 1";
    return {{"YOLOv5",
             "yolov5",
             {{"output0", byRows(with(background(quiet, 3), 41, Row{40, 28, 16, 8} + loud))}},
             "64 32 96 48 0.6 1"},
            {"raw YOLOv5", "yolov5", rawYolov5(2, false), onAnchor},
            {"raw YOLOv5 as maps", "yolov5", rawYolov5(2, true), onAnchor},
            {"raw YOLOv5 as maps of 80 classes", "yolov5", rawYolov5(80, true), onAnchor},
            {"YOLOX", "yolox", {{"output", byRows(yolox)}}, "64 48 96 64 0.6 1"},
            {"decoded YOLOX",
             "yolov5",
             {{"output", byRows(with(background(quiet), 41, Row{40, 28, 16, 8} + loud))}},
             "64 48 96 64 0.6 1"}};
}

HeadCases stridedCases() {
    Outputs yunet, scrfd, picodet, yolov8;
    addLevels(yunet, "cls", {0.5}, {0.9});
    addLevels(yunet, "obj", {0.01}, {0.95});
    addLevels(yunet, "bbox", {0.5, 0.5, 0, 0}, {0.5, 0.75, 0, std::log(0.5)});
    addLevels(yunet, "kps", Row(10, 0.5), Row(10, 0.5));
    // SCRFD and NanoDet-Plus measure from the cell's corner (32, 16), and the others from its centre.
    addLevels(scrfd, "score", {0.01}, {0.875}, 2);
    addLevels(scrfd, "bbox", Row(4, 1), {0.5, 0.25, 1, 1.5}, 2);
    const Row near(4, 1), far{1, 0.5, 2, 1}, quiet(3, 0.01), loud{0.1, 0.1, 0.875};
    const Table nanodet = with(Table(128, quiet + binsFor(near, 8)), cellInAll, loud + binsFor(far, 8));
    addLevels(picodet, "scores", quiet, loud);
    addLevels(picodet, "bins", binsFor(near, 8), binsFor(far, 8));
    for (const Index stride : {8, 16, 32})
        yolov8.emplace_back(
            fmt::format("level_{}", stride),
            asMap(levelAt(stride, binsFor(near, 16) + Row(2, -8), binsFor(far, 16) + Row{-8, logit(0.875)}),
                  stride));
    return {{"YuNet", "yunet", yunet, "64 48 96 64 0.855 0"},
            {"SCRFD", "scrfd", scrfd, "48 24 96 80 0.875 0"},
            {"NanoDet-Plus", "nanodet", {{"output", byRows(nanodet)}}, "32 12 128 48 0.875 2"},
            {"PicoDet", "nanodet", picodet, "48 24 144 60 0.875 2"},
            {"raw YOLOv8", "nanodet", yolov8, "48 16 144 64 0.875 1"}};
}

HeadCases peakCases() {
    // The peak is in column 10 and row 7 of stride 4, and the cell beside it is no peak.
    constexpr Index peak = 7 * 24 + 10;
    const auto map = [](const Row& usual, const Row& row) {
        return asMap(with(Table(cellsAt(4), usual), peak, row), 4);
    };
    const auto heat = [](const Row& usual, const Row& best, const Row& beside) {
        return asMap(with(with(Table(cellsAt(4), usual), peak, best), peak + 1, beside), 4);
    };
    const Tensor logits = heat(Row(3, -6), {-6, -6, logit(0.875)}, {-6, -6, logit(0.75)}),
                 sizes = map({3, 3}, {4, 2}), offsets = map({0.5, 0.5}, {0.25, 0.5});
    return {
        {"CenterNet", "centernet", {{"hm", logits}, {"wh", sizes}, {"reg", offsets}}, "66 36 98 52 0.875 2"},
        {"CenterNet of two classes, in another order",
         "centernet",
         {{"reg", offsets}, {"wh", sizes}, {"hm", heat({0.01, 0.01}, {0.01, 0.875}, {0.01, 0.75})}},
         "66 36 98 52 0.875 1"},
        {"CenterNet with no offsets", "centernet", {{"hm", logits}, {"wh", sizes}}, "68 36 100 52 0.875 2"},
        {"CenterFace",
         "centernet",
         {{"heatmap", heat({0.01}, {0.875}, {0.75})},
          {"scale", map({1, 1}, {std::log(2), std::log(4)})},
          {"offset", map({0.1, -0.1}, {0, -0.25})},
          {"landmarks", map(Row(10, 0.5), Row(10, 0.5))}},
         "66 39 98 51 0.875 0"}};
}

HeadCases finishedCases() {
    const Row box{32, 24, 48, 32}, other{0, 8, 8, 16};
    // The second row lies past the count.
    const Tensor yxyx = byRows({{0.125, 0.5, 0.375, 0.75}, {0, 0, 0.125, 0.25}}), classes = listOf({3, 1}),
                 scores = listOf({0.875, 0.75}), count = Tensor::ofNumbers(DType::Float32, {1}, {1});
    const auto padded = [](const Row& row) { return byRows(with(Table(300, Row(row.size())), 0, row)); };
    return {{"TFLite from TF1",
             "tflite",
             {{"out", yxyx}, {"out:1", classes}, {"out:2", scores}, {"out:3", count}},
             "96 12 144 36 0.875 3"},
            {"TFLite from TF2",
             "tflite",
             {{"out:1", scores}, {"out:3", yxyx}, {"out:0", count}, {"out:2", classes}},
             "96 12 144 36 0.875 3"},
            {"RT-DETR with its postprocessor",
             "tflite",
             {{"labels", listOf({3, 1}, DType::Int64)},
              {"boxes", byRows({box, other})},
              {"scores", listOf({0.875, 0.1})}},
             "64 36 96 48 0.875 3"},
            {"YOLOv10", "rows", {{"output0", padded(box + Row{0.875, 3})}}, "64 32 96 48 0.875 3"},
            {"end-to-end OBB",
             "rows",
             {{"output0", padded({40, 28, 16, 8, 0.875, 3, std::atan2(0.6, 0.8)})}},
             "62.4 24 97.6 56 0.875 3",
             "obb"},
            {"YOLOv7 end to end",
             "rows",
             {{"output", byRows({Row{0} + box + Row{3, 0.875}}).reshaped({1, 7})}},
             "64 32 96 48 0.875 3"},
            {"PaddleDetection",
             "rows",
             {{"output", byRows({Row{3, 0.875} + box, Row{-1, 0} + other}).reshaped({2, 6})}},
             "64 36 96 48 0.875 3"},
            {"Caffe",
             "rows",
             {{"output", padded({0, 3, 0.875, 0.5, 0.125, 0.75, 0.375}).reshaped({1, 1, 300, 7})}},
             "96 12 144 36 0.875 3"},
            {"mmdeploy",
             "rows",
             {{"dets", byRows({box + Row{0.875}, Row(5)})}, {"labels", listOf({3, 0}, DType::Int64)}},
             "64 32 96 48 0.875 3"}};
}

HeadCases queryCases() {
    const Row usualBox{0.5, 0.5, 0.1, 0.2}, box{0.625, 0.25, 0.25, 0.25};
    const auto outputs = [&](const Row& usual, const Row& row) {
        return Outputs{{"logits", byRows(with(Table(100, usual), 7, row))},
                       {"pred_boxes", byRows(with(Table(100, usualBox), 7, box))}};
    };
    // The last column means no object, and the softmax gives 7 / (7 + 1).
    const auto detr = [&](Index classes) {
        Row row = Row(classes, -20) + Row{0};
        row[2] = std::log(7);
        return outputs(Row(classes, -5) + Row{6}, row);
    };
    return {{"DETR", "detr", detr(91), "96 12 144 36 0.875 2"},
            {"DETR with as many logits as box numbers", "detr", detr(3), "96 12 144 36 0.875 2"},
            {"RT-DETR", "detr", outputs(Row(3, -5), {logit(0.75), -5, logit(0.875)}),
             "96 12 144 36 0.875 2 | 96 12 144 36 0.75 0"},
            {"RT-DETR in one table",
             "detr",
             {{"output0", byRows(with(Table(300, usualBox + Row(3, 0.01)), 7, box + Row{0.75, 0.1, 0.875}))}},
             "96 12 144 36 0.875 2"}};
}

HeadCases priorCases() {
    const auto outputs = [](Index count, Index place, const Row& usual, const Row& row) {
        return Outputs{{"scores", byRows(with(Table(count, {0.99, 0.01}), place, {0.125, 0.875}))},
                       {"boxes", byRows(with(Table(count, usual), place, row))}};
    };
    const Row usualCorners{0.1, 0.1, 0.2, 0.2}, corners{0.5, 0.125, 0.75, 0.375},
        usualTerms{0.1, -0.1, -0.5, -0.5};
    Outputs fourColumns = outputs(200, 7, usualCorners, corners);
    fourColumns[0].second = byRows(with(Table(200, {0.97, 0.01, 0.01, 0.01}), 7, {0.125, 0, 0, 0.875}));
    // That cell's first prior is at (40, 24), with a side of 64 or 32. Both become 16×8 at (48, 28).
    Outputs retina = outputs(252, 96 * 2 + cellInLevel * 2, usualTerms,
                             {1.25, 0.625, 5 * std::log(0.25), 5 * std::log(0.125)});
    retina.emplace(retina.begin(), "landmarks", byRows(Table(252, Row(10, -0.3))));
    return {{"UltraFace", "ssd", outputs(200, 7, usualCorners, corners), "96 12 144 36 0.875 1"},
            {"SSD with as many scores as box numbers", "ssd", fourColumns, "96 12 144 36 0.875 3"},
            {"RetinaFace", "ssd", retina, "80 48 112 64 0.875 1"},
            {"raw UltraFace", "ssd",
             outputs(354, 96 * 3 + cellInLevel * 2, usualTerms,
                     {2.5, 1.25, 5 * std::log(0.5), 5 * std::log(0.25)}),
             "80 36 112 48 0.875 1"}};
}

HeadCases everyHeadCase() {
    HeadCases all;
    for (const auto some :
         {yolov8Cases, objectnessCases, stridedCases, peakCases, finishedCases, queryCases, priorCases})
        std::ranges::move(some(), std::back_inserter(all));
    return all;
}

} // namespace
} // namespace loupe::testing::planted

using namespace loupe;
using namespace loupe::testing;

class HeadsTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    const planted::HeadCases cases_ = planted::everyHeadCase();

    Experiment opened(const planted::Outputs& outputs, const std::string& task = {},
                      const Settings& options = {}) const {
        OnnxBuilder model = planted::modelGiving(outputs);
        if (!task.empty()) model.metadata("task", task);
        return openModel(sharedExecutor(), {model.saved(scratch_), planted::photo(), {}, options});
    }

private slots:
    void decodesAPlantedDetection_data() {
        QTest::addColumn<std::size_t>("place");
        for (std::size_t place = 0; place < cases_.size(); ++place)
            QTest::newRow(cases_[place].name.c_str()) << place;
    }
    void decodesAPlantedDetection() {
        QFETCH(std::size_t, place);
        const planted::HeadCase& tried = cases_[place];
        const Experiment experiment = opened(tried.outputs, tried.task, tried.options);
        QCOMPARE(QString::fromStdString(experiment.model->head), tried.head.c_str());
        QCOMPARE(detectionsIn(experiment), tried.detections);
    }

    void ranksAClassifiersClasses() {
        // The softmax of these logarithms is each number over 32.
        const Experiment experiment =
            opened({{"logits", planted::listOf({std::log(2), std::log(16), std::log(0.5), std::log(4),
                                                std::log(8), std::log(1.5)})}});
        QCOMPARE(experiment.model->head, "classifier");
        QCOMPARE(valuesOf(tensorIn(experiment, "top.indices")), "1 4 3 0 5");
        QVERIFY(std::abs(tensorIn(experiment, "top").number(0) - 0.5) < 1e-6);
    }

    void givesASegmentersMask() {
        constexpr Index pixel = 28 * planted::fedWidth + 40;
        const planted::Table logits =
            planted::with(planted::Table(planted::cellsAt(1), {3, -1, -1}), pixel, {0, 1, 2});
        for (const Tensor& output :
             {planted::asMap(logits, 1), planted::byRows(logits).reshaped({1, 64, 96, 3})}) {
            const Experiment experiment = opened({{"out", output}});
            QCOMPARE(experiment.model->head, "segmenter");
            const Tensor mask = tensorIn(experiment, "mask");
            QCOMPARE(mask.shape(), (Shape{64, 96}));
            for (Index i = 0; i < mask.size(); ++i) QCOMPARE(mask.number(i), i == pixel ? 2 : 0);
        }
    }

    void everyHeadHasACase() {
        std::set<std::string> tried{"classifier", "segmenter"};
        for (const planted::HeadCase& each : cases_) tried.insert(each.head);
        for (const heads::Head& head : heads::allHeads())
            QVERIFY2(tried.contains(head.name), head.name.c_str());
    }
};

REGISTER_SUITE(HeadsTest);
#include "heads_test.moc"
