#include "ui/views/viewer.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QPushButton>
#include <QSpinBox>
#include <QTabBar>

#include "engine/op_api/op.h"
#include "ui/common/actions.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/layers/legend_layers.h"
#include "ui/scene/op_panels.h"
#include "ui/views/canvas.h"
#include "ui/views/difference_bar.h"
#include "ui/views/seed_tool.h"

namespace loupe {
namespace {

/// A spin box can show a word only at its lowest value, so "RGB" stands below channel 0.
constexpr int allChannels = -1;

QSpinBox* makeSliceBox(const QString& name) {
    auto* box = new QSpinBox;
    box->setObjectName(name);
    box->setAccessibleName(name);
    box->setPrefix(name + ' ');
    box->setToolTip("Which " + name + " to show");
    return box;
}

} // namespace

Viewer::Viewer(Document& document, Presenter& presenter)
    : document_(document),
      presenter_(presenter),
      tabs_(makeTabs(viewTitles() << "Dataset", "views")),
      picture_(new QWidget),
      before_(makeComboBox("before")),
      output_(makeComboBox("output")),
      batch_(makeSliceBox("batch")),
      channel_(makeSliceBox("channel")),
      layout_(makeComboBox("layout")),
      canvas_(new Canvas(document.session())),
      actions_(makeActions()),
      differenceBar_(new DifferenceBar(document, presenter)),
      suggestions_(new QHBoxLayout(new QWidget)) {
    QPushButton* fit = makeButton(*actions_.fit, "fit", "Fit");
    QPushButton* actual = makeButton(*actions_.actualSize, "actualSize");
    QPushButton* pin = makeButton(*actions_.pin, "pinView", "Pin");
    suggestions_->setContentsMargins(12, 6, 12, 12);
    suggestions_->addStretch();
    suggestions_->addWidget(makeLabel("Try", "muted"));
    suggestions_->addStretch();
    layout_->addItems({"Channels last", "Channels first"});
    layout_->setAccessibleName("Which axis holds the channels");
    layout_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    output_->setAccessibleName("Output");
    before_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    before_->setMaximumWidth(170);
    before_->setToolTip("What Before shows");
    before_->setAccessibleName("Before");
    before_->setMinimumWidth(96);
    output_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    output_->setToolTip("Which of the step's outputs to show");

    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(12, 8, 12, 4);
    bar->setSpacing(6);
    bar->addWidget(tabs_);
    bar->addStretch();
    for (QWidget* each : {fit, actual, pin}) {
        bar->addWidget(each);
        connect(&document, &Document::viewChanged, each,
                [this, each] { each->setHidden(document_.view().showsDataset); });
    }
    bar->addStrut(fit->sizeHint().height());
    // It keeps its height when empty, so that the picture does not jump from one step to the next.
    auto* options = new QHBoxLayout;
    options->setContentsMargins(12, 0, 12, 0);
    options->setSpacing(6);
    options->addStrut(28);
    for (QWidget* tool : makeTools(ToolPlace::AbovePicture, document, presenter, *canvas_))
        options->addWidget(tool, 100);
    options->addWidget(new SeedTool(document, presenter, *canvas_), 100);
    options->addWidget(differenceBar_, 100);
    options->addStretch(1);
    for (QWidget* each : std::initializer_list<QWidget*>{before_, output_, batch_, layout_, channel_})
        options->addWidget(each);
    auto* column = new QVBoxLayout(picture_);
    auto* whole = new QVBoxLayout(this);
    for (QBoxLayout* each : {column, whole}) {
        each->setContentsMargins(0, 0, 0, 0);
        each->setSpacing(0);
    }
    whole->addLayout(bar);
    whole->addWidget(picture_, 1);
    column->addLayout(options);
    column->addWidget(canvas_, 1);
    for (QWidget* tool : makeTools(ToolPlace::BelowPicture, document, presenter, *canvas_))
        column->addWidget(tool);
    column->addWidget(suggestions_->parentWidget());

    // A mark that came and went with each step of a drag would only flicker.
    staleDelay_.setSingleShot(true);
    staleDelay_.setInterval(200);
    connect(&staleDelay_, &QTimer::timeout, this,
            [this] { canvas_->setStaleMark(canvas_->scene().panes.empty() ? "Working…" : "Out of date"); });

    connect(tabs_, &QTabBar::currentChanged, this, &Viewer::applyControls);
    connect(output_, &QComboBox::activated, this, &Viewer::applyControls);
    connect(before_, &QComboBox::activated, this, &Viewer::applyControls);
    connect(canvas_, &Canvas::rangeDragged, this,
            [this](const Reference& tensor, double lowest, double highest) {
                ViewRequest view = document_.view();
                view.ranges[tensor] = {lowest, highest};
                document_.setView(view);
            });
    connect(canvas_, &Canvas::paneChosen, this, [this](const Reference& source, QPoint pixel) {
        ViewRequest view = document_.view();
        view.focus = source;
        document_.setView(view);
        presenter_.setPick({.pixel = pixel});
    });
    connect(canvas_, &Canvas::legendClicked, this, [this](const BoxFilterState& filter) {
        ViewRequest view = document_.view();
        view.boxes.hidden = filter.hidden;
        view.boxes.grouped = filter.grouped;
        document_.setView(view);
    });
    connect(canvas_, &Canvas::wipeDragged, this, [this](double at) {
        ViewRequest view = document_.view();
        view.difference.wipe = at;
        document_.setView(view);
    });

    connect(layout_, &QComboBox::activated, this, &Viewer::applyControls);
    connect(batch_, &QSpinBox::valueChanged, this, &Viewer::applyControls);
    connect(channel_, &QSpinBox::valueChanged, this, &Viewer::applyControls);
    connect(canvas_, &Canvas::picked, &presenter, &Presenter::setPick);
    for (const auto signal : {&Presenter::pickChanged, &Presenter::pickAnswered})
        connect(&presenter, signal, this, [this] { canvas_->setPick(presenter_.pick()); });
    connect(&presenter, &Presenter::sceneChanged, this, &Viewer::showScene);
    connect(&presenter, &Presenter::stateChanged, this, &Viewer::showState);
    connect(&document, &Document::viewChanged, this, &Viewer::showView);
    connect(&document, &Document::opened, this, &Viewer::showCanvasState);
    document.canvasState = [this](ViewState view) {
        return withCanvasState(std::move(view), canvas_->crop(), canvas_->camera(), presenter_.pick());
    };
    showScene();
}

Viewer::Actions Viewer::makeActions() {
    const auto make = [this](const ActionInfo& info, std::function<void()> run) {
        return enableWhileOpen(makeAction(*this, info, std::move(run)), document_);
    };
    return {make({"zoomToFit", "&Fit", Qt::Key_F}, [this] { canvas_->fit(); }),
            make({"zoomToActual", "100%", Qt::CTRL | Qt::Key_0}, [this] { canvas_->showActualSize(); }),
            make({"pinThisView", "&Pin this view", Qt::Key_P,
                  "Keep this view, with its parameters, for figures and reports (P)"},
                 [this] { emit pinRequested(); })};
}

void Viewer::setCompareMenu(QMenu& menu) {
    differenceBar_->setTargetMenu(menu);
}

void Viewer::addAbovePicture(QWidget* widget) {
    auto* column = static_cast<QBoxLayout*>(picture_->layout());
    column->insertWidget(column->indexOf(canvas_), widget);
}

void Viewer::addBeneathPicture(QWidget* widget) {
    picture_->layout()->addWidget(widget);
}

void Viewer::setDatasetView(QWidget* view) {
    dataset_ = view;
    static_cast<QBoxLayout*>(layout())->addWidget(view, 1);
    view->hide();
}

void Viewer::suggest(QAction& action, const QString& name, const QString& label) {
    suggestions_->insertWidget(suggestions_->count() - 1, makeButton(action, name, label, "primary"));
}

void Viewer::showView() {
    const ViewRequest& view = document_.view();
    const QSignalBlocker quiet(tabs_);
    const int datasetTab = tabs_->count() - 1;
    if (tabs_->isTabVisible(datasetTab) != document_.canBeScored())
        tabs_->setTabVisible(datasetTab, document_.canBeScored());
    tabs_->setCurrentIndex(view.showsDataset ? datasetTab : static_cast<int>(view.kind));
    picture_->setHidden(view.showsDataset);
    if (dataset_) dataset_->setVisible(view.showsDataset);
    showSuggestions();

    before_->clear();
    before_->addItem("vs input");
    for (const std::string& name : document_.experiment().names()) {
        if (name == document_.selected()) break;
        const Input* input = document_.experiment().findInput(name);
        if (!input || hasCard(document_.experiment(), *input)) before_->addItem("vs " + qt(name), qt(name));
    }
    before_->setCurrentIndex(view.before ? std::max(0, before_->findData(qt(*view.before))) : 0);
    before_->setVisible(view.kind == ViewKind::BeforeAfter && document_.selectedStep() &&
                        before_->count() > 2);

    output_->clear();
    output_->addItem("result", "");
    if (const Step* step = document_.selectedStep()) {
        for (const ExtraOutput& extra : signatureOf(*step).extraOutputs) {
            output_->addItem('.' + qt(extra.name), qt(extra.name));
            output_->setItemData(output_->count() - 1, plainTip(qt(extra.help)), Qt::ToolTipRole);
        }
    }
    output_->setCurrentIndex(output_->findData(qt(view.subject.output)));
    output_->setVisible(output_->count() > 1 &&
                        (view.kind <= ViewKind::Output || view.kind == ViewKind::Difference));
}

void Viewer::showSuggestions() {
    const LoadedFile* file = document_.runner().known().fileOf(document_.selected());
    suggestions_->parentWidget()->setVisible(document_.selectedInput() && !(file && file->model));
}

void Viewer::showScene() {
    canvas_->setScene(presenter_.scene());
    showSuggestions();
    canvas_->setPick(presenter_.pick());
    if (staleDelay_.isActive()) staleDelay_.start();

    Index batches = 1;
    Index channels = 1;
    layout_->hide();
    for (const Pane& pane : presenter_.scene()->panes) {
        if (pane.boxes()) batches = std::max(batches, pane.boxes()->groups);
        if (pane.boxes() || !pane.picture()) continue;
        batches = std::max(batches, pane.picture()->plane.batches);
        channels = std::max(channels, pane.picture()->plane.channels);
        // A photo's file has told where its channels are.
        const LoadedFile* file = document_.runner().known().fileOf(pane.source.name);
        const Plane& plane = pane.picture()->plane;
        const bool plainlyLast = !plane.channelsFirst && plane.channels <= 4 && plane.rows > 4;
        if (plane.shape.size() < 3 || ((plainlyLast || (file && file->kind == FileKind::Image)) &&
                                       !document_.view().slice.channelsFirst))
            continue;
        layout_->setCurrentIndex(plane.channelsFirst ? 1 : 0);
        layout_->show();
    }
    const bool colour = channels == 3 || channels == 4;
    const QSignalBlocker quietBatch(batch_);
    const QSignalBlocker quietChannel(channel_);
    const auto show = [](QSpinBox* box, Index count, int first, Index value) {
        box->setRange(first, static_cast<int>(count - 1));
        if (box->value() != value) box->setValue(static_cast<int>(value));
        box->setVisible(count > 1);
    };
    channel_->setSpecialValueText(colour ? "RGB" : "");
    show(batch_, batches, 0, document_.view().slice.batch);
    show(channel_, channels, colour ? allChannels : 0, document_.view().slice.channel.value_or(allChannels));
}

void Viewer::showState() {
    if (presenter_.isCurrent()) {
        staleDelay_.stop();
        canvas_->setStaleMark({});
    } else if (!staleDelay_.isActive() && canvas_->staleMark().isEmpty()) {
        staleDelay_.start();
    }
}

void Viewer::stepChannel(int by) {
    if (channel_->isVisible()) channel_->setValue(channel_->value() + by);
}

void Viewer::normaliseRanges() {
    ViewRequest view = document_.view();
    for (const Pane& pane : presenter_.scene()->panes) {
        const auto* bar = pane.find<ColourBarLayer>();
        if (!bar) continue;
        const Statistics& values = pane.picture()->statistics;
        if (values.lowest < values.highest) view.ranges[bar->rangeKey] = {values.lowest, values.highest};
    }
    document_.setView(view);
}

ViewState Viewer::viewState() const {
    return document_.canvasState(document_.view());
}

void Viewer::showViewState(const ViewState& view) {
    document_.setView(view);
    showCanvasState(view);
}

void Viewer::showCanvasState(const ViewState& view) {
    canvas_->setCamera(cameraOf(view), view.subject.name);
    presenter_.setPendingPick(pickOf(view));
}

void Viewer::applyControls() {
    ViewRequest view = document_.view();
    view.showsDataset = tabs_->currentIndex() == tabs_->count() - 1;
    if (!view.showsDataset) view.kind = static_cast<ViewKind>(tabs_->currentIndex());
    view.subject.output = output_->currentData().toString().toStdString();
    view.before = before_->currentIndex() > 0 ? std::optional(before_->currentData().toString().toStdString())
                                              : std::nullopt;
    if (sender() == batch_) view.slice.batch = batch_->value();
    if (sender() == layout_) view.slice.channelsFirst = layout_->currentIndex() == 1;
    if (sender() == channel_)
        view.slice.channel =
            channel_->value() == allChannels ? std::nullopt : std::optional<Index>(channel_->value());
    document_.setView(view);
}

} // namespace loupe
