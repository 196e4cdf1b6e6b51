#pragma once

#include "ui/panels/form_parts.h"

class QBoxLayout;

namespace loupe {

/// Edits the selected step or input.
class ParameterForm : public QWidget {
    Q_OBJECT

public:
    explicit ParameterForm(Document& document);

signals:
    /// The user wants to choose another file for an input, or another reading of the same one.
    void fileRequested(const std::string& input);
    void readingRequested(const std::string& input);

private:
    void refresh();
    void rebuild();
    void showMessages();
    void addStepRows(QBoxLayout& column, const Step& step);
    void addInputRows(QBoxLayout& column, const Input& input);
    void addRow(QBoxLayout& column, FormRow* row);

    Document& document_;
    QLabel* heading_;
    QLabel* error_;
    QLabel* note_;
    QWidget* body_ = nullptr;
    std::vector<FormRow*> rows_;
    /// What the rows were built for.
    std::string builtFor_;
};

} // namespace loupe
