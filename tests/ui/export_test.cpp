#include <QCheckBox>
#include <QClipboard>
#include <QCryptographicHash>
#include <QDir>
#include <QGuiApplication>
#include <QLineEdit>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSemaphore>
#include <QSpinBox>
#include <QTableWidget>
#include <QTextDocument>
#include <QXmlStreamReader>

#include "engine/export/bundle.h"
#include "engine/io/json.h"
#include "engine/ui_thread.h"
#include "tests/suite.h"
#include "tests/ui/driver.h"
#include "ui/common/text.h"
#include "ui/export/export_dialog.h"
#include "ui/export/figure.h"
#include "ui/export/figure_preview.h"

using namespace loupe;

namespace {

const QString hostile = R"(<script>x</script> ]]> &amp; "q" *b* `c` [l](//h) ![i](i.png) | \(%1))";

QByteArray contentsOf(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

void waitForDialogToGo(const Driver& user) {
    Driver::waitFor([&] { return !user.window.findChild<QDialog*>(); }, "the dialog to go");
}

void exportTo(Driver& user, const QString& name) {
    user.click("exportNow");
    user.answerFileDialog(user.pathOf(name));
    waitForDialogToGo(user);
}

void waitForMessage(const Driver& user, const QString& part) {
    Driver::waitFor([&] { return user.text("exportMessage").contains(part); }, "the message " + part);
}

/// Returns the text of each kind of element, with a line for each one.
QMap<QString, QStringList> elementsOf(const QByteArray& svg) {
    QMap<QString, QStringList> elements;
    QXmlStreamReader xml(svg);
    while (!xml.atEnd()) {
        if (xml.readNext() != QXmlStreamReader::StartElement) continue;
        const QString name = xml.name().toString();
        elements[name] << (name == "text" || name == "title" ? xml.readElementText() : QString());
    }
    if (xml.hasError()) fail("the SVG is not well formed: {}", xml.errorString().toStdString());
    return elements;
}

/// Opens a photo with boxes, whose file, class and step all have names that look like markup.
void openHostileBoxes(Driver& user) {
    user.drop({user.writePhoto("<b>&*p*.png"),
               user.write("<i>|.csv",
                          "x1,y1,x2,y2,score,class\n10,10,30,30,0.9,<u>&\n12,12,28,28,0.8,<u>&\n"
                          "40,20,60,40,0.7,dog\n")});
    user.window.document().renameSelected("<em>k</em>");
    user.settle();
}

} // namespace

class ExportTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { Driver::prepare(); }
    void cleanup() { QCOMPARE(blockingCallCount(), 0); }

    void figureKeepsVectorsPixelsAndText() {
        Driver user;
        QVERIFY(!user.find<QPushButton>("exportButton").isEnabled());
        openHostileBoxes(user);
        for (const QString format : {"SVG", "PDF", "PNG"}) {
            user.clickMenu("exportFigure");
            user.find<QLineEdit>("figureTitle").setText(hostile);
            user.find<QDoubleSpinBox>("figureWidth").setValue(254);
            user.find<QDoubleSpinBox>("figureScale").setValue(0.5);
            user.choose("figureFormat", format);
            Driver::waitFor([&] { return user.text("figureMeasures").startsWith("254 ×"); }, "the preview");
            exportTo(user, "figure." + format.toLower());
        }
        const QByteArray svg = contentsOf(user.pathOf("figure.svg"));
        const auto elements = elementsOf(svg);
        QCOMPARE(elements.keys().join(' '), "clipPath g image rect svg text title");
        QCOMPARE(elements["title"], QStringList{hostile});
        for (const QString& text :
             {hostile, QString("<em>k</em>"), QString("dog 0.70"), QString("1 suppressed")})
            QVERIFY2(elements["text"].contains(text), qPrintable(text));
        QVERIFY(svg.contains("width=\"254mm\"") && svg.contains("image-rendering:pixelated"));

        const QByteArray pdf = contentsOf(user.pathOf("figure.pdf"));
        QVERIFY(pdf.contains("/MediaBox [0 0 720") && pdf.contains("/Type /Font"));
        QVERIFY(pdf.contains("/Width 64") && !pdf.contains("/DCTDecode"));

        const QImage png(user.pathOf("figure.png"));
        QCOMPARE(png.width(), 800);
        QCOMPARE(png.pixelColor(0, 0), QColor(Qt::white));
        QCOMPARE(png.dotsPerMeterX(), 3150);
    }

