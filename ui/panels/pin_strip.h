#pragma once

#include <QListWidget>

#include "engine/graph/pins.h"
#include "ui/document/document.h"

namespace loupe {

class Viewer;

/// Shows the pinned views as pictures. A double click or Enter goes back to one.
class PinStrip : public QListWidget {
public:
    PinStrip(Document& document, Viewer& viewer);

    /// Returns the buttons for the current pin, for the caller to place.
    QWidget* controls() const { return controls_; }
    Refusal pinView();

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void showEvent(QShowEvent*) override { draw(); }

private:
    void refresh();
    void draw();
    void restore();
    void recaption();
    Refusal changePins(const QString& label, const std::function<void(std::vector<Pin>&)>& change);

    Document& document_;
    Viewer& viewer_;
    QWidget* controls_;
    QAction* unpin_;
    /// Copies of an experiment share their list of pins, so another address means that it has changed.
    std::shared_ptr<const std::vector<Pin>> listed_;
    std::vector<Pin> pins_;
    QString problem_;
    bool drawn_ = false;
    BackgroundWorker drawing_{document_.session()};
};

} // namespace loupe
