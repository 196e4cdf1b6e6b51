#include <QComboBox>

#include "engine/edit/edits.h"
#include "engine/edit/filter_presets.h"
#include "engine/edit/known_tensors.h"
#include "engine/edit/starters.h"
#include "engine/tensor/statistics.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/forms/filter_grid.h"
#include "ui/forms/step_rows.h"
#include "ui/forms/typed_value.h"

namespace loupe {
namespace {

/// An entry of a port's list says what the port reads.
struct PortEntry {
    enum class Kind { Nothing, Typed, Preset, Tensor };
    Kind kind = Kind::Nothing;
    /// This names the preset or the tensor.
    std::string name;

    bool operator==(const PortEntry&) const = default;
};

class PortRow : public FormRow {
public:
    PortRow(Document& document, const Port& port)
        : FormRow(document, port.name.size() > 3 ? capitalised(qt(port.name)) : qt(port.name), qt(port.help)),
          port_(port),
          sources_(makeComboBox("port." + qt(port.name))),
          value_(new ValueField(document, "value." + qt(port.name))) {
        addEditor(sources_);
        addEditor(value_);
        if (port.role == PortRole::Filter) addEditor(grid_ = new FilterGrid(document, port.name));
        sources_->setPlaceholderText("Choose…");
        connect(sources_, &QComboBox::activated, this,
                [this] { choose(sources_->currentData().value<PortEntry>()); });
        connect(value_, &ValueField::entered, this, &PortRow::enter);
    }

    void refresh() override {
        listSources();
        const Source* typed = literal();
        const auto preset = presetInUse();
        PortEntry entry = wire() ? PortEntry{Kind::Tensor, wire()->text()} : PortEntry{};
        if (preset) {
            entry = {Kind::Preset, preset->name};
            value_->setSlider(Range{1, 31}, true);
            value_->showValue(QString::number(preset->size));
            value_->setToolTip("The filter's size, in taps");
        } else if (typed) {
            entry = {Kind::Typed};
            const Tensor& tensor = *typed->literal;
            value_->setSlider(tensor.rank() == 0 ? rangeOfPartner() : std::nullopt, !isFloat(tensor.dtype()));
            value_->showValue(typedValueText(tensor));
            value_->setToolTip(plainTip(qt(specText(tensor.spec())) +
                                        "\nA number or an array, after a dtype if you like: int32 [64, 64]"));
        }
        sources_->setCurrentIndex(sources_->findData(QVariant::fromValue(entry)));
        value_->setVisible(preset || typed);
        if (grid_) grid_->refresh();
    }

private:
    using Kind = PortEntry::Kind;

    void addEntry(const QString& label, const PortEntry& entry) {
        sources_->addItem(label, QVariant::fromValue(entry));
    }
    const Reference* wire() const {
        const auto& wires = document_.selectedStep()->inputs;
        const auto found = wires.find(port_.name);
        return found == wires.end() ? nullptr : &found->second;
    }

    /// Returns the typed value that this row edits in place. One that has a card of its own is edited there.
    const Source* literal() const {
        const Input* input = wire() ? document_.experiment().findInput(wire()->name) : nullptr;
        if (!input || !input->source.literal || !isTypeable(*input->source.literal)) return nullptr;
        const bool madeHere = input->name.starts_with(document_.selected() + '_' + port_.name);
        return madeHere || !hasCard(document_.experiment(), *input) ? &input->source : nullptr;
    }

    std::optional<PresetInUse> presetInUse() const {
        const Input* input = wire() ? document_.experiment().findInput(wire()->name) : nullptr;
        return input && port_.role == PortRole::Filter ? presetOf(input->source) : std::nullopt;
    }

    /// Returns the tensor that this port's value will meet.
    const Tensor* partner() const {
        const auto source = mainSource(*document_.selectedStep());
        if (!source || (wire() && *source == *wire())) return nullptr;
        return knownTensor(document_.experiment(), *source, document_.runner().known());
    }

    std::optional<Range> rangeOfPartner() const {
        if (!partner() || partner()->dtype() == DType::Bool) return std::nullopt;
        const Statistics statistics = sampledStatistics(*partner());
        return Range{std::min(statistics.lowest, 0.0), statistics.highest};
    }

