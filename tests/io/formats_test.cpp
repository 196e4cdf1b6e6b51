#include <nlohmann/json.hpp>
#include <random>

#include "engine/io/arrays/npy.h"
#include "engine/io/images/folder.h"
#include "engine/io/loader/boxes_for_image.h"
#include "engine/io/loader/load_file.h"
#include "tests/io/scratch.h"
#include "tests/suite.h"

using namespace loupe;
using namespace std::string_literals;
namespace fs = std::filesystem;

namespace {

void compareWithin(const Tensor& actual, const Tensor& expected, double tolerance) {
    if (tolerance == 0 || actual.spec() != expected.spec()) QCOMPARE(described(actual), described(expected));
    for (Index i = 0; i < expected.size(); ++i) {
        QVERIFY2(std::abs(actual.number(i) - expected.number(i)) <= tolerance, qPrintable(described(actual)));
    }
}

} // namespace

class FormatsTest : public QObject {
    Q_OBJECT

private slots:
    void samplesLoadAsRecorded_data() {
        QTest::addColumn<QString>("experiment");
        QTest::addColumn<QString>("reference");
        for (const char* name : {"images.loupe.json", "arrays.loupe.json", "boxes.loupe.json"}) {
            const Json experiment = parseJson(readWholeFile(sample(name)));
            for (const auto& entry : experiment.at("expect").items()) {
                QTest::newRow(entry.key().c_str()) << name << QString::fromStdString(entry.key());
            }
        }
    }
    void samplesLoadAsRecorded() {
        QFETCH(QString, experiment);
        QFETCH(QString, reference);
        const Json file = parseJson(readWholeFile(sample(experiment.toStdString())));
        const Json& input = file.at("inputs").at(reference.section('.', 0, 0).toStdString());
        Settings options;
        for (const auto& option : input.items()) {
            if (option.key() != "file") options[option.key()] = settingFromJson(option.value());
        }
        const LoadedFile loaded = loadFile(sample(input.at("file").get<std::string>()), options);
        const QString output = reference.section('.', 1);
        const Json& expected = file.at("expect").at(reference.toStdString());
        compareWithin(output == "scores"    ? loaded.scores
                      : output == "classes" ? loaded.classes
                                            : loaded.tensor,
                      tensorFromJson(expected), expected.value("atol", 0.0));
    }

    void twinsHaveTheSamePixels_data() {
        QTest::addColumn<QString>("options");
        for (const char* name :
             {"interlaced.png", "plain.ppm", "binary.ppm", "rgb.pam", "os2.bmp", "run-length.bmp",
              "palette.bmp", "tiled-planar.tif", "big.tif", "exif-2.png", "exif-3.png", "exif-4.png",
              "exif-5.png", "exif-6.png", "exif-7.png", "exif-8.png", "exif-6.webp"}) {
            QTest::newRow(name) << "";
        }
        QTest::newRow("pages.tif") << "page=1";
        QTest::newRow("palette.tif") << "expand_palette=true";
    }
    void twinsHaveTheSamePixels() {
        QFETCH(QString, options);
        QCOMPARE(outcomeOf(sample("twins") / QTest::currentDataTag(), optionsIn(options.toStdString())),
                 outcomeOf(sample("rgb.png")));
    }

    void whatThePixelsLeaveOutIsSaid_data() {
        QTest::addColumn<QString>("note");
        QTest::newRow("colour-key.png") << "(255, 0, 128) is marked transparent, and has no alpha here";
        QTest::newRow("animated.png") << "the still image of an animation, without its other frames";
        QTest::newRow("no-data.tif") << "255 stands for no data, and is left as it is";
    }
    void whatThePixelsLeaveOutIsSaid() {
        QFETCH(QString, note);
        const LoadedFile loaded = loadFile(sample("twins") / QTest::currentDataTag(), {});
        QCOMPARE(described(loaded.tensor), outcomeOf(sample("rgb.png")));
        QCOMPARE(loaded.notes, Words{note.toStdString()});
    }

    void floatImagesKeepTheirDType() {
        const Tensor bytes = loadFile(sample("rgb.png"), {}).tensor;
        std::vector<double> fractions;
        for (Index i = 0; i < bytes.size(); ++i) fractions.push_back(bytes.number(i) / 255);
        compareWithin(loadFile(sample("twins/half.exr"), {}).tensor,
                      Tensor::ofNumbers(DType::Float16, bytes.shape(), fractions), 1e-3);
        compareWithin(loadFile(sample("twins/float.pfm"), {}).tensor,
                      Tensor::ofNumbers(DType::Float32, bytes.shape(), fractions), 1e-6);
    }

