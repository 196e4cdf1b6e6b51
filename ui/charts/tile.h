#pragma once

#include <QImage>

#include "ui/charts/focus.h"
#include "ui/render/picture.h"

// A tile shows one missed object or spurious box, on a crop of its photo.
namespace loupe::charts {

inline constexpr double captionHeight = 34;

struct Tile {
    std::size_t image = 0;
    bool isMiss = true;
    /// It is the place among the image's objects for a miss, and otherwise among its detections.
    std::size_t number = 0;
    /// These are in the photo's pixels, and either may be null. `area` is the square that shows.
    QRectF object, box, area;
    std::filesystem::path photo;
    QString name, reason, explanation;
};

/// `place` is one of the `errorsIn` that focus.
Tile tileOf(const Evaluation& evaluation, const Focus& focus, std::size_t place);

/// Crops tiles out of their photos, and keeps the last photo for the next tile. It blocks, and throws
/// Cancelled.
class Cropper {
public:
    /// Returns a blank square if there is no photo to be read.
    QImage crop(const Tile& tile, int side, const std::stop_token& stop);

private:
    std::filesystem::path path_;
    std::shared_ptr<const Picture> picture_;
};

/// The caption goes beneath `square`. `crop` may be null.
void paintTile(QPainter& painter, const QRectF& square, const Tile& tile, const QImage& crop);

} // namespace loupe::charts
