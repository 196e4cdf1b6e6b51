#pragma once

#include <QWidget>

#include "engine/op_api/attribute.h"
#include "ui/document/document.h"

class QLabel;
class QLineEdit;
class QSlider;

namespace loupe {

/// A row holds a label, its editor, and room for why a value was refused. It lives as long as the selection
/// does, so a slider is never rebuilt under the mouse.
class FormRow : public QWidget {
public:
    FormRow(Document& document, const QString& label, const QString& help);

    /// Shows the document's value, leaving alone whatever the user is in the middle of.
    virtual void refresh() = 0;

    /// Stops the row from editing, for the time that is left until it is deleted.
    void disconnectEditors();

protected:
    void addEditor(QWidget* editor);
    /// Shows a refusal until the next edit, and puts the document's value back.
    void report(const Refusal& refusal);

    Document& document_;

private:
    QLabel* label_;
    QLabel* refusal_;
    std::vector<QWidget*> editors_;
};

/// Offers a line to type in, with a slider beside it when given a range. A drag is one step of undo.
class ValueField : public QWidget {
    Q_OBJECT

public:
    ValueField(Document& document, const QString& name);

    void setSlider(std::optional<Range> range, bool whole);
    void setPlaceholder(const QString& text);
    void showValue(const QString& text);
    bool isDragged() const;

signals:
    void entered(const QString& text);

private:
    QSlider* slider_;
    QLineEdit* line_;
    QString shown_;
    double step_ = 1;
};

/// Sits above the rare rows and folds them away.
QWidget* makeMoreButton(QWidget* folded);

} // namespace loupe
