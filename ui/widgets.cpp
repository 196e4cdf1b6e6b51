#include "ui/widgets.h"

#include <QApplication>
#include <QComboBox>
#include <QFile>
#include <QPainter>
#include <QProxyStyle>
#include <QPushButton>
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

} // namespace

void applyTheme() {
    loadResources();
    QApplication::setStyle(new Style);
    QApplication::setFont(theme::sans());
    QApplication::setWindowIcon(QIcon(":/icons/tensorloupe.svg"));

    QPalette palette(theme::text, theme::raised, theme::line, theme::well, theme::line, theme::text,
                     Qt::white, theme::canvas, theme::panel);
    palette.setColor(QPalette::AlternateBase, theme::panel);
    palette.setColor(QPalette::Highlight, theme::accent.darker(140));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::Link, theme::link);
    palette.setColor(QPalette::PlaceholderText, theme::muted);
    QApplication::setPalette(palette);

    QFile file(":/theme.qss");
    file.open(QFile::ReadOnly);
    QString sheet = QString::fromUtf8(file.readAll());
    const std::pair<const char*, QColor> colours[]{
        {"@canvas", theme::canvas},   {"@panel", theme::panel},         {"@raised", theme::raised},
        {"@line", theme::line},       {"@selection", theme::selection}, {"@text", theme::text},
        {"@muted", theme::muted},     {"@accent", theme::accent},       {"@link", theme::link},
        {"@warning", theme::warning}, {"@error", theme::error}};
    for (const auto& [name, colour] : colours) sheet.replace(name, colour.name());
    qApp->setStyleSheet(sheet);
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

QTabBar* makeTabs(const QStringList& titles, const QString& name) {
    auto* tabs = new QTabBar;
    tabs->setObjectName(name);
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
