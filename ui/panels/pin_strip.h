#pragma once

#include <QListWidget>

#include "engine/graph/pins.h"
#include "ui/document/document.h"

namespace loupe {

class Viewer;

/// The pinned views as pictures. A double click or Enter goes back to one.
class PinStrip : public QListWidget {
public:
    PinStrip(Document& document, Viewer& viewer);

    /// Buttons for the current pin, for the caller to place.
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
    /// The annotation that `pins_` was read from.
    std::string text_;
    std::vector<Pin> pins_;
    QString problem_;
    bool drawn_ = false;
    Background drawing_;
};

} // namespace loupe
