#include "ui/render/tiles.h"

#include <QPainter>
#include <bit>

#include "engine/ui_thread.h"

namespace loupe {
namespace {

/// These take 64 MiB, which covers a 4K screen at the finest that a level is drawn.
constexpr std::size_t tilesKept = 256;
/// So few are quicker to colour than to wait for.
constexpr int mostPixelsAtOnce = 128 * 128;

QRect areaOf(const Picture& picture, const Tiles::Key& key) {
    return QRect(key.place * Tiles::side, QSize(Tiles::side, Tiles::side)) &
           QRect({0, 0}, picture.sizeAt(key.step));
}

/// A level is a picture with one pixel kept in `step`, as it lies on the view.
class Level {
public:
    Level(QPainter& painter, Index step, const QTransform& toView)
        : painter_(painter),
          toView_(QTransform::fromScale(static_cast<double>(step), static_cast<double>(step)) * toView) {}

    /// Only this is drawn, since the painter's own scaling drifts over long distances.
    QRect partWithin(const QRectF& frame, QSize size) const {
        return toView_.inverted().mapRect(frame).toAlignedRect() & QRect({0, 0}, size);
    }

    /// `image` starts at `origin` of the level.
    void draw(const QImage& image, QPoint origin, const QRect& part) const {
        if (part.isEmpty()) return;
        painter_.setRenderHint(QPainter::SmoothPixmapTransform,
                               toView_.m11() * painter_.deviceTransform().m11() < 1);
        painter_.drawImage(toView_.mapRect(QRectF(part)), image, part.translated(-origin));
    }

private:
    QPainter& painter_;
    QTransform toView_;
};

void paintDetail(QPainter& painter, const Picture& picture, Index step, const QTransform& toView,
                 const QRectF& frame) {
    const Level level(painter, step, toView);
    const QRect part = level.partWithin(frame, picture.sizeAt(step));
    if (part.isEmpty()) return;
    if (!isUiThread() || qint64{part.width()} * part.height() <= mostPixelsAtOnce)
        return level.draw(picture.colourPart(part, step), part.topLeft(), part);

    std::vector<Tiles::Key> missing;
    std::vector<std::pair<QRect, QImage>> made;
    for (int y = part.top() / Tiles::side; y <= part.bottom() / Tiles::side; ++y) {
        for (int x = part.left() / Tiles::side; x <= part.right() / Tiles::side; ++x) {
            const Tiles::Key key{step, {x, y}};
            const QImage tile = picture.tiles->find(key);
            tile.isNull() ? missing.push_back(key) : made.push_back({areaOf(picture, key), tile});
        }
    }
    if (!missing.empty()) {
        const Level coarse(painter, picture.sampling, toView);
        coarse.draw(picture.levels[0], {}, coarse.partWithin(frame, picture.levels[0].size()));
    }
    for (const auto& [area, tile] : made) level.draw(tile, area.topLeft(), area & part);
    // A view of more tiles than are kept would never be done with asking.
    if (made.size() + missing.size() <= tilesKept) picture.tiles->want(std::move(missing));
}

} // namespace

QImage Tiles::find(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(newestFirst_, key, &std::pair<Key, QImage>::first);
    if (found == newestFirst_.end()) return {};
    newestFirst_.splice(newestFirst_.begin(), newestFirst_, found);
    return found->second;
}

void Tiles::want(std::vector<Key> keys) {
    const std::scoped_lock lock(mutex_);
    wanted_ = std::move(keys);
}

bool Tiles::hasWanted() {
    const std::scoped_lock lock(mutex_);
    return !wanted_.empty();
}

void Tiles::makeWanted(const Picture& picture, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const std::vector<Key> keys = std::exchange(wanted_, {});
    lock.unlock();
    for (const Key& key : keys) {
        if (!find(key).isNull()) continue;
        const QImage tile = picture.colourPart(areaOf(picture, key), key.step, stop);
        const std::scoped_lock storing(mutex_);
        newestFirst_.emplace_front(key, tile);
        if (newestFirst_.size() > tilesKept) newestFirst_.pop_back();
    }
}

void paintPicture(QPainter& painter, const Picture& picture, const QTransform& toView, const QRectF& frame) {
    const double devicePixels = toView.m11() * painter.deviceTransform().m11();
    const Index coarsest = picture.sampling << (picture.levels.size() - 1);
    Index step = 1;
    while (step < coarsest && devicePixels * static_cast<double>(step) <= 0.5) step *= 2;
    if (step < picture.sampling && picture.tiles) return paintDetail(painter, picture, step, toView, frame);

    step = std::max(step, picture.sampling);
    const QImage& image =
        picture.levels[std::countr_zero(static_cast<std::uint64_t>(step / picture.sampling))];
    const Level level(painter, step, toView);
    level.draw(image, {}, level.partWithin(frame, image.size()));
}

} // namespace loupe
