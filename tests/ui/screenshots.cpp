// Walks through the guide's stories in the real window, and saves a picture of each.
#include <fmt/format.h>

#include <QApplication>
#include <QCommandLineParser>
#include <QDir>
#include <cmath>

#include "engine/io/arrays/npy.h"
#include "tests/ui/driver.h"
#include "tests/ui/sample_twins.h"
#include "ui/common/appearance.h"
#include "ui/dataset/contact_sheet.h"
#include "ui/forms/filter_grid.h"
#include "ui/views/canvas.h"

using namespace loupe;

namespace {

const QString samples = SOURCE_DIR "/datasets/";

class Photographer : public Driver {
public:
    static inline QDir folder;
    static inline QSize size;

    Photographer() : Driver({.backendChosen = true}, samples.toStdString()) { window.resize(size); }

    void shoot(const QString& name) {
        // Thumbnails, plots and findings follow the picture.
        pause(1500);
        settle();
        if (!window.grab().save(folder.filePath(name + ".png")))
            fail("cannot write {}.png", name.toStdString());
    }

    void zoomOn(int x, int y, double factor) {
        canvas().zoomBy(factor);
        window.explainer().goTo(QString("%1, %2").arg(y).arg(x));
        settle();
    }

    void dropField(int rows, int columns, const std::function<double(double x, double y)>& valueAt,
                   const QString& name) {
        std::vector<double> values;
        for (int y = 0; y < rows; ++y) {
            for (int x = 0; x < columns; ++x) values.push_back(valueAt(x, y));
        }
        drop({writeArray({rows, columns}, values, name)});
    }

