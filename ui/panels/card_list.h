#pragma once

#include <QListWidget>
#include <QTimer>

#include "ui/panels/card.h"

namespace loupe {

/// Shows the inputs, steps and groups as cards that a drag reorders. An item's text is its name, and its
/// accessible text is all that it shows. The steps of a folded group have no items.
class CardList : public QListWidget {
    Q_OBJECT

public:
    explicit CardList(Document& document);

    /// Returns the input whose card is at a point of the viewport.
    std::optional<std::string> inputAt(QPoint point) const;

signals:
    /// Is emitted for a double click on the card of an input or a step.
    void renameRequested();

protected:
    void resizeEvent(QResizeEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    /// Returns null for a row that is not there.
    const Card* cardIn(int row) const {
        return row >= 0 && row < std::ssize(cards_) ? &cards_[row] : nullptr;
    }
    /// Folds or unfolds the group whose arrow is at the point, and returns whether there is one.
    bool foldAt(QPoint point);
    /// Moves the current card past so many others, downwards if the number is positive.
    void dropAfter(int passed);
    void refresh();
    void wantVisibleThumbnails();

    Document& document_;
    Thumbnails thumbnails_;
    std::vector<Card> cards_;
    QTimer busyDelay_;
    /// The press was on an arrow, so the mouse neither drags nor selects until it is let go.
    bool folding_ = false;
    /// The card being dragged would pass this many others, downwards if the number is positive.
    int dragged_ = 0;
};

} // namespace loupe
