#pragma once

#include <QCursor>

#include "ui/render/scene.h"

namespace loupe {

/// Takes over the left button on the canvas, to change data. Points are in the pane's own pixels.
class CanvasTool {
public:
    struct Touch {
        const Pane& pane;
        QPointF point;
        /// How many of the pane's pixels one point of the screen spans.
        double grain = 1;
    };

    virtual ~CanvasTool() = default;

    /// Other panes pan and pick as ever.
    virtual bool worksOn(const Pane& pane) const = 0;
    /// A drag has begun at this place.
    virtual void begin(const Touch& touch) = 0;
    virtual void drag(const Touch& touch) = 0;
    virtual void end() = 0;
    /// False leaves the click to pick something.
    virtual bool click(const Touch&) { return false; }
    virtual Qt::CursorShape cursorAt(const Touch&) const { return Qt::CrossCursor; }
    /// A key that it takes is kept from the window's shortcuts.
    virtual bool takesKey(int) const { return false; }
    virtual void pressKey(int) {}
    virtual void paint(QPainter&, const Pane&, const QTransform&) const {}
};

} // namespace loupe
