#pragma once

#include <QImage>
#include <QTimer>

#include "ui/document/document.h"

namespace loupe {

/// Draws a small picture of each input and step whose card is in view. It fetches one tensor at a time and
/// keeps only the picture, so its memory does not grow with the experiment.
class Thumbnails : public QObject {
    Q_OBJECT

public:
    static constexpr QSize size{56, 48};

    explicit Thumbnails(Document& document);

    /// Returns the last picture drawn, which may be out of date, or a null image.
    QImage of(const std::string& name) const;
    /// Takes the place of the names that were wanted before.
    void want(Words names);

signals:
    void changed();

private:
    struct Thumbnail {
        std::string key;
        QImage image;
    };

    void followRunner();
    void drawNext();

    Runner& runner_;
    Words wanted_;
    std::map<std::string, Thumbnail> drawn_;
    /// Thumbnails wait for a pause in a drag, so as not to slow its pictures.
    QTimer delay_;
    BackgroundWorker background_;
};

} // namespace loupe
