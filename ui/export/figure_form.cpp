#include "ui/export/figure_form.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QListWidget>
#include <QSpinBox>

#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace loupe {

FigureForm::FigureForm(QFormLayout& form, const Experiment& experiment, ViewState current)
    : QObject(&form), current_(std::move(current)), form_(&form) {
    addSourceRows(experiment);
    addStyleRows();
    showFigure({.title = experiment.title});
}

template <class Widget, class Signal>
Widget* FigureForm::watched(Widget* widget, Signal signal, const QString& name, const QString& spoken) {
    widget->setObjectName(name);
    widget->setAccessibleName(spoken);
    connect(widget, signal, this, [this] { refresh(); });
    return widget;
}

QComboBox* FigureForm::addChoice(const QString& label, const QString& name, const QStringList& entries) {
    QComboBox* box = makeComboBox(name);
    box->addItems(entries);
    form_->addRow(label, box);
    return watched(box, &QComboBox::currentIndexChanged, name, label);
}

QDoubleSpinBox* FigureForm::makeNumber(const QString& name, const QString& spoken, Range range, int decimals,
                                       const QString& unit) {
    auto* box = new QDoubleSpinBox;
    box->setDecimals(decimals);
    box->setRange(range.lowest, range.highest);
    box->setSuffix(unit);
    box->setMinimumWidth(60);
    return watched(box, &QDoubleSpinBox::valueChanged, name, spoken);
}

QCheckBox* FigureForm::addFlag(const QString& text, const QString& name) {
    auto* box = watched(new QCheckBox(text), &QCheckBox::toggled, name, text);
    form_->addRow(QString(), box);
    return box;
}

QLineEdit* FigureForm::addLine(const QString& label, const QString& name) {
    auto* line = watched(new QLineEdit, &QLineEdit::textChanged, name, label);
    line->setProperty("role", "prose");
    form_->addRow(label, line);
    return line;
}

void FigureForm::addSourceRows(const Experiment& experiment) {
    QStringList sources{"The current view", "A step or input", "Pinned views"};
    QStringList names;
    for (const std::string& name : experiment.names()) names << qt(name);
    try {
        unusedName_ = unusedFigureName(experiment);
        pinned_ = pinsOf(experiment);
        saved_ = figuresOf(experiment);
    } catch (const Error& error) {
        unreadable_ = error.what();
    }
    for (const Figure& figure : saved_) sources << "Saved: " + qt(figure.name);
    shows_ = addChoice("Show", "figureShows", sources);
    step_ = addChoice("Step", "figureStep", names);
    step_->setCurrentText(qt(current_.subject.name));
    view_ = addChoice("View", "figureView", viewTitles().first(static_cast<int>(ViewKind::Gradient) + 1));
    pins_ = watched(new QListWidget, &QListWidget::itemChanged, "figurePins", "Pinned views");
    pins_->setDragDropMode(QListWidget::InternalMove);
    pins_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    pins_->setToolTip("Drag to change the order");
    pins_->setFixedHeight(116);
    connect(pins_->model(), &QAbstractItemModel::rowsMoved, this, [this] { refresh(); });
    form_->addRow("Pins", pins_);
    columns_ = makeNumber("figureColumns", "Columns", {0, 12}, 0, {});
    columns_->setSpecialValueText("Automatic");
    form_->addRow("Columns", columns_);
    name_ = addLine("Keep as", "figureName");
    name_->setToolTip(
        "Its name in the experiment, for export --figure NAME. Leave it empty to keep nothing.");
    connect(shows_, &QComboBox::currentIndexChanged, this, [this](int index) {
        if (index >= Pins) showFigure(index > Pins ? saved_[index - Pins - 1] : newGrid());
    });
}

void FigureForm::addStyleRows() {
    title_ = addLine("Title", "figureTitle");
    mainOnly_ = addFlag("Only the main pane", "figureMainOnly");
    shared_ = addFlag("One colour scale", "figureShared");
    inset_ = addFlag("Zoom inset", "figureInset");
    inset_->setToolTip("Click the preview to place it");
    const auto addRow = [&](const QString& label, std::initializer_list<QWidget*> fields) {
        auto* row = new QHBoxLayout;
        row->setSpacing(6);
        for (QWidget* field : fields) row->addWidget(field, 1);
        form_->addRow(label, row);
        return row;
    };
    insetRow_ =
        addRow("x, y, zoom", {insetX_ = makeNumber("insetX", "Inset, from the left", {0, 100}, 0, "%"),
                              insetY_ = makeNumber("insetY", "Inset, from the top", {0, 100}, 0, "%"),
                              zoom_ = makeNumber("insetZoom", "Inset's zoom", Figure::zooms, 1, "×")});
    addRow("Width, font", {width_ = makeNumber("figureWidth", "Width", Figure::widths, 1, " mm"),
                           font_ = makeNumber("figureFont", "Font size", Figure::fontSizes, 1, " pt")});
    theme_ = addChoice("Background", "figureTheme", {"Light", "Dark"});
    format_ = addChoice("Format", "figureFormat", {"PNG", "SVG", "PDF"});
    form_->addRow("Scale", scale_ = makeNumber("figureScale", "Scale", Figure::scales, 2, "×"));
}

