#include <sys/stat.h>

#include <random>

#include "engine/io/loader/load_file.h"
#include "tests/io/scratch.h"
#include "tests/suite.h"

using namespace loupe;
using namespace std::string_literals;
namespace fs = std::filesystem;

namespace {

std::string patched(const char* name, std::size_t offset, const std::string& bytes) {
    return readWholeFile(sample(name)).replace(offset, bytes.size(), bytes);
}

/// Returns every sample that is not text, with the options that it loads with.
std::vector<std::pair<fs::path, Settings>> binarySamples() {
    const std::map<std::string, const char*> options{{"two.npz", "key=labels"},
                                                     {"detections.npz", "box_format=yxyx"},
                                                     {"dump.safetensors", "key=q"},
                                                     {"bfloat.npy", "dtype=bfloat16"},
                                                     {"output.bin", "dtype=float32 shape=[2,3,4]"}};
    std::vector<std::pair<fs::path, Settings>> samples;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(sample(""))) {
        const std::string name = entry.path().filename();
        const QString extension = entry.path().extension().c_str();
        if (QStringList{"", ".md", ".json", ".csv", ".txt", ".xml"}.contains(extension) ||
            name == "plain.ppm")
            continue;
        samples.emplace_back(entry.path(), optionsIn(options.contains(name) ? options.at(name) : ""));
    }
    std::ranges::sort(samples);
    return samples;
}

} // namespace

class BadFilesTest : public QObject {
    Q_OBJECT

private slots:
    void theMessageNamesFilePlaceAndCause_data() {
        QTest::addColumn<QByteArray>("content");
        QTest::addColumn<QByteArray>("options");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* name, const std::string& content, const char* expected,
                            const char* options = "") {
            QTest::newRow(name) << QByteArray::fromStdString(content) << QByteArray(options) << expected;
        };
        const std::string png = readWholeFile(sample("rgb.png"));
        const std::string jpeg = readWholeFile(sample("phone-3.jpg"));
        const std::string header = "x1,y1,x2,y2,score\n";

