#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QListWidget>
#include <QPushButton>
#include <QSpinBox>

#include "ui/export/export_dialog.h"
#include "ui/export/figure_preview.h"
#include "ui/text.h"
#include "ui/views/viewer.h"
#include "ui/widgets.h"

namespace loupe {
namespace {

class FigureDialog : public ExportDialog {
public:
    explicit FigureDialog(MainWindow& window)
        : ExportDialog(window, "Export a figure"),
          point_(window.viewer().viewpoint()),
          executor_(std::make_shared<Executor>(window.document().runner().files())) {
        auto* row = new QHBoxLayout;
        row->setSpacing(16);
        body_->addLayout(row);
        form_ = addForm(*row);
        form_->parentWidget()->setFixedWidth(340);
        row->setAlignment(form_->parentWidget(), Qt::AlignTop);
        addSourceRows();
        addStyleRows();
        auto* right = new QVBoxLayout;
        row->addLayout(right, 1);
        right->addWidget(preview_, 1);
        right->addWidget(measures_);
        preview_->setObjectName("figurePreview");
        preview_->setAccessibleName("Preview");
        preview_->resized = [this] { refresh(); };
        preview_->clicked = [this](QPointF place) {
            if (isExporting()) return;
            insetX_->setValue(100 * place.x());
            insetY_->setValue(100 * place.y());
            inset_->setChecked(true);
        };
        measures_->setObjectName("figureMeasures");
        keep_ = addButton("Keep in the experiment", "keepFigure", [this] {
            if (keep()) finish("Kept the figure " + name_->text().trimmed());
        });
        addButton("Copy", "copyFigureButton", [this] {
            if (keep()) startCopying(staging(), figure());
        });
        addMainButton("Export…", [this] { save(); });
        connect(&worker_, &Background::failed, this, [this](const QString& message) {
            if (isExporting()) return;
            preview_->problem = message;
            preview_->setAccessibleDescription(message);
            preview_->image = {};
            preview_->update();
            measures_->clear();
        });
        adopt({.title = experiment_.title});
        resize(QSize(1120, 640).boundedTo(window.size()));
        open();
        say(unreadable_, "warning");
        refresh();
    }

private:
    enum Shows { View, OneStep, Pins };

    template <class Widget, class Signal>
    Widget* watched(Widget* widget, Signal changed, const QString& name, const QString& spoken) {
        widget->setObjectName(name);
        widget->setAccessibleName(spoken);
        connect(widget, changed, this, [this] { refresh(); });
        return widget;
    }

    QComboBox* addChoice(const QString& label, const QString& name, const QStringList& entries) {
        QComboBox* box = makeComboBox(name);
        box->addItems(entries);
        form_->addRow(label, box);
        return watched(box, &QComboBox::currentIndexChanged, name, label);
    }

    QDoubleSpinBox* makeNumber(const QString& name, const QString& spoken, Range range, int decimals,
                               const QString& unit) {
        auto* box = new QDoubleSpinBox;
        box->setDecimals(decimals);
        box->setRange(range.lowest, range.highest);
        box->setSuffix(unit);
        box->setMinimumWidth(60);
        return watched(box, &QDoubleSpinBox::valueChanged, name, spoken);
    }

    QCheckBox* addFlag(const QString& text, const QString& name) {
        auto* box = watched(new QCheckBox(text), &QCheckBox::toggled, name, text);
        form_->addRow(QString(), box);
        return box;
    }

    QLineEdit* addLine(const QString& label, const QString& name) {
        auto* line = watched(new QLineEdit, &QLineEdit::textChanged, name, label);
        line->setProperty("role", "prose");
        form_->addRow(label, line);
        return line;
    }

    void addSourceRows() {
        QStringList sources{"The current view", "A step or input", "Pinned views"};
        QStringList names;
        for (const std::string& name : experiment_.names()) names << qt(name);
        try {
            unusedName_ = unusedFigureName(experiment_);
            pinned_ = pinsOf(experiment_);
            saved_ = figuresOf(experiment_);
        } catch (const Error& error) {
            unreadable_ = error.what();
        }
        for (const Figure& figure : saved_) sources << "Saved: " + qt(figure.name);
        shows_ = addChoice("Show", "figureShows", sources);
        step_ = addChoice("Step", "figureStep", names);
        step_->setCurrentText(qt(point_.view.subject.name));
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
            if (index >= Pins) adopt(index > Pins ? saved_[index - Pins - 1] : newGrid());
        });
    }

