#pragma once

#include "engine/analysis/explain/explanation.h"
#include "engine/graph/pins.h"
#include "engine/io/progress.h"
#include "ui/export/drawing.h"
#include "ui/scene/view_request.h"

// A figure lays views out for print. These functions throw Error, and those that run or draw block and throw
// Cancelled.
namespace loupe {

/// A panel is one view of a figure.
struct Panel {
    Scene scene;
    ViewState view;
    QString caption;
    /// These sentences say how its data have changed since it was pinned.
    Words changes;
    /// This is the Why of what is picked, if anything is.
    std::optional<Explanation> why;
    std::optional<Pick::Answer> answer;

    /// Returns text such as "Why box 7 is suppressed". There must be a `why`.
    QString whyHeading() const;
};

/// Throws Error if the view's step fails.
Panel buildPanel(const Executor& executor, const RunSettings& settings, const Experiment& experiment,
                 const ViewState& view, const std::stop_token& stop);
Panel buildPanel(const Executor& executor, const RunSettings& settings, const Pin& pin,
                 const std::stop_token& stop);
/// Builds the figure's pins, each with the inputs and steps that it was pinned with.
std::vector<Panel> buildPinPanels(const Executor& executor, const RunSettings& settings,
                                  const Experiment& experiment, const Figure& figure,
                                  const JobControl& control);

struct FigureRoom {
    double width = 0;
    /// The drawing is exactly this high, if given.
    std::optional<double> height;
    /// Pictures are no higher than this, and the drawing no wider than they then need.
    std::optional<double> tallestPicture;
};

/// With no `room`, the drawing is as wide as the figure says and as high as it needs.
Drawing drawFigure(std::vector<Panel> panels, const Figure& figure, FigureRoom room = {},
                   const std::stop_token& stop = {});

/// Saves a .png, .svg or .pdf. `size` stands in for the usual width, and fixes the shape if it has a height.
void saveFigure(const std::filesystem::path& path, std::vector<Panel> panels, const Figure& figure,
                QSize size, const std::stop_token& stop);

} // namespace loupe
