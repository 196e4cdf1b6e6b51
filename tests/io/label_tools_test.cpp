#include <fmt/format.h>
#include <tiffio.h>

#include <cmath>

#include "tests/io/scratch.h"
#include "tests/suite.h"

using namespace loupe;

class LabelToolsTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

    QString notesOf(const std::filesystem::path& path, const char* options = "") const {
        return fmt::format("{}", fmt::join(loadFile(path, optionsIn(options)).notes, "; ")).c_str();
    }

    /// Returns a line of a box and 17 key points that hop about inside it, each with a confidence.
    static std::string poseLine(const char* tail) {
        std::string line = "0 0.5 0.5 0.5 0.5";
        for (int point = 1; point <= 17; ++point)
            line += fmt::format(" {:.3f} {:.3f} {:.3f}", 0.5 + 0.2 * std::sin(point * 2.0),
                                0.5 + 0.2 * std::cos(point * 5.0), 0.5 + 0.4 * std::sin(point));
        return line + tail;
    }

    /// Returns a line that outlines a circle about the middle of the picture.
    static std::string outline(int points, const char* tail) {
        std::string line = "3";
        for (int point = 0; point < points; ++point)
            line += fmt::format(" {:.4f} {:.4f}", 0.5 + 0.25 * std::cos(2 * M_PI * point / points),
                                0.5 + 0.25 * std::sin(2 * M_PI * point / points));
        return line + tail;
    }

    /// Writes a TIFF of bytes, 2 wide and 2 high with a strip for each row. `finish` writes the strips.
    std::filesystem::path writeTiff(const std::function<void(TIFF*)>& finish) const {
        TIFF* tiff = TIFFOpen(scratch_.path("a.tif").c_str(), "w");
        for (const auto& [tag, value] : {std::pair{TIFFTAG_IMAGEWIDTH, 2},
                                         {TIFFTAG_IMAGELENGTH, 2},
                                         {TIFFTAG_BITSPERSAMPLE, 8},
                                         {TIFFTAG_ROWSPERSTRIP, 1},
                                         {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK}})
            TIFFSetField(tiff, tag, value);
        finish(tiff);
        TIFFClose(tiff);
        return scratch_.path("a.tif");
    }

