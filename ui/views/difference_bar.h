#pragma once

#include <QWidget>

#include "ui/document/presenter.h"

class QComboBox;
class QPushButton;
class QSlider;

namespace loupe {

/// The Difference view's choices: with what, how it is shown, and within what tolerance.
class DifferenceBar : public QWidget {
public:
    DifferenceBar(Document& document, Presenter& presenter);

private:
    QWidget* makeTolerance(const QString& name, const QString& label, const QString& help,
                           const std::function<void(Tolerance&, std::optional<double>)>& set);
    void change(const std::function<void(DifferenceRequest&)>& how);
    void refresh();

    Document& document_;
    Presenter& presenter_;
    QPushButton* against_;
    QComboBox* mode_;
    QSlider* wipe_;
    QWidget* absolute_;
    QWidget* relative_;
    QWidget* box_;
};

} // namespace loupe