    void listSources() {
        const Experiment& experiment = document_.experiment();
        QStringList mains;
        QStringList extras;
        for (const Input& input : experiment.inputs) {
            const QString name = qt(input.name);
            const LoadedFile* file = document_.runner().known().fileOf(input.name);
            if (file && file->kind == FileKind::Boxes) {
                mains << name + ".boxes" << name + ".scores" << name + ".classes";
                continue;
            }
            const bool editedHere =
                literal() == &input.source || (presetInUse() && wire()->name == input.name);
            if (!editedHere) (hasCard(experiment, input) ? mains : extras) << name;
        }
        for (const Step& step : experiment.steps) {
            if (step.name == document_.selected()) break;
            mains << qt(step.name);
            for (const ExtraOutput& extra : signatureOf(step).extraOutputs)
                extras << qt(step.name + '.' + extra.name);
        }
        if (wire() && !literal() && !presetInUse() && !(mains + extras).contains(qt(wire()->text())))
            mains << qt(wire()->text());
        if (sources_->count() > 0 && listed_ == mains + extras) return;

        listed_ = mains + extras;
        sources_->clear();
        if (port_.optional) addEntry("None", {});
        if (port_.role == PortRole::Filter) {
            for (const FilterPreset& preset : filterPresets())
                addEntry(qt(preset.label), {Kind::Preset, std::string(preset.name)});
        }
        addEntry("Typed value", {Kind::Typed});
        for (const QStringList& group : {mains, extras}) {
            if (!group.isEmpty()) sources_->insertSeparator(sources_->count());
            for (const QString& reference : group)
                addEntry(reference, {Kind::Tensor, reference.toStdString()});
        }
    }

    /// Wiring is never refused for a mismatch, since two ports can only be changed one after the other.
    void rewireBy(const std::function<void(Experiment&, const std::string& step)>& change) {
        report(document_.edit("Change " + qt(port_.name), change));
    }

    void choose(const PortEntry& entry) {
        if (entry.kind == Kind::Preset) return setPreset(entry.name, presetInUse() ? presetInUse()->size : 5);
        if (entry.kind == Kind::Typed) {
            const Tensor* now =
                wire() ? knownTensor(document_.experiment(), *wire(), document_.runner().known()) : nullptr;
            const DType dtype = partner() && isReal(partner()->dtype()) ? partner()->dtype() : DType::Float32;
            return setLiteral(now && isTypeable(*now) ? *now : Tensor::scalar(dtype, 0));
        }
        rewireBy([&](Experiment& experiment, const std::string& step) {
            rewire(experiment, step, port_.name,
                   entry.kind == Kind::Nothing ? std::nullopt : std::optional(Reference::parse(entry.name)));
        });
    }

    void enter(const QString& text) {
        if (const auto preset = presetInUse()) {
            bool whole = false;
            const int size = text.toInt(&whole);
            return whole ? setPreset(preset->name, size) : report("a filter's size is a whole number");
        }
        if (!literal()) return;
        try {
            const bool followsPartner =
                partner() && partner()->dtype() != DType::Bool && port_.role != PortRole::Scores;
            setLiteral(parseTypedValue(text, followsPartner && text.startsWith('[')
                                                 ? partner()->dtype()
                                                 : literal()->literal->dtype()));
        } catch (const Error& error) {
            report(qt(error.what()));
        }
    }

    void setLiteral(const Tensor& tensor) {
        rewireBy([&](Experiment& experiment, const std::string& step) {
            wireLiteral(experiment, step, port_.name, {.literal = tensor});
        });
    }

    void setPreset(const std::string& preset, Index size) {
        report(document_.editStep("Change " + qt(port_.name), [&](Experiment& experiment, Step&) {
            usePreset(experiment, document_.selected(), port_.name, preset, size, document_.runner().known());
        }));
    }

    const Port port_;
    QComboBox* sources_;
    ValueField* value_;
    FilterGrid* grid_ = nullptr;
    QStringList listed_;
};

} // namespace

FormRow* makePortRow(Document& document, const Port& port) {
    return new PortRow(document, port);
}

} // namespace loupe
