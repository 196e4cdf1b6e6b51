#include <cmath>

#include "engine/io/arrays/npy.h"
#include "engine/io/loader/load_file.h"
#include "engine/io/text/encoding.h"
#include "tests/io/scratch.h"
#include "tests/suite.h"

using namespace loupe;
using io::recoded;

namespace {

struct Case {
    const char* name;
    std::string content;
    const char* options = "";
    /// Most cases spell these two boxes, each in its own way.
    const char* expected = "10 20.5 40 60 0.75 2 | 1200 8 1300.5 16 0.5 0";
};

const std::string plain = "x1,y1,x2,y2,score,class\n10,20.5,40,60,0.75,2\n1200,8,1300.5,16,0.5,0\n";
const std::string rows = plain.substr(plain.find('\n') + 1);
const char* const boxesWithNamedClasses = "1 2 3 4 1 0 | 5 6 7 8 1 1 | 1 1 2 2 1 0";

std::vector<Case> tables() {
    return {
        {"plain", plain},
        {"byte order mark", "\xEF\xBB\xBF" + plain},
        {"UTF-16 with a mark", recoded(plain, "UTF-8", "UTF-16")},
        {"UTF-16 big-endian without one", recoded(plain, "UTF-8", "UTF-16BE")},
        {"Windows-1252", "x1;y1;x2;y2;name\r\n1;2;3;4;caf\xE9\r\n5;6;7;8;dog\r\n1;1;2;2;caf\xE9\r\n", "",
         boxesWithNamedClasses},
        {"old Mac lines", "x1,y1,x2,y2,score,class\r10,20.5,40,60,0.75,2\r1200,8,1300.5,16,0.5,0"},
        {"semicolons", "sep=;\nx1;y1;x2;y2;score;class\n10;20,5;40;60;0,75;2\n1.200;8;1.300,5;16;0,5;0\n"},
        {"quoted decimal commas",
         "x1,y1,x2,y2,score,class\n10,\"20,5\",40,60,\"0,75\",2\n1200,8,\"1300,5\",16,\"0,5\",0"},
        {"thousands and percent",
         "x1\ty1\tx2\ty2\tconf\tcls\n10\t20.5\t40\t60\t75%\t2.0\n1,200\t8\t1,300.5\t16\t50 %\t0.0"},
        {"aligned spaces",
         "     x1   y1      x2  y2 score class\n0    10 20,5      40  60  0,75     2\n1  1200    8  1300,5  "
         "16   0,5     0\n"},
        {"names with spaces",
         "label x1 y1 x2 y2\ntraffic light 1 2 3 4\ndog 5 6 7 8\ntraffic light 1 1 2 2\n", "",
         boxesWithNamedClasses},
        {"names that look the same",
         "x1,y1,x2,y2,name\n1,2,3,4,é b\n5,6,7,8,\"a,\nb\"\n1,1,2,2,e\u0301\u00A0b\n", "",
         boxesWithNamedClasses},
        {"Markdown",
         "```\n| x1 | y1 | x2 | y2 | score | class "
         "|\n|---|---|---|---|---|---|\n|10|20.5|40|60|0.75|2|\n|1200|8|1300.5|16|0.5|0|\n```\n"},
        {"titles, gaps and footers",
         "Boxes\n[run 7], 2026\n\n" + plain + ",,,,,\nTotal,28.5,1340.5,76,1.25,2\n\nExported\n"},
        {"header as a comment", "# x1,y1,x2,y2,score,class\n# first run\n" + rows},
        {"header repeated", "x1,y1,x2,y2,score,class\n" + plain},
        {"index last", "x1,y1,x2,y2,score,class,\n10,20.5,40,60,0.75,2,0\n1200,8,1300.5,16,0.5,0,1\n"},
        {"other spellings",
         "Category ID,Y Max "
         "(px),X-Max,CONFIDENCE,y_min,bbox.xmin\n2,60,40,0.75,20.5,10\n0,16,1300.5,0.5,8,1200\n"},
        {"corners from zero", "x0,y0,x1,y1,score,label\n" + rows},
        {"image size beside corners", "filename,width,height,xmin,ymin,xmax,ymax\na.jpg,640,480,1,2,3,4\n",
         "", "1 2 3 4 1 0"},
        {"image size beside box size", "width,height,bbox_x,bbox_y,bbox_width,bbox_height\n640,480,1,2,3,4\n",
         "", "1 2 4 6 1 0"},
        {"colours beside a box", "x,y,w,h,r,g,b\n1,2,3,4,255,0,9\n", "", "1 2 4 6 1 0"},
        {"single letters", "l,t,r,b\n1,2,3,4\n", "", "1 2 3 4 1 0"},
        {"a format that repeats the header", "y1,x1,y2,x2\n2,1,4,3\n", "box_format=yxyx", "1 2 3 4 1 0"},
        {"file names under any heading", "name,x1,y1,x2,y2\na.jpg,1,2,3,4\nb.jpg,5,6,7,8\n", "image=b.jpg",
         "5 6 7 8 1 0"},
        {"centres", "x_center,y_center,width,height\n10,10,4,2\n", "", "8 9 12 11 1 0"},
        {"x and y as centres", "x,y,w,h\n10,10,4,2\n", "box_format=cxcywh", "8 9 12 11 1 0"},
        {"a list in a cell", "id,bbox,score\n7,\"[1, 2, 3, 4]\",0.5\n", "box_format=xywh", "1 2 4 6 0.5 0"},
        {"no header", rows, "box_format=xyxy"},
        {"no header, a title", "Camera 2\n" + rows, "box_format=xyxy"},
        {"no header, class first", "2 0.75 10 20.5 40 60\n0 0.5 1200 8 1300.5 16\n", "box_format=xyxy"},
        {"pandas without names", ",0,1,2,3,4,5\n0,10,20.5,40,60,0.75,2\n1,1200,8,1300.5,16,0.5,0\n",
         "box_format=xyxy"},
        {"columns given", "9,4,3,2,1\n", "columns=-,y2,x2,y1,x1", "1 2 3 4 1 0"},
        {"one image of several", "dir/a.jpg,1,2,3,4,cat\ndir/b.jpg,5,6,7,8,dog\n",
         "box_format=xyxy image=b.jpg", "5 6 7 8 1 1"},
        {"an image with no boxes", "image,x1,y1,x2,y2\na.png,,,,\nb.png,1,2,3,4\n", "image=a", ""},
        {"size leaves pixels alone", plain, "size=[640,480]"},
        {"normalised stays so", "x1,y1,x2,y2\n0,0.25,0.5,1\n", "", "0 0.25 0.5 1 1 0"},
        {"numbers as names", "x1,y1,x2,y2,class\n1,2,3,4,10\n5,6,7,8,K\n1,1,2,2,10\n", "class_names=true",
         boxesWithNamedClasses},
        {"YOLO with decimal commas", "3 0,5 0,5 0,25 0,5\n", "size=[8,4]", "3 1 5 3 1 3"},
        {"YOLO under a title", "Labels of the first image\n3 0.5 0.5 0.25 0.5\n", "size=[8,4]",
         "3 1 5 3 1 3"},
        {"a name, then the score", "dog 0.5 10 20 30 40\n", "box_format=xyxy", "10 20 30 40 0.5 0"},
        {"YOLO with a track id", "3 0.5 0.5 0.25 0.5 0.9 17\n", "size=[8,4]", "3 1 5 3 0.9 3"},
        {"YOLO pose", "0 0.5 0.5 0.25 0.5 0.5 0.5 2 0 0 0\n", "size=[8,4]", "3 1 5 3 1 0"},
        {"YOLO polygon with confidence", "1 0.25 0.25 0.75 0.25 0.5 1 0.9\n", "size=[8,4]", "2 1 6 4 0.9 1"},
        {"YOLO with no objects", "", "format=yolo", ""},
        {"MOT ground truth", "1,4,10,20,30,40,1,7,0.8\n3,4,11,20,30,40,1,7,1\n", "image=3",
         "11 20 41 60 1 7"},
        {"MOT frame with no boxes", "1,-1,10,20,30,40,0.5\n3,-1,11,20,30,40,0.5\n", "image=2", ""},
        {"a small matrix", "0,1,0\n1,-inf,1\n", "", "float32 2×3: 0 1 0 1 -inf 1"},
        {"a matrix that counts", "0 1 2 3\n4 5 6 7\n", "format=table", "float32 2×4: 0 1 2 3 4 5 6 7"},
        {"a matrix with NaN for a class", "0,0,0,0,nan\n0,0,1,0,0\n", "format=table",
         "float32 2×5: 0 0 0 0 nan 0 0 1 0 0"},
        {"a matrix with an index", ",a,b\n0,0.1,2\n1,3,4\n", "", "float32 2×2: 0.1 2 3 4"},
        {"more digits than float32", "0.123456789012;1\n", "", "float64 1×2: 0.123456789012 1"},
        {"more digits than float64", "9007199254740993\n", "", "int64 1×1: 9007199254740993"},
        {"a dtype and a shape", "1,2,3,4\n", "format=table dtype=uint8 shape=[2,2]", "uint8 2×2: 1 2 3 4"},
    };
}

std::vector<Case> documents() {
    return {
        {"JSON records",
         R"([{"xmin":1,"ymin":2,"xmax":3,"ymax":4,"score":"0.5"},{"score":NaN,"ymin":6,"xmin":5,"xmax":7,"ymax":8}])",
         "", "1 2 3 4 0.5 0 | 5 6 7 8 nan 0"},
        {"JSON nested box",
         R"({"detections":[{"name":"dog","class":16,"confidence":0.5,"box":{"x1":1,"y1":2,"x2":3,"y2":4}}]})",
         "", "1 2 3 4 0.5 16"},
        {"JSON Lines",
         "{\"image_id\":1,\"category_id\":3,\"bbox\":[1,2,3,4]}\n{\"image_id\":2.0,\"category_id\":4.0,"
         "\"bbox\":[1,1,1,1]}\n",
         "image=2", "1 1 2 2 1 4"},
        {"JSON from TensorFlow",
         R"({"detection_boxes":[[[1,2,3,4]]],"detection_scores":[[0.5]],"detection_classes":[[7.0]]})", "",
         "2 1 4 3 0.5 7"},
        {"JSON for each image", R"([{"boxes":[],"labels":[]},{"boxes":[[1,2,3,4]],"labels":["cat"]}])",
         "image=1", "1 2 3 4 1 0"},
        {"JSON with an empty image first",
         R"([{"file":"a","boxes":[]},{"file":"b","boxes":[{"x1":1,"y1":2,"x2":3,"y2":4}]}])", "image=b",
         "1 2 3 4 1 0"},
        {"JSON by file name", R"({"a.jpg":[],"b.jpg":[{"bbox":[1,2,3,4]}]})", "image=b.jpg box_format=xyxy",
         "1 2 3 4 1 0"},
        {"JSON under a comment", "// run 7\n{\"boxes\": [[1,2,3,4]]}", "", "1 2 3 4 1 0"},
        {"JSON rows", "[[1,2,3,4,0.5,6]]", "box_format=xywh", "1 2 4 6 0.5 6"},
        {"JSON with no results", "[]", "", ""},
        {"JSON lists", "[[[1,2]],[[3,4.5]]]", "", "float32 2×1×2: 1 2 3 4.5"},
        {"JSON literal", R"({"dtype":"int8","shape":[2],"values":[1,-2]})", "", "int8 2: 1 -2"},
        {"JSON literal from Python", R"({"dtype":"float16","shape":[3],"values":[NaN,-Infinity,Infinity]})",
         "", "float16 3: nan -inf inf"},
        {"COCO image with no boxes",
         R"({"images":[{"id":1},{"id":2}],"annotations":[{"image_id":1,"category_id":1,"bbox":[1,2,3,4]}]})",
         "image=2", ""},
    };
}

/// Here `expected` is a part of the message.
std::vector<Case> ambiguousFiles() {
    return {
        {"no header", rows, "", "\"box_format\""},
        {"score or class", "10,20,30,40,1\n12,20,30,40,0\n", "box_format=xyxy", "\"columns\""},
        {"index or class", "0,10,20,30,40.5\n1,12,20,30,40\n", "", "\"columns\""},
        {"NaN where a class might be", "0,0,0,0,nan\n0,0,1,0,0\n", "", "\"format\" to table"},
        {"corners that look like YOLO", "0,0,1,1,0.9\n", "", "\"box_format\""},
        {"normalised x and y", "x,y,w,h\n0.5,0.5,0.2,0.2\n", "", "xywh or cxcywh"},
        {"thousand or fraction", "x1;y1;x2;y2\n1;2;1,250;4\n", "",
         "line 2, column \"x2\": \"1,250\" may be 1250 or 1.25"},
        {"header or data", "0,1,2\n0.5,1.5,2.5\n", "", "\"header\""},
        {"header or whole numbers", "0,1,2\n55,66,77\n", "", "\"header\""},
        {"one column or two", "score\n0,9\n0,85\n", "", "\"decimal\""},
        {"several images", "image,x1,y1,x2,y2\na,1,2,3,4\nb,1,2,3,4\n", "",
         "\"image\" to one of \"a\" and \"b\""},
        {"several images and no header", "a.jpg,1,2,3,4,cat\nb.jpg,1,2,3,4,cat\n", "", "\"box_format\""},
        {"a word among classes", "x1,y1,x2,y2,class\n1,2,3,4,oops\n1,2,3,4,2\n", "",
         "line 2, column \"class\": got \"oops\""},
        {"polygon or pose", "0 0.5 0.5 0.4 0.4 0.45 0.45 0.55 0.55\n", "", "yolo_polygons or yolo_pose"},
        {"a bare bbox", R"([{"bbox":[1,2,3,4],"score":0.5}])", "", "\"box_format\""},
        {"sizes called boxes", R"({"boxes":[[50,60,10,10]]})", "", "\"box_format\""},
        {"two sets of boxes", R"({"before":{"boxes":[[1,2,3,4]]},"after":{"boxes":[[1,2,3,5]]}})", "",
         "\"key\""},
        {"an archive", readWholeFile(sample("two.npz")), "", "\"key\" to one of \"logits\" and \"labels\""},
        {"an archive of boxes", readWholeFile(sample("detections.npz")), "", "\"box_format\""},
        {"safetensors", readWholeFile(sample("dump.safetensors")), "", "\"key\""},
        {"an opaque dtype", readWholeFile(sample("bfloat.npy")), "", "\"dtype\" to bfloat16"},
        {"a raw head", readWholeFile(sample("yolov5-raw.npy")), "format=boxes", "yolov5 or yolov8"},
    };
}

void addRows(const std::vector<Case>& cases) {
    QTest::addColumn<QByteArray>("content");
    QTest::addColumn<QByteArray>("options");
    QTest::addColumn<QString>("expected");
    for (const Case& row : cases) {
        QTest::newRow(row.name) << QByteArray::fromStdString(row.content) << QByteArray(row.options)
                                << row.expected;
    }
}

} // namespace

