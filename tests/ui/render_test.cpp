#include <QPainter>
#include <QTest>
#include <cmath>

#include "tests/suite.h"
#include "ui/common/theme.h"
#include "ui/forms/typed_value.h"
#include "ui/layers/picture_layer.h"
#include "ui/render/renderer.h"

using namespace loupe;

class RenderTest : public QObject {
    Q_OBJECT

    static QImage painted(const Tensor& tensor, QSize size) {
        Pane pane;
        addValueLayers(pane, makePicture(tensor, {}));
        QImage image(size, QImage::Format_RGB32);
        QPainter painter(&image);
        paintContents(painter, pane, pane.extent(), image.rect());
        return image;
    }

private slots:
    void anyRankBecomesAPlane() {
        const auto layout = [](const Shape& shape) {
            const Plane plane(shape, {});
            return Shape{plane.batches, plane.rows, plane.columns, plane.channels};
        };
        QCOMPARE(layout({}), (Shape{1, 1, 1, 1}));
        QCOMPARE(layout({25}), (Shape{1, 3, 10, 1}));
        QCOMPARE(layout({30, 40, 3}), (Shape{1, 30, 40, 3}));
        QCOMPARE(layout({2, 3, 30, 40}), (Shape{2, 30, 40, 3}));
        QCOMPARE(layout({2, 5, 64, 8, 8}), (Shape{10, 8, 8, 64}));

        const Plane plane({2, 3, 30, 40}, {.batch = 1, .channel = 2});
        QCOMPARE(plane.indexAt(4, 7), 3600 + 2400 + 167);
        QCOMPARE(plane.pixelOf(3600 + 2400 + 167), QPoint(7, 4));
        QVERIFY(!plane.pixelOf(167));
        QVERIFY(!Plane({25}, {}).contains({5, 2}));
    }

    void everyDTypeIsDrawn() {
        for (const DTypeInfo& info : allDTypes) {
            Tensor tensor = Tensor::ofStrings({2}, {"", "a"});
            if (isReal(info.dtype)) tensor = Tensor::ofNumbers(info.dtype, {2}, {0, 1});
            if (isComplex(info.dtype))
                tensor = {info.dtype, {2}, Tensor::ofNumbers(partOf(info.dtype), {4}, {0, 5, 1, 5}).buffer()};
            const QImage image = makePicture(tensor, {})->levels.front();
            QVERIFY2(image.pixelColor(0, 0) == Qt::black && image.pixelColor(1, 0) == Qt::white,
                     info.name.data());
        }
    }

    void specialValuesHaveTheirOwnColours() {
        const auto picture =
            makePicture(Tensor::ofNumbers(DType::Float16, {5}, {NAN, INFINITY, -INFINITY, -1, 3}), {});
        QCOMPARE(picture->levels[0].pixelColor(0, 0), theme::notANumber);
        QCOMPARE(picture->levels[0].pixelColor(1, 0), theme::plusInfinity);
        QCOMPARE(picture->levels[0].pixelColor(2, 0), theme::minusInfinity);
        QCOMPARE(picture->scale.map, ColourMap::Diverging);
        QCOMPARE(picture->scale.lowest, -3.0);
    }

    void zoomingInKeepsEdgesAndZoomingOutAverages() {
        const QImage close = painted(Tensor::ofNumbers(DType::UInt8, {2}, {0, 255}), {40, 20});
        QCOMPARE(close.pixelColor(19, 10), Qt::black);
        QCOMPARE(close.pixelColor(20, 10), Qt::white);

        std::vector<double> stripes(512 * 512);
        for (std::size_t i = 0; i < stripes.size(); i += 2) stripes[i] = 255;
        const QImage far = painted(Tensor::ofNumbers(DType::UInt8, {512, 512}, stripes), {64, 64});
        QVERIFY(std::abs(far.pixelColor(30, 30).red() - 127) <= 2);
    }

    void clicksPreferOutlinesThenKeptBoxes() {
        ResolvedBoxes boxes;
        boxes.set.boxes = {
            {{0, 0, 40, 40}, 0.9}, {{10, 10, 30, 30}, 0.5}, {{5, 5, 50, 50}, 0.7}, {{NAN, 0, 50, 50}, 1}};
        boxes.decisions = Decisions{{{}, {Fate::Suppressed, 0}, {Fate::Suppressed, 0}, {}}};
        const auto layer = placeBoxes(boxes, QSizeF(60, 60));
        QCOMPARE(layer->boxesAt({20, 20}, 1), (std::vector<Index>{0, 2, 1}));
        QCOMPARE(layer->boxesAt({10, 20}, 1), (std::vector<Index>{1, 0, 2}));
        QCOMPARE(layer->boxesAt({45, 45}, 1), std::vector<Index>{2});
    }

    void aCrowdOfBoxesIsDrawnAsADensity() {
        BoxSet set;
        set.boxes.assign(5000, {{10, 10, 30, 30}, 0.5});
        set.boxes.push_back({{-1e9, 50, 1e9, 1e9}, 0.5});
        const QImage overview = placeBoxes({.set = set}, QSizeF(64, 64))->overviews[0];
        const auto opacity = [&](int x, int y) { return overview.pixelColor(x * 16, y * 16).alpha(); };
        QVERIFY(opacity(20, 10) > 100 && opacity(30, 20) > 100 && opacity(0, 50) > 0);
        QCOMPARE(opacity(20, 20) + opacity(40, 10) + opacity(10, 40) + opacity(0, 60), 0);
    }

    void typedValuesReadBack() {
        const auto again = [](const QString& text) {
            return typedValueText(parseTypedValue(text, DType::UInt8));
        };
        QCOMPARE(again("[[0, 1], [2, 3]]"), "uint8 [[0, 1], [2, 3]]");
        QCOMPARE(again("[0.5, -inf]"), "float32 [0.5, -inf]");
        QCOMPARE(again("[true false]"), "bool [true, false]");
        QCOMPARE(again("int64 9007199254740993"), "9007199254740993");
        for (const char* bad : {"", "[[1], [1, 2]]", "[1", "1,5", "uint8 300", "one", "]"}) {
            QVERIFY_THROWS_EXCEPTION(Error, parseTypedValue(bad, DType::Float32));
        }
    }
};

REGISTER_SUITE(RenderTest);
#include "render_test.moc"
