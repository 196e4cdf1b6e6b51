#include "ui/forms/parameter_form.h"

#include <QBoxLayout>
#include <QPushButton>

#include "engine/edit/arrangement.h"
#include "engine/edit/edits.h"
#include "engine/graph/steps.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/forms/step_rows.h"
#include "ui/forms/typed_value.h"
#include "ui/scene/op_panels.h"

namespace loupe {
namespace {

const Report* selectedReport(const Document& document) {
    const auto& reports = document.runner().known().reports;
    const auto found = reports.find(document.selected());
    return found == reports.end() ? nullptr : &found->second;
}

class NameRow : public FormRow {
public:
    explicit NameRow(Document& document)
        : FormRow(document, "Name", "What other steps call it."), field_(new ValueField(document, "name")) {
        addEditor(field_);
        connect(field_, &ValueField::entered, this,
                [this](const QString& text) { report(document_.renameSelected(text.toStdString())); });
    }

    void refresh() override { field_->showValue(qt(document_.selected())); }

private:
    ValueField* field_;
};

class LiteralRow : public FormRow {
public:
    explicit LiteralRow(Document& document)
        : FormRow(document, "Values", "A number or an array, after a dtype if you like: int32 [64, 64]"),
          field_(new ValueField(document, "values")) {
        addEditor(field_);
        connect(field_, &ValueField::entered, this, [this](const QString& text) {
            report(document_.edit("Change values", [&](Experiment& experiment, const std::string& selected) {
                replaceInput(experiment, selected, {.literal = parseTypedValue(text, tensor().dtype())});
            }));
        });
    }

    void refresh() override {
        setVisible(isTypeable(tensor()));
        if (isTypeable(tensor())) field_->showValue(typedValueText(tensor()));
    }

private:
    const Tensor& tensor() const { return *document_.selectedInput()->source.literal; }

    ValueField* field_;
};

/// Shows some words about the selected file, with a button to change what they describe.
class FileRow : public FormRow {
public:
    struct Wording {
        QString text;
        QString button;
    };

    FileRow(Document& document, const QString& label, const QString& name,
            Wording (*word)(const Source&, const Report*))
        : FormRow(document, label, {}), button(makeButton({}, name)), text_(makeParagraph()), word_(word) {
        text_->setObjectName(name + ".text");
        addEditor(text_);
        addEditor(button);
    }

    void refresh() override {
        const Wording wording = word_(document_.selectedInput()->source, selectedReport(document_));
        text_->setText(wording.text);
        text_->setToolTip(plainTip(qt(document_.selectedInput()->source.file.string())));
        button->setText(wording.button);
    }