class TextTest : public QObject {
    Q_OBJECT

private slots:
    void tablesLoad_data() { addRows(tables()); }
    void tablesLoad() { compareRow(); }
    void documentsLoad_data() { addRows(documents()); }
    void documentsLoad() { compareRow(); }

    void ambiguityIsNamedAndEachReadingLoads_data() { addRows(ambiguousFiles()); }
    void ambiguityIsNamedAndEachReadingLoads() {
        QFETCH(QByteArray, content);
        QFETCH(QByteArray, options);
        QFETCH(QString, expected);
        const auto path = scratch_.write(content.toStdString());
        try {
            QFAIL(qPrintable("loaded as " + described(loadFile(path, optionsIn(options.data())))));
        } catch (const AmbiguousFile& ambiguity) {
            QVERIFY2(QString(ambiguity.what()).contains(expected), ambiguity.what());
            QVERIFY(!ambiguity.readings.empty());
            for (const Reading& reading : ambiguity.readings) {
                const QString outcome = outcomeOf(path, reading.options);
                QVERIFY2(!outcome.contains(path.c_str()), qPrintable(outcome));
            }
        }
    }

    void namesAreKeptForDisplay() {
        const auto path = scratch_.write("x1,y1,x2,y2,class,name\n1,2,3,4,16,dog\n1,2,3,4,3,'=cmd\n");
        const std::map<std::int64_t, std::string> names{{3, "=cmd"}, {16, "dog"}};
        QCOMPARE(loadFile(path, {}).classNames, names);
        QCOMPARE(loadFile(sample("coco-instances.json"), optionsIn("image=5")).classNames.at(2), "table");
    }

