#include "engine/graph/overrides.h"

#include "engine/io/json.h"
#include "engine/ops/op.h"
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

void assignToStep(Step& step, const std::string& key, const std::optional<Setting>& value) {
    if (key == "like" || key == "backend") {
        (key == "like" ? step.like : step.backend) = value ? settingText(*value) : "";
        return;
    }
    const Op& op = *findOp(step.op);
    Words keys = namesOf(op.attributes);
    keys.insert(keys.end(), {"like", "backend"});
    if (!op.findAttribute(key)) throw Error(unknownWord("attribute", key, keys));
    assign(step.attrs, key, value);
}

} // namespace

std::pair<std::string, std::string> splitAssignment(std::string_view text, std::string_view form) {
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos || equals == 0) fail("expected {}, got \"{}\"", form, text);
    return {std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

void applySetting(Experiment& experiment, std::string_view target, std::string_view value) {
    const auto [name, key] = Reference::parse(target);
    if (key.empty()) fail("expected STEP.ATTRIBUTE or INPUT.OPTION, got \"{}\"", target);
    const auto setting = value.empty() || value == "null" ? std::nullopt : std::optional(parseSetting(value));

    Experiment changed = experiment;
    if (Step* step = changed.findStep(name)) {
        assignToStep(*step, key, setting);
    } else if (Input* input = changed.findInput(name)) {
        if (input->source.literal)
            fail("input \"{}\" is written out in the experiment, so it has no options", name);
        assign(input->source.options, key, setting);
    } else {
        throw Error(unknownWord("name", name, experiment.names()));
    }
    validate(changed);
    experiment = std::move(changed);
}

void replaceInputFile(Experiment& experiment, std::string_view name, const std::filesystem::path& file) {
    Input* input = experiment.findInput(name);
    if (!input) throw Error(unknownWord("input", name, namesOf(experiment.inputs)));
    if (file.empty()) fail("the file's name is empty");
    input->source = {.file = std::filesystem::absolute(file),
                     .options = input->source.literal ? Settings{} : input->source.options};
}

} // namespace loupe
