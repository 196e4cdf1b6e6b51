#include "ui/main_window.h"

#include <QBoxLayout>
#include <QDropEvent>
#include <QLineEdit>
#include <QPushButton>
#include <QSettings>
#include <QSplitter>
#include <QStackedWidget>

#include "engine/edit/starters.h"
#include "ui/menus/menu_builder.h"
#include "ui/panels/bottom_panel.h"
#include "ui/panels/card_list.h"
#include "ui/panels/difference_panel.h"
#include "ui/panels/parameter_form.h"
#include "ui/panels/status_line.h"
#include "ui/panels/why_panel.h"
#include "ui/text.h"
#include "ui/views/canvas.h"
#include "ui/views/drop_targets.h"
#include "ui/views/start_page.h"
#include "ui/views/viewer.h"
#include "ui/widgets.h"

namespace loupe {
namespace {

constexpr std::size_t mostReplaceTargets = 4;

/// Only the widget at `stretchy` grows with the window.
QSplitter* makeSplitter(Qt::Orientation orientation, std::initializer_list<QWidget*> widgets,
                        const QList<int>& sizes, int stretchy) {
    auto* splitter = new QSplitter(orientation);
    for (QWidget* widget : widgets) splitter->addWidget(widget);
    splitter->setHandleWidth(1);
    splitter->setChildrenCollapsible(false);
    splitter->setStretchFactor(stretchy, 1);
    splitter->setSizes(sizes);
    return splitter;
}

} // namespace

MainWindow::MainWindow(RunnerOptions options, const std::filesystem::path& sampleFolder)
    : document_(std::move(options)) {
    setAcceptDrops(true);
    setContextMenuPolicy(Qt::NoContextMenu);
    resize(1500, 900);

    auto* start = new StartPage(sampleFolder);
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
    auto* status = new StatusLine(document_, presenter_, importer_);
    setStatusBar(status);
    addMenusAndToolBar(*this);

    connect(start, &StartPage::browseRequested, this, [this] { files_.browse(); });
    connect(start, &StartPage::openRequested, this,
            [this](const QStringList& paths) { importer_.open(paths); });
    connect(viewer_, &Viewer::opRequested, this, &MainWindow::addStep);
    connect(&viewer_->canvas(), &Canvas::readoutChanged, status, &StatusLine::showReadout);
    connect(&files_, &FileCommands::wrote, status, &StatusLine::showReadout);
    connect(&files_, &FileCommands::failed, this, &MainWindow::showNotice);
    connect(&investigator_, &Investigator::shrunk, this,
            [this, status](const QString& path, const QString& headline) {
                status->showReadout(headline);
                importer_.open(QStringList{path});
            });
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
    for (QLineEdit* line : findChildren<QLineEdit*>()) line->blockSignals(true);
    while (QWidget* child = findChild<QWidget*>({}, Qt::FindDirectChildrenOnly)) delete child;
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
    cards_ = new CardList(document_, presenter_);
    viewer_ = new Viewer(document_, presenter_);
    dropTargets_ = new DropTargets(viewer_);
    auto* bottom = new BottomPanel(document_, presenter_, explainer_, *viewer_);
    connect(viewer_, &Viewer::pinRequested, bottom, &BottomPanel::pinView);
    QSplitter* centre = makeSplitter(Qt::Vertical, {viewer_, bottom}, {600, 190}, 0);
    centre->setStretchFactor(1, 1);
    centre->setObjectName("centre");
    return makeSplitter(Qt::Horizontal, {cards_, centre, makeSidePanel()}, {248, 700, 320}, 1);
}

QWidget* MainWindow::makeSidePanel() {
    auto* form = new ParameterForm(document_);
    connect(form, &ParameterForm::fileRequested, &files_, &FileCommands::browse);
    connect(form, &ParameterForm::readingRequested, &files_, &FileCommands::changeReading);
    auto* answers = new QStackedWidget;
    answers->addWidget(makeScrolled(new WhyPanel(document_, presenter_, explainer_)));
    answers->addWidget(makeScrolled(new DifferencePanel(document_, presenter_, explainer_, investigator_)));
    connect(&document_, &Document::viewChanged, answers, [this, answers] {
        answers->setCurrentIndex(document_.view().kind == ViewKind::Difference ? 1 : 0);
    });

    // Each scrolls by itself, so that a long form never pushes the answer out of sight.
    QSplitter* side = makeSplitter(Qt::Vertical, {makeHugging(form), answers}, {500, 470}, 0);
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

void MainWindow::saveLayout() const {
    QSettings settings;
    settings.setValue("layout/window", saveGeometry());
    // Dividers that were never shown have no sizes worth keeping.
    if (document_.isEmpty()) return;
    for (const QSplitter* splitter : pages_->findChildren<QSplitter*>())
        settings.setValue("layout/" + splitter->objectName(), splitter->saveState());
}

void MainWindow::restoreLayout() {
    const QSettings settings;
    restoreGeometry(settings.value("layout/window").toByteArray());
    for (QSplitter* splitter : pages_->findChildren<QSplitter*>())
        splitter->restoreState(settings.value("layout/" + splitter->objectName()).toByteArray());
}

void MainWindow::addStep(const std::string& op) {
    document_.command("Add " + qt(op), [&](Experiment& experiment, std::string& selected) {
        selected = addStarter(experiment, *findOp(op), selected, document_.runner().known());
    });
}

std::string MainWindow::inputToReplaceAt(QPoint point) const {
    if (document_.isEmpty()) return {};
    const std::string card = cards_->inputAt(cards_->viewport()->mapFrom(this, point));
    return card.empty() ? dropTargets_->inputAt(dropTargets_->mapFrom(this, point)) : card;
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!Importer::canOpen(*event->mimeData())) return;
    // A move would tell the file manager to delete the file.
    event->setDropAction(Qt::CopyAction);
    event->accept();
    std::vector<std::string> replaceable;
    for (const Input& input : document_.experiment().inputs) {
        if (hasCard(document_.experiment(), input) && replaceable.size() < mostReplaceTargets)
            replaceable.push_back(input.name);
    }
    if (document_.selectedStep()) replaceable.emplace_back(asOwnResult);
    if (!document_.isEmpty()) dropTargets_->offer(replaceable);
}

void MainWindow::dragMoveEvent(QDragMoveEvent* event) {
    event->setDropAction(Qt::CopyAction);
    dropTargets_->highlight(inputToReplaceAt(event->position().toPoint()));
}

void MainWindow::dragLeaveEvent(QDragLeaveEvent*) {
    dropTargets_->hide();
}

void MainWindow::dropEvent(QDropEvent* event) {
    importer_.open(*event->mimeData(), inputToReplaceAt(event->position().toPoint()));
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
            recovery_.letGo();
            close();
        });
    }
}

} // namespace loupe
