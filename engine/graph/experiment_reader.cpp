#include <nlohmann/json.hpp>

#include "engine/graph/experiment_file.h"
#include "engine/graph/window_keys.h"
#include "engine/io/literal.h"
#include "engine/io/load.h"
#include "engine/io/paths.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

const Json& objectIn(const Json& value) {
    if (!value.is_object()) fail("expected an object in braces, got {}", value.type_name());
    return value;
}

/// Returns null for a member that is left out.
const Json& memberOf(const Json& object, const char* key) {
    static const Json absent;
    return object.contains(key) ? object[key] : absent;
}

/// Calls `read(key, value)` for each member of an object that may be left out.
template <class Read>
void forMembers(const Json& object, const char* key, Read read) {
    const Json& members = memberOf(object, key);
    if (members.is_null()) return;
    within(key, [&] { objectIn(members); });
    for (const auto& member : members.items()) read(member.key(), member.value());
}

std::string textOf(const Json& object, const char* key, bool required = false) {
    const Json& value = memberOf(object, key);
    if (value.is_null() && required) fail("\"{}\" is missing", key);
    if (!value.is_null() && !value.is_string()) fail("\"{}\" must be text, got {}", key, jsonExcerpt(value));
    return value.is_null() ? std::string() : value.get<std::string>();
}

/// Returns the members that are not in `known`. One that looks like a slip for an absent known key is an
/// error.
Json otherKeysOf(const Json& object, const Words& known) {
    Json others = Json::object();
    for (const auto& member : object.items()) {
        if (std::ranges::count(known, member.key()) > 0) continue;
        if (const auto meant = likelyMeant(member.key(), known); meant && !object.contains(*meant)) {
            throw Error(unknownWord("key", member.key(), known));
        }
        others[member.key()] = member.value();
    }
    return others;
}

Source sourceIn(const Json& value, const fs::path& folder, Words known = {}) {
    Source source;
    const Json& object = objectIn(value);
    if (object.contains("file")) {
        const std::string file = textOf(object, "file", true);
        if (file.empty() || file.find('\0') != std::string::npos)
            fail("\"file\" must be a path, got {}", jsonString(file));
        if (object.contains("values")) fail("give \"file\" or \"values\", not both");
        source.file = tidyPath(folder / file);
        known.emplace_back("file");
        for (const std::string& option : fileOptionNames()) {
            known.push_back(option);
            const Json& given = memberOf(object, option.c_str());
            if (!given.is_null())
                source.options[option] = within(option, [&] { return settingFromJson(given); });
        }
        readWindowKeys(otherKeysOf(object, known), source);
        return source;
    }
    known.insert(known.end(), {"file", "dtype", "shape", "values"});
    if (memberOf(object, "format") == "boxes") source.options[known.emplace_back("format")] = "boxes";
    if (!source.options.empty() && memberOf(object, "box_format") == "cxcywha")
        source.options[known.emplace_back("box_format")] = "cxcywha";
    readWindowKeys(otherKeysOf(object, known), source);
    if (!object.contains("dtype") && !object.contains("values"))
        fail("expected \"file\", or \"dtype\", \"shape\" and \"values\"");
    source.literal = tensorFromJson(object);
    return source;
}

Step stepIn(const Json& value) {
    const Json& object = objectIn(value);
    Step step;
    readWindowKeys(otherKeysOf(object, {"name", "op", "inputs", "attrs", "like", "backend"}), step);
    if (step.annotations.contains("attributes")) fail("unknown key \"attributes\"; did you mean \"attrs\"?");
    step.name = textOf(object, "name", true);
    step.op = textOf(object, "op", true);
    step.like = textOf(object, "like");
    step.backend = textOf(object, "backend");
    forMembers(object, "inputs", [&](const std::string& port, const Json& reference) {
        if (!reference.is_string())
            fail("input {} must name an input or a step, got {}", port, jsonExcerpt(reference));
        step.inputs[port] = Reference::parse(reference.get<std::string>());
    });
    forMembers(object, "attrs", [&](const std::string& name, const Json& given) {
        if (!given.is_null()) step.attrs[name] = within(name, [&] { return settingFromJson(given); });
    });
    return step;
}

double toleranceOf(const Json& object, const char* key) {
    const Json& value = memberOf(object, key);
    if (value.is_null()) return 0;
    if (!value.is_number() || value < 0)
        fail("{} must be a number from 0 up, got {}", key, jsonExcerpt(value));
    return value.get<double>();
}

void checkVersion(const Json& root) {
    const Json& version = memberOf(root, "version");
    if (version.is_null())
        fail("\"version\" is missing; an experiment starts with \"version\": {}", experimentVersion);
    if (!version.is_number() || version < 1)
        fail("\"version\" must be a number from 1 up, got {}", jsonExcerpt(version));
    if (version > experimentVersion) {
        fail(
            "this file has version {}, and this TensorLoupe reads up to version {}; open it with a newer "
            "release",
            jsonText(version), experimentVersion);
    }
}

} // namespace

Experiment parseExperiment(std::string_view text, const fs::path& folder) {
    const Json root = parseJson(text);
    checkVersion(objectIn(root));

    Experiment experiment;
    readWindowKeys(otherKeysOf(root, {"version", "title", "inputs", "steps", "expect"}), experiment, folder);
    experiment.title = textOf(root, "title");
    forMembers(root, "inputs", [&](const std::string& name, const Json& value) {
        experiment.inputs.push_back(
            {name, within(fmt::format("input \"{}\"", name), [&] { return sourceIn(value, folder); })});
    });

    const Json& steps = memberOf(root, "steps");
    if (!steps.is_null() && !steps.is_array()) fail("\"steps\" must be a list, got {}", steps.type_name());
    for (const Json& value : steps) {
        const Json& name = value.is_object() ? memberOf(value, "name") : value;
        const std::string place =
            "step " + (name.is_string() ? jsonText(name) : std::to_string(experiment.steps.size() + 1));
        experiment.steps.push_back(within(place, [&] { return stepIn(value); }));
    }

    forMembers(root, "expect", [&](const std::string& reference, const Json& value) {
        within(fmt::format("expect \"{}\"", reference), [&] {
            experiment.expectations.push_back({Reference::parse(reference),
                                               sourceIn(value, folder, {"atol", "rtol"}),
                                               toleranceOf(value, "atol"), toleranceOf(value, "rtol")});
        });
    });
    validate(experiment);
    return experiment;
}

} // namespace loupe