    void gridIsKeptWithOneScale() {
        Driver user;
        user.clickMenu("open");
        user.answerFileDialog(user.writeArray({2, 2}, {2, 3, 4, 5}, "low.npy"));
        user.clickMenu("exportFigure");
        user.choose("figureShows", "Pinned views");
        auto& preview = static_cast<FigurePreview&>(user.find<QWidget>("figurePreview"));
        Driver::waitFor([&] { return preview.problem.contains("Nothing is pinned"); }, "the refusal");
        user.click("closeExport");
        waitForDialogToGo(user);

        user.click("pinView");
        user.window.importer().open({user.writeArray({2, 2}, {10, 20, 30, 42}, "high.npy")},
                                    Destination::replacing(user.experiment().inputs[0].name));
        user.settle();
        user.click("pinView");
        user.clickMenu("exportFigure");
        user.choose("figureShows", "Pinned views");
        user.click("figureShared");
        auto& grid = static_cast<FigurePreview&>(user.find<QWidget>("figurePreview"));
        Driver::waitFor([&] { return grid.frames.size() == 2; }, "both pins");
        QTest::mouseClick(
            &grid, Qt::LeftButton, {},
            {16 + qRound(grid.frames[1].center().x() * grid.room().width()), grid.height() / 2});
        QVERIFY(user.find<QCheckBox>("figureInset").isChecked());
        user.choose("figureFormat", "SVG");
        exportTo(user, "grid.svg");
        const auto elements = elementsOf(contentsOf(user.pathOf("grid.svg")));
        QVERIFY(elements["text"].contains("(a)") && elements["text"].contains("(b)"));
        QCOMPARE(elements["text"].last(3).join(' '), "2 22 42");
        // The images are two pictures, their insets and one colour bar.
        QCOMPARE(elements["image"].size(), 5);

        QCOMPARE(figureNamed(user.experiment(), "figure1").pins, (Words{"pin1", "pin2"}));
        user.clickMenu("exportFigure");
        user.choose("figureShows", "Saved: figure1");
        exportTo(user, "again.svg");
        QCOMPARE(contentsOf(user.pathOf("again.svg")), contentsOf(user.pathOf("grid.svg")));
    }

    void aNewFigureNeverTakesTheNameOfASavedOne() {
        Driver user;
        user.drop({user.writePhoto()});
        user.window.document().edit("", [](Experiment& experiment, std::string&) {
            experiment.figures = {
                {.name = "figure1", .pins = {"pin1"}},
                {.name = "broken", .unreadable = Unreadable{R"({"pins": []})", "it has no pins"}}};
        });
        user.clickMenu("exportFigure");
        user.choose("figureShows", "Pinned views");
        QCOMPARE(user.find<QLineEdit>("figureName").text(), "figure2");
    }

    void copyPutsPixelsAndVectorsOnTheClipboard() {
        Driver user;
        user.drop({user.writePhoto()});
        user.clickMenu("copyFigure");
        waitForDialogToGo(user);
        QCOMPARE(QGuiApplication::clipboard()->image().width(), 1600);
        QVERIFY(elementsOf(QGuiApplication::clipboard()->mimeData()->data("image/svg+xml"))["text"].contains(
            "photo"));
    }

    void reportHasItAllAsText() {
        Driver user;
        openHostileBoxes(user);
        user.window.presenter().setPick({1});
        user.click("pinView");
        for (const QString name : {"r.html", "r.pdf", "my (r).md"}) {
            user.clickMenu("exportReport");
            user.find<QLineEdit>("reportTitle").setText(hostile);
            if (name == "r.html")
                QTest::keyClicks(&user.find<QPlainTextEdit>("reportNotes"), "1. <img src=x> _n_");
            exportTo(user, name);
        }
        QCOMPARE(qt(user.experiment().title), hostile);
        QCOMPARE(user.experiment().note, "1. <img src=x> _n_");

        const QString html = contentsOf(user.pathOf("r.html"));
        for (const char* markup : {"<script", "<img", "<em>", "<u>", "<i>", "href=\"http", "@import"})
            QVERIFY2(!html.contains(markup), markup);
        QTextDocument page, markdown;
        page.setHtml(html);
        markdown.setMarkdown(contentsOf(user.pathOf("my (r).md")));
        const QString hash =
            QCryptographicHash::hash(contentsOf(user.pathOf("<i>|.csv")), QCryptographicHash::Sha256).toHex();
        for (const QString& text : {page.toPlainText(), markdown.toPlainText()}) {
            qsizetype at = 0;
            for (const QString& part :
                 QStringList{hostile, "1. <img src=x> _n_", "Findings", "Pinned views",
                             "Why box 1 is suppressed", "Inputs", "<b>&*p*.png", "<em>k</em>",
                             "IoU threshold", "Timings", "Provenance", "<i>|.csv", hash, "unsaved changes",
                             "tensorloupe run experiment.loupe.json --backend cpu"}) {
                at = text.indexOf(part, at);
                QVERIFY2(at >= 0, qPrintable(part + " in " + text));
            }
        }
        const QStringList images = QDir(user.pathOf("my (r)-images")).entryList(QDir::Files);
        QCOMPARE(images.size(), 3);
        for (const QString& image : images)
            QVERIFY(contentsOf(user.pathOf("my (r).md"))
                        .contains("](my%20%28r%29-images/" + image.toUtf8() + ')'));
        QVERIFY(contentsOf(user.pathOf("r.pdf")).count("/Type /Page\n") >= 2);
    }

