#pragma once

#include <QImage>

#include "kernels/buffer.h"

namespace loupe {

/// Returns a premultiplied, uninitialised image. Its memory is pooled, since faulting in fresh pages costs
/// more than filling them.
QImage pooledImage(QSize size);

/// Draws any number of outlines in time that hardly depends on their size, by counting how many cross each
/// pixel.
class BoxDensity {
public:
    explicit BoxDensity(QSize size);

    /// Takes a box in pixels, and leaves out whatever lies outside.
    void add(const QRectF& box);
    /// Returns an image that is clear where no outline runs, and up to `opacity` where most do.
    QImage image(QColor colour, double opacity) &&;

private:
    QSize size_;
    /// These hold +1 where an edge starts and −1 just past its end, with one spare column and row for that.
    Buffer across_;
    Buffer down_;
};

} // namespace loupe
