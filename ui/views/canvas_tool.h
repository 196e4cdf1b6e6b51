#pragma once

#include <QCursor>

#include "ui/render/scene.h"

namespace loupe {

/// Takes over the left button on the canvas, to change data. Points are in the pane's own pixels.
class CanvasTool {
public:
    struct Pointer {
        const Pane& pane;
        QPointF point;
        /// One point of the screen spans this many of the pane's pixels.
        double pixelsPerPoint = 1;
    };

    virtual ~CanvasTool() = default;

    /// Other panes pan and pick as ever.
    virtual bool worksOn(const Pane& pane) const = 0;
    /// A drag has begun at this place.
    virtual void begin(const Pointer& pointer) = 0;
    virtual void drag(const Pointer& pointer) = 0;
    virtual void end() = 0;
    /// Returns false to leave the click to pick something.
    virtual bool click(const Pointer&) { return false; }
    virtual Qt::CursorShape cursorAt(const Pointer&) const { return Qt::CrossCursor; }
    /// A key that it takes is kept from the window's shortcuts.
    virtual bool takesKey(int) const { return false; }
    virtual void pressKey(int) {}
    virtual void paint(QPainter&, const Pane&, const QTransform&) const {}
};

} // namespace loupe
