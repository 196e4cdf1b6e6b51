#include "ui/forms/form_parts.h"

#include <QBoxLayout>
#include <QGridLayout>
#include <QLineEdit>
#include <QPushButton>
#include <QSlider>
#include <cmath>

#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace loupe {

FormRow::FormRow(Document& document, const QString& label, const QString& help)
    : document_(document), label_(makeLabel(label, "muted")), refusal_(makeParagraph({}, "error")) {
    setToolTip(plainTip(help));
    label_->setWordWrap(true);
    label_->setFixedWidth(108);
    refusal_->setObjectName("refusal");
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(0, 0, 0, 0);
    grid->setSpacing(6);
    grid->setColumnStretch(1, 1);
    grid->addWidget(label_, 0, 0);
    grid->addWidget(refusal_, 3, 0, 1, 2);
    refusal_->hide();
    connect(&document, &Document::experimentChanged, refusal_, &QWidget::hide);
}

void FormRow::addEditor(QWidget* editor) {
    static_cast<QGridLayout*>(layout())->addWidget(editor, static_cast<int>(editors_.size()), 1);
    editors_.push_back(editor);
    editor->setAccessibleName(label_->text());
}

void FormRow::disconnectEditors() {
    for (QWidget* editor : editors_) editor->blockSignals(true);
}

void FormRow::report(const Refusal& refusal) {
    setMessage(refusal_, refusal);
    refresh();
}

ValueField::ValueField(Document& document, const QString& name)
    : slider_(new QSlider(Qt::Horizontal)), line_(new QLineEdit) {
    slider_->setObjectName(name + ".slider");
    slider_->setAccessibleName(name);
    line_->setObjectName(name);
    line_->setAccessibleName(name);
    line_->setAcceptDrops(false);
    ignoreWheel(slider_);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 0, 0);
    row->setSpacing(8);
    row->addWidget(slider_, 1);
    row->addWidget(line_);
    slider_->hide();

    // A press on the groove moves the handle before sliderPressed, and belongs to the same drag.
    const auto enter = [this] { emit entered(QString::number(slider_->sliderPosition() * step_, 'g', 12)); };
    slider_->setTracking(false);
    connect(slider_, &QSlider::sliderPressed, this, [this, &document, enter] {
        document.beginDrag(this);
        if (slider_->sliderPosition() != qRound(shown_.toDouble() / step_)) enter();
    });
    connect(slider_, &QSlider::sliderMoved, this, enter);
    connect(slider_, &QSlider::sliderReleased, this, [this, &document] {
        document.endDrag();
        showValue(shown_);
    });
    connect(slider_, &QSlider::actionTriggered, this, [enter](int action) {
        if (action != QSlider::SliderMove) enter();
    });
    connect(line_, &QLineEdit::editingFinished, this, [this] {
        const bool changed = line_->text() != shown_;
        line_->setModified(false);
        if (changed) emit entered(line_->text().trimmed());
    });
}

void ValueField::setSlider(std::optional<Range> range, bool whole) {
    if (slider_->isSliderDown()) return;
    const double span = range ? range->highest - range->lowest : 0;
    bool usable = span > 0 && std::isfinite(span);
    if (usable) {
        step_ = std::pow(10, std::floor(std::log10(span)) - 2);
        if (whole) step_ = std::max(step_, 1.0);
        usable = std::max(-range->lowest, range->highest) / step_ < 1e9;
    }
    if (usable) slider_->setRange(qRound(range->lowest / step_), qRound(range->highest / step_));
    slider_->setVisible(usable);
    line_->setMaximumWidth(usable ? 56 : QWIDGETSIZE_MAX);
}

bool ValueField::isDragged() const {
    return slider_->isSliderDown();
}

void ValueField::setPlaceholder(const QString& text) {
    line_->setPlaceholderText(text);
}

void ValueField::showValue(const QString& text) {
    shown_ = text;
    if (!line_->isModified() && line_->text() != text) {
        line_->setText(text);
        line_->setCursorPosition(0);
    }
    if (slider_->isSliderDown()) return;
    const double position = text.isEmpty() ? slider_->minimum() : text.toDouble() / step_;
    if (!std::isnan(position))
        slider_->setValue(qRound(std::clamp<double>(position, slider_->minimum(), slider_->maximum())));
}

QWidget* makeMoreButton(QWidget* folded) {
    QPushButton* button = makeButton("▸ More", "more", "quiet");
    folded->hide();
    QObject::connect(button, &QPushButton::clicked, folded, [button, folded] {
        folded->setVisible(folded->isHidden());
        button->setText(folded->isHidden() ? "▸ More" : "▾ More");
    });
    return button;
}

} // namespace loupe
