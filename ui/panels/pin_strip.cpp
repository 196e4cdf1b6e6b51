#include "ui/panels/pin_strip.h"

#include <fmt/format.h>

#include <QBoxLayout>
#include <QKeyEvent>
#include <QPainter>
#include <QPushButton>

#include "engine/op_api/op.h"
#include "ui/prompts.h"
#include "ui/render/renderer.h"
#include "ui/render/theme.h"
#include "ui/text.h"
#include "ui/views/viewer.h"
#include "ui/widgets.h"

namespace loupe {
namespace {

constexpr QSize pictureSize{150, 76};

/// The step, with what the user has set on it.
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

QImage pictureOf(Executor& executor, const Pin& pin, const std::stop_token& stop) {
    const Viewpoint point = Viewpoint::fromJson(pin.view);
    try {
        validate(pin.experiment, point.view.subject);
    } catch (const Error&) {
        return {};
    }
    const Scene scene = stage(executor, {}, pin.experiment, point.view, stop);
    return scene.subject() ? thumbnailOf(*scene.subject(), pictureSize, point.crop) : QImage();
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
    const auto addButton = [&](const QString& text, const QString& name, const std::function<void()>& run) {
        QPushButton* button = makeButton(text, name);
        row->addWidget(button);
        connect(button, &QPushButton::clicked, this, run);
    };
    addButton("Go back to it", "restorePin", [this] { restore(); });
    addButton("Caption…", "captionPin", [this] { recaption(); });
    addButton("Unpin", "unpin", [this] {
        changePins("Unpin", [this](std::vector<Pin>& pins) { pins.erase(pins.begin() + currentRow()); });
    });
    controls_->setEnabled(false);
    connect(this, &QListWidget::currentRowChanged, controls_,
            [this](int place) { controls_->setEnabled(place >= 0); });
    connect(this, &QListWidget::itemActivated, this, &PinStrip::restore);
    connect(&document, &Document::experimentChanged, this, &PinStrip::refresh);
}

Refusal PinStrip::pinView() {
    return document_.edit("Pin the view", [this](Experiment& experiment, std::string&) {
        addPin(experiment, captionFor(experiment, document_.view().subject), viewer_.viewpoint().json());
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
    const Viewpoint point = Viewpoint::fromJson(pin.view);
    const Refusal refusal =
        document_.edit("Go back to a pin", [&](Experiment& experiment, std::string& selected) {
            restorePin(experiment, pin);
            validate(experiment, point.view.subject);
            selected = point.view.subject.name;
        });
    refusal.isEmpty() ? viewer_.lookFrom(point) : emit document_.refused(refusal);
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
    const Annotations& annotations = document_.experiment().annotations;
    const auto annotation = annotations.find(pinsKey);
    const std::string_view text = annotation == annotations.end() ? std::string_view() : annotation->second;
    if (text == text_) return;
    text_ = text;
    const int former = count();
    const int current = currentRow();
    drawing_.cancel();
    clear();
    pins_.clear();
    problem_.clear();
    try {
        pins_ = pinsOf(document_.experiment());
    } catch (const Error& error) {
        problem_ = qt(error.what());
    }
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
        [pins = pins_, files = document_.runner().files()](const std::stop_token& stop) {
            Executor executor(files);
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
        static_cast<QKeyEvent*>(event)->key() == Qt::Key_Delete) {
        controls_->findChild<QPushButton*>("unpin")->click();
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
