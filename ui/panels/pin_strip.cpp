#include "ui/panels/pin_strip.h"

#include <fmt/format.h>

#include <QBoxLayout>
#include <QKeyEvent>
#include <QPainter>
#include <QPushButton>

#include "engine/op_api/op.h"
#include "engine/runtime/file_digests.h"
#include "ui/common/actions.h"
#include "ui/common/prompts.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/render/renderer.h"
#include "ui/scene/scene_builder.h"
#include "ui/views/viewer.h"

namespace loupe {
namespace {

constexpr QSize pictureSize{150, 76};

/// Names the step, with what the user has set on it.
std::string captionFor(const Experiment& experiment, const Reference& subject) {
    const Step* step = experiment.findStep(subject.name);
    Words settings;
    if (step && !step->like.empty()) settings.push_back("like " + frameworkTitle(step->like));
    for (const auto& [name, value] : step ? step->attrs : Settings{}) {
        const Attribute& attribute = *opOf(*step).findAttribute(name);
        if (settingText(value).size() <= 20) settings.push_back(attribute.label + ' ' + settingText(value));
    }
    return fmt::format("{}{}{}", subject.text(), settings.empty() ? "" : ": ", fmt::join(settings, ", "));
}

QImage pictureOf(const Executor& executor, const Pin& pin, const std::stop_token& stop) {
    const ViewState& view = pin.view;
    try {
        validate(pin.experiment, view.subject);
    } catch (const Error&) {
        return {};
    }
    const Scene scene = runAndBuildScene(executor, {}, pin.experiment, view, stop);
    return scene.subject() ? thumbnailOf(*scene.subject(), pictureSize, cropOf(view)) : QImage();
}

} // namespace

PinStrip::PinStrip(Document& document, Viewer& viewer)
    : document_(document), viewer_(viewer), controls_(new QWidget) {
    setObjectName("pins");
    setAccessibleName("Pinned views");
    setViewMode(IconMode);
    setMovement(Static);
    setResizeMode(Adjust);
    setTextElideMode(Qt::ElideMiddle);
    setIconSize(pictureSize);
    setGridSize(pictureSize + QSize(70, 30));
    auto* row = new QHBoxLayout(controls_);
    row->setContentsMargins(0, 0, 0, 0);
    row->addStretch();
    const auto addButton = [&](const ActionInfo& info, const std::function<void()>& run) {
        QAction* action = makeAction(*this, info, run);
        row->addWidget(makeButton(*action, info.id));
        return action;
    };
    QAction* restoring = addButton({"restorePin", "Go back to it"}, [this] { restore(); });
    addButton({"captionPin", "Caption…"}, [this] { recaption(); });
    unpin_ = addButton({"unpin", "Unpin", Qt::Key_Delete}, [this] {
        changePins("Unpin", [this](std::vector<Pin>& pins) { pins.erase(pins.begin() + currentRow()); });
    });
    controls_->setEnabled(false);
    connect(this, &QListWidget::currentRowChanged, controls_,
            [this](int place) { controls_->setEnabled(place >= 0); });
    connect(this, &QListWidget::itemActivated, restoring, &QAction::trigger);
    connect(&document, &Document::experimentChanged, this, &PinStrip::refresh);
}

Refusal PinStrip::pinView() {
    return document_.edit("Pin the view", [this](Experiment& experiment, std::string&) {
        addPin(experiment, captionFor(experiment, document_.view().subject), viewer_.viewState(),
               digestsOfFiles(experiment, document_.runner().known()));
    });
}

Refusal PinStrip::changePins(const QString& label, const std::function<void(std::vector<Pin>&)>& change) {
    if (currentRow() < 0) return "no pin is chosen";
    return document_.edit(label, [&](Experiment& experiment, std::string&) {
        std::vector<Pin> pins = pins_;
        change(pins);
        setPins(experiment, pins);
    });
}

void PinStrip::restore() {
    if (currentRow() < 0) return;
    const Pin pin = pins_[currentRow()];
    const ViewState& view = pin.view;
    const Refusal refusal =
        document_.edit("Go back to a pin", [&](Experiment& experiment, std::string& selected) {
            restorePin(experiment, pin);
            validate(experiment, view.subject);
            selected = view.subject.name;
        });
    refusal.isEmpty() ? viewer_.showViewState(view) : emit document_.refused(refusal);
}

void PinStrip::recaption() {
    askForLine(this, "Caption", "What figures and reports say under this view",
               qt(pins_[currentRow()].caption), [this](const QString& caption) {
                   return changePins("Change a caption", [&](std::vector<Pin>& pins) {
                       pins[currentRow()].caption = caption.toStdString();
                   });
               });
}

void PinStrip::refresh() {
    const Experiment& experiment = document_.experiment();
    const QString problem = experiment.unreadablePins ? qt(experiment.unreadablePins->problem) : QString();
    if (experiment.pins == listed_ && problem == problem_) return;
    listed_ = experiment.pins;
    problem_ = problem;
    const int former = count();
    const int current = currentRow();
    drawing_.cancel();
    clear();
    pins_ = problem_.isEmpty() ? pinsOf(experiment) : std::vector<Pin>{};
    viewport()->update();
    QPixmap blank(pictureSize);
    blank.fill(Qt::transparent);
    for (const Pin& pin : pins_) {
        auto* entry = new QListWidgetItem(blank, QString("%1. ").arg(count() + 1) + qt(pin.caption), this);
        entry->setToolTip(plainTip(qt(pin.name + '\n' + pin.caption)));
    }
    setCurrentRow(count() > former ? count() - 1 : std::min(current, count() - 1));
    drawn_ = false;
    draw();
}

void PinStrip::draw() {
    if (!isVisible() || std::exchange(drawn_, true)) return;
    drawing_.submit(
        [pins = pins_, executor = document_.executor().forTrials()](const std::stop_token& stop) {
            std::vector<QImage> pictures;
            for (const Pin& pin : pins) pictures.push_back(pictureOf(executor, pin, stop));
            return pictures;
        },
        [this](const std::vector<QImage>& pictures) {
            for (int row = 0; row < count(); ++row) {
                QIcon icon(QPixmap::fromImage(pictures[row]));
                icon.addPixmap(QPixmap::fromImage(pictures[row]), QIcon::Selected);
                item(row)->setIcon(icon);
            }
        });
}

bool PinStrip::event(QEvent* event) {
    // Delete would otherwise remove the selected step.
    if (event->type() == QEvent::ShortcutOverride &&
        static_cast<QKeyEvent*>(event)->key() == unpin_->shortcut()[0].key()) {
        unpin_->trigger();
        event->accept();
        return true;
    }
    return QListWidget::event(event);
}

void PinStrip::paintEvent(QPaintEvent* event) {
    if (count() > 0) return QListWidget::paintEvent(event);
    QPainter painter(viewport());
    painter.setPen(problem_.isEmpty() ? theme::now().muted : theme::now().error);
    painter.drawText(
        viewport()->rect().adjusted(20, 0, -20, 0), Qt::AlignCenter | Qt::TextWordWrap,
        problem_.isEmpty()
            ? "Pin keeps a view, with its parameters, crop, range and pick, for figures and reports."
            : problem_);
}

} // namespace loupe
