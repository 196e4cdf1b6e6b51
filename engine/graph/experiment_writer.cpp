#include <fmt/format.h>

#include <algorithm>

#include "engine/graph/experiment_file.h"
#include "engine/graph/named_files.h"
#include "engine/graph/window_keys.h"
#include "engine/io/literal.h"
#include "engine/io/load.h"
#include "engine/io/unpacked_folders.h"
#include "engine/io/write_file.h"
#include "kernels/error.h"

// Each input, step and expectation takes one line, so that a change shows as one line of a diff.
namespace loupe {
namespace {

namespace fs = std::filesystem;

std::string member(std::string_view key, std::string_view json) {
    return fmt::format("{}: {}", jsonString(key), json);
}

std::string inBraces(const Words& members) {
    return fmt::format("{{{}}}", fmt::join(members, ", "));
}

std::string block(char open, const Words& lines, char close) {
    return lines.empty() ? std::string{open, close}
                         : fmt::format("{}\n  {}\n {}", open, fmt::join(lines, ",\n  "), close);
}

/// The reader takes a note such as "line" for a slip unless "like" is there too, so such a key is written as
/// null once it has no value. `members` must already hold those of `optional` that have one.
void addAnnotations(Words& members, const Annotations& annotations, const Words& optional) {
    for (const auto& [key, json] : annotations) {
        const std::optional<std::string> lookalike = likelyMeant(key, optional);
        const auto isLookalike = [&](const std::string& text) {
            return text.starts_with(member(*lookalike, ""));
        };
        if (lookalike && std::ranges::none_of(members, isLookalike))
            members.push_back(member(*lookalike, "null"));
        members.push_back(member(key, json));
    }
}

void addSettings(Words& members, const Settings& settings) {
    for (const auto& [key, value] : settings) members.push_back(member(key, settingJson(value)));
}

std::string pathJson(const fs::path& file, const fs::path& folder) {
    const std::string path = file.lexically_proximate(folder).generic_string();
    std::string json = jsonString(path);
    if (parseSetting(json) != Setting(path))
        fail("the name of {} is not valid UTF-8, so it cannot be saved; rename the file", path);
    return json;
}

Words sourceMembers(const Source& source, const fs::path& folder) {
    Words members;
    if (!source.literal) members.push_back(member("file", pathJson(source.file, folder)));
    addSettings(members, source.options);
    addAnnotations(members, windowKeysOf(source), source.literal ? Words{} : fileOptionNames());
    if (source.literal) members.push_back(literalMembers(*source.literal));
    return members;
}

std::string stepLine(const Step& step) {
    Words inputs;
    for (const auto& [port, reference] : step.inputs)
        inputs.push_back(member(port, jsonString(reference.text())));
    Words members{member("name", jsonString(step.name)), member("op", jsonString(step.op)),
                  member("inputs", inBraces(inputs))};

    Words attrs;
    addSettings(attrs, step.attrs);
    if (!attrs.empty()) members.push_back(member("attrs", inBraces(attrs)));
    if (!step.like.empty()) members.push_back(member("like", jsonString(step.like)));
    if (!step.backend.empty()) members.push_back(member("backend", jsonString(step.backend)));
    addAnnotations(members, windowKeysOf(step), {"attrs", "like", "backend"});
    return inBraces(members);
}

std::string expectationLine(const Expectation& expectation, const fs::path& folder) {
    Words members = sourceMembers(expectation.answer, folder);
    if (expectation.atol != 0) members.push_back(member("atol", settingJson(expectation.atol)));
    if (expectation.rtol != 0) members.push_back(member("rtol", settingJson(expectation.rtol)));
    return member(expectation.of.text(), inBraces(members));
}

} // namespace

std::string experimentText(const Experiment& experiment, const fs::path& folder) {
    Words inputs;
    Words steps;
    Words expectations;
    for (const Input& input : experiment.inputs)
        inputs.push_back(member(input.name, inBraces(sourceMembers(input.source, folder))));
    for (const Step& step : experiment.steps) steps.push_back(stepLine(step));
    for (const Expectation& expectation : experiment.expectations)
        expectations.push_back(expectationLine(expectation, folder));

    Words members{member("version", std::to_string(experimentVersion))};
    if (!experiment.title.empty()) members.push_back(member("title", jsonString(experiment.title)));
    addAnnotations(members, windowKeysOf(experiment, folder),
                   expectations.empty() ? Words{"title", "expect"} : Words{"title"});
    members.push_back(member("inputs", block('{', inputs, '}')));
    members.push_back(member("steps", block('[', steps, ']')));
    if (!expectations.empty()) members.push_back(member("expect", block('{', expectations, '}')));
    return fmt::format("{{\n {}\n}}\n", fmt::join(members, ",\n "));
}

fs::path experimentFolder(const fs::path& path) {
    std::error_code error;
    const fs::path resolved = fs::weakly_canonical(fs::absolute(path), error);
    return (error ? fs::absolute(path) : resolved).parent_path();
}

void saveExperiment(const Experiment& experiment, const fs::path& path) {
    writeFileAtomically(path, {experimentText(experiment, experimentFolder(path))});
    for (const GuardedFile& file : filesNamedBy(experiment)) keepIfUnpacked(file.path);
}

} // namespace loupe
