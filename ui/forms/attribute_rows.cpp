#include <fmt/format.h>

#include <QCheckBox>
#include <QComboBox>

#include "engine/io/json.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/forms/step_rows.h"

namespace loupe {
namespace {

QString labelOf(const Choice& choice) {
    if (!choice.label.empty() || dtypeNamed(choice.word))
        return qt(choice.label.empty() ? choice.word : choice.label);
    return capitalised(qt(choice.word).replace('_', ' '));
}

class AttributeRow : public FormRow {
public:
    AttributeRow(Document& document, const Attribute& attribute)
        : FormRow(document, qt(attribute.label), qt(attribute.name + ": " + attribute.help)),
          attribute_(attribute) {
        const QString name = qt(attribute.name);
        if (attribute.type == AttributeType::Flag) {
            addEditor(check_ = new QCheckBox);
            check_->setObjectName(name);
            connect(check_, &QCheckBox::clicked, this,
                    [this](bool on) { set(QString(on ? "true" : "false")); });
            return;
        }
        if (!attribute.choices.empty()) addChoices(name);
        if (attribute.type == AttributeType::Choice) return;
        addEditor(field_ = new ValueField(document, choices_ ? name + ".numbers" : name));
        field_->setSlider(attribute.slider, attribute.type != AttributeType::Number);
        field_->setPlaceholder(qt(attribute.whenUnset));
        connect(field_, &ValueField::entered, this, &AttributeRow::set);
    }

    void refresh() override {
        const std::optional<Setting> value = inForce();
        QString text = value ? qt(settingText(*value)) : QString();
        if (const auto* names = value ? std::get_if<Words>(&*value) : nullptr)
            text = qt(fmt::format("{}", fmt::join(*names, ", ")));
        // Its port's row stands for it while it is wired.
        if (attribute_.wirable) setHidden(document_.selectedStep()->inputs.contains(attribute_.name));
        if (check_) check_->setChecked(value == Setting(true));
        if (field_) field_->showValue(text);
        if (!choices_) return;
        const int listed = choices_->findData(text);
        choices_->setPlaceholderText(text.isEmpty() ? "Choose…" : text);
        choices_->setCurrentIndex(listed < 0 && field_ ? choices_->count() - 1 : listed);
        if (field_) field_->setVisible(choices_->currentIndex() == choices_->count() - 1);
    }

private:
    void addChoices(const QString& name) {
        addEditor(choices_ = makeComboBox(name));
        if (!attribute_.byDefault && !attribute_.required())
            choices_->addItem(capitalised(qt(attribute_.whenUnset)), "");
        for (const Choice& choice : attribute_.choices) choices_->addItem(labelOf(choice), qt(choice.word));
        if (attribute_.type != AttributeType::Choice) {
            choices_->addItem("Numbers", QString::number(std::max(attribute_.range.lowest, 0.0)));
        }
        connect(choices_, &QComboBox::activated, this, [this] { set(choices_->currentData().toString()); });
    }

    /// Op::resolve would throw for another attribute's fault, and this one must still show.
    std::optional<Setting> inForce() const {
        const Step& step = *document_.selectedStep();
        if (step.attrs.contains(attribute_.name)) return step.attrs.at(attribute_.name);
        const FrameworkRules* framework = opOf(step).findFramework(step.like);
        const Settings rules = framework ? framework->rulesFor(step.attrs) : Settings{};
        if (rules.contains(attribute_.name)) return rules.at(attribute_.name);
        return attribute_.byDefault;
    }

    /// An empty text goes back to the framework's value or the default.
    void set(QString text) {
        const bool takesList =
            attribute_.type == AttributeType::Integers || attribute_.type == AttributeType::Numbers;
        if (takesList && text.contains(',') && !text.startsWith('[')) text = '[' + text + ']';
        if (attribute_.type == AttributeType::Number && text.startsWith('.')) text.prepend('0');
        report(document_.editStep("Change " + qt(attribute_.label), [&](Experiment&, Step& step) {
            if (text.isEmpty()) {
                step.attrs.erase(attribute_.name);
            } else {
                step.attrs[attribute_.name] = attribute_.validated(typedSetting(text));
            }
        }));
    }

    Setting typedSetting(const QString& text) const {
        if (attribute_.type != AttributeType::Names) return parseSetting(text.toStdString());
        Words names;
        for (const QString& name : text.split(',', Qt::SkipEmptyParts))
            names.push_back(name.trimmed().toStdString());
        return names;
    }

    const Attribute& attribute_;
    QCheckBox* check_ = nullptr;
    QComboBox* choices_ = nullptr;
    ValueField* field_ = nullptr;
};

/// Chooses one of a step's own words.
class WordRow : public FormRow {
public:
    WordRow(Document& document, const QString& name, const QString& label, const QString& help,
            std::string Step::*word, const std::vector<Choice>& choices)
        : FormRow(document, label, help), word_(word), box_(makeComboBox(name)) {
        addEditor(box_);
        for (const Choice& choice : choices) box_->addItem(qt(choice.label), qt(choice.word));
        connect(box_, &QComboBox::activated, this, [this, label] {
            report(document_.editStep("Change " + label, [this](Experiment&, Step& step) {
                step.*word_ = box_->currentData().toString().toStdString();
            }));
        });
    }

    void refresh() override { box_->setCurrentIndex(box_->findData(qt(document_.selectedStep()->*word_))); }

private:
    std::string Step::*word_;
    QComboBox* box_;
};

} // namespace

FormRow* makeAttributeRow(Document& document, const Attribute& attribute) {
    return new AttributeRow(document, attribute);
}

FormRow* makeFrameworkRow(Document& document, const Op& op) {
    std::vector<Choice> choices{{"", "Default"}};
    for (const FrameworkRules& framework : op.frameworks)
        choices.push_back({framework.framework, frameworkTitle(framework.framework)});
    return new WordRow(document, "like", "Behave like",
                       "Follows a framework's rules, except for those that you set.", &Step::like, choices);
}

FormRow* makeBackendRow(Document& document) {
    return new WordRow(
        document, "pin", "Run this on", "Pins this step to a backend.", &Step::backend,
        {{"", "Same as the rest"}, {"cpu", "CPU"}, {"opencl", "OpenCL"}, {"reference", "Reference"}});
}

} // namespace loupe
