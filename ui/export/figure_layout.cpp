#include <QPainter>
#include <cmath>

#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/export/printed_pane.h"
#include "ui/render/colour_bar.h"
#include "ui/render/renderer.h"

namespace loupe {
namespace {

constexpr double paneGap = 12;
constexpr double panelGap = 18;
/// A column keeps this much for its words, however narrow its picture.
constexpr double leastColumn = 190;
/// Without a limit, a scalar would fill the page.
constexpr double largestPixel = 100;
constexpr double leastWidth = 100;

Pick pickIn(const Panel& panel) {
    Pick pick = pickOf(panel.view);
    pick.answer = panel.answer;
    return pick;
}

/// Works down the page a row at a time, with the tops of its pictures in line.
class Layout {
public:
    Layout(const std::vector<Panel>& panels, const Figure& figure,
           const std::vector<std::shared_ptr<const Picture>>& shared, double width, double tallest)
        : panels_(panels), figure_(figure), shared_(shared), tallest_(tallest) {
        const auto count = static_cast<int>(panels.size());
        const bool wide =
            std::ranges::any_of(panels, [](const Panel& each) { return each.scene.panes.size() > 1; });
        const int usual = wide ? (count > 3 ? 2 : 1) : count <= 3 ? count : count == 4 ? 2 : 3;
        const int across = std::clamp(figure.columns > 0 ? figure.columns : usual, 1, count);
        rows = (count + across - 1) / across;
        const double cell = std::max((width - panelGap * (across - 1)) / across, 20.0);
        for (int i = 0; i < count; ++i) addColumns(i, i % across * (cell + panelGap), cell);
        usedWidth = across > 1 ? width : usedWidth;

        TextFlow title(usedWidth, 21);
        place(title.add(qt(figure.title), theme::sans(15, QFont::DemiBold), theme::now().text), 0);
        height += title.height() > 0 ? title.height() + 6 : 0;
        for (int first = 0; first < count; first += across) {
            if (first > 0) height += panelGap - 4;
            addRow(first, std::min(first + across, count), across > 1 ? cell : usedWidth);
        }
        if (!shared.empty()) {
            const double side = std::min(usedWidth, 360.0);
            addColourBar(shared[0], {(usedWidth - side) / 2, height + 10, side, printedBarHeight});
            height += 10 + printedBarHeight;
        }
    }

    std::vector<std::function<void(QPainter&)>> strokes;
    std::vector<QRectF> frames;
    double height = 0;
    double usedWidth = 0;
    double tallestPicture = 0;
    int rows = 1;

private:
    struct Column {
        int panel = 0;
        const Pane* pane = nullptr;
        double left = 0;
        double width = 0;
        QRectF window;
        QSizeF picture;
    };

    /// Pictures of one view get one height, and so widths that follow their shapes.
    void addColumns(int index, double left, double width) {
        const Panel& panel = panels_[index];
        const auto weightOf = [&](const Pane& pane) {
            const QRectF window = croppedExtent(pane, cropOf(panel.view));
            return pane.isDrawn() ? std::clamp(window.width() / window.height(), 0.6, 2.5) : 1.3;
        };
        double weights = 0;
        for (const Pane& pane : panel.scene.panes) weights += weightOf(pane);
        const double room =
            std::max(width - paneGap * static_cast<double>(panel.scene.panes.size() - 1), 10.0);
        for (const Pane& pane : panel.scene.panes) {
            Column column{index, &pane, left, room * weightOf(pane) / weights,
                          croppedExtent(pane, cropOf(panel.view))};
            if (pane.isDrawn()) {
                const double tallest =
                    pane.picture() ? std::min(tallest_, pane.extent().height() * largestPixel) : tallest_;
                column.picture = column.window.size().scaled(column.width, tallest, Qt::KeepAspectRatio);
                column.picture = column.picture.expandedTo({4, 4});
                column.width = std::min(column.width, std::max(column.picture.width(), leastColumn));
            }
            left += column.width + paneGap;
            usedWidth = std::max(usedWidth, left - paneGap);
            tallestPicture = std::max(tallestPicture, column.picture.height());
            columns_.push_back(column);
        }
    }