    void assumptionsAreReported() {
        const auto mixedCase = scratch_.write("x1,y1,x2,y2,name\n1,2,3,4,dog\n1,2,3,4,Dog\n");
        QCOMPARE(loadFile(mixedCase, {}).notes.at(1), R"("dog" and "Dog" are separate classes)");

        const LoadedFile fractions = loadFile(sample("yolo-labels.txt"), {});
        QVERIFY(fractions.normalised && fractions.hasClasses && !fractions.hasScores);
        QCOMPARE(fractions.notes.at(0), "cx cy w h, normalised");
        QVERIFY(!loadFile(sample("yolo-labels.txt"), optionsIn("size=[640,480]")).normalised);
    }

    void everyAlternativeLoads() {
        for (const char* name : {"yolo-conf.txt", "yolo-labels.txt", "torchvision.json", "open-images.csv",
                                 "yolov5-raw.npy", "phone-6.jpg", "twins/pages.tif"}) {
            const std::vector<Reading> alternatives = loadFile(sample(name), {}).alternatives;
            QVERIFY2(!alternatives.empty(), name);
            for (const Reading& reading : alternatives)
                QVERIFY(loadFile(sample(name), reading.options).tensor.size() > 0);
        }
    }

    void anArrayIsBoxesOnlyWhenAsked() {
        saveNpy(scratch_.path(), Tensor::ofNumbers(DType::Float64, {1, 6}, {10, 20, 30, 40, 0.5, 3}));
        const LoadedFile array = loadFile(scratch_.path(), {});
        QCOMPARE(array.kind, FileKind::Array);
        QStringList readings;
        for (const Reading& reading : array.alternatives)
            readings << outcomeOf(scratch_.path(), reading.options);
        QCOMPARE(readings, (QStringList{"10 20 30 40 0.5 3", "20 10 40 30 0.5 3", "10 20 40 60 0.5 3",
                                        "-5 0 25 40 0.5 3"}));
        QCOMPARE(settingText(loadFile(sample("yolov8-raw.npy"), {}).alternatives.at(0).options.at("format")),
                 "yolov8");
    }

