#include "ui/views/viewer.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QPushButton>
#include <QSpinBox>
#include <QTabBar>

#include "engine/op_api/op.h"
#include "ui/text.h"
#include "ui/views/box_tool.h"
#include "ui/views/canvas.h"
#include "ui/views/difference_bar.h"
#include "ui/views/round_bar.h"
#include "ui/views/seed_tool.h"
#include "ui/widgets.h"

namespace loupe {
namespace {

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
      tabs_(makeTabs(viewTitles(), "views")),
      before_(makeComboBox("before")),
      output_(makeComboBox("output")),
      batch_(makeSliceBox("batch")),
      channel_(makeSliceBox("channel")),
      layout_(makeComboBox("layout")),
      canvas_(new Canvas),
      offer_(makeOffer()) {
    QPushButton* fit = makeButton("Fit", "fit");
    QPushButton* actual = makeButton("100%", "actualSize");
    QPushButton* pin = makeButton("Pin", "pinView");
    pin->setToolTip("Keep this view, with its parameters, for figures and reports (P)");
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
    for (QWidget* each : {fit, actual, pin}) bar->addWidget(each);
    // It keeps its height when empty, so that the picture does not jump from one step to the next.
    auto* options = new QHBoxLayout;
    options->setContentsMargins(12, 0, 12, 0);
    options->setSpacing(6);
    options->addStrut(28);
    options->addWidget(new BoxTool(document, presenter, *canvas_), 100);
    options->addWidget(new SeedTool(document, presenter, *canvas_), 100);
    options->addWidget(new DifferenceBar(document, presenter), 100);
    options->addStretch(1);
    for (QWidget* each : std::initializer_list<QWidget*>{before_, output_, batch_, layout_, channel_})
        options->addWidget(each);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(0);
    column->addLayout(bar);
    column->addLayout(options);
    column->addWidget(canvas_, 1);
    column->addWidget(new RoundBar(document, presenter));
    column->addWidget(offer_);

    // A mark that came and went with each step of a drag would only flicker.
    staleDelay_.setSingleShot(true);
    staleDelay_.setInterval(200);
    connect(&staleDelay_, &QTimer::timeout, this,
            [this] { canvas_->setStaleMark(canvas_->scene().panes.empty() ? "Working…" : "Out of date"); });
    connect(fit, &QPushButton::clicked, canvas_, &Canvas::fit);
    connect(actual, &QPushButton::clicked, canvas_, &Canvas::showActualSize);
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
    connect(canvas_, &Canvas::wipeDragged, this, [this](double at) {
        ViewRequest view = document_.view();
        view.difference.wipe = at;
        document_.setView(view);
    });
    connect(pin, &QPushButton::clicked, this, &Viewer::pinRequested);
    connect(layout_, &QComboBox::activated, this, &Viewer::applyControls);
    connect(batch_, &QSpinBox::valueChanged, this, &Viewer::applyControls);
    connect(channel_, &QSpinBox::valueChanged, this, &Viewer::applyControls);
    connect(canvas_, &Canvas::picked, &presenter, &Presenter::setPick);
    connect(&presenter, &Presenter::pickChanged, this, [this] { canvas_->setPick(presenter_.pick()); });
    connect(&presenter, &Presenter::sceneChanged, this, &Viewer::showScene);
    connect(&presenter, &Presenter::stateChanged, this, &Viewer::showState);
    connect(&document, &Document::viewChanged, this, &Viewer::showView);
    showScene();
}

QWidget* Viewer::makeOffer() {
    auto* offer = new QWidget;
    auto* row = new QHBoxLayout(offer);
    row->setContentsMargins(12, 6, 12, 12);
    row->addStretch();
    row->addWidget(makeLabel("Try", "muted"));
    for (const auto& [name, title] : {std::pair{"dilation2d", "Dilation"},
                                      {"cast", "Cast"},
                                      {"where", "Where"},
                                      {"select", "Select"},
                                      {"nms", "NMS"}}) {
        QPushButton* button = makeButton(title, QString("try.") + name, "primary");
        button->setToolTip(plainTip(qt(findOp(name)->summary)));
        connect(button, &QPushButton::clicked, this, [this, op = name] { emit opRequested(op); });
        row->addWidget(button);
    }
    row->addStretch();
    return offer;
}

void Viewer::showView() {
    const ViewRequest& view = document_.view();
    const QSignalBlocker quiet(tabs_);
    tabs_->setCurrentIndex(static_cast<int>(view.kind));
    offer_->setVisible(document_.selectedInput());

    before_->clear();
    before_->addItem("vs input", "");
    for (const std::string& name : document_.experiment().names()) {
        if (name == document_.selected()) break;
        const Input* input = document_.experiment().findInput(name);
        if (!input || hasCard(document_.experiment(), *input)) before_->addItem("vs " + qt(name), qt(name));
    }
    before_->setCurrentIndex(std::max(0, before_->findData(qt(view.before))));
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

void Viewer::showScene() {
    canvas_->setScene(presenter_.scene());
    canvas_->setPick(presenter_.pick());
    if (staleDelay_.isActive()) staleDelay_.start();

    Index batches = 1;
    Index channels = 1;
    layout_->hide();
    for (const Pane& pane : presenter_.scene()->panes) {
        if (pane.boxes) batches = std::max(batches, pane.boxes->set.groups);
        if (pane.boxes || !pane.picture) continue;
        batches = std::max(batches, pane.picture->plane.batches);
        channels = std::max(channels, pane.picture->plane.channels);
        // A photo's file has told where its channels are.
        const LoadedFile* file = document_.runner().known().fileOf(pane.source.name);
        const Plane& plane = pane.picture->plane;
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
    show(channel_, channels, colour ? -1 : 0, document_.view().slice.channel);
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
        if (!pane.hasColourBar()) continue;
        const Statistics& values = pane.picture->statistics;
        if (values.lowest < values.highest) view.ranges[pane.rangeKey()] = {values.lowest, values.highest};
    }
    document_.setView(view);
}

Viewpoint Viewer::viewpoint() const {
    return {document_.view(), canvas_->camera(), canvas_->crop(), presenter_.pick()};
}

void Viewer::lookFrom(const Viewpoint& viewpoint) {
    document_.setView(viewpoint.view);
    canvas_->setCamera(viewpoint.camera, viewpoint.view.subject.name);
    presenter_.setPickToCome(viewpoint.pick);
}

void Viewer::applyControls() {
    ViewRequest view = document_.view();
    view.kind = static_cast<ViewKind>(tabs_->currentIndex());
    view.subject.output = output_->currentData().toString().toStdString();
    view.before = before_->currentData().toString().toStdString();
    if (sender() == batch_) view.slice.batch = batch_->value();
    if (sender() == layout_) view.slice.channelsFirst = layout_->currentIndex() == 1;
    if (sender() == channel_) view.slice.channel = channel_->value();
    document_.setView(view);
}

} // namespace loupe
