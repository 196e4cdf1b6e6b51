#pragma once

#include <QTransform>
#include <list>
#include <mutex>

#include "ui/render/picture.h"

class QPainter;

namespace loupe {

/// Holds the detail of a large picture, coloured only where someone looks. Any thread may use it.
class Tiles {
public:
    static constexpr int side = 256;

    struct Key {
        Index step = 1;
        /// The place is counted in tiles.
        QPoint place;

        bool operator==(const Key&) const = default;
    };

    /// Returns a null image if the tile is not made yet.
    QImage find(const Key& key);
    /// Replaces what `makeWanted` will make, since only the latest view matters.
    void want(std::vector<Key> keys);
    bool hasWanted();
    /// This blocks, and throws Cancelled.
    void makeWanted(const Picture& picture, const std::stop_token& stop);

private:
    std::mutex mutex_;
    std::list<std::pair<Key, QImage>> newestFirst_;
    std::vector<Key> wanted_;
};

/// Draws the part within `frame` from the level that suits the zoom. On the UI thread, tiles that are not
/// made yet are drawn coarsely and left wanted.
void paintPicture(QPainter& painter, const Picture& picture, const QTransform& toView, const QRectF& frame);

} // namespace loupe
