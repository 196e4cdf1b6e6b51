#pragma once

#include "ui/forms/form_parts.h"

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
    /// The rows are built again when any of this changes.
    struct Subject {
        std::string name;
        const Op* op = nullptr;
        bool isInput = false;
        bool isTyped = false;

        bool operator==(const Subject&) const = default;
    };
    void refresh();
    void rebuild();
    void followPorts(const Step& step);
    void showMessages();
    void addStepRows(QBoxLayout& column, const Step& step);
    void addInputRows(QBoxLayout& column, const Input& input);
    void addRow(QBoxLayout& column, FormRow* row);

    Document& document_;
    QLabel* heading_;
    QLabel* error_;
    QLabel* note_;
    QLabel* runtime_;
    QWidget* body_ = nullptr;
    std::vector<FormRow*> rows_;
    std::optional<Subject> builtFor_;
    /// A step's ports may come and go with its attributes, while the rows of those stay under the mouse.
    QBoxLayout* portColumn_ = nullptr;
    Words portNames_;
    std::vector<FormRow*> portRows_;
};

} // namespace loupe
