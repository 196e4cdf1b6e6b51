#include "ui/views/difference_bar.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QPushButton>
#include <QSlider>

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/forms/form_parts.h"
#include "ui/scene/difference.h"

namespace loupe {

DifferenceBar::DifferenceBar(Document& document, Presenter& presenter)
    : document_(document),
      presenter_(presenter),
      target_(makeButton({}, "compareTarget", "menu")),
      mode_(makeComboBox("differenceMode")),
      wipe_(new QSlider(Qt::Horizontal)),
      absolute_(
          makeTolerance("atol", "atol", "Values agree within atol + rtol × |the other side|",
                        [](DifferenceState& allowed, auto value) { allowed.atol = value.value_or(0); })),
      relative_(
          makeTolerance("rtol", "rtol", "Values agree within atol + rtol × |the other side|",
                        [](DifferenceState& allowed, auto value) { allowed.rtol = value.value_or(0); })),
      box_(makeTolerance("boxTolerance", "within",
                         "How far a coordinate may be off. Left empty, it follows from the file's decimals.",
                         [](DifferenceState& allowed, auto value) { allowed.boxTolerance = value; })) {
    mode_->addItems({"Map", "Side by side", "Wipe"});
    mode_->setAccessibleName("How the difference is shown");
    mode_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    wipe_->setObjectName("wipe");
    wipe_->setAccessibleName("Wipe");
    wipe_->setRange(0, 200);
    wipe_->setMaximumWidth(220);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 0, 0);
    row->addWidget(target_);
    row->addWidget(mode_);
    row->addWidget(wipe_, 100);
    for (const ToleranceField& each : {absolute_, relative_, box_}) row->addWidget(each.row);
    row->addStretch(1);

    connect(mode_, &QComboBox::activated, this, [this](int mode) {
        change([=](DifferenceState& request) { request.mode = static_cast<DifferenceMode>(mode); });
    });
    connect(wipe_, &QSlider::valueChanged, this, [this](int place) {
        change(
            [&](DifferenceState& request) { request.wipe = static_cast<double>(place) / wipe_->maximum(); });
    });
    connect(&document, &Document::viewChanged, this, &DifferenceBar::refresh);
    connect(&presenter, &Presenter::sceneChanged, this, &DifferenceBar::refresh);
    hide();
}

void DifferenceBar::setTargetMenu(QMenu& menu) {
    target_->setMenu(&menu);
}

DifferenceBar::ToleranceField DifferenceBar::makeTolerance(
    const QString& name, const QString& label, const QString& help,
    const std::function<void(DifferenceState&, std::optional<double>)>& set) {
    auto* field = new ValueField(document_, name);
    field->setFixedWidth(56);
    connect(field, &ValueField::entered, this, [this, set](const QString& text) {
        bool isNumber = false;
        const double value = text.toDouble(&isNumber);
        if (!text.isEmpty() && !(isNumber && value >= 0)) {
            emit document_.refused("A tolerance is a number from 0 up, got \"" + text + "\".");
            return refresh();
        }
        change(
            [&](DifferenceState& request) { set(request, isNumber ? std::optional(value) : std::nullopt); });
    });
    auto* both = new QWidget;
    both->setToolTip(help);
    auto* row = new QHBoxLayout(both);
    row->setContentsMargins(4, 0, 0, 0);
    row->addWidget(makeLabel(label, "muted"));
    row->addWidget(field);
    return {both, field};
}

void DifferenceBar::change(const std::function<void(DifferenceState&)>& how) {
    ViewRequest view = document_.view();
    how(view.difference);
    document_.setView(view);
}

void DifferenceBar::refresh() {
    setVisible(document_.view().kind == ViewKind::Difference);
    if (isHidden()) return;
    const DifferenceState& request = document_.view().difference;
    const QString title = request.with ? targetTitle(document_.experiment(), *request.with) : QString();
    target_->setText(request.with
                         ? "With " + plainLabel(fontMetrics().elidedText(title, Qt::ElideMiddle, 130))
                         : "Compare with…");

    const auto& comparison = presenter_.scene()->comparison;
    const std::optional<BoxComparison> none;
    const auto& boxes = comparison ? comparison->steps[comparison->chosen].boxes : none;
    mode_->setVisible(comparison != nullptr);
    mode_->setCurrentIndex(static_cast<int>(request.mode));
    const QSignalBlocker quiet(wipe_);
    wipe_->setVisible(comparison && request.mode == DifferenceMode::Wipe);
    wipe_->setValue(qRound(request.wipe * wipe_->maximum()));
    const auto showTolerance = [](const ToleranceField& part, bool applies, std::optional<double> value) {
        part.row->setVisible(applies);
        part.field->showValue(value ? shortNumber(*value) : QString());
    };
    showTolerance(absolute_, request.with && !boxes, request.atol);
    showTolerance(relative_, request.with && !boxes, request.rtol);
    showTolerance(box_, boxes && boxes->tolerance, boxes ? boxes->tolerance : std::nullopt);
}

} // namespace loupe
