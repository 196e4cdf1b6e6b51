#pragma once

#include <QWidget>

#include "ui/document/presenter.h"

class QComboBox;
class QMenu;
class QPushButton;
class QSlider;

namespace loupe {

class ValueField;

/// Holds the Difference view's choices: with what, how it is shown, and within what tolerance.
class DifferenceBar : public QWidget {
public:
    DifferenceBar(Document& document, Presenter& presenter);

    void setTargetMenu(QMenu& menu);

private:
    struct ToleranceField {
        /// The row holds the field and its label.
        QWidget* row;
        ValueField* field;
    };

    ToleranceField makeTolerance(const QString& name, const QString& label, const QString& help,
                                 const std::function<void(DifferenceState&, std::optional<double>)>& set);
    void change(const std::function<void(DifferenceState&)>& how);
    void refresh();

    Document& document_;
    Presenter& presenter_;
    QPushButton* target_;
    QComboBox* mode_;
    QSlider* wipe_;
    ToleranceField absolute_;
    ToleranceField relative_;
    ToleranceField box_;
};

} // namespace loupe
