#pragma once

#include <QWidget>

#include "ui/document/presenter.h"
#include "ui/render/viewpoint.h"

class QComboBox;
class QSpinBox;
class QTabBar;

namespace loupe {

class Canvas;

/// The centre of the window: the choice of view above the canvas.
class Viewer : public QWidget {
    Q_OBJECT

public:
    Viewer(Document& document, Presenter& presenter);

    Canvas& canvas() { return *canvas_; }
    void stepChannel(int by);
    /// Spreads the colours over each picture's own values.
    void normaliseRanges();
    Viewpoint viewpoint() const;
    void lookFrom(const Viewpoint& viewpoint);

signals:
    void opRequested(const std::string& op);
    void pinRequested();

private:
    QWidget* makeOffer();
    void showView();
    void showScene();
    void showState();
    void applyControls();

    Document& document_;
    Presenter& presenter_;
    QTabBar* tabs_;
    QComboBox* before_;
    QComboBox* output_;
    QSpinBox* batch_;
    QSpinBox* channel_;
    QComboBox* layout_;
    Canvas* canvas_;
    QWidget* offer_;
    QTimer staleDelay_;
};

} // namespace loupe