    QPushButton* const button;

private:
    QLabel* text_;
    Wording (*word_)(const Source&, const Report*);
};

FileRow::Wording wordFile(const Source& source, const Report* report) {
    return {fileNameOf(source.file), report && !report->error.empty() ? "Locate…" : "Replace…"};
}

FileRow::Wording wordReading(const Source& source, const Report* report) {
    QStringList lines;
    if (report && report->file) {
        lines << qt(report->file->format);
        for (const std::string& note : report->file->notes) lines << qt(note);
    }
    if (const auto& fit = source.letterbox) {
        lines << QString("letterboxed: gain %1, padding %2, %3")
                     .arg(shortNumber(fit->gain), shortNumber(fit->padX), shortNumber(fit->padY));
    }
    return {lines.isEmpty() ? "Not read" : lines.join('\n'), "Change…"};
}

QBoxLayout* makeColumn(QWidget* parent) {
    auto* column = new QVBoxLayout(parent);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(7);
    return column;
}

} // namespace

ParameterForm::ParameterForm(Document& document)
    : document_(document),
      heading_(makeHeading()),
      error_(makeParagraph({}, "error")),
      note_(makeParagraph({}, "warning")),
      runtime_(makeParagraph({}, "muted")) {
    setObjectName("form");
    error_->setObjectName("stepError");
    note_->setObjectName("stepNote");
    QBoxLayout* column = makeColumn(this);
    for (QLabel* label : {heading_, error_, note_, runtime_}) column->addWidget(label);
    column->addStretch();
    connect(&document, &Document::viewChanged, this, &ParameterForm::refresh);
    connect(&document.runner(), &Runner::snapshotChanged, this, &ParameterForm::refresh);
}

void ParameterForm::refresh() {
    const Step* step = document_.selectedStep();
    const Input* input = document_.selectedInput();
    const Subject subject{document_.selected(), step ? &opOf(*step) : nullptr, input != nullptr,
                          input && input->source.literal};
    if (std::exchange(builtFor_, subject) != subject) rebuild();
    if (step) followPorts(*step);
    for (FormRow* row : rows_) row->refresh();
    showMessages();
}

void ParameterForm::followPorts(const Step& step) {
    std::vector<Port> ports = signatureOf(step).ports;
    std::erase_if(ports, [&](const Port& port) {
        return port.role == PortRole::AttributeValue && !step.inputs.contains(port.name);
    });
    if (namesOf(ports) == portNames_) return;
    portNames_ = namesOf(ports);
    for (FormRow* row : std::exchange(portRows_, {})) {
        row->disconnectEditors();
        std::erase(rows_, row);
    }
    clearLayout(*portColumn_);
    for (const Port& port : ports) addRow(*portColumn_, portRows_.emplace_back(makePortRow(document_, port)));
}

void ParameterForm::showMessages() {
    const Report* report = selectedReport(document_);
    QString error = report ? qt(report->error) : QString();
    QStringList notes;
    const bool namesRuntime = hasRole(document_.selectedStep(), OpRole::RunsNetwork);
    if (report && !report->note.empty() && !namesRuntime) notes << qt(report->note);
    setMessage(runtime_, report && namesRuntime ? qt(report->note) : QString());
    if (const Step* step = document_.selectedStep(); step && isBypassed(*step))
        notes << "Bypassed: later steps read what this one reads, and not its result.";
    note_->setToolTip({});
    if (const auto noBoxes = document_.runner().noBoxes(); noBoxes.contains(document_.selected())) {
        notes << qt(noBoxes.at(document_.selected()));
        note_->setToolTip(plainTip(std::exchange(error, {})));
    }
    setMessage(error_, error);
    setMessage(note_, notes.join('\n'));
}

void ParameterForm::rebuild() {
    if (body_) {
        // A row may be the cause of this, and still be on the stack. It must not edit what is selected now.
        for (FormRow* row : rows_) row->disconnectEditors();
        body_->setParent(nullptr);
        body_->deleteLater();
    }
    rows_.clear();
    portRows_.clear();
    portNames_.clear();
    body_ = new QWidget;
    // Messages come and go during a drag, so they sit below the rows and move nothing.
    static_cast<QBoxLayout*>(layout())->insertWidget(1, body_);
    QBoxLayout& column = *makeColumn(body_);
    if (const Step* step = document_.selectedStep()) addStepRows(column, *step);
    if (const Input* input = document_.selectedInput()) addInputRows(column, *input);
}

void ParameterForm::addRow(QBoxLayout& column, FormRow* row) {
    column.addWidget(row);
    rows_.push_back(row);
}

void ParameterForm::addStepRows(QBoxLayout& column, const Step& step) {
    const Op& op = opOf(step);
    heading_->setText("Parameters · " + qt(op.name));
    heading_->setToolTip(plainTip(qt(op.summary)));
    auto* more = new QWidget;
    QBoxLayout& rare = *makeColumn(more);
    auto* ports = new QWidget;
    portColumn_ = makeColumn(ports);
    (panelsOf(op.name).foldsPorts ? rare : column).addWidget(ports);
    followPorts(step);
    if (!op.frameworks.empty()) addRow(column, makeFrameworkRow(document_, op));
    for (const Attribute& attribute : op.attributes)
        addRow(attribute.rare ? rare : column, makeAttributeRow(document_, attribute));
    addRow(rare, makeBackendRow(document_));
    addRow(rare, new NameRow(document_));
    column.addWidget(makeMoreButton(more));
    column.addWidget(more);
}

void ParameterForm::addInputRows(QBoxLayout& column, const Input& input) {
    heading_->setText("Input");
    heading_->setToolTip({});
    addRow(column, new NameRow(document_));
    if (input.source.literal) return addRow(column, new LiteralRow(document_));
    auto* file = new FileRow(document_, "File", "locate", wordFile);
    auto* reading = new FileRow(document_, "File holds", "fileHolds", wordReading);
    connect(file->button, &QPushButton::clicked, this, [this] { emit fileRequested(document_.selected()); });
    connect(reading->button, &QPushButton::clicked, this,
            [this] { emit readingRequested(document_.selected()); });
    addRow(column, file);
    addRow(column, reading);
}

} // namespace loupe