    void exifCanBeIgnored() {
        QCOMPARE(loadFile(sample("phone-6.jpg"), optionsIn("exif=false")).tensor.shape(), (Shape{8, 16, 1}));
    }

    void aPaletteColoursItsIndices() {
        const LoadedFile indices = loadFile(sample("labels.png"), {});
        const Tensor colours = loadFile(sample("labels.png"), indices.alternatives.at(0).options).tensor;
        QCOMPARE(colours.shape(), (Shape{4, 6, 3}));
        for (Index i = 0; i < colours.size(); ++i) {
            QCOMPARE(colours.number(i),
                     indices.palette.at(indices.tensor.values<std::uint8_t>()[i / 3])[i % 3]);
        }
    }

    void shallowGreyScalesToFullRange() {
        QCOMPARE(outcomeOf(scratch_.write("P1 # ink\n3 1\n101")), "uint8 1×3×1: 0 255 0");
        QCOMPARE(outcomeOf(scratch_.write("P4 3 1\n\xA0")), "uint8 1×3×1: 0 255 0");
        QCOMPARE(outcomeOf(scratch_.write("P2 2 1 15\n1 15")), "uint8 1×2×1: 17 255");
        QCOMPARE(outcomeOf(scratch_.write("P5 1 1 1023\n\1\2")), "uint16 1×1×1: 258");
    }

    void everyDTypeSurvivesSaving() {
        std::mt19937 random(1);
        for (const DTypeInfo& info : allDTypes) {
            for (const Shape& shape : {Shape{}, Shape{3}, Shape{0, 2}, Shape{2, 3, 2}}) {
                const Buffer bytes = allocateFor(info.dtype, shape);
                for (char& byte : std::span(bytes.as<char>(), bytes.bytes()))
                    byte = char(random() % (info.dtype == DType::Bool ? 2 : 256));
                Words words(elementCount(shape), "größe 漢");
                if (words.size() > 1) words[1] = "";
                const Tensor tensor = info.dtype == DType::String ? Tensor::ofStrings(shape, words)
                                                                  : Tensor(info.dtype, shape, bytes);
                saveNpy(scratch_.path(), tensor);
                const bool opaque = npyCode(info.dtype).starts_with('V');
                QCOMPARE(outcomeOf(scratch_.path(),
                                   opaque ? Settings{{"dtype", std::string(info.name)}} : Settings{}),
                         described(tensor));
            }
        }
    }

    void savingWritesWhatNumPyDoes() {
        for (const char* name :
             {"plain.npy", "scalar.npy", "mask.npy", "ids.npy", "complex.npy", "empty.npy"}) {
            saveNpy(scratch_.path(), loadFile(sample(name), {}).tensor);
            QCOMPARE(readWholeFile(scratch_.path()), readWholeFile(sample(name)));
        }
    }

    void fortranOrderIsReadInSlabs() {
        for (const Shape& shape : {Shape{201, 150}, Shape{2, 15001}, Shape{15001, 2}, Shape{3, 5000, 2},
                                   Shape{2, 3, 2, 3, 4, 5, 6, 7}}) {
            // Each element holds its own row-major position, big-endian.
            const Shape strides = stridesOf(shape);
            std::string values;
            for (Index i = 0; i < elementCount(shape); ++i) {
                Index position = 0;
                for (std::size_t a = 0; a < shape.size(); ++a)
                    position += i / elementCount(shape, 0, a) % shape[a] * strides[a];
                values += {char(position >> 8), char(position)};
            }
            std::string extents;
            for (const Index extent : shape) extents += std::to_string(extent) + ",";
            const Tensor tensor =
                loadFile(scratch_.write(npyBytes("'>u2'", extents, values, true)), {}).tensor;
            QCOMPARE(tensor.shape(), shape);
            for (Index i = 0; i < tensor.size(); ++i) QCOMPARE(tensor.values<std::uint16_t>()[i], i);
        }
    }

