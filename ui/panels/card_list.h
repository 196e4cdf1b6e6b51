#pragma once

#include <QListWidget>

#include "ui/document/presenter.h"

namespace loupe {

/// The inputs and steps, as cards. An item's text is its name, and its accessible text all that it shows.
class CardList : public QListWidget {
public:
    CardList(Document& document, Presenter& presenter);

    /// The input whose card is at a point of the viewport; empty if none.
    std::string inputAt(QPoint point) const;

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void refresh();

    Document& document_;
    Presenter& presenter_;
    QTimer busyDelay_;
};

} // namespace loupe
