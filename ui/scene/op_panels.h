#pragma once

#include "engine/analysis/explain/explanation.h"
#include "ui/render/scene.h"

class QWidget;

// An op tells the window what is particular to it through its panels. ui/ops has the table of them, and the
// types that are only declared here belong to the folders above.
namespace loupe {

class Canvas;
class Document;
class PaneBuilder;
class Presenter;
struct OpPanels;

/// A close-up shows part of a pane in the Why panel. Its areas are in the pane's pixels.
struct CloseUp {
    Pane pane;
    Pick pick;
    /// All of this area shows.
    QRectF focus;
    std::optional<QRectF> outlined;
};

struct ToolContext {
    Document& document;
    Presenter& presenter;
    Canvas& canvas;
    const OpPanels& panels;

    /// Returns whether this is a step of the op that the tool was made for. The step may be null.
    bool serves(const Step* step) const;
};

enum class ToolPlace { AbovePicture, BelowPicture, WhyPanel };

/// Any part may be left unset. An op with none at all still has a form and a Why in words.
struct OpPanels {
    /// The form keeps its wiring under More, since it is seldom changed.
    bool foldsPorts = false;
    /// The Why view asks for these extra outputs.
    Words whyOutputs;
    /// Returns the panes of the Why view with the subject last, or none for the usual ones. It is called only
    /// once the step's inputs and `whyOutputs` are there.
    std::vector<Pane> (*whyPanes)(PaneBuilder&, const Step&) = nullptr;

    /// A diagram pictures the facts of an explanation. Its height is 0 for facts that it cannot show.
    struct Diagram {
        std::function<double(const Explanation&, double width)> height;
        std::function<void(QPainter&, const Explanation&, const QRectF& area)> paint;
    };
    std::optional<Diagram> diagram;
    /// Returns what the Why panel shows in place of the pixels around the pick.
    std::optional<CloseUp> (*closeUp)(const Scene&, const Explanation&) = nullptr;
    /// Returns the part of the picture that an explanation turned out to be about.
    std::optional<Pick::Answer> (*answerArea)(const Explanation&) = nullptr;

    /// A tool is made once for the window, and shows itself while it applies.
    struct Tool {
        ToolPlace place;
        QWidget* (*make)(const ToolContext&);
    };
    std::vector<Tool> tools;
};

struct OpLine {
    std::string_view op;
    OpPanels panels;
    /// If it has this label, a button beneath each input suggests trying the op.
    std::optional<QString> suggestion;
};

const std::vector<OpLine>& opTable();
/// Returns empty panels for an op that has no line in the table.
const OpPanels& panelsOf(std::string_view op);

std::vector<QWidget*> makeTools(ToolPlace place, Document& document, Presenter& presenter, Canvas& canvas);

/// Returns 0 for an explanation that has no diagram.
int diagramHeight(const Explanation& explanation, int width);
void paintDiagram(QPainter& painter, const Explanation& explanation, const QRectF& area);

} // namespace loupe