    void rawBytesFollowTheirDescription() {
        const fs::path path = scratch_.write("\xFF\xD8\xFF\1\0\2\0\3"s);
        QCOMPARE(outcomeOf(path, optionsIn("dtype=uint8 shape=[2,-1]")), "uint8 2×4: 255 216 255 1 0 2 0 3");
        QCOMPARE(outcomeOf(path, optionsIn("dtype=int16 shape=[2] offset=4 byte_order=big")), "int16 2: 2 3");
        QCOMPARE(outcomeOf(scratch_.write("1,2\n"), optionsIn("dtype=uint8 shape=[4]")),
                 "uint8 4: 49 44 50 10");
    }

    void onnxTypedFieldsAreRead() {
        QCOMPARE(outcomeOf(scratch_.write("\x08\2\x10\7\x38\5\x38\xAC\2")), "int64 2: 5 300");
        QCOMPARE(outcomeOf(scratch_.write("\x10\1\x22\4\0\0\xC0\x3F"s)), "float32 scalar: 1.5");
        QCOMPARE(outcomeOf(scratch_.write("\x08\2\x10\x08\x32\1a\x32\2hi")), "string 2: a hi");
    }

    void progressRisesToOne() {
        std::string table = "x1,y1,x2,y2\n";
        for (int row = 0; row < 20'000; ++row) table += "1,2,3,4\n";
        std::vector<double> reports;
        loadFile(scratch_.write(table), {}, {.progress = [&](double done) { reports.push_back(done); }});
        QVERIFY(reports.size() > 5 && std::ranges::is_sorted(reports));
        QCOMPARE(reports.back(), 1.0);
    }

    void loadingStopsWhenAsked() {
        saveNpy(scratch_.path("large"), Tensor::zeros(DType::UInt8, {4 << 20}));
        for (const fs::path& path :
             {scratch_.path("large"), sample("rgb.png"), sample("phone-3.jpg"), sample("float.tif"),
              sample("lossless.webp"), sample("plain.csv"), sample("torchvision.json")}) {
            std::stop_source stop;
            const JobControl control{stop.get_token(), [&](double) { stop.request_stop(); }};
            QVERIFY_THROWS_EXCEPTION(Cancelled, loadFile(path, {}, control));
        }
    }

    void aFolderListsItsImagesInNaturalOrder() {
        const Scratch folder;
        for (const char* name : {"f10.png", "F2.JPG", "f1.png", ".f0.png", "f3.txt", "f02b.tif"})
            folder.write("", name);
        fs::create_directory(folder.path("sub.png"));
        QStringList names;
        for (const fs::path& image : imagesInFolder(folder.path(""))) names << image.filename().c_str();
        QCOMPARE(names, (QStringList{"f1.png", "F2.JPG", "f02b.tif", "f10.png"}));
        QVERIFY_THROWS_EXCEPTION(Error, imagesInFolder(folder.path("missing")));
    }

    void boxesFollowTheImage() {
        const auto boxesOf = [](const fs::path& path, const char* options, const char* image) {
            const auto found = boxesForImage({path, optionsIn(options)}, image, std::array{8.0, 4.0});
            return found ? outcomeOf(found->path, found->options) : "none";
        };
        QCOMPARE(boxesOf(sample("coco-instances.json"), "image=a.jpg", "/data/b.jpg"), "1 1 3 3 1 0");
        QCOMPARE(boxesOf(sample("coco-instances.json"), "image=5", "/data/c.jpg"), "none");
        QCOMPARE(boxesOf(sample("coco-results.json"), "image=0042", "COCO_val_000007.jpg"),
                 "83 217.5 165 268.5 0.83 2");
        QCOMPARE(boxesOf(sample("det.txt"), "image=2", "img1/000001.jpg"), "1 1 6 6 0.5 0");

        const fs::path first = scratch_.write("0 0.5 0.5 0.25 0.25\n", "a.txt");
        scratch_.write("3 0.5 0.5 0.25 0.5\n", "b.txt");
        scratch_.write("", "c.txt");
        QCOMPARE(boxesOf(first, "size=[100,100]", "images/b.png"), "3 1 5 3 1 3");
        QCOMPARE(boxesOf(first, "", "images/c.png"), "none");
        QCOMPARE(boxesOf(first, "", "images/d.png"), "none");
    }

private:
    Scratch scratch_;
};

REGISTER_SUITE(FormatsTest);
#include "formats_test.moc"