    void addStyleRows() {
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

    Figure newGrid() const {
        Figure grid = figure();
        grid.pins.clear();
        for (const Pin& pin : pinned_) grid.pins.push_back(pin.name);
        grid.name = unusedName_;
        return grid;
    }

    void adopt(const Figure& figure) {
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
                                           {insetX_, 100 * inset.centre.x()},
                                           {insetY_, 100 * inset.centre.y()},
                                           {zoom_, inset.zoom},
                                           {width_, figure.millimetres},
                                           {font_, figure.points},
                                           {scale_, figure.scale}})
            field->setValue(value);
        ready_ = true;
        refresh();
    }

    bool isPng() const { return format_->currentText() == "PNG"; }
    bool showsPins() const { return shows_->currentIndex() >= Pins; }

    Figure figure() const {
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
        if (inset_->isChecked())
            chosen.inset = {{insetX_->value() / 100, insetY_->value() / 100}, zoom_->value()};
        return chosen;
    }

    Staging staging() const {
        Viewpoint point = point_;
        if (shows_->currentIndex() == OneStep)
            point = {{{experiment_.names().at(step_->currentIndex())},
                      static_cast<ViewKind>(view_->currentIndex())}};
        return [point, grid = showsPins(), chosen = figure(), executor = executor_, experiment = experiment_,
                settings = settings_](const ExportControl& control) {
            if (!grid) return std::vector{stagePanel(*executor, settings, experiment, point, control.stop)};
            if (!experiment.annotations.contains(pinsKey))
                fail("Nothing is pinned yet. Pin, above the picture, keeps a view.");
            return stagePins(*executor, settings, experiment, chosen, control);
        };
    }

    void refresh() {
        if (!ready_ || isExporting()) return;
        for (QWidget* field : {step_, view_}) form_->setRowVisible(field, shows_->currentIndex() == OneStep);
        for (QWidget* field : std::initializer_list<QWidget*>{pins_, columns_, name_})
            form_->setRowVisible(field, showsPins());
        form_->setRowVisible(insetRow_, inset_->isChecked());
        form_->setRowVisible(scale_, isPng());
        keep_->setVisible(showsPins());
        if (!isVisible()) return;
        worker_.submit(
            [stage = staging(), chosen = figure(),
             room = preview_->room() * devicePixelRatioF()](const std::stop_token& stop) {
                Drawing drawing = drawFigure(stage({stop}), chosen, {}, stop);
                const QImage image = imageOf(drawing, drawing.size.scaled(room, Qt::KeepAspectRatio).width());
                throwIfCancelled(stop);
                return std::pair(drawing, image);
            },
            [this](const std::pair<Drawing, QImage>& made) { showPreview(made.first, made.second); });
    }

    void showPreview(const Drawing& drawing, const QImage& image) {
        preview_->image = image;
        preview_->setAccessibleDescription({});
        preview_->frames.clear();
        const QTransform toFractions =
            QTransform::fromScale(1 / drawing.size.width(), 1 / drawing.size.height());
        for (const QRectF& frame : drawing.frames) preview_->frames.push_back(toFractions.mapRect(frame));
        preview_->update();
        const double shape = drawing.size.height() / drawing.size.width();
        const double pixels = std::round(Figure::pixels * scale_->value());
        std::string measures =
            fmt::format("{:.0f} × {:.0f} mm", drawing.millimetres, drawing.millimetres * shape);
        if (isPng())
            measures += fmt::format(", {:.0f} × {:.0f} pixels, {:.0f} dpi", pixels, pixels * shape,
                                    pixels / drawing.millimetres * 25.4);
        measures_->setText(qt(measures));
    }

    /// False if it had to be kept and could not be.
    bool keep() {
        const Figure chosen = figure();
        if (!showsPins() || chosen.name.empty()) return true;
        const Refusal refusal =
            window_.document().edit("Keep a figure", [&](Experiment& experiment, std::string&) {
                if (chosen.pins.empty()) fail("Choose at least one pinned view.");
                keepFigure(experiment, chosen);
            });
        say(refusal, "error");
        return refusal.isEmpty();
    }

    void save() {
        const std::string detail = showsPins()                         ? figure().name
                                   : shows_->currentIndex() == OneStep ? step_->currentText().toStdString()
                                                                       : point_.view.subject.name;
        const auto write = [this](const std::filesystem::path& path) {
            if (!keep()) return;
            startWriting(path, [path, stage = staging(), chosen = figure()](const ExportControl& control) {
                saveFigure(path, stage(control), chosen, {0, 0}, control.stop);
                return Words{};
            });
        };
        window_.files().askWhereToSave(*this, "Export the figure", detail, format_->currentText().toLower(),
                                       write);
    }

    const Viewpoint point_;
    std::shared_ptr<Executor> executor_;
    std::vector<Pin> pinned_;
    std::vector<Figure> saved_;
    std::string unusedName_;
    QString unreadable_;
    bool ready_ = false;
    FigurePreview* preview_ = new FigurePreview;
    QLabel* measures_ = makeLabel({}, "muted");
    QFormLayout* form_;
    QLayout* insetRow_;
    QComboBox *shows_, *step_, *view_, *theme_, *format_;
    QListWidget* pins_;
    QLineEdit *name_, *title_;
    QCheckBox *mainOnly_, *shared_, *inset_;
    QDoubleSpinBox *columns_, *insetX_, *insetY_, *zoom_, *width_, *font_, *scale_;
    QPushButton* keep_;
};

} // namespace

void openFigureDialog(MainWindow& window) {
    new FigureDialog(window);
}

} // namespace loupe
