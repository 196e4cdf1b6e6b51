#pragma once

#include <QWidget>

#include "ui/document/presenter.h"
#include "ui/scene/view_request.h"

class QBoxLayout;
class QComboBox;
class QMenu;
class QSpinBox;
class QTabBar;

namespace loupe {

class Canvas;
class DifferenceBar;

/// Fills the centre of the window, with the choice of view above the canvas.
class Viewer : public QWidget {
    Q_OBJECT

public:
    /// These commands have a button here as well as an entry in the View menu.
    struct Actions {
        QAction* fit;
        QAction* actualSize;
        QAction* pin;
    };
    Viewer(Document& document, Presenter& presenter);

    Canvas& canvas() { return *canvas_; }
    const Actions& sharedActions() const { return actions_; }
    void setCompareMenu(QMenu& menu);
    void addBeneathPicture(QWidget* widget);
    void addAbovePicture(QWidget* widget);
    /// It takes the place of the picture while its tab is chosen.
    void setDatasetView(QWidget* view);
    /// Adds a button to those that are offered beneath an input.
    void suggest(QAction& action, const QString& name, const QString& label);

    void stepChannel(int by);
    /// Spreads the colours over each picture's own values.
    void normaliseRanges();
    /// Returns the view with the crop, zoom and pick that the canvas has now.
    ViewState viewState() const;
    void showViewState(const ViewState& view);

signals:

    void pinRequested();

private:
    Actions makeActions();
    void showView();
    void showCanvasState(const ViewState& view);
    void showScene();
    void showSuggestions();
    void showState();
    void applyControls();

    Document& document_;
    Presenter& presenter_;
    QTabBar* tabs_;
    /// It holds the canvas and its tools.
    QWidget* picture_;
    QWidget* dataset_ = nullptr;
    QComboBox* before_;
    QComboBox* output_;
    QSpinBox* batch_;
    QSpinBox* channel_;
    QComboBox* layout_;
    Canvas* canvas_;
    Actions actions_;
    DifferenceBar* differenceBar_;
    QBoxLayout* suggestions_;
    QTimer staleDelay_;
};

} // namespace loupe