Figure FigureForm::newGrid() const {
    Figure grid = figure();
    grid.pins.clear();
    for (const Pin& pin : pinned_) grid.pins.push_back(pin.name);
    grid.name = unusedName_;
    return grid;
}

void FigureForm::showFigure(const Figure& figure) {
    ready_ = false;
    pins_->clear();
    const auto addPin = [&](const Pin& pin, Qt::CheckState state) {
        auto* item =
            new QListWidgetItem(qt(pin.caption.empty() ? pin.name : pin.caption).simplified(), pins_);
        item->setData(Qt::UserRole, qt(pin.name));
        item->setCheckState(state);
    };
    for (const std::string& name : figure.pins) {
        const auto pin = std::ranges::find(pinned_, name, &Pin::name);
        addPin(pin == pinned_.end() ? Pin{name} : *pin, Qt::Checked);
    }
    for (const Pin& pin : pinned_) {
        if (std::ranges::count(figure.pins, pin.name) == 0) addPin(pin, Qt::Unchecked);
    }
    name_->setText(qt(figure.name));
    title_->setText(qt(figure.title));
    title_->setCursorPosition(0);
    mainOnly_->setChecked(figure.mainPaneOnly);
    shared_->setChecked(figure.sharedScale);
    inset_->setChecked(figure.inset.has_value());
    theme_->setCurrentIndex(figure.dark);
    const Inset inset = figure.inset.value_or(Inset{});
    for (const auto& [field, value] : {std::pair<QDoubleSpinBox*, double>{columns_, figure.columns},
                                       {insetX_, 100 * inset.x},
                                       {insetY_, 100 * inset.y},
                                       {zoom_, inset.zoom},
                                       {width_, figure.millimetres},
                                       {font_, figure.points},
                                       {scale_, figure.scale}})
        field->setValue(value);
    ready_ = true;
    refresh();
}

bool FigureForm::isPng() const {
    return format_->currentText() == "PNG";
}
bool FigureForm::showsPins() const {
    return shows_->currentIndex() >= Pins;
}

Figure FigureForm::figure() const {
    Figure chosen{.name = name_->text().trimmed().toStdString(),
                  .title = title_->text().toStdString(),
                  .columns = qRound(columns_->value()),
                  .sharedScale = shared_->isChecked(),
                  .mainPaneOnly = mainOnly_->isChecked(),
                  .millimetres = width_->value(),
                  .points = font_->value(),
                  .scale = scale_->value(),
                  .dark = theme_->currentText() == "Dark"};
    for (int row = 0; row < pins_->count(); ++row) {
        if (pins_->item(row)->checkState() == Qt::Checked)
            chosen.pins.push_back(pins_->item(row)->data(Qt::UserRole).toString().toStdString());
    }
    if (inset_->isChecked()) chosen.inset = {insetX_->value() / 100, insetY_->value() / 100, zoom_->value()};
    return chosen;
}

QString FigureForm::suffix() const {
    return format_->currentText().toLower();
}

ViewState FigureForm::viewState() const {
    if (shows_->currentIndex() != OneStep) return current_;
    return {{step_->currentText().toStdString()}, static_cast<ViewKind>(view_->currentIndex())};
}

void FigureForm::placeInset(QPointF centre) {
    insetX_->setValue(100 * centre.x());
    insetY_->setValue(100 * centre.y());
    inset_->setChecked(true);
}

void FigureForm::refresh() {
    if (!ready_) return;
    for (QWidget* field : {step_, view_}) form_->setRowVisible(field, shows_->currentIndex() == OneStep);
    for (QWidget* field : std::initializer_list<QWidget*>{pins_, columns_, name_})
        form_->setRowVisible(field, showsPins());
    form_->setRowVisible(insetRow_, inset_->isChecked());
    form_->setRowVisible(scale_, isPng());
    emit changed();
}

} // namespace loupe