    void anArrayLoadsThoughItsRowsFailAsBoxes() {
        saveNpy(scratch_.path(),
                Tensor::ofNumbers(DType::Float32, {2, 5}, {1.5, 2, 3, 4, NAN, 5, 6, 7, 8, 9}));
        QCOMPARE(outcomeOf(scratch_.path()), "float32 2×5: 1.5 2 3 4 nan 5 6 7 8 9");
        QVERIFY(loadFile(scratch_.path(), {}).alternatives.empty());
    }

    void anUnusualHeadIsNotMisread() {
        const std::vector<double> candidate{10, 10, 4, 2, 0.25, 0.5};
        std::vector<double> values;
        for (int i = 0; i < 300; ++i) values.insert(values.end(), candidate.begin(), candidate.end());
        saveNpy(scratch_.path(), Tensor::ofNumbers(DType::Float32, {1, 300, 6}, values));
        QVERIFY(outcomeOf(scratch_.path(), optionsIn("format=yolov8")).contains("\"transposed\""));
        QVERIFY(outcomeOf(scratch_.path(), optionsIn("format=yolov8 transposed=true"))
                    .startsWith("8 9 12 11 0.5 1 |"));

        saveNpy(scratch_.path(), Tensor::ofNumbers(DType::Float32, {1, 6, 1}, {10, 10, 4, 2, 0.25, 37}));
        QVERIFY(outcomeOf(scratch_.path(), optionsIn("format=yolov8")).contains("\"class_count\""));
        QCOMPARE(outcomeOf(scratch_.path(), optionsIn("format=yolov8 class_count=1")), "8 9 12 11 0.25 0");
    }

private:
    void compareRow() {
        QFETCH(QByteArray, content);
        QFETCH(QByteArray, options);
        QFETCH(QString, expected);
        QCOMPARE(outcomeOf(scratch_.write(content.toStdString()), optionsIn(options.data())), expected);
    }

    Scratch scratch_;
};

REGISTER_SUITE(TextTest);
#include "text_test.moc"
