#include "ui/common/appearance.h"

#include <QApplication>
#include <QFile>
#include <QLabel>
#include <QPainter>
#include <QProxyStyle>
#include <QSettings>

#include "ui/common/theme.h"

// The macro has to stand outside any namespace.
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

void applyColours(const theme::Colours& colours) {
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
    applyColours(prefersLightTheme() ? theme::light : theme::dark);
}

bool prefersLightTheme() {
    return QSettings().value("theme") == "light";
}

void chooseTheme(bool light) {
    QSettings().setValue("theme", light ? "light" : "dark");
    applyColours(light ? theme::light : theme::dark);
}

} // namespace loupe
