#pragma once

#include <QLabel>

class QComboBox;
class QPushButton;
class QTabBar;

// Stock widgets, set up the way that this window wants them. A role is a style in resources/theme.qss.
namespace loupe {

/// Dresses the whole application.
void applyTheme();

/// Shows its text as it is, never as markup.
QLabel* makeLabel(const QString& text = {}, const char* role = "");
/// The same, wrapped to whatever width it gets, and selectable.
QLabel* makeParagraph(const QString& text = {}, const char* role = "");
QLabel* makeHeading(const QString& text = {});
QPushButton* makeButton(const QString& text, const QString& name, const char* role = "");
QTabBar* makeTabs(const QStringList& titles, const QString& name);
/// Takes the width that it is given, however long its entries.
QComboBox* makeComboBox(const QString& name);

/// So that scrolling a form past it changes no value.
void ignoreWheel(QWidget* widget);
/// Hides the label while there is nothing to say.
void setMessage(QLabel* label, const QString& message);

/// One line that is cut short to fit, with the whole in its tooltip.
class ElidedLabel : public QLabel {
public:
    explicit ElidedLabel(const char* role = "");
    void setLine(const QString& line);
    QSize minimumSizeHint() const override { return {0, QLabel::minimumSizeHint().height()}; }

protected:
    void paintEvent(QPaintEvent*) override;
};

} // namespace loupe
