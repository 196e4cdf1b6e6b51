#pragma once

#include <QListWidget>

#include "ui/document/presenter.h"

namespace loupe {

/// The inputs and steps, as cards that a drag reorders. An item's text is its name, and its accessible text
/// all that it shows.
class CardList : public QListWidget {
public:
    CardList(Document& document, Presenter& presenter);

    /// The input whose card is at a point of the viewport; empty if none.
    std::string inputAt(QPoint point) const;

protected:
    void resizeEvent(QResizeEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    void refresh();

    Document& document_;
    Presenter& presenter_;
    QTimer busyDelay_;
    /// How many cards the one being dragged would pass.
    int dragged_ = 0;
};

} // namespace loupe
