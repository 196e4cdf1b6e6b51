#pragma once

#include <QObject>

#include "ui/export/figure.h"

class QCheckBox;
class QComboBox;
class QDoubleSpinBox;
class QFormLayout;
class QLayout;
class QLineEdit;
class QListWidget;

namespace loupe {

/// Fills a form with the choices of what a figure shows and how it looks. The form owns it.
class FigureForm : public QObject {
    Q_OBJECT

public:
    FigureForm(QFormLayout& form, const Experiment& experiment, ViewState current);

    Figure figure() const;
    bool showsPins() const;
    /// Returns the one view to show, unless the figure is of pins.
    ViewState viewState() const;
    bool isPng() const;
    QString suffix() const;
    /// Returns why the experiment's pins or figures could not be read, or an empty text.
    const QString& problem() const { return unreadable_; }
    /// Turns the inset on, around a point given in fractions of each picture.
    void placeInset(QPointF centre);

signals:
    void changed();

private:
    /// In the list, the saved figures follow these entries.
    enum Shows { View, OneStep, Pins };

    template <class Widget, class Signal>
    Widget* watched(Widget* widget, Signal signal, const QString& name, const QString& spoken);
    QComboBox* addChoice(const QString& label, const QString& name, const QStringList& entries);
    QDoubleSpinBox* makeNumber(const QString& name, const QString& spoken, Range range, int decimals,
                               const QString& unit);
    QCheckBox* addFlag(const QString& text, const QString& name);
    QLineEdit* addLine(const QString& label, const QString& name);
    void addSourceRows(const Experiment& experiment);
    void addStyleRows();
    Figure newGrid() const;
    void showFigure(const Figure& figure);
    void refresh();

    const ViewState current_;
    std::vector<Pin> pinned_;
    std::vector<Figure> saved_;
    std::string unusedName_;
    QString unreadable_;
    bool ready_ = false;
    QFormLayout* form_;
    QLayout* insetRow_;
    QComboBox *shows_, *step_, *view_, *theme_, *format_;
    QListWidget* pins_;
    QLineEdit *name_, *title_;
    QCheckBox *mainOnly_, *shared_, *inset_;
    QDoubleSpinBox *columns_, *insetX_, *insetY_, *zoom_, *width_, *font_, *scale_;
};

} // namespace loupe
