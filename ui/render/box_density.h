#pragma once

#include <QImage>
#include <vector>

namespace loupe {

/// Draws any number of outlines in time that hardly depends on their size, by counting how many cross each
/// pixel.
class BoxDensity {
public:
    explicit BoxDensity(QSize size);

    /// In pixels. Whatever lies outside is left out.
    void add(const QRectF& box);
    /// Clear where no outline runs, and up to `opacity` where most do.
    QImage image(QColor colour, double opacity) const;

private:
    QSize size_;
    /// +1 where an edge starts and −1 just past its end, with one spare column and row for that.
    std::vector<int> across_;
    std::vector<int> down_;
};

} // namespace loupe
