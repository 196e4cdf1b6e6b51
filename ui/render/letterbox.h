#pragma once

#include <QTransform>

#include "engine/graph/experiment.h"

namespace loupe {

/// How a detector fitted the image into its own square: image = (box − padding) / gain.
/// It moves boxes for drawing only, so the arithmetic being debugged stays the file's own.
struct Letterbox {
    double gain = 1;
    double padX = 0;
    double padY = 0;

    /// The usual fit, centred in a square of `side` pixels.
    static Letterbox fitting(QSizeF image, double side);
    /// From an input's "letterbox" annotation, [gain, x, y].
    static std::optional<Letterbox> of(const Source& source);
    void annotate(Source& source) const;
};

/// From the numbers in a box file to the pixels of an image.
QTransform boxesToImage(const Source& source, bool normalised, QSizeF image);

} // namespace loupe
