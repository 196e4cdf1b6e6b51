#include "ui/main_window.h"

#include <QBoxLayout>
#include <QDropEvent>
#include <QMimeData>
#include <QPushButton>
#include <QSettings>
#include <QSplitter>
#include <QStackedWidget>

#include "engine/analysis/compare/compare_target.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/dataset/class_panel.h"
#include "ui/dataset/dataset_view.h"
#include "ui/document/places.h"
#include "ui/export/export_dialog.h"
#include "ui/forms/parameter_form.h"
#include "ui/menus/menu_bar.h"
#include "ui/panels/assumptions_bar.h"
#include "ui/panels/bottom_panel.h"
#include "ui/panels/card_list.h"
#include "ui/panels/difference_panel.h"
#include "ui/panels/filmstrip.h"
#include "ui/panels/layer_plot.h"
#include "ui/panels/status_line.h"
#include "ui/panels/why_panel.h"
#include "ui/views/canvas.h"
#include "ui/views/cause_banner.h"
#include "ui/views/drop_targets.h"
#include "ui/views/start_page.h"
#include "ui/views/viewer.h"

namespace loupe {
namespace {

constexpr std::size_t mostReplaceTargets = 4;

} // namespace

MainWindow::MainWindow(RunnerOptions options, const std::filesystem::path& sampleFolder)
    : document_(std::move(options)) {
    setAcceptDrops(true);
    setContextMenuPolicy(Qt::NoContextMenu);
    resize(1500, 900);

    auto* start = new StartPage(document_.executor(), files_.openAction(), sampleFolder);
    pages_ = new QStackedWidget;
    pages_->addWidget(start);
    pages_->addWidget(makeWorkspace());
    auto* column = new QVBoxLayout;
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(0);
    column->addWidget(makeRecoveryOffer());
    column->addWidget(makeNotice());
    column->addWidget(pages_, 1);
    setCentralWidget(new QWidget);
    centralWidget()->setLayout(column);
    auto* status = new StatusLine(document_, presenter_, importer_, scorer_);
    setStatusBar(status);
    addMenusAndToolBar(*this, {document_, explainer_, importer_, files_, scorer_, *cards_, *viewer_,
                               differencePanel_->shrinkAction(), *filmstrip_->pager()});

    connect(start, &StartPage::openRequested, this,
            [this](const QStringList& paths) { importer_.open(paths); });

    connect(&viewer_->canvas(), &Canvas::readoutChanged, status, &StatusLine::showReadout);
    connect(&files_, &FileCommands::wrote, status, &StatusLine::showReadout);
    connect(&files_, &FileCommands::failed, this, &MainWindow::showNotice);
    connect(&search_, &DifferenceSearch::shrunk, this,
            [this, status](const QString& path, const QString& headline) {
                status->showReadout(headline);
                importer_.open(QStringList{path});
            });
    connect(&scorer_, &DatasetScorer::evaluationChanged, this,
            [this] { presenter_.setLabels(scorer_.evaluation()); });
    connect(&recovery_, &Recovery::failed, this, &MainWindow::showNotice);
    connect(&document_, &Document::refused, this, &MainWindow::showNotice);
    connect(&importer_, &Importer::failed, this, &MainWindow::showNotice);
    connect(&presenter_, &Presenter::failed, this, &MainWindow::showNotice);
    connect(&document_.runner(), &Runner::failed, this, &MainWindow::showNotice);
    connect(&document_, &Document::experimentChanged, notice_, &QWidget::hide);
    connect(&document_, &Document::experimentChanged, this, &MainWindow::showDocumentState);
    connect(&document_, &Document::fileStateChanged, this, &MainWindow::showDocumentState);
    showDocumentState();
}

MainWindow::~MainWindow() {
    // The widgets hold references to the members, which would otherwise go first.
    document_.blockSignals(true);
    document_.history().blockSignals(true);
    // A field that loses the focus would enter its text.
    if (focusWidget()) focusWidget()->blockSignals(true);
    const QList<QPointer<QObject>> owned(children().begin(), children().end());
    for (const QPointer<QObject>& child : owned) {
        if (child && child->isWidgetType()) delete child.data();
    }
}

QSplitter* MainWindow::makeSplitter(Qt::Orientation orientation, std::initializer_list<QWidget*> widgets,
                                    const QList<int>& sizes, int stretchy) {
    auto* splitter = splitters_.emplace_back(new QSplitter(orientation));
    for (QWidget* widget : widgets) splitter->addWidget(widget);
    splitter->setHandleWidth(1);
    splitter->setChildrenCollapsible(false);
    splitter->setStretchFactor(stretchy, 1);
    splitter->setSizes(sizes);
    return splitter;
}

QWidget* MainWindow::makeNotice() {
    notice_ = new QFrame;
    notice_->setObjectName("notice");
    noticeText_ = makeParagraph({}, "error");
    noticeText_->setObjectName("noticeText");
    QPushButton* dismiss = makeButton("Dismiss", "dismissNotice");
    connect(dismiss, &QPushButton::clicked, notice_, &QWidget::hide);
    auto* row = new QHBoxLayout(notice_);
    row->setContentsMargins(13, 6, 12, 6);
    row->addWidget(noticeText_, 1);
    row->addWidget(dismiss);
    notice_->hide();
    return notice_;
}

QWidget* MainWindow::makeRecoveryOffer() {
    auto* offer = new QFrame;
    offer->setObjectName("offer");
    QLabel* text = makeParagraph();
    text->setObjectName("offerText");
    QPushButton* restore = makeButton("Restore", "restoreWork", "primary");
    QPushButton* discard = makeButton("Discard", "discardWork");
    auto* row = new QHBoxLayout(offer);
    row->setContentsMargins(13, 6, 12, 6);
    row->addWidget(text, 1);
    row->addWidget(restore);
    row->addWidget(discard);
    connect(restore, &QPushButton::clicked, this,
            [this] { files_.protectUnsavedWork([this] { recovery_.restore(); }); });
    connect(discard, &QPushButton::clicked, &recovery_, &Recovery::discard);
    connect(&recovery_, &Recovery::orphanFound, offer, [=](const QString& description) {
        text->setText(description);
        offer->setHidden(description.isEmpty());
    });
    offer->hide();
    return offer;
}

QWidget* MainWindow::makeWorkspace() {
    cards_ = new CardList(document_);
    viewer_ = new Viewer(document_, presenter_);
    auto* assumptions = new AssumptionsBar(document_, importer_);
    viewer_->addBeneathPicture(assumptions);
    viewer_->addBeneathPicture(new LayerPlot(document_));
    filmstrip_ = new Filmstrip(document_, importer_);
    viewer_->addBeneathPicture(filmstrip_);
    connect(filmstrip_, &Filmstrip::shownChanged, assumptions, &AssumptionsBar::setShortOfRoom);
    connect(filmstrip_, &Filmstrip::runOverFolderRequested, this, [this] {
        openBatchDialog({*this, document_, files_});
    });
    viewer_->setDatasetView(new DatasetView(document_, presenter_, importer_, scorer_, datasetFocus_));
    viewer_->addAbovePicture(new CauseBanner(document_, presenter_, search_));
    dropTargets_ = new DropTargets(viewer_);
    auto* bottom = new BottomPanel(document_, presenter_, explainer_, *viewer_);
    connect(viewer_, &Viewer::pinRequested, bottom, &BottomPanel::pinView);
    connect(&document_, &Document::viewChanged, bottom,
            [this, bottom] { bottom->setHidden(document_.view().showsDataset); });
    QSplitter* centre = makeSplitter(Qt::Vertical, {viewer_, bottom}, {600, 190}, 0);
    centre->setStretchFactor(1, 1);
    centre->setObjectName("centre");
    return makeSplitter(Qt::Horizontal, {cards_, centre, makeSidePanel()}, {248, 700, 320}, 1);
}

QWidget* MainWindow::makeSidePanel() {
    auto* form = new ParameterForm(document_);
    connect(form, &ParameterForm::fileRequested, this,
            [this](const std::string& input) { files_.browse(Destination::replacing(input)); });
    connect(form, &ParameterForm::readingRequested, &files_, &FileCommands::changeReading);
    auto* answers = new QStackedWidget;
    answers->addWidget(makeScrolled(new WhyPanel(document_, presenter_, explainer_, viewer_->canvas())));
    differencePanel_ = new DifferencePanel(document_, presenter_, explainer_, search_);
    answers->addWidget(makeScrolled(differencePanel_));
    answers->addWidget(new ClassPanel(scorer_, datasetFocus_));
    connect(&document_, &Document::viewChanged, answers, [this, answers] {
        const ViewRequest& view = document_.view();
        answers->setCurrentIndex(view.showsDataset ? 2 : view.kind == ViewKind::Difference ? 1 : 0);
    });

    // Each scrolls by itself, so that a long form never pushes the answer out of sight.
    QSplitter* side = makeSplitter(Qt::Vertical, {makeFittedScrolled(form), answers}, {500, 470}, 0);
    side->setStretchFactor(1, 1);
    side->setObjectName("side");
    return side;
}

void MainWindow::showNotice(const QString& message) {
    noticeText_->setText(message);
    notice_->setHidden(message.isEmpty());
}

void MainWindow::showDocumentState() {
    pages_->setCurrentIndex(document_.isEmpty() ? 0 : 1);
    QString name = qt(document_.experiment().title);
    if (!document_.path().empty()) name = fileNameOf(document_.path());
    if (name.isEmpty() && !document_.isEmpty()) name = "Untitled";
    setWindowTitle((name.isEmpty() ? "" : name + (document_.isModified() ? " •" : "") + " – ") +
                   "TensorLoupe");
}

void MainWindow::saveLayout() {
    QSettings settings;
    document_.rememberPlace();
    savePlaces(document_.lastPlaces);
    settings.setValue("layout/window", saveGeometry());
    // Dividers that were never shown have no sizes worth keeping.
    if (document_.isEmpty()) return;
    for (const QSplitter* splitter : splitters_)
        settings.setValue("layout/" + splitter->objectName(), splitter->saveState());
}

void MainWindow::restoreLayout() {
    const QSettings settings;
    document_.lastPlaces = savedPlaces();
    restoreGeometry(settings.value("layout/window").toByteArray());
    for (QSplitter* splitter : splitters_)
        splitter->restoreState(settings.value("layout/" + splitter->objectName()).toByteArray());
}

Destination MainWindow::destinationAt(QPoint point) const {
    if (document_.isEmpty()) return {};
    if (const auto input = cards_->inputAt(cards_->viewport()->mapFrom(this, point)))
        return Destination::replacing(*input);
    return dropTargets_->destinationAt(dropTargets_->mapFrom(this, point));
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!Importer::canOpen(*event->mimeData())) return;
    // A move would tell the file manager to delete the file.
    event->setDropAction(Qt::CopyAction);
    event->accept();
    const bool isModel = std::ranges::any_of(event->mimeData()->urls(), [](const QUrl& url) {
        return CompareTarget::isModel(url.path().toStdString());
    });
    if (isModel && !document_.isEmpty())
        return dropTargets_->offer(
            document_.experiment().model ? std::vector{Destination::ownResult()} : std::vector<Destination>{},
            "Open this model", "Compare with this model");
    if (document_.view().showsDataset)
        return dropTargets_->offer(document_.experiment().dataset ? std::vector{Destination::ownResult()}
                                                                  : std::vector<Destination>{},
                                   "Photos and their labels", "Compare with these results");
    std::vector<Destination> destinations;
    for (const Input& input : document_.experiment().inputs) {
        if (hasCard(document_.experiment(), input) && destinations.size() < mostReplaceTargets)
            destinations.push_back(Destination::replacing(input.name));
    }
    if (document_.selectedStep()) destinations.push_back(Destination::ownResult());
    if (!document_.isEmpty())
        dropTargets_->offer(
            destinations,
            document_.experiment().model ? "Another photo, labelled photos, or a new input" : "New input",
            document_.experiment().model ? "What my program gave" : "My result for this step");
}

void MainWindow::dragMoveEvent(QDragMoveEvent* event) {
    event->setDropAction(Qt::CopyAction);
    dropTargets_->highlight(destinationAt(event->position().toPoint()));
}

void MainWindow::dragLeaveEvent(QDragLeaveEvent*) {
    dropTargets_->hide();
}

void MainWindow::dropEvent(QDropEvent* event) {
    importer_.open(*event->mimeData(), destinationAt(event->position().toPoint()));
    dropTargets_->hide();
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (files_.isWriting()) {
        event->ignore();
        connect(&files_, &FileCommands::writingFinished, this, &QWidget::close, Qt::SingleShotConnection);
    } else if (document_.isModified() && !mayClose_) {
        event->ignore();
        files_.protectUnsavedWork([this] {
            mayClose_ = true;
            recovery_.discardOnExit();
            close();
        });
    }
}

} // namespace loupe
