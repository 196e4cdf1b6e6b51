#include <QFormLayout>
#include <QPushButton>

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/export/export_dialog.h"
#include "ui/export/figure_form.h"
#include "ui/export/figure_preview.h"

namespace loupe {
namespace {

class FigureDialog : public ExportDialog {
public:
    FigureDialog(const ExportContext& context, ViewState current) : ExportDialog(context, "Export a figure") {
        auto* row = new QHBoxLayout;
        row->setSpacing(16);
        body_->addLayout(row);
        QFormLayout* fields = addForm(*row);
        fields->parentWidget()->setFixedWidth(340);
        row->setAlignment(fields->parentWidget(), Qt::AlignTop);
        form_ = new FigureForm(*fields, experiment_, std::move(current));
        connect(form_, &FigureForm::changed, this, &FigureDialog::refresh);
        auto* right = new QVBoxLayout;
        row->addLayout(right, 1);
        right->addWidget(preview_, 1);
        right->addWidget(measures_);
        preview_->setObjectName("figurePreview");
        preview_->setAccessibleName("Preview");
        preview_->resized = [this] { refresh(); };
        preview_->clicked = [this](QPointF place) {
            if (!isExporting()) form_->placeInset(place);
        };
        measures_->setObjectName("figureMeasures");
        keep_ = addButton("Keep in the experiment", "keepFigure", [this] {
            if (keep()) finish("Kept the figure " + qt(form_->figure().name));
        });
        addButton("Copy", "copyFigureButton", [this] {
            if (keep()) startCopying(panelBuilder(), form_->figure());
        });
        addMainButton("Export…", [this] { save(); });
        connect(&worker_, &BackgroundWorker::failed, this, [this](const QString& message) {
            if (isExporting()) return;
            preview_->problem = message;
            preview_->setAccessibleDescription(message);
            preview_->image = {};
            preview_->update();
            measures_->clear();
        });
        keep_->hide();
        resize(QSize(1120, 640).boundedTo(context.window.size()));
        open();
        showMessage(form_->problem(), "warning");
        refresh();
    }

private:
    PanelBuilder panelBuilder() const {
        return [view = form_->viewState(), grid = form_->showsPins(), chosen = form_->figure(),
                executor = document_.executor(), experiment = experiment_,
                settings = settings_](const JobControl& control) {
            if (!grid) return std::vector{buildPanel(executor, settings, experiment, view, control.stop)};
            if (pinsOf(experiment).empty())
                fail("Nothing is pinned yet. Pin, above the picture, keeps a view.");
            return buildPinPanels(executor, settings, experiment, chosen, control);
        };
    }

    void refresh() {
        if (isExporting()) return;
        keep_->setVisible(form_->showsPins());
        if (!isVisible()) return;
        worker_.submit(
            [buildPanels = panelBuilder(), chosen = form_->figure(),
             room = preview_->room() * devicePixelRatioF()](const std::stop_token& stop) {
                Drawing drawing = drawFigure(buildPanels({stop}), chosen, {}, stop);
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
        const double pixels = std::round(Figure::pixels * form_->figure().scale);
        std::string measures =
            fmt::format("{:.0f} × {:.0f} mm", drawing.millimetres, drawing.millimetres * shape);
        if (form_->isPng())
            measures += fmt::format(", {:.0f} × {:.0f} pixels, {:.0f} dpi", pixels, pixels * shape,
                                    pixels / drawing.millimetres * 25.4);
        measures_->setText(qt(measures));
    }

    /// Returns false if it had to be kept and could not be.
    bool keep() {
        const Figure chosen = form_->figure();
        if (!form_->showsPins() || chosen.name.empty()) return true;
        const Refusal refusal = document_.edit("Keep a figure", [&](Experiment& experiment, std::string&) {
            if (chosen.pins.empty()) fail("Choose at least one pinned view.");
            keepFigure(experiment, chosen);
        });
        showMessage(refusal, "error");
        return refusal.isEmpty();
    }

    void save() {
        const std::string detail =
            form_->showsPins() ? form_->figure().name : form_->viewState().subject.name;
        const auto write = [this](const std::filesystem::path& path) {
            if (!keep()) return;
            startWriting(path, [path, buildPanels = panelBuilder(),
                                chosen = form_->figure()](const JobControl& control) {
                saveFigure(path, buildPanels(control), chosen, {0, 0}, control.stop);
                return Words{};
            });
        };
        files_.askWhereToSave(*this, "Export the figure", detail, form_->suffix(), write);
    }

    FigurePreview* preview_ = new FigurePreview;
    QLabel* measures_ = makeLabel({}, "muted");
    FigureForm* form_;
    QPushButton* keep_;
};

} // namespace

void openFigureDialog(const ExportContext& context, const ViewState& current) {
    new FigureDialog(context, current);
}

} // namespace loupe