    double place(const TextFlow& flow, double left, double below = 0) {
        strokes.push_back([flow, corner = QPointF(left, height + below)](QPainter& painter) {
            flow.paint(painter, corner);
        });
        return below + flow.height();
    }

    void addRow(int first, int end, double cell) {
        std::vector<Column> row;
        std::ranges::copy_if(columns_, std::back_inserter(row),
                             [&](const Column& each) { return each.panel >= first && each.panel < end; });
        double tallest = 0;
        for (const Column& column : row) tallest = std::max(tallest, addHeading(column));
        height += tallest;
        std::map<int, double> ends;
        for (const Column& column : row)
            ends[column.panel] = std::max(ends[column.panel], addLegend(column, addPicture(column)));
        double needed = 0;
        for (const Column& column : row) {
            if (!startsPanel(column)) continue;
            const Panel& panel = panels_[column.panel];
            TextFlow caption(cell);
            caption.add(panel.caption, theme::sans(12), theme::now().text).endLine();
            if (panel.why) {
                caption.add(panel.whyHeading() + '.', theme::sans(12, QFont::DemiBold), theme::now().text);
                caption.add(joined(panel.why->sentences), theme::sans(12), theme::now().text).endLine();
            }
            caption.add(joined(panel.changes), theme::sans(12), theme::now().error).endLine();
            caption.add(panel.scene.caption, theme::sans(12), theme::now().muted);
            needed = std::max(
                needed, place(caption, column.left, ends[column.panel] + (caption.lines() > 0 ? 2 : 0)));
        }
        height += needed;
    }

    bool startsPanel(const Column& column) const {
        return column.pane == &panels_[column.panel].scene.panes.front();
    }

    double addHeading(const Column& column) {
        TextFlow flow(column.width);
        if (panels_.size() > 1 && startsPanel(column)) {
            const QString letter =
                column.panel < 26 ? QChar('a' + column.panel) : QString::number(column.panel + 1);
            flow.add('(' + letter + ')', theme::sans(12, QFont::Bold), theme::now().text);
        }
        flow.add(column.pane->title, theme::sans(12, QFont::DemiBold), theme::now().text)
            .add(column.pane->subtitle, theme::sans(12), theme::now().muted);
        return place(flow, column.left) + 3;
    }

    double addPicture(const Column& column) {
        const Pane& pane = *column.pane;
        if (const auto* diagram = pane.find<DiagramLayer>()) {
            // It is set for a screen, and shrinks whole to a narrower column.
            const QSizeF size(std::max(column.width, 600.0), diagram->height(Medium::Print));
            const double scale = column.width / size.width();
            strokes.push_back([=, corner = QPointF(column.left, height)](QPainter& painter) {
                painter.save();
                painter.scale(scale, scale);
                pane.find<DiagramLayer>()->paintDiagram(painter, {corner / scale, size});
                painter.restore();
            });
            return size.height() * scale;
        }
        if (!pane.isDrawn()) {
            TextFlow flow(column.width);
            flow.add(pane.message, theme::sans(12), pane.failed() ? theme::now().error : theme::now().muted);
            return place(flow, column.left);
        }
        const Panel& panel = panels_[column.panel];
        Pick pick = pickIn(panel);
        if (const auto pixel = pick.pixel)
            pick.pixel = correspondingPixel(*panel.scene.subject(), *pixel, pane);
        const QRectF frame({column.left, height}, column.picture);
        if (pane.sharesCamera) frames.push_back(frame);
        strokes.push_back(
            [pane, pick, frame, window = column.window, inset = figure_.inset](QPainter& painter) {
                paintInPrint(painter, pane, window, frame, pick);
                if (inset && pane.sharesCamera) paintInset(painter, pane, window, frame, pick, *inset);
            });
        return frame.height();
    }

