#include "ui/dataset/dataset_view.h"

#include <QBoxLayout>
#include <QPushButton>
#include <QStackedWidget>

#include "engine/analysis/compare/compare_target.h"
#include "engine/graph/steps.h"
#include "ui/common/prompts.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/dataset/chart_view.h"
#include "ui/dataset/contact_sheet.h"
#include "ui/dataset/score_header.h"
#include "ui/document/importer.h"
#include "ui/forms/gate_slider.h"

namespace loupe {

DatasetView::DatasetView(Document& document, Presenter& presenter, Importer& importer, DatasetScorer& scorer,
                         DatasetFocus& focus)
    : document_(document),
      presenter_(presenter),
      importer_(importer),
      scorer_(scorer),
      focus_(focus),
      pages_(new QStackedWidget),
      problem_(makeParagraph({}, "error")),
      sheetTitle_(new ElidedLabel("strong")),
      sheetHint_(makeLabel({}, "muted")),
      showAll_(makeButton("Show all", "showAllErrors", "quiet")) {
    setObjectName("dataset");
    pages_->addWidget(makeInvitation());
    pages_->addWidget(makeResults());
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addWidget(pages_);
    connect(&document, &Document::experimentChanged, this, &DatasetView::showPage);
    connect(&scorer, &DatasetScorer::stateChanged, this, &DatasetView::showPage);
    connect(&focus, &DatasetFocus::errorsChanged, this, &DatasetView::showSheetTitle);
    showPage();
    showSheetTitle();
}

QPushButton* DatasetView::makeChooser(const QString& text, const QString& name, bool isFolder,
                                      const char* role) {
    QPushButton* button = makeButton(text, name, role);
    connect(button, &QPushButton::clicked, this, [this, isFolder] {
        askForPaths(this, isFolder ? "A folder of photos or of labels" : "A file of labels", {},
                    isFolder ? QFileDialog::Directory : QFileDialog::ExistingFile,
                    [this](const QStringList& paths) { importer_.open(paths); });
    });
    return button;
}

QWidget* DatasetView::makeInvitation() {
    QLabel* text = makeParagraph(
        "You get COCO's scores, the cause of every miss, and each missed object to click on.\n"
        "The labels may be COCO, YOLO, Pascal VOC or CSV.",
        "muted");
    problem_->setObjectName("datasetProblem");
    QPushButton* back = makeButton("Undo", "undoDataset");
    connect(back, &QPushButton::clicked, &document_.history(), &QUndoStack::undo);
    connect(&scorer_, &DatasetScorer::stateChanged, back, [this, back] {
        back->setVisible(!scorer_.problem().isEmpty() && document_.history().canUndo());
    });
    back->hide();
    auto* buttons = new QHBoxLayout;
    buttons->addStretch();
    buttons->addWidget(makeChooser("Choose a folder…", "chooseDatasetFolder", true, "primary"));
    buttons->addWidget(makeChooser("Choose a file of labels…", "chooseLabels", false));
    buttons->addWidget(back);
    buttons->addStretch();
    auto* zone = new QVBoxLayout(new QFrame);
    zone->parentWidget()->setObjectName("dropZone");
    zone->setContentsMargins(40, 20, 40, 20);
    zone->setSpacing(14);
    zone->addStretch();
    for (QLabel* label : {makeLabel("Drop a folder of photos and its labels", "title"), text, problem_}) {
        label->setAlignment(Qt::AlignCenter);
        zone->addWidget(label);
    }
    zone->addLayout(buttons);
    zone->addStretch();
    auto* page = new QVBoxLayout(new QWidget);
    page->setContentsMargins(24, 12, 24, 24);
    page->addWidget(zone->parentWidget());
    return page->parentWidget();
}

QWidget* DatasetView::makeResults() {
    auto* tools = new QHBoxLayout;
    tools->addStrut(28);
    for (const Gate::Kind kind : {Gate::Kind::Score, Gate::Kind::Overlap})
        tools->addWidget(
            new GateSlider(document_, kind, "OfDataset", [this] { return document_.view().showsDataset; }),
            100);
    tools->addStretch(1);
    QPushButton *again = makeButton("Run again", "scoreAgain"),
                *close = makeButton("Remove", "removeDataset");
    again->setToolTip("Read every photo and label again");
    close->setToolTip("Stop scoring on these labels");
    connect(again, &QPushButton::clicked, &scorer_, &DatasetScorer::scoreAfresh);
    connect(close, &QPushButton::clicked, this, [this] {
        document_.command("Remove the labels",
                          [](Experiment& experiment, std::string&) { experiment.dataset.reset(); });
    });
    tools->addWidget(again);
    tools->addWidget(close);

    auto* charts = new QHBoxLayout;
    charts->setSpacing(22);
    charts->addWidget(new ChartView("causes", "Causes of errors", charts::paintCauses, scorer_, focus_), 42);
    charts->addWidget(
        new ChartView("curves", "Precision against recall", charts::paintCurves, scorer_, focus_), 29);
    charts->addWidget(new ChartView("confusion", "Confusion matrix", charts::paintConfusion, scorer_, focus_),
                      29);

    sheetTitle_->setObjectName("sheetTitle");
    auto* title = new QHBoxLayout;
    title->addStrut(26);
    title->addWidget(sheetTitle_, 1);
    title->addWidget(showAll_);
    title->addWidget(sheetHint_);
    connect(showAll_, &QPushButton::clicked, this, [this] { focus_.setFocus({focus_.focus().group}); });
    auto* sheet = new ContactSheet(document_.session(), focus_);
    connect(sheet, &ContactSheet::chosen, this, &DatasetView::open);

    auto* above = new QVBoxLayout;
    above->setContentsMargins(2, 0, 10, 0);
    above->setSpacing(10);
    above->addLayout(tools);
    above->addWidget(new ScoreHeader(document_, scorer_, focus_));
    above->addLayout(charts);
    above->addLayout(title);
    auto* column = new QVBoxLayout(new QWidget);
    column->setContentsMargins(10, 0, 2, 0);
    column->setSpacing(2);
    column->addLayout(above);
    column->addWidget(sheet, 1);
    return column->parentWidget();
}

void DatasetView::showPage() {
    setMessage(problem_, capitalised(scorer_.problem()));
    pages_->setCurrentIndex(document_.experiment().dataset && scorer_.problem().isEmpty() ? 1 : 0);
}

void DatasetView::showSheetTitle() {
    const auto& [evaluation, focus, places] = focus_.errors();
    sheetTitle_->setLine(evaluation ? titleOf(*evaluation, focus) + " · " + qt(grouped(std::ssize(places)))
                                    : "");
    showAll_->setVisible(focus != charts::Focus{focus.group});
    sheetHint_->setText(places.empty()       ? ""
                        : showsDifferences() ? "Largest first. Click one to compare its photo."
                        : focus.group == charts::Focus::Group::Spurious
                            ? "Most confident first. Click one for its Why."
                            : "Largest first. Click one for its Why.");
}

/// Saved results hold every photo's boxes, so they cannot stand beside one photo's.
bool DatasetView::showsDifferences() const {
    const auto& [evaluation, focus, places] = focus_.errors();
    if (!evaluation || !evaluation->there || focus.group != charts::Focus::Group::Lost) return false;
    const auto file = CompareTarget::fileIn(evaluation->dataset.with);
    return !file || CompareTarget::isModel(*file);
}

void DatasetView::open(const charts::Tile& tile) {
    const std::shared_ptr<const charts::Evaluation> evaluation = focus_.errors().evaluation;
    const Reference& result = evaluation->result;
    const Refusal refusal = document_.edit("Open " + qt(evaluation->truth().nameOf(tile.image).shown()),
                                           [&](Experiment& experiment, std::string& selected) {
                                               validate(experiment, result);
                                               evaluation->inputs->turnTo(tile.image, experiment);
                                               selected = result.name;
                                           });
    if (!refusal.isEmpty()) return emit document_.refused(refusal);
    if (showsDifferences()) {
        ViewState view{.subject = result, .kind = ViewKind::Difference};
        view.difference.with = parseComparedWith(evaluation->dataset.with);
        document_.setView(view);
        return presenter_.setPick({});
    }
    const bool showsFates = hasRole(document_.selectedStep(), OpRole::KeepsBoxes);
    document_.setView(ViewState{.subject = result,
                                .kind = showsFates ? ViewKind::Why : ViewKind::Output,
                                .difference = document_.view().difference});
    presenter_.setPick({});
    presenter_.setPendingPick({.inDataset = Pick::InDataset{tile.image, tile.number, tile.isMiss}});
}

} // namespace loupe
