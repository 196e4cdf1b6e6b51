#pragma once

#include <QTransform>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "ui/common/text_line.h"
#include "ui/render/picture.h"
#include "ui/render/placed_boxes.h"
#include "ui/render/text_flow.h"

namespace loupe {

struct Pane;

/// A pick is the box or the pixel that the user has asked about.
struct Pick {
    std::optional<Index> box;
    /// These are all the boxes at the place that was clicked.
    std::vector<Index> boxesThere;
    std::optional<QPoint> pixel;

    /// A click on a photo means some object, and its explanation finds out which.
    struct Answer {
        QRectF area;
        bool isLost = false;
    };
    std::optional<Answer> answer;

    /// A label is picked by its place among those of an image of the dataset, and so is a detection from the
    /// sheet.
    struct InDataset {
        std::size_t image = 0, number = 0;
        bool isLabel = true;
    };
    std::optional<InDataset> inDataset;
    /// This is the box to ask about in place of `pixel`: its corners, and perhaps its class.
    Shape sought;
    /// These are the corners and score that `box` had when it was picked.
    std::optional<std::array<double, 5>> numbers;
};

struct PaintContext {
    QPainter& painter;
    const Pane& pane;
    const Pick& pick;
    /// This part of the pane, in its own pixels, fills `frame`.
    QRectF window;
    QRectF frame;
    QTransform toView;
};

/// A click on this part of a legend changes which boxes are drawn.
struct LegendSwitch {
    QRectF area;
    BoxFilterState filter;
};

/// A footer is the two lines beneath a picture on the screen.
struct Footer {
    QPainter& painter;
    const Pane& pane;
    QRectF room;
    TextLine first;
    TextLine second;
    /// A key that can be clicked adds itself here.
    std::vector<LegendSwitch>* switches = nullptr;
};

/// A layer is one thing that a pane shows. It overrides only what it takes part in. Layers are immutable, so
/// any thread may paint them. Points and areas are in the pane's own pixels.
class Layer {
public:
    using Recolouring = std::function<std::shared_ptr<const Picture>(const Picture&)>;

    virtual ~Layer() = default;

    /// Returns the area that it covers. The topmost layer that has one decides the pane's.
    virtual std::optional<QRectF> extent() const { return std::nullopt; }
    virtual std::shared_ptr<const Picture> picture() const { return nullptr; }
    virtual std::shared_ptr<const PlacedBoxes> boxes() const { return nullptr; }
    /// Returns whether the picture beneath is only there to give this layer a place.
    virtual bool usesBackdrop() const { return false; }

    virtual void paint(const PaintContext&) const {}
    /// Paints what has to stay visible, after every layer has had its `paint`.
    virtual void paintOverlay(const PaintContext&) const {}
    /// Paints words on the picture, last of all, so that no line cuts through them.
    virtual void paintLabels(const PaintContext&) const {}
    virtual void paintFooter(Footer&) const {}

    /// Adds its legend beneath a printed picture.
    virtual void addPrintedKeys(TextFlow&, const Pane&) const {}
    virtual void addKeysOfPick(TextFlow&, const Pick&) const {}
    /// Returns how much finer than on the screen the pane's lines and labels are printed.
    virtual double printScale() const { return 1; }
    /// Returns a copy in other colours, or null if it shows no values that a shared colour scale covers.
    virtual std::shared_ptr<const Layer> recoloured(const Recolouring&) const { return nullptr; }

    /// Returns what a click picks, or nothing to leave the click to the layers beneath.
    virtual std::optional<Pick> pickAt(QPointF /*point*/, double /*reach*/, const Pick& /*former*/) const {
        return std::nullopt;
    }
    /// Returns what an arrow key picks. With nothing picked yet, it may start at `centre`, given in
    /// fractions.
    virtual std::optional<Pick> pickBeside(const Pick& /*former*/, QPoint /*direction*/,
                                           QPointF /*centre*/) const {
        return std::nullopt;
    }
    /// Returns where the pick lies, or nothing if it is not one of this layer's.
    virtual std::optional<QRectF> areaOf(const Pick&) const { return std::nullopt; }
};

enum class Medium { Screen, Print };

/// A diagram, such as a table or a plot, takes the place of the picture and does not zoom.
class DiagramLayer : public Layer {
public:
    virtual double height(Medium medium) const = 0;
    virtual void paintDiagram(QPainter& painter, const QRectF& room) const = 0;
};

} // namespace loupe
