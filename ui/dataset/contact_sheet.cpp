#include "ui/dataset/contact_sheet.h"

#include <QMouseEvent>
#include <QScrollBar>
#include <QToolTip>

#include "ui/charts/charts.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

namespace loupe {
namespace {

constexpr double tileGap = 8, leastSide = 100, margin = 2;
/// A crop is made once, for any size that a tile may have.
constexpr double cropSide = 128;

QString keyOf(const charts::Tile& tile) {
    return qt(fmt::format("{} {} {} {}", tile.area.left(), tile.area.top(), tile.area.width(),
                          tile.photo.string()));
}

} // namespace

ContactSheet::ContactSheet(Session& session, DatasetFocus& focus) : focus_(focus), background_(session) {
    setObjectName("contactSheet");
    setAccessibleName("Crops of the errors");
    setFrameShape(QFrame::NoFrame);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    setMinimumHeight(110);
    viewport()->setAutoFillBackground(false);
    viewport()->setMouseTracking(true);
    connect(&focus, &DatasetFocus::errorsChanged, this, [this] {
        if (std::exchange(shown_, focus_.errors().focus) != focus_.errors().focus) {
            verticalScrollBar()->setValue(0);
            current_.reset();
        }
        if (!focus_.errors().evaluation) crops_.clear();
        layOut();
    });
}

charts::Tile ContactSheet::tileAt(Index place) const {
    const auto& [evaluation, focus, places] = focus_.errors();
    return tileOf(*evaluation, focus, places[place]);
}

double ContactSheet::pitch() const {
    return side_ + charts::captionHeight + tileGap;
}

void ContactSheet::layOut() {
    const double across = viewport()->width() - 2 * margin + tileGap;
    columns_ = std::max<Index>(1, static_cast<Index>(across / (leastSide + tileGap)));
    side_ = std::floor(across / static_cast<double>(columns_) - tileGap);
    const Index rows = (count() + columns_ - 1) / columns_;
    verticalScrollBar()->setRange(
        0,
        static_cast<int>(std::clamp(static_cast<double>(rows) * pitch() - viewport()->height(), 0.0, 2e9)));
    verticalScrollBar()->setPageStep(viewport()->height());
    verticalScrollBar()->setSingleStep(24);
    if (current_ >= count()) current_.reset();
    viewport()->update();
}

QRectF ContactSheet::squareAt(Index place) const {
    const Index row = place / columns_, column = place % columns_;
    return {margin + static_cast<double>(column) * (side_ + tileGap),
            margin + static_cast<double>(row) * pitch() - verticalScrollBar()->value(), side_, side_};
}

std::optional<Index> ContactSheet::placeAt(QPointF point) const {
    const auto column = static_cast<Index>(point.x() / (side_ + tileGap));
    const Index place =
        static_cast<Index>((point.y() + verticalScrollBar()->value()) / pitch()) * columns_ + column;
    return viewport()->rect().contains(point.toPoint()) && column < columns_ && place < count()
               ? std::optional(place)
               : std::nullopt;
}

void ContactSheet::paintEvent(QPaintEvent*) {
    QPainter painter(viewport());
    if (count() == 0 && focus_.errors().evaluation)
        charts::paintText(painter, viewport()->rect(), "There are none.", theme::sans(), theme::now().muted,
                          Qt::AlignHCenter);
    std::vector<charts::Tile> uncropped;
    for (Index place = static_cast<Index>(verticalScrollBar()->value() / pitch()) * columns_;
         place < count() && squareAt(place).top() < viewport()->height(); ++place) {
        const charts::Tile tile = tileAt(place);
        const QImage* crop = crops_.object(keyOf(tile));
        paintTile(painter, squareAt(place), tile, crop ? *crop : QImage());
        if (!crop) uncropped.push_back(tile);
        if (place != current_) continue;
        painter.setPen(QPen(theme::now().accent, 2));
        painter.setBrush(Qt::NoBrush);
        painter.drawRect(squareAt(place).adjusted(-1, -1, 1, 1));
    }
    cropLater(std::move(uncropped));
}

void ContactSheet::cropLater(std::vector<charts::Tile> tiles) {
    if (tiles.empty() || (isCropping() && std::ranges::all_of(tiles, [&](const charts::Tile& tile) {
                              return asked_.contains(keyOf(tile));
                          })))
        return;
    asked_.clear();
    for (const charts::Tile& tile : tiles) asked_ << keyOf(tile);
    std::ranges::stable_sort(tiles, {}, &charts::Tile::image);
    background_.submit(
        [this, tiles, side = static_cast<int>(cropSide * devicePixelRatioF())](const std::stop_token& stop) {
            charts::Cropper cropper;
            for (const charts::Tile& tile : tiles) {
                throwIfCancelled(stop);
                QMetaObject::invokeMethod(this,
                                          [this, key = keyOf(tile), crop = cropper.crop(tile, side, stop)] {
                                              crops_.insert(key, new QImage(crop));
                                              viewport()->update();
                                          });
            }
            return true;
        },
        [](bool) {});
}

bool ContactSheet::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip) return QAbstractScrollArea::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const std::optional<Index> place = placeAt(help->pos());
    QToolTip::showText(help->globalPos(), place ? plainTip(tileAt(*place).explanation) : QString(),
                       viewport());
    return true;
}

void ContactSheet::mouseMoveEvent(QMouseEvent* event) {
    viewport()->setCursor(placeAt(event->position()) ? Qt::PointingHandCursor : Qt::ArrowCursor);
}

void ContactSheet::mouseReleaseEvent(QMouseEvent* event) {
    const std::optional<Index> place = placeAt(event->position());
    if (!place || event->button() != Qt::LeftButton) return;
    current_ = place;
    emit chosen(tileAt(*place));
}

void ContactSheet::keyPressEvent(QKeyEvent* event) {
    const std::map<int, Index> steps{
        {Qt::Key_Left, -1}, {Qt::Key_Right, 1}, {Qt::Key_Up, -columns_}, {Qt::Key_Down, columns_}};
    if (current_ && (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter))
        return emit chosen(tileAt(*current_));
    if (!steps.contains(event->key()) || count() == 0) return QAbstractScrollArea::keyPressEvent(event);
    current_ = current_ ? std::clamp<Index>(*current_ + steps.at(event->key()), 0, count() - 1) : 0;
    const double top = squareAt(*current_).top() - margin;
    verticalScrollBar()->setValue(
        verticalScrollBar()->value() +
        static_cast<int>(top < 0 ? top : std::max(0.0, top + pitch() - viewport()->height())));
    viewport()->update();
}

} // namespace loupe