    /// Saves what a step gives under a mistake, and opens that as the user's own result.
    void diagnoseMistake(const std::string& step, const Amendment& mistake) {
        window.document().amend("Plant a mistake", mistake);
        window.document().select(step);
        settle();
        QString path = pathOf("mine.npy");
        if (const auto boxes = canvas().scene().subject()->boxes()) {
            std::string text = "x1,y1,x2,y2,score,class\n";
            for (const BoxRecord& box : boxes->set.boxes)
                text +=
                    fmt::format("{:.1f},{:.3f},{}\n", fmt::join(box.corners, ","), box.score, box.classId);
            path = write("mine.csv", QByteArray::fromStdString(text));
        } else {
            saveNpy(path.toStdString(), *window.document().runner().known().find({step}));
        }
        press(Qt::Key_Z, Qt::ControlModifier);
        window.document().select(step);
        window.importer().open(QStringList{path}, Destination::ownResult());
        find<QWidget>("applyMatch");
    }
};

double bump(double x, double y, double width) {
    return std::exp(-(x * x + y * y) / (2 * width * width));
}

void vanishedBox() {
    Photographer user;
    user.find<QWidget>("sample.coins");
    user.shoot("start");
    user.drop({samples + "coins.loupe.json"});
    user.pick(1, 155, 125);
    user.pick(1, 155, 125);
    user.shoot("window");
    user.showView("why");
    user.click("pinView");
    user.click("editBoxes");
    user.dragOnPicture(0, {155, 125}, {185, 100});
    user.shoot("edit-boxes");
}

void lostObject() {
    Photographer user;
    user.drop({samples + "coin-detector.loupe.json"});
    const BoxSet all = user.pane(0).boxes()->set;
    user.type("scoreGate", QString::number((all.boxes[21].score + all.boxes[22].score) / 2, 'f', 3));
    user.settle();
    const auto& [left, top, right, bottom] = all.boxes.back().corners;
    user.pick(0, static_cast<int>((left + right) / 2), static_cast<int>((top + bottom) / 2));
    user.shoot("model");
}

void crowd() {
    Photographer user;
    user.drop({samples + "coin-detector.loupe.json"});
    user.drop({samples + "coin-photos/table-02.jpg"});
    user.clickCard("kept");
    user.type("iou_threshold", "0.2");
    user.find<QWidget>("pagePlace");
    user.click("pagePlace");
    user.shoot("objects");
    user.click("pagePlace");
    user.clickMenu("freezeBaseline");
    user.settle();
    user.type("iou_threshold", "0.45");
    user.shoot("baseline");
}

void maskObjects() {
    Photographer user;
    user.drop({samples + "coins.png"});
    for (const char* recipe : {"threshold", "opening", "dilation2d", "components"}) user.add(recipe);
    user.pick(1, 45, 50);
    user.shoot("components");
}

void dataset() {
    Photographer user;
    user.drop({samples + "coin-photos.loupe.json"});
    user.settleDataset();
    user.shoot("dataset");
    user.window.datasetFocus().setFocus({.reason = static_cast<std::size_t>(evaluation::Cause::Suppressed)});
    user.settleDataset();
    auto& sheet = user.find<ContactSheet>();
    QTest::mouseClick(sheet.viewport(), Qt::LeftButton, {}, sheet.squareAt(0).center().toPoint());
    user.shoot("missed-object");
}

void layers() {
    Photographer user;
    user.drop({samples + "coin-detector.loupe.json"});
    const QString twin = user.pathOf("coin-detector-int8.onnx");
    writeClippedDetector(twin.toStdString());
    user.trigger("compare.model");
    user.answerFileDialog(twin);
    user.find<QWidget>("layerChart");
    user.shoot("layers");
}

void winningTap() {
    Photographer user;
    user.drop({samples + "camera.png"});
    user.add("dilation2d");
    user.click("paintFilter");
    auto& grid = static_cast<FilterGrid&>(user.find<QWidget>("filterGrid"));
    QTest::mouseClick(&grid, Qt::LeftButton, {}, grid.cellOf(0, 0).center().toPoint());
    user.showView("why");
    user.zoomOn(168, 97, 48);
    user.shoot("winning-tap");
    user.canvas().fit();
    user.showView("gradient");
    user.choose("seed", "A painted region");
    user.settle();
    user.dragOnPicture(0, {150, 110}, {290, 150});
    user.shoot("seed");
}

void castDamage() {
    Photographer user;
    user.dropField(
        120, 160, [](double x, double y) { return 9e4 * bump(x - 90, y - 55, 11); }, "activations.npy");
    user.add("cast");
    user.showView("why");
    user.pick(1, 92, 56);
    user.shoot("cast-damage");
    user.clickCard("array");
    user.clickTab("bottomTabs", 3);
    user.shoot("types");
}

void heatMap() {
    Photographer user;
    user.dropField(
        48, 64,
        [](double x, double y) { return 0.9 * bump(x - 18, y - 14, 4) + 0.7 * bump(x - 45, y - 30, 6); },
        "heat.npy");
    user.add("where");
    user.pick(1, 44, 28);
    user.shoot("where");
}

void scannedPage() {
    Photographer user;
    user.drop({samples + "text.png"});
    for (const char* recipe : {"threshold", "invert", "opening"}) user.add(recipe);
    user.type("value.filter", "2");
    user.choose("before", "vs photo");
    user.shoot("opening");
}

void nanGradient() {
    Photographer user;
    user.dropField(
        3, 3, [](double x, double y) { return (x + 1) * (x + 1) - 5 * y; }, "x.npy");
    user.add("sqrt");
    user.clickCard("array");
    user.add("greater");
    user.type("value.y", "0");
    user.settle();
    user.add("select");
    user.choose("port.x", "sqrt");
    user.settle();
    user.add("gradient");

    user.pick(1, 1, 1);
    user.shoot("nan");
}

void timeline() {
    Photographer user;
    Driver::waitFor([&] { return user.window.document().runner().devices().has_value(); }, "the devices");
    user.choose("backend", "OpenCL");
    user.drop({samples + "deeplab-resize.loupe.json"});
    user.clickTab("bottomTabs", 2);
    user.click("forward");
    user.settle();
    // The first run also builds the device's programs.
    user.click("runAllAgain");
    user.shoot("timeline");
}

void frameworks() {
    Photographer user;
    user.drop({samples + "tfjs-and-torch.loupe.json"});
    user.shoot("difference");
    user.clickMenu("compare.all");
    user.shoot("frameworks");
}

void diagnosis() {
    Photographer user;
    const QString sample = samples + "tfjs-and-torch.loupe.json";
    user.drop({sample});
    const std::string selected = user.window.document().selected();
    user.clickCard("in_tfjs");
    user.settle();
    saveNpy(user.pathOf("mine.npy").toStdString(),
            *user.window.document().runner().known().find({"in_tfjs"}));
    user.clickCard(QString::fromStdString(selected));
    user.window.importer().open(QStringList{user.pathOf("mine.npy")}, Destination::ownResult());
    user.find<QWidget>("applyMatch");
    user.shoot("diagnose");
}

void commonMistakes() {
    const auto shootMistake = [](const QString& name, const std::string& step, const Amendment& mistake,
                                 const QString& photo = {}) {
        Photographer user;
        user.drop({samples + "coin-detector.loupe.json"});
        if (!photo.isEmpty()) user.drop({samples + photo});
        user.diagnoseMistake(step, mistake);
        user.shoot(name);
    };
    const StepRecipe sigmoid = [](StepWriter& writer, const Reference& x) {
        return writer.apply("sigmoid", x);
    };
    const StepRecipe int8 = [](StepWriter& writer, const Reference& x) {
        const Settings scale{{"scale", 1.28}};
        return writer.apply("dequantize", writer.apply("quantize", x, scale), scale);
    };
    shootMistake("mistake-channels", "fed", {{{"fed.channels", "bgr"}, {"fed.scale", "1"}}}, "astronaut.png");
    shootMistake("mistake-resize", "fed", {{{"fitted.method", "nearest"}}});
    shootMistake("mistake-letterbox", "detections", {{{"detections.subtract_padding", "false"}}});
    shootMistake("mistake-scores", "detections",
                 {{{"kept.score_threshold", "0.6"}}, {{"kept", "scores", "", sigmoid}}});

    Photographer user;
    user.drop({samples + "coin-detector.loupe.json"});
    user.diagnoseMistake("cells", {{}, {{"cells", "", "", int8}}});
    ViewRequest view = user.window.document().view();
    view.slice.channel = 4;
    view.ranges[{"cells"}] = {0, 1.28};
    view.difference.mode = DifferenceMode::SideBySide;
    user.window.document().setView(view);
    user.shoot("mistake-int8");
}

void findings() {
    Photographer user;
    user.drop({samples + "speckles.loupe.json"});
    user.clickTab("bottomTabs", 1);
    user.click("show.cast-out-of-range");
    user.shoot("findings");
    user.clickMenu("compare.opencv");
    user.clickTab("bottomTabs", 0);
    user.shoot("difference-map");
}

} // namespace

int main(int count, char** arguments) {
    const QApplication application(count, arguments);
    QCommandLineParser parser;
    parser.addHelpOption();
    parser.addPositionalArgument("FOLDER", "Where the pictures go.");
    parser.addOption({"light", "In the light theme."});
    parser.addOption({"size", "Of the window.", "WIDTHxHEIGHT", "1400x840"});
    parser.process(application);
    if (parser.positionalArguments().size() != 1) parser.showHelp(2);
    Photographer::folder.setPath(parser.positionalArguments().front());
    Photographer::folder.mkpath(".");
    Photographer::size = {parser.value("size").section('x', 0, 0).toInt(),
                          parser.value("size").section('x', 1).toInt()};
    Driver::prepare();
    chooseTheme(parser.isSet("light"));
    try {
        for (const auto story :
             {vanishedBox, lostObject, crowd, maskObjects, dataset, layers, winningTap, castDamage, heatMap,
              scannedPage, nanGradient, timeline, frameworks, diagnosis, commonMistakes, findings})
            story();
    } catch (const Error& error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    }
}
