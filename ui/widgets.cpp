#include "ui/widgets.h"

#include <QApplication>
#include <QBoxLayout>
#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFile>
#include <QLineEdit>
#include <QPainter>
#include <QProxyStyle>
#include <QPushButton>
#include <QScrollArea>
#include <QSettings>
#include <QTabBar>

#include "ui/render/theme.h"
#include "ui/text.h"

// Outside any namespace, as the macro requires.
static void loadResources() {
    Q_INIT_RESOURCE(resources);
}

namespace loupe {
namespace {

class Style : public QProxyStyle {
public:
    Style() : QProxyStyle("fusion") {}

    int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                  QStyleHintReturn* extra) const override {
        if (hint == SH_Slider_AbsoluteSetButtons) return Qt::LeftButton;
        if (hint == SH_DialogButtonBox_ButtonsHaveIcons || hint == SH_UnderlineShortcut) return 0;
        return QProxyStyle::styleHint(hint, option, widget, extra);
    }

    /// The stock style would lighten a disabled icon, which on a dark panel looks enabled.
    QPixmap generatedIconPixmap(QIcon::Mode mode, const QPixmap& pixmap, const QStyleOption*) const override {
        if (mode != QIcon::Disabled) return pixmap;
        QPixmap faint = pixmap;
        QPainter painter(&faint);
        painter.setCompositionMode(QPainter::CompositionMode_DestinationIn);
        painter.fillRect(faint.rect(), theme::faded(Qt::black, 0.3));
        return faint;
    }
};

class WheelGuard : public QObject {
public:
    using QObject::QObject;

    bool eventFilter(QObject*, QEvent* event) override {
        if (event->type() != QEvent::Wheel) return false;
        event->ignore();
        return true;
    }
};

class HuggingArea : public QScrollArea {
protected:
    bool eventFilter(QObject* watched, QEvent* event) override {
        if (watched == widget() &&
            (event->type() == QEvent::LayoutRequest || event->type() == QEvent::Resize)) {
            const int needed = widget()->hasHeightForWidth() ? widget()->heightForWidth(width())
                                                             : widget()->sizeHint().height();
            setMaximumHeight(std::max(needed, 90) + 2);
        }
        return QScrollArea::eventFilter(watched, event);
    }
};

void dressIn(const theme::Colours& colours) {
    theme::setForWindow(colours);
    QPalette palette(colours.text, colours.raised, colours.line, colours.well, colours.line, colours.text,
                     Qt::white, colours.canvas, colours.panel);
    palette.setColor(QPalette::AlternateBase, colours.panel);
    palette.setColor(QPalette::Highlight, QColor(0x35, 0x74, 0xe0));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::Link, colours.link);
    palette.setColor(QPalette::PlaceholderText, colours.muted);
    QApplication::setPalette(palette);

    QFile file(":/theme.qss");
    file.open(QFile::ReadOnly);
    QString sheet = QString::fromUtf8(file.readAll());
    const std::pair<const char*, QColor> named[]{
        {"@canvas", colours.canvas},
        {"@panel", colours.panel},
        {"@raised", colours.raised},
        {"@line", colours.line},
        {"@selection", colours.selection},
        {"@text", colours.text},
        {"@muted", colours.muted},
        {"@accent", colours.accent},
        {"@link", colours.link},
        {"@good", colours.good},
        {"@warning", colours.warning},
        {"@error", colours.error},
        {"@knob", &colours == &theme::dark ? colours.text : colours.accent},
        {"@alarm", theme::faded(colours.error, 0.14)}};
    for (const auto& [name, colour] : named) sheet.replace(name, colour.name(QColor::HexArgb));
    qApp->setStyleSheet(sheet);
    // Rich text holds on to the colour of its links.
    for (QWidget* widget : QApplication::allWidgets()) {
        auto* label = qobject_cast<QLabel*>(widget);
        if (!label || label->textFormat() != Qt::RichText) continue;
        const QString text = label->text();
        label->clear();
        label->setText(text);
    }
}

} // namespace

void applyTheme() {
    loadResources();
    QApplication::setStyle(new Style);
    QApplication::setFont(theme::sans());
    QApplication::setWindowIcon(QIcon(":/icons/tensorloupe.svg"));
    dressIn(prefersLightTheme() ? theme::light : theme::dark);
}

bool prefersLightTheme() {
    return QSettings().value("theme") == "light";
}

void chooseTheme(bool light) {
    QSettings().setValue("theme", light ? "light" : "dark");
    dressIn(light ? theme::light : theme::dark);
}

void askForLine(QWidget* parent, const QString& title, const QString& prompt, const QString& initial,
                const std::function<QString(const QString&)>& take) {
    auto* dialog = new QDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(title);
    dialog->setMinimumWidth(380);
    auto* line = new QLineEdit(initial);
    line->setObjectName("answer");
    line->setAccessibleName(prompt);
    // Of a setting, the value is what is most likely to change.
    const auto value = static_cast<int>(initial.indexOf('=') + 1);
    line->setSelection(value, static_cast<int>(initial.size()) - value);
    QLabel* refusal = makeParagraph({}, "error");
    refusal->setObjectName("refusal");
    refusal->hide();
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    auto* column = new QVBoxLayout(dialog);
    for (QWidget* each : std::initializer_list<QWidget*>{makeParagraph(prompt), line, refusal, buttons})
        column->addWidget(each);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, [=] {
        setMessage(refusal, capitalised(take(line->text().trimmed())));
        if (refusal->isHidden()) dialog->accept();
    });
    dialog->open();
}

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

QWidget* makeScrolled(QWidget* contents, bool hugs) {
    auto* holder = new QWidget;
    holder->setObjectName("scrolled");
    auto* column = new QVBoxLayout(holder);
    column->setContentsMargins(12, 12, 12, 12);
    column->addWidget(contents);
    QScrollArea* area = hugs ? new HuggingArea : new QScrollArea;
    area->setWidget(holder);
    area->setWidgetResizable(true);
    area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    area->setMinimumWidth(290);
    area->setFocusPolicy(Qt::NoFocus);
    return area;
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
