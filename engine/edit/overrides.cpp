#include "engine/edit/overrides.h"

#include "engine/edit/arrangement.h"
#include "engine/edit/edits.h"
#include "engine/edit/filter_presets.h"
#include "engine/io/json.h"
#include "engine/io/text/cells.h"
#include "engine/op_api/op.h"
#include "kernels/error.h"

namespace loupe {
namespace {

void assign(Settings& settings, const std::string& key, const std::optional<Setting>& value) {
    if (value) {
        settings[key] = *value;
    } else {
        settings.erase(key);
    }
}

/// Reads text such as "disk:5".
Source presetNamed(std::string_view text, DType former) {
    const std::size_t colon = text.find(':');
    const auto size = colon == text.npos ? std::nullopt : integerIn(text.substr(colon + 1));
    if (!size) fail("a preset is a shape and a size, such as disk:5, got \"{}\"", text);
    return presetFilter(text.substr(0, colon), *size, isFloat(former) ? former : DType::Float32);
}

void assignToStep(Step& step, const std::string& key, const std::optional<Setting>& value) {
    if (key == "like" || key == "backend") {
        (key == "like" ? step.like : step.backend) = value ? settingText(*value) : "";
        return;
    }
    const Op& op = opOf(step);
    if (value && step.inputs.contains(key) && !op.findAttribute(key)) {
        step.inputs[key] = Reference::parse(settingText(*value));
        return;
    }
    Words keys = namesOf(op.attributes);
    keys.insert(keys.end(), {"like", "backend", "bypassed"});
    if (!op.findAttribute(key)) throw Error(unknownWord("attribute", key, keys));
    assign(step.attrs, key, value);
}

} // namespace

std::pair<std::string, std::string> splitAssignment(std::string_view text, std::string_view form) {
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos || equals == 0) fail("expected {}, got \"{}\"", form, text);
    return {std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

void applySettingUnchecked(Experiment& changed, std::string_view target, std::string_view value) {
    const auto [name, key] = Reference::parse(target);
    if (key.empty()) fail("expected STEP.ATTRIBUTE or INPUT.OPTION, got \"{}\"", target);
    const auto setting = value.empty() || value == "null" ? std::nullopt : std::optional(parseSetting(value));

    if (key == "bypassed" && changed.findStep(name)) {
        if (setting && !std::holds_alternative<bool>(*setting))
            fail("bypassed must be true or false, got \"{}\"", value);
        setBypassed(changed, name, setting == Setting(true));
    } else if (Step* step = changed.findStep(name)) {
        assignToStep(*step, key, setting);
    } else if (Input* input = changed.findInput(name)) {
        if (!input->source.literal) {
            assign(input->source.options, key, setting);
        } else if (key == "value" && input->source.literal->size() == 1 &&
                   isReal(input->source.literal->dtype())) {
            const std::optional<double> number = setting ? numberIn(*setting) : std::nullopt;
            if (!number) fail("value must be a number, got \"{}\"", value);
            input->source.literal = Tensor::scalar(input->source.literal->dtype(), *number)
                                        .reshaped(input->source.literal->shape());
        } else if (key == "preset") {
            replaceInput(changed, name,
                         presetNamed(setting ? settingText(*setting) : "", input->source.literal->dtype()));
        } else {
            fail("input \"{}\" is written out in the experiment, so it has no options", name);
        }
    } else {
        throw Error(unknownWord("name", name, changed.names()));
    }
}

void applySetting(Experiment& experiment, std::string_view target, std::string_view value) {
    Experiment changed = experiment;
    applySettingUnchecked(changed, target, value);
    validate(changed);
    experiment = std::move(changed);
}

void replaceInputFile(Experiment& experiment, std::string_view name, const std::filesystem::path& file) {
    Input* input = experiment.findInput(name);
    if (!input) throw Error(unknownWord("input", name, namesOf(experiment.inputs)));
    if (file.empty()) fail("the file's name is empty");
    replaceInput(experiment, input->name,
                 {.file = std::filesystem::absolute(file),
                  .options = input->source.literal ? Settings{} : input->source.options});
}

} // namespace loupe
