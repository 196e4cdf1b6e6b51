#pragma once

#include <QLabel>

class QComboBox;
class QLayout;
class QPushButton;
class QTabBar;

// These functions set up stock widgets for this window. A role names a style in resources/theme.qss.
namespace loupe {

/// Shows its text as it is, never as markup.
QLabel* makeLabel(const QString& text = {}, const char* role = "");
/// Returns a plain label that wraps to whatever width it gets, and can be selected.
QLabel* makeParagraph(const QString& text = {}, const char* role = "");
/// Takes markup, so whoever fills it escapes the users' text.
QLabel* makeRichParagraph(const QString& name, const char* role = "");
QString linkTo(const QString& address, const QString& text);
QLabel* makeHeading(const QString& text = {});
QPushButton* makeButton(const QString& text, const QString& name, const char* role = "");
QPushButton* makeToggle(const QString& text, const QString& name, const QString& help);
QTabBar* makeTabs(const QStringList& titles, const QString& name);
/// Takes the width that it is given, however long its entries.
QComboBox* makeComboBox(const QString& name);

/// Scrolls up and down only.
QWidget* makeScrolled(QWidget* contents);
/// Scrolls up and down, and takes no more height than its contents need.
QWidget* makeFittedScrolled(QWidget* contents);

/// The widgets are deleted later, since one of them may have asked for this.
void clearLayout(QLayout& layout);
/// Keeps the widget's value from changing when a form is scrolled past it.
void ignoreWheel(QWidget* widget);
/// Hides the label while there is nothing to say.
void setMessage(QLabel* label, const QString& message);

/// Shows one line that is cut short to fit, with the whole in its tooltip.
class ElidedLabel : public QLabel {
public:
    explicit ElidedLabel(const char* role = "");
    void setLine(const QString& line);
    QSize minimumSizeHint() const override { return {0, QLabel::minimumSizeHint().height()}; }

protected:
    void paintEvent(QPaintEvent*) override;
};

} // namespace loupe