    void dataBundleAndScript() {
        Driver user;
        user.drop({user.writePhoto(), user.writeBoxes()});
        user.clickMenu("exportData");
        exportTo(user, "kept.csv");
        QVERIFY(contentsOf(user.pathOf("kept.csv")).contains("suppressed"));

        user.clickMenu("exportData");
        user.choose("dataKind", "COCO");
        user.click("exportNow");
        user.answerFileDialog(user.pathOf("kept.csv2"));
        waitForMessage(user, "must end in .json");
        exportTo(user, "kept.json");
        QVERIFY(contentsOf(user.pathOf("kept.json")).contains("\"annotations\""));

        user.clickMenu("exportBundle");
        user.answerFileDialog(user.pathOf("all.loupe.zip"));
        waitForDialogToGo(user);
        QVERIFY(isBundle(user.pathOf("all.loupe.zip").toStdString()));

        user.clickMenu("exportScript");
        user.answerFileDialog(user.pathOf("bug.py"));
        waitForDialogToGo(user);
        QVERIFY(contentsOf(user.pathOf("bug.py")).contains("non_max_suppression"));
        user.clickCard("photo");
        QVERIFY(!user.window.findChild<QAction*>("exportScript")->isEnabled());
    }

    void batchShowsItsSummary() {
        Driver user;
        user.drop({user.writePhoto(), user.writeBoxes()});
        QVERIFY(QDir(user.pathOf("")).mkdir("in"));
        user.writePhoto("in/<b>a.png");
        user.writeBoxes("in/<b>a.csv");
        user.write("in/b.png", "\x89PNG cut");
        user.clickMenu("exportBatch");
        QCOMPARE(user.find<QLineEdit>("batchFolder").text() + '/', user.pathOf("x").chopped(1));
        user.find<QLineEdit>("batchFolder").clear();
        user.click("exportNow");
        waitForMessage(user, "Choose the folder");
        user.find<QLineEdit>("batchFolder").setText(user.pathOf("in"));
        user.find<QLineEdit>("batchOut").setText(user.pathOf("out"));
        user.click("exportNow");
        waitForMessage(user, "2 files, 1 failed");
        const auto& table = user.find<QTableWidget>("batchSummary");
        QCOMPARE(table.item(0, 0)->text(), "<b>a.png");
        QCOMPARE(table.horizontalHeaderItem(3)->text(), "kept.count");
        QCOMPARE(table.item(0, 3)->text(), "2");
        QCOMPARE(table.item(1, 1)->text(), "failed");
        QVERIFY(QFile::exists(user.pathOf("out/summary.csv")));
    }

    void cancellingOrClosingLeavesTheEarlierFile() {
        const QTemporaryDir folder;
        const std::filesystem::path path = folder.filePath("earlier").toStdString();
        QFile earlier(path);
        QVERIFY(earlier.open(QFile::WriteOnly) && earlier.write("earlier") && earlier.flush());
        const auto writeOnceStopped = [path](const JobControl& control) {
            QSemaphore stopped;
            const std::stop_callback wake(control.stop, [&] { stopped.release(); });
            control.progress(0.5);
            stopped.acquire();
            saveBytes(path, "later", control.stop);
            return Words{};
        };
        {
            Driver user;
            const ExportContext context{user.window, user.window.document(), user.window.files()};
            auto* dialog = new ExportDialog(context, "Export");
            dialog->startWriting(path, writeOnceStopped);
            QVERIFY(user.find<QWidget>("exportProgress").property("value").toInt() > 0);
            user.click("closeExport");
            waitForMessage(user, "Cancelled");
            dialog->startWriting(path, writeOnceStopped);
            dialog->close();
            waitForDialogToGo(user);
            (new ExportDialog(context, "Export"))->startWriting(path, writeOnceStopped);
            user.find<QWidget>("exportProgress");
            QVERIFY(user.window.close());
        }
        QCOMPARE(contentsOf(earlier.fileName()), "earlier");
        QCOMPARE(QDir(folder.path()).entryList(QDir::Files | QDir::Hidden).size(), 1);
    }
};

REGISTER_SUITE(ExportTest);
#include "export_test.moc"
