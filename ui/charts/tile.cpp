#include "ui/charts/tile.h"

#include <QPainterPath>

#include "engine/evaluation/wording.h"
#include "ui/charts/charts.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/render/tiles.h"

namespace loupe::charts {
namespace {

using namespace evaluation;

QRectF areaOf(const Rect& rect) {
    return QRectF(rect.x, rect.y, rect.width, rect.height).normalized();
}

QRectF squareAround(const QRectF& boxes, const std::optional<ImageSize>& photo) {
    const double longest = std::max(boxes.width(), boxes.height());
    // A tiny object needs its surroundings to be recognised.
    const double side = std::max(longest * 1.35, photo ? 40 : 1e-6);
    QRectF square(0, 0, side, side);
    square.moveCenter(boxes.center());
    if (!photo || !QRectF(-1, -1, (*photo)[0] + 2, (*photo)[1] + 2).contains(boxes)) return square;
    const auto inside = [&](double start, double extent) {
        return side > extent ? (extent - side) / 2 : std::clamp(start, 0.0, extent - side);
    };
    square.moveTo(inside(square.left(), (*photo)[0]), inside(square.top(), (*photo)[1]));
    return square;
}

std::string shortCauseOf(const Miss& miss, const ClassMatch& classes) {
    const double score = miss.candidate ? miss.candidate->score : 0;
    switch (miss.cause) {
        case Cause::BelowThreshold: return fmt::format("Scores only {:.3f}", score);
        case Cause::Suppressed: return fmt::format("NMS removed {:.2f}", score);
        case Cause::WrongClass: return "Taken for " + classes.nameOfDetected(miss.takenFor.value());
        case Cause::PoorlyPlaced: return fmt::format("IoU only {:.2f}", std::min(miss.overlap, 0.49));
        default: return std::string(wordsOf(miss.cause).title);
    }
}

QTransform transformFrom(const QRectF& area, const QRectF& square) {
    const double scale = square.width() / area.width();
    return {scale, 0, 0, scale, square.left() - area.left() * scale, square.top() - area.top() * scale};
}

} // namespace

Tile tileOf(const Evaluation& evaluation, const Focus& focus, std::size_t place) {
    const Score& score = sideOf(evaluation, focus);
    Tile tile;
    if (focus.group == Focus::Group::Spurious) {
        const Spurious& spurious = score.spurious[place];
        const ScoredBox& box = score.boxOf(spurious);
        const std::vector<Object> objects = score.objectsOf(spurious.image);
        tile = {.image = spurious.image,
                .isMiss = false,
                .number = spurious.detection,
                .object = spurious.kind == SpuriousKind::Background ? QRectF()
                                                                    : areaOf(objects[spurious.object].rect),
                .box = areaOf(box.rect),
                .name = qt(fmt::format("{} {:.2f}", score.classes.nameOfDetected(box.classId), box.score)),
                .reason = qt(wordsOf(spurious.kind).title),
                .explanation = qt(spuriousText(spurious, objects, score.classes))};
    } else {
        const Miss& miss = score.missed[place];
        tile = {.image = miss.image,
                .number = miss.number,
                .object = areaOf(miss.object.rect),
                .box = miss.candidate ? areaOf(miss.candidate->rect) : QRectF(),
                .name = qt(score.classNameOf(miss.object)),
                .reason = qt(shortCauseOf(miss, score.classes)),
                .explanation = qt(missText(miss, score.classes))};
    }
    tile.photo = evaluation.photos->files[tile.image];
    tile.area = squareAround(tile.object | tile.box, score.outputs.images[tile.image]->size);
    tile.explanation.prepend(qt(evaluation.truth().nameOf(tile.image).shown()) + '\n');
    return tile;
}

QImage Cropper::crop(const Tile& tile, int side, const std::stop_token& stop) {
    if (tile.photo != path_) {
        path_.clear();
        picture_.reset();
        try {
            const auto file = std::make_shared<const LoadedFile>(loadFile(tile.photo, {}, {stop}));
            if (file->kind == FileKind::Image) picture_ = makePicture(file->tensor, {.file = file}, stop);
        } catch (const Error&) {
            // The boxes still show how they lie to each other.
        }
        path_ = tile.photo;
    }
    QImage crop(side, side, QImage::Format_RGB32);
    crop.fill(theme::backdrop);
    QPainter painter(&crop);
    if (!picture_) return crop;
    const QTransform toCrop = transformFrom(tile.area, crop.rect());
    if (toCrop.m11() <= 1 || picture_->sampling > 1) {
        paintPicture(painter, *picture_, toCrop, crop.rect());
    } else {
        painter.setRenderHint(QPainter::SmoothPixmapTransform);
        painter.setTransform(toCrop);
        painter.drawImage(0, 0, picture_->levels.front());
    }
    return crop;
}

void paintTile(QPainter& painter, const QRectF& square, const Tile& tile, const QImage& crop) {
    painter.save();
    painter.setClipRect(square, Qt::IntersectClip);
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    painter.setRenderHint(QPainter::Antialiasing, false);
    crop.isNull() ? painter.fillRect(square, theme::backdrop) : painter.drawImage(square, crop);
    const QTransform toSquare = transformFrom(tile.area, square);
    const QRectF subject = toSquare.mapRect(tile.isMiss ? tile.object : tile.box);
    QPainterPath around;
    around.addRect(square);
    around.addRect(subject & square);
    painter.fillPath(around, theme::faded(Qt::black, 0.45));
    painter.setBrush(Qt::NoBrush);
    if (const QRectF& other = tile.isMiss ? tile.box : tile.object; !other.isNull()) {
        painter.setPen(QPen(tile.isMiss ? theme::candidate : QColor(Qt::white), 1));
        painter.drawRect(toSquare.mapRect(other));
    }
    painter.setPen(QPen(tile.isMiss ? theme::suppressed : theme::spurious, 2, Qt::SolidLine, Qt::SquareCap,
                        Qt::MiterJoin));
    painter.drawRect(subject);
    painter.restore();
    paintText(painter, {square.left(), square.bottom() + 3, square.width(), 16}, tile.name,
              theme::sans(12, QFont::Medium), theme::now().text);
    paintText(painter, {square.left(), square.bottom() + 18, square.width(), 15}, tile.reason,
              theme::sans(11), theme::now().muted);
}

} // namespace loupe::charts
