#pragma once

#include <QWidget>

// These widgets are the pictures of the Why panel.
#include "ui/scene/op_panels.h"

namespace loupe {

/// Shows a close-up of a pane.
class CloseUpView : public QWidget {
public:
    CloseUpView();
    void show(CloseUp closeUp);

protected:
    void paintEvent(QPaintEvent*) override;

private:
    CloseUp shown_;
};

class Diagram : public QWidget {
public:
    Diagram();
    /// Hides itself for null, or for facts that have no diagram.
    void show(std::shared_ptr<const Explanation> explanation);

protected:
    void paintEvent(QPaintEvent*) override;
    void resizeEvent(QResizeEvent*) override;

private:
    std::shared_ptr<const Explanation> explanation_;
};

} // namespace loupe