private slots:
    void turnedBoxesKeepTheirAngles() {
        const auto turnedIn = [&](const char* name, const std::string& text, const char* options = "") {
            const std::optional<Tensor> rows =
                loadFile(scratch_.write(text, name), optionsIn(options)).turned;
            std::vector<float> numbers;
            if (rows) numbers.assign(rows->values<float>().begin(), rows->values<float>().end());
            return QString::fromStdString(fmt::format("{:.4g}", fmt::join(numbers, " ")));
        };
        QCOMPARE(turnedIn("a.csv", "cx,cy,w,h,angle,score\n50,40,30,10,35,0.9\n"), "50 40 30 10 35");
        QCOMPARE(turnedIn("b.csv", "cx,cy,w,h,theta\n50,40,30,10,0.5\n"), "50 40 30 10 28.65");
        QCOMPARE(
            turnedIn("c.csv", "cx,cy,w,h,angle (deg)\n50,40,30,10,0.5\n", "angle_direction=anticlockwise"),
            "50 40 30 10 -0.5");
        QCOMPARE(turnedIn("d.csv", "50,40,30,10,35,0.9,2\n", "box_format=cxcywha"), "50 40 30 10 35");
        QCOMPARE(
            turnedIn(
                "e.json",
                R"([{"cx": 5, "cy": 6, "w": 3, "h": 2}, {"cx": 5, "cy": 6, "w": 3, "h": 2, "angle": 20}])"),
            "5 6 3 2 0 5 6 3 2 20");
        const std::string corners = "0 0.25 0.25 0.5 0.75 0.375 1 0.125 0.5\n";
        QCOMPARE(turnedIn("f.txt", corners, "format=yolo_obb size=[16,8]"), "5 5 5.657 2.828 45");
        QCOMPARE(turnedIn("f.txt", corners, "format=yolo_obb"), "");
        QCOMPARE(turnedIn("g.csv", "cx,cy,w,h,angle\n50,40,30,10,0\n"), "");
    }

    void labelsLoad_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("options");
        QTest::addColumn<QString>("expected");
        const auto add = [](const char* name, const std::string& text, const char* options,
                            const char* expected) {
            QTest::newRow(name) << QString::fromStdString(text) << options << expected;
        };
        add("track 1", "2 0.5 0.5 0.25 0.5 0.75 1", "size=[8,8]", "3 2 5 6 0.75 2");
        add("a scored pose", poseLine(" 0.75"), "size=[8,8]", "2 2 6 6 0.75 0");
        add("a tracked pose", poseLine(" 0.75 1"), "size=[8,8]", "2 2 6 6 0.75 0");
        add("tracked outlines", outline(8, " 0.75 1\n") + outline(12, " 0.5 12\n"), "size=[8,8]",
            "2 2 6 6 0.75 3 | 2 2 6 6 0.5 3");
        add("an outline on the bottom edge", "1 0.25 0.5 0.75 0.5 0.75 1 0.25 1",
            "size=[8,8] format=yolo_polygons", "2 4 6 8 1 1");
        add("a turned box", "1 0.5 0.25 0.75 0.5 0.5 0.75 0.25 0.5 0.5 4", "size=[8,8] format=yolo_obb",
            "2 2 6 6 0.5 1");
        add("KITTI", "Van 0.00 2 -1.5 10.5 20 30 40 1.5 1.6 3.9 2 1.7 20 -1.4 0.5\n", "",
            "10.5 20 30 40 0.5 0");
        add("VisDrone", "100,200,30,40,1,4,0,1\n50,60,7,8,0,0,0,0\n", "",
            "100 200 130 240 1 4 | 50 60 57 68 0 0");
        add("Create ML",
            R"([{"image": "a.jpg", "annotations": [{"label": "cat", "coordinates": {"x": 20, "y": 30, "width": 10, "height": 20}}]}])",
            "", "15 20 25 40 1 0");
        add("LabelMe",
            R"({"imagePath": "..\\a.jpg", "shapes": [{"label": "a", "shape_type": "rectangle", "points": [[9, 8], [1, 2]]},
                {"label": "b", "shape_type": "point", "points": [[1, 1]]}, {"label": "c", "shape_type": "circle", "points": [[10, 10], [13, 14]]}]})",
            "image=a.jpg", "1 2 9 8 1 0 | 5 5 15 15 1 1");
        add("Label Studio",
            R"([{"data": {"image": "/up/a.jpg"}, "annotations": [{"was_cancelled": true, "result": []}, {"result": [{"type": "rectanglelabels", "original_width": 200,
                "original_height": 100, "value": {"x": 50, "y": 10, "width": 10, "height": 40, "rotation": 90, "rectanglelabels": ["cat"]}}]}]}])",
            "image=a.jpg", "60 10 100 30 1 0");
        add("CVAT",
            R"(<annotations><version>1.1</version><image name="a.jpg"/><image name="b.jpg"><box label="x" xtl="10" ytl="20" xbr="50" ybr="40" rotation="90"/>
               <polygon label="y" points="1,2;9,3;4,8"/></image></annotations>)",
            "image=b.jpg", "20 10 40 50 1 0 | 1 2 9 8 1 1");
        add("a CVAT track",
            R"(<annotations><version>1.1</version><track label="x"><box frame="0" outside="0" xtl="1" ytl="2" xbr="3" ybr="4"/>
               <box frame="1" outside="1" xtl="1" ytl="2" xbr="3" ybr="4"/></track></annotations>)",
            "", "1 2 3 4 1 0");
    }

    void labelsLoad() {
        QFETCH(const QString, text);
        QFETCH(const QString, options);
        QFETCH(const QString, expected);
        QCOMPARE(outcomeOf(scratch_.write(text.toStdString()), optionsIn(options.toStdString())), expected);
    }

    void whatIsNotUsedIsSaid() {
        const auto crowd = scratch_.write(
            R"({"images": [{"id": 1}], "annotations": [{"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4], "iscrowd": 1}]})");
        QVERIFY(notesOf(crowd).contains("1 box is a crowd"));
        const auto drawn = scratch_.write(
            R"({"imagePath": "a.jpg", "shapes": [{"label": "b", "shape_type": "line", "points": [[1, 1], [2, 2]]}]})");
        QVERIFY(notesOf(drawn).contains("1 line skipped"));
        scratch_.write("cat\n", "classes.txt");
        QVERIFY(notesOf(scratch_.write("0 0.5 0.5 0.2 0.2\n")).contains("classes.txt not used"));
    }

    void aSparseTiffIsFilledIn() {
        const auto path = writeTiff([](TIFF* tiff) {
            std::uint8_t row[] = {3, 4};
            TIFFWriteEncodedStrip(tiff, 1, row, 2);
        });
        QCOMPARE(outcomeOf(path), "uint8 2×2×1: 0 0 3 4");
        QCOMPARE(notesOf(path), "1 strip left out, and filled with 0");
    }

    void anImageJStackHasAllItsPages() {
        const auto path = writeTiff([](TIFF* tiff) {
            TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, "ImageJ=1.54f\nimages=2\nslices=2\n");
            std::uint8_t values[] = {1, 2, 3, 4, 5, 6, 7, 8};
            TIFFWriteRawStrip(tiff, 0, values, 2);
            TIFFWriteRawStrip(tiff, 1, values + 2, 6);
        });
        QCOMPARE(outcomeOf(path, optionsIn("page=1")), "uint8 2×2×1: 5 6 7 8");
        QCOMPARE(outcomeOf(path, optionsIn("page=all")), "uint8 2×2×2×1: 1 2 3 4 5 6 7 8");
    }

    void aTensorOfFloat16OnesIsNoText() {
        std::string tensor("\x08\x40\x10\x0A\x4A\x80\x01");
        for (int i = 0; i < 64; ++i) tensor += std::string("\0<", 2);
        QCOMPARE(loadFile(scratch_.write(tensor), {}).tensor.spec(), (TensorSpec{DType::Float16, {64}}));
    }
};

REGISTER_SUITE(LabelToolsTest);
#include "label_tools_test.moc"