        row("empty", "", "the file is empty");
        row("prose", "Dear reader,\nthere is nothing here.\n", "no rows of numbers");
        row("a word for a number", header + "1,2,3,4,0.5\n\n1,two,3,4,0.5\n",
            "line 4, column \"y1\": expected a number, got \"two\"");
        row("a word in the first row", "1,two,3,4\n1,2,3,4\n1,2,3,4\n", "line 1, column 2: expected a number",
            "box_format=xyxy");
        row("a word in YOLO", "0 0.5 0.5 0.1 0.1\n0 0.5 x 0.1 0.1\n", "line 2, column 3: expected a number");
        row("a word in a matrix", "1,2\n3,x\n", "line 2, column 2: expected a number");
        row("a missing score", header + "1,2,3,4,0.5\n1,2,3,4,\n",
            "line 3, column \"score\": expected a number, got an empty cell");
        row("a row cut short", header + "1,2,3,4,0.5\n1,2,3", "line 3 has 3 fields, but the header has 5");
        row("an unquoted decimal comma", header + "1,2,3,4,0,5\n7,2,3,4,0,6\n", "line 2 has 6 fields");
        row("an open quote", header + "1,2,3,4,\"0.5\n1,2,3,4,0.5\n", "line 2: a quote is never closed");
        row("a column twice", "x1,y1,x2,y2,X1\n1,2,3,4,5\n", "both \"x1\" and \"X1\"");
        row("a misspelt column", "x1,y1,x2,yy\n1,2,3,4\n", "do not make a box");
        row("a value past its dtype", "1,300\n", "line 1, column 2: uint8 cannot hold 300", "dtype=uint8");
        row("JSON cut short", "[\n{\"bbox\": [1, 2", "line 2: the JSON is cut short");
        row("JSON of another kind", R"({"shapes":[{"points":[[1,2]]}],"tags":[]})", "no box was found");
        row("JSON with a slip", "{\n\"boxes\": [[1, 2, 3, 4],]}", "line 2");
        row("JSON nested deep", std::string(100'000, '['), "nesting is over the limit of 64");
        row("JSON with a short box", R"([{"image_id":1,"category_id":1,"bbox":[1,2,3]}])",
            "[0].bbox: expected a list of four numbers");
        row("JSON with too few scores", R"({"boxes":[[1,2,3,4]],"scores":[]})",
            "scores has 0 entries for 1 box");
        row("JSON with ragged lists", "[[1,2],[3]]", "[1]: expected a list of 2");
        row("XML cut short", "<annotation>\n<object>", "line 2: the XML is cut short");
        row("XML without a corner", "<annotation>\n<object><bndbox/></object></annotation>",
            "line 2: <bndbox> has no <");

        row("a JPEG without its end", jpeg.substr(0, jpeg.size() - 4), "cut short");
        row("a JPEG that claims 4 GB",
            std::string(jpeg).replace(jpeg.find("\xFF\xC0") + 5, 4, "\xF0\0\xF0\0"s), "promises 61440×61440");
        row("a PNG with a flipped byte", patched("rgb.png", 60, "\x55"), "damaged PNG");
        row("a BMP that claims 3 GB", patched("rgb.bmp", 18, "\0\x80\0\0\0\x80\0\0"s),
            "promises 32768×32768");
        row("an EXR attribute that claims 2 GB", "v/1\1\2\0\0\0owner\0string\0\0\0\0\x7Fme"s,
            "the attribute \"owner\" promises 2,130,706,432 bytes");
        row("a PGM that claims 1 GB", "P5 32768 32768 255\nabc", "promises 32768×32768");
        row("an array that claims 1 GB", npyBytes("'<f4'", "16384, 16384", "abcd"),
            "1,073,741,824 bytes, but only 4 follow");
        row("too many elements", npyBytes("'|u1'", "65536, 65536, 65536, 65536", ""),
            "limit of 2,147,483,647 elements");
        row("too many axes", npyBytes("'|u1'", "1,1,1,1,1,1,1,1,1", "a"), "rank 9 is over the limit of 8");
        row("a negative extent", npyBytes("'|u1'", "-1,", "a"), "\"-1\" for an extent");
        row("a structured array", npyBytes("[('a', '<f4')]", "1,", "abcd"), "structured");
        row("pickled objects", npyBytes("'|O'", "1,", "\x80\4."), "pickles are never loaded");
        row("a pickle", "\x80\4\x95\5\0\0\0\0\0\0\0]\x94K\1a."s, "pickles are never loaded");
        row("an archive with a flipped byte", patched("one.npz", 220, "\x55"),
            "array \"arr_0\": damaged archive: CRC error");
        const std::string archive = readWholeFile(sample("two.npz"));
        row("an archive that claims 2 GB", patched("two.npz", archive.find("PK\1\2") + 24, "\0\0\0\x7F"s),
            "more than it can hold", "key=logits");
        row("safetensors with a long header", patched("dump.safetensors", 2, "\x7F"),
            "cut short in its header");
        row("undescribed bytes", "\1\2\3\xFF", "\"dtype\" and \"shape\"");
        row("bytes of another size", "\1\2\3\xFF", "\"shape\" is 5, but the file holds 4 values",
            "dtype=uint8 shape=[5]");

        row("a misspelt option", png, "did you mean \"exif\"?", "exiff=false");
        row("a misspelt value", header, "did you mean \"xywh\"?", "box_format=xywhh");
        row("a value of the wrong kind", header, "\"size\" must be [width, height]", "size=640");
        row("an option for other files", png, "key=a does not apply to this PNG file", "key=a");
        row("a format against the header", header + "1,2,3,4,1\n", "names its numbers as x1 y1 x2 y2",
            "box_format=xywh");
        row("an order against the header", header + "1,2,3,4,1\n", "names its numbers as", "box_format=yxyx");
        row("a misspelt key", archive, "did you mean \"logits\"?", "key=logit");
        row("an image that is not there", readWholeFile(sample("coco-results.json")), "\"7\" and \"0042\"",
            "image=9");
        row("an image with another number", "image,x1,y1,x2,y2\ncat.1,1,2,3,4\n", "its 1 image is: \"cat.1\"",
            "image=cat.2");
    }
    void theMessageNamesFilePlaceAndCause() {
        QFETCH(QByteArray, content);
        QFETCH(QByteArray, options);
        QFETCH(QString, expected);
        const QString outcome =
            outcomeOf(scratch_.write(content.toStdString(), "bad.dat"), optionsIn(options.data()));
        QVERIFY2(outcome.contains("bad.dat: ") && outcome.contains(expected), qPrintable(outcome));
    }

    void onlyRegularFilesAreOpened() {
        QCOMPARE(mkfifo(scratch_.path("pipe").c_str(), 0600), 0);
        QVERIFY(outcomeOf(scratch_.path("pipe")).endsWith("pipe: is not a regular file"));
        QVERIFY(outcomeOf(scratch_.path("missing")).endsWith("missing: no such file"));
        QVERIFY(outcomeOf(scratch_.path("")).endsWith("is a folder, not a file"));
    }

    void aFilePastTheBudgetIsNotRead() {
        const fs::path path = scratch_.write(std::string(8192, '1'), "sparse");
        fs::resize_file(path, memoryBudget() + 1);
        QVERIFY(outcomeOf(path).contains("over the memory budget"));
        QVERIFY_THROWS_EXCEPTION(Error, readWholeFile(path));
    }

    void tooManyBoxesAreRefused() {
        const fs::path path = scratch_.write(npyBytes("'|u1'", "10000001, 4", ""));
        fs::resize_file(path, fs::file_size(path) + 40'000'004);
        QVERIFY(outcomeOf(path, optionsIn("box_format=xyxy")).endsWith("over the limit of 10,000,000"));
        std::string column(20'000'004, '\n');
        for (std::size_t i = 0; i < column.size(); i += 2) column[i] = '1';
        QVERIFY(outcomeOf(scratch_.write(column)).endsWith("over the limit of 10,000,000"));
    }

    void aFileThatChangesWhileReadIsRefused() {
        const std::string content = "x1,y1,x2,y2\n1,2,3,4\n";
        const JobControl control{.progress = [&](double) { fs::resize_file(scratch_.path(), 100); }};
        QVERIFY_THROWS_EXCEPTION(Error, loadFile(scratch_.write(content), {}, control));
    }

    /// Losing only padding or a trailing name may go unnoticed, but no value may change.
    void aFileCutShortNeverGivesOtherValues() {
        for (const auto& [path, options] : binarySamples()) {
            const std::string bytes = readWholeFile(path);
            const QString whole = outcomeOf(path, options);
            QVERIFY2(!whole.contains(path.c_str()), qPrintable(whole));
            for (std::size_t length = 0; length < bytes.size(); length += 1 + bytes.size() / 100) {
                const QString cut = outcomeOf(scratch_.write(bytes.substr(0, length), "cut"), options);
                QVERIFY2(cut == whole || cut.contains("cut: "),
                         fmt::format("{} cut to {} bytes", path.string(), length).c_str());
            }
        }
    }

    /// Anything but Error would escape and fail the test.
    void damageGivesATensorOrAnError() {
        std::mt19937 random(4);
        auto samples = binarySamples();
        for (const char* name : {"pandas.csv", "excel-de.csv", "excel-unicode.txt", "yolo-polygons.txt",
                                 "voc.xml", "torchvision.json", "det.txt", "coco-instances.json"}) {
            samples.emplace_back(sample(name), Settings{});
        }
        for (const auto& [path, options] : samples) {
            const std::string bytes = readWholeFile(path);
            for (int round = 0; round < 40; ++round) {
                std::string damaged = bytes;
                damaged[random() % bytes.size()] = bytes[random() % bytes.size()];
                try {
                    QVERIFY(!loadFile(scratch_.write(damaged, "damaged"), options).format.empty());
                } catch (const Error& error) {
                    QVERIFY(QString(error.what()).contains("damaged: "));
                }
            }
        }
    }

private:
    Scratch scratch_;
};

REGISTER_SUITE(BadFilesTest);
#include "bad_files_test.moc"