    double addLegend(const Column& column, double below) {
        below += 5;
        if (hasPrintedBar(*column.pane) && std::ranges::count(shared_, column.pane->picture()) == 0) {
            addColourBar(column.pane->picture(),
                         {column.left, height + below, column.width, printedBarHeight});
            below += printedBarHeight;
        }
        TextFlow flow(column.width);
        const Panel& panel = panels_[column.panel];
        if (column.pane == panel.scene.subject()) {
            for (const auto& layer : column.pane->layers) layer->addKeysOfPick(flow, pickIn(panel));
        }
        addKeys(flow, *column.pane);
        return place(flow, column.left, below);
    }

    void addColourBar(const std::shared_ptr<const Picture>& picture, const QRectF& area) {
        strokes.push_back([=](QPainter& painter) { paintPrintedColourBar(painter, *picture, area); });
    }

    const std::vector<Panel>& panels_;
    const Figure& figure_;
    const std::vector<std::shared_ptr<const Picture>>& shared_;
    double tallest_;
    std::vector<Column> columns_;
};

} // namespace

Drawing drawFigure(std::vector<Panel> panels, const Figure& figure, FigureRoom room,
                   const std::stop_token& stop) {
    const theme::Colours* colours = figure.dark ? &theme::dark : &theme::light;
    const theme::Scope scope(*colours);
    for (Panel& panel : panels) {
        if (!figure.mainPaneOnly) continue;
        panel.scene.panes = std::vector{*panel.scene.subject()};
        panel.scene.subjectPane = 0;
    }
    std::vector<std::shared_ptr<const Picture>> shared;
    if (figure.sharedScale) shared = shareScale(panels, stop);
    // A page has margins of its own.
    const double margin = room.tallestPicture ? 0.5 : 8;
    QSizeF size(room.width > 0 ? room.width : figure.units(), 0);
    if (size.width() < leastWidth)
        fail("text of {} points is too large for a figure {} mm wide", figure.points, figure.millimetres);
    const double inner = size.width() - 2 * margin;
    auto layout =
        std::make_unique<Layout>(panels, figure, shared, inner, room.tallestPicture.value_or(inner * 1.5));
    // Narrower pictures may wrap their words, so this takes a few tries.
    for (int tries = 0; room.height && layout->height + 2 * margin > *room.height && tries < 3; ++tries) {
        const double excess = (layout->height + 2 * margin - *room.height) / layout->rows;
        layout = std::make_unique<Layout>(panels, figure, shared, inner,
                                          std::max(layout->tallestPicture - excess - 0.01, 30.0));
    }
    const QSizeF used(layout->usedWidth + 2 * margin, layout->height + 2 * margin);
    size = room.tallestPicture ? used : QSizeF(size.width(), room.height.value_or(used.height()));
    const double shrink = std::min({1.0, size.height() / used.height(), size.width() / used.width()});
    QTransform toPage = QTransform::fromTranslate((size.width() - used.width() * shrink) / 2,
                                                  (size.height() - used.height() * shrink) / 2);
    toPage.scale(shrink, shrink).translate(margin, margin);
    for (QRectF& frame : layout->frames) frame = toPage.mapRect(frame);

    const auto paint = [colours, toPage, stop, strokes = std::move(layout->strokes)](QPainter& painter) {
        const theme::Scope painting(*colours);
        painter.save();
        painter.setTransform(toPage, true);
        for (const auto& stroke : strokes) {
            if (!stop.stop_requested()) stroke(painter);
        }
        painter.restore();
    };
    const QString title = qt(figure.title.empty() ? panels[0].scene.name : figure.title);
    return {size, figure.millimetres, title, colours->canvas, paint, layout->frames};
}

} // namespace loupe
