#pragma once

#include "engine/graph/pins.h"
#include "engine/io/progress.h"
#include "ui/export/drawing.h"
#include "ui/render/viewpoint.h"

// Views laid out for print. Everything here throws Error; what runs or draws is heavy and throws Cancelled.
namespace loupe {

struct Inset {
    /// In fractions of what each picture shows.
    QPointF centre{0.5, 0.5};
    double zoom = 3;
};

struct Figure {
    /// Valid values, for files, flags and fields alike.
    static constexpr Range widths{30, 1000}, fontSizes{4, 36}, scales{0.1, 20}, zooms{1.5, 200};
    /// A PNG's width at a scale of 1.
    static constexpr int pixels = 1600;

    std::string name;
    std::string title;
    /// By name, in reading order.
    Words pins;
    /// 0 leaves it to the number of pins.
    int columns = 0;
    bool sharedScale = false;
    /// Leaves out Before, and any other pane beside the one that a view is about.
    bool mainPaneOnly = false;
    std::optional<Inset> inset;
    double millimetres = 170;
    double points = 8;
    double scale = 1;
    bool dark = false;

    /// The width in the renderer's units at which its text comes out at the font size.
    double units() const { return millimetres / 25.4 * 72 * 12 / points; }
};

/// Those saved in the experiment.
std::vector<Figure> figuresOf(const Experiment& experiment);
/// "figure1", or the first such name that is free, even of a figure that cannot be read.
std::string unusedFigureName(const Experiment& experiment);
/// Takes the place of any with its name.
void keepFigure(Experiment& experiment, const Figure& figure);
/// A saved figure, or else the pin of that name by itself.
Figure figureNamed(const Experiment& experiment, const std::string& name);

/// One view of a figure.
struct Panel {
    Scene scene;
    Viewpoint point;
    QString caption;
};

/// Throws Error if the view's step fails.
Panel stagePanel(Executor& executor, const RunSettings& settings, const Experiment& experiment,
                 const Viewpoint& point, const std::stop_token& stop);
/// The figure's pins, each with the inputs and steps that it was pinned with.
std::vector<Panel> stagePins(Executor& executor, const RunSettings& settings, const Experiment& experiment,
                             const Figure& figure, const ExportControl& control);

struct FigureRoom {
    double width = 0;
    /// The drawing is exactly this high, if given.
    std::optional<double> height;
    /// Pictures are no higher than this, and the drawing no wider than they then need.
    std::optional<double> tallestPicture;
};

/// With no `room`, as wide as the figure says and as high as it needs.
Drawing drawFigure(std::vector<Panel> panels, const Figure& figure, FigureRoom room = {},
                   const std::stop_token& stop = {});

/// As .png, .svg or .pdf. `size` stands in for `Figure::pixels`, and fixes the shape if it has a height.
void saveFigure(const std::filesystem::path& path, std::vector<Panel> panels, const Figure& figure,
                QSize size, const std::stop_token& stop);

} // namespace loupe
