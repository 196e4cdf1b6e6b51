#include "ui/common/widgets.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QEvent>
#include <QPainter>
#include <QPushButton>
#include <QScrollArea>
#include <QTabBar>

#include "ui/common/text.h"
#include "ui/common/theme.h"

namespace loupe {
namespace {

class WheelGuard : public QObject {
public:
    using QObject::QObject;

    bool eventFilter(QObject*, QEvent* event) override {
        if (event->type() != QEvent::Wheel) return false;
        event->ignore();
        return true;
    }
};

class FittedArea : public QScrollArea {
protected:
    bool eventFilter(QObject* watched, QEvent* event) override {
        if (watched == widget() &&
            (event->type() == QEvent::LayoutRequest || event->type() == QEvent::Resize)) {
            const int needed = widget()->hasHeightForWidth() ? widget()->heightForWidth(width())
                                                             : widget()->sizeHint().height();
            setMaximumHeight(std::max(needed, 90) + 2);
            // A step's main settings show whole even in a small window.
            setMinimumHeight(std::min(maximumHeight(), 410));
        }
        return QScrollArea::eventFilter(watched, event);
    }
};

QWidget* filled(QScrollArea* area, QWidget* contents) {
    auto* holder = new QWidget;
    holder->setObjectName("scrolled");
    auto* column = new QVBoxLayout(holder);
    column->setContentsMargins(12, 12, 12, 12);
    column->addWidget(contents);
    area->setWidget(holder);
    area->setWidgetResizable(true);
    area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    area->setMinimumWidth(290);
    area->setFocusPolicy(Qt::NoFocus);
    return area;
}

} // namespace

QLabel* makeLabel(const QString& text, const char* role) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setProperty("role", role);
    return label;
}

QLabel* makeParagraph(const QString& text, const char* role) {
    QLabel* label = makeLabel(text, role);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setMinimumWidth(40);
    return label;
}

QLabel* makeRichParagraph(const QString& name, const char* role) {
    QLabel* label = makeParagraph({}, role);
    label->setObjectName(name);
    label->setTextFormat(Qt::RichText);
    label->setTextInteractionFlags(Qt::TextBrowserInteraction);
    return label;
}

QString linkTo(const QString& address, const QString& text) {
    return QString("<a href='%1' style='text-decoration:none'>%2</a>").arg(address, text);
}

QLabel* makeHeading(const QString& text) {
    QLabel* label = makeLabel(text, "heading");
    QFont font = theme::sans(11);
    font.setCapitalization(QFont::AllUppercase);
    font.setLetterSpacing(QFont::AbsoluteSpacing, 0.6);
    label->setFont(font);
    return label;
}

QPushButton* makeButton(const QString& text, const QString& name, const char* role) {
    auto* button = new QPushButton(text);
    button->setObjectName(name);
    button->setProperty("role", role);
    button->setAutoDefault(false);
    button->setFocusPolicy(Qt::TabFocus);
    return button;
}

QPushButton* makeToggle(const QString& text, const QString& name, const QString& help) {
    QPushButton* button = makeButton(text, name);
    button->setCheckable(true);
    button->setToolTip(help);
    return button;
}

QTabBar* makeTabs(const QStringList& titles, const QString& name) {
    auto* tabs = new QTabBar;
    tabs->setObjectName(name);
    tabs->setAccessibleName(titles.join(", "));
    tabs->setDrawBase(false);
    tabs->setExpanding(false);
    tabs->setUsesScrollButtons(false);
    for (const QString& title : titles) tabs->addTab(title);
    return tabs;
}

QComboBox* makeComboBox(const QString& name) {
    auto* box = new QComboBox;
    box->setObjectName(name);
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->setMinimumContentsLength(6);
    box->setMaxVisibleItems(24);
    ignoreWheel(box);
    return box;
}

QWidget* makeScrolled(QWidget* contents) {
    return filled(new QScrollArea, contents);
}

QWidget* makeFittedScrolled(QWidget* contents) {
    return filled(new FittedArea, contents);
}

void clearLayout(QLayout& layout) {
    while (const std::unique_ptr<QLayoutItem> item{layout.takeAt(0)}) {
        if (!item->widget()) continue;
        item->widget()->hide();
        item->widget()->deleteLater();
    }
}

void ignoreWheel(QWidget* widget) {
    widget->setFocusPolicy(Qt::StrongFocus);
    widget->installEventFilter(new WheelGuard(widget));
}

void setMessage(QLabel* label, const QString& message) {
    label->setText(message);
    label->setHidden(message.isEmpty());
}

ElidedLabel::ElidedLabel(const char* role) {
    setTextFormat(Qt::PlainText);
    setProperty("role", role);
}

void ElidedLabel::setLine(const QString& line) {
    setText(line.simplified());
    setToolTip(plainTip(line));
}

void ElidedLabel::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.drawText(contentsRect(), static_cast<int>(alignment()),
                     fontMetrics().elidedText(text(), Qt::ElideRight, contentsRect().width()));
}

} // namespace loupe
