#pragma once

#include <QWidget>

#include "ui/document/explainer.h"

class QTabBar;

namespace loupe {

class PinStrip;
class Viewer;

/// Holds the tabs under the picture: the table, the findings, the timeline, the types and the pins.
class BottomPanel : public QWidget {
public:
    BottomPanel(Document& document, Presenter& presenter, Explainer& explainer, Viewer& viewer);

    /// Pins the view, and turns to the pins.
    void pinView();

private:
    Document& document_;
    QTabBar* tabs_;
    PinStrip* pins_;
};

} // namespace loupe
