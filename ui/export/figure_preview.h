#pragma once

#include <QMouseEvent>
#include <QPainter>
#include <QWidget>
#include <functional>

#include "ui/common/theme.h"

namespace loupe {

/// Shows a finished picture of a figure, as large as fits.
class FigurePreview : public QWidget {
public:
    std::function<void()> resized;
    /// Is called with the place that was clicked, in fractions of the picture there.
    std::function<void(QPointF)> clicked;
    QImage image;
    /// This says why there is no image.
    QString problem;
    /// The frames are in fractions of the image.
    std::vector<QRectF> frames;

    QSizeF room() const { return QSizeF(size() - QSize(32, 32)).expandedTo({50, 50}); }

protected:
    void resizeEvent(QResizeEvent*) override { resized(); }

    void paintEvent(QPaintEvent*) override {
        QPainter painter(this);
        painter.fillRect(rect(), theme::now().well);
        painter.setRenderHint(QPainter::SmoothPixmapTransform);
        if (!image.isNull()) return painter.drawImage(page(), image);
        painter.setPen(problem.isEmpty() ? theme::now().muted : theme::now().error);
        painter.drawText(rect().adjusted(40, 0, -40, 0), Qt::AlignCenter | Qt::TextWordWrap,
                         problem.isEmpty() ? "Drawing…" : problem);
    }

    void mousePressEvent(QMouseEvent* event) override {
        const auto within = [](const QRectF& area, QPointF point) {
            return QPointF((point.x() - area.left()) / area.width(),
                           (point.y() - area.top()) / area.height());
        };
        const QPointF point = within(page(), event->position());
        for (const QRectF& frame : frames) {
            if (!image.isNull() && frame.contains(point)) return clicked(within(frame, point));
        }
    }

private:
    QRect page() const {
        const QSize fitted = QSizeF(image.size()).scaled(room(), Qt::KeepAspectRatio).toSize();
        return {QPoint(width() - fitted.width(), height() - fitted.height()) / 2, fitted};
    }
};

} // namespace loupe
