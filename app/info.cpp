#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/run_options.h"
#include "app/verbs.h"
#include "engine/analysis/quoting.h"
#include "engine/io/json.h"
#include "engine/io/loader/load_file.h"
#include "engine/model/graph/node_translation.h"

namespace loupe {
namespace {

/// A long list would bury the message above it. JSON has them all.
constexpr std::size_t mostListed = 12;

std::string_view kindName(FileKind kind) {
    return kind == FileKind::Image ? "image" : kind == FileKind::Boxes ? "boxes" : "array";
}

bool readsAsText(const std::string& typed) {
    try {
        return parseSetting(typed) == Setting(typed);
    } catch (const Error&) {
        return false;
    }
}

/// Returns the option as it would be typed in a shell.
std::string optionArgument(const std::string& name, const Setting& value) {
    // Text that would read back as a number, such as the name of image "7", needs JSON's quotes.
    const std::string bare = settingText(value);
    const bool ambiguous = std::holds_alternative<std::string>(value) && !readsAsText(bare);
    return quotedForShell(name + '=' + (ambiguous ? jsonString(bare) : bare));
}

std::string readingsText(const std::vector<Reading>& readings) {
    std::string text;
    for (std::size_t i = 0; i < readings.size() && i < mostListed; ++i) {
        text += fmt::format("  {}\n   ", readings[i].label);
        for (const auto& [name, value] : readings[i].options)
            text += " --option " + optionArgument(name, value);
        text += '\n';
    }
    return readings.size() > mostListed ? text + fmt::format("  and {} more\n", readings.size() - mostListed)
                                        : text;
}

std::string readingsJson(const std::vector<Reading>& readings) {
    Words items;
    for (const Reading& reading : readings) {
        Words options;
        for (const auto& [name, value] : reading.options)
            options.push_back(jsonString(name) + ": " + settingJson(value));
        items.push_back(fmt::format(R"({{"label": {}, "options": {{{}}}}})", jsonString(reading.label),
                                    fmt::join(options, ", ")));
    }
    return fmt::format("[{}]", fmt::join(items, ", "));
}

void printJson(const std::string& path, const LoadedFile& file) {
    Words names;
    for (const auto& [number, name] : file.classNames)
        names.push_back(fmt::format(R"("{}": {})", number, jsonString(name)));
    const std::string boxMembers =
        fmt::format(R"( "scores": {}, "classes": {}, "class_names": {{{}}}, "normalised": {},)",
                    file.hasScores, file.hasClasses, fmt::join(names, ", "), file.normalised);
    printOut(
        R"({{"file": {}, "format": {}, "kind": "{}", "dtype": "{}", "shape": [{}],{} "notes": {}, "alternatives": {}}})"
        "\n",
        jsonString(path), jsonString(file.format), kindName(file.kind), nameOf(file.tensor.dtype()),
        fmt::join(file.tensor.shape(), ", "), file.kind == FileKind::Boxes ? boxMembers : "",
        textsJson(file.notes), readingsJson(file.alternatives));
}

void printFile(const std::string& path, const LoadedFile& file) {
    printOut("{}\nformat   {}\n{:<9}{}\n", path, file.format, kindName(file.kind),
             specText(file.tensor.spec()));
    if (file.hasScores) printOut("scores   {}\n", specText(file.scores.spec()));
    if (file.hasClasses) {
        Words names;
        for (const auto& [number, name] : file.classNames) {
            if (names.size() < mostListed) names.push_back(fmt::format("; {} {}", number, jsonString(name)));
        }
        printOut("classes  {}{}{}\n", specText(file.classes.spec()), fmt::join(names, ""),
                 file.classNames.size() > mostListed ? "; ..." : "");
    }
    if (!file.notes.empty()) printOut("read as  {}\n", fmt::join(file.notes, "\n         "));
    if (!file.alternatives.empty()) printOut("\nOther readings:\n{}", readingsText(file.alternatives));
}

std::string declarationsJson(const std::vector<DeclaredTensor>& tensors) {
    Words items;
    for (const DeclaredTensor& tensor : tensors) {
        items.push_back(
            fmt::format(R"({{"name": {}, "dtype": {}, "shape": {}}})", jsonString(tensor.name),
                        tensor.dtype ? jsonString(nameOf(*tensor.dtype)) : "null",
                        tensor.shape ? fmt::format("[{}]", fmt::join(*tensor.shape, ", ")) : "null"));
    }
    return fmt::format("[{}]", fmt::join(items, ", "));
}

void printModel(const std::string& path, const LoadedFile& file, bool json) {
    const ModelGraph& model = *file.model;
    std::map<std::string, Index> counts;
    for (const GraphNode& node : model.nodes) ++counts[node.op];
    Words stepOps, networkOps, counted, metadata;
    for (const auto& [op, count] : counts) {
        (rowFor(model, {.op = op}) ? stepOps : networkOps).push_back(fmt::format("{} {}", count, op));
        counted.push_back(fmt::format("{}: {}", jsonString(op), count));
    }
    for (const auto& [key, value] : model.metadata)
        metadata.push_back(jsonString(key) + ": " + jsonString(value));
    if (json) {
        return printOut(
            R"({{"file": {}, "format": {}, "kind": "model", "inputs": {}, "outputs": {}, "ops": {{{}}}, "metadata": {{{}}}, "notes": {}}})"
            "\n",
            jsonString(path), jsonString(file.format), declarationsJson(model.inputs),
            declarationsJson(model.declaredOutputs), fmt::join(counted, ", "), fmt::join(metadata, ", "),
            textsJson(file.notes));
    }
    printOut("{}\nformat   {}; {}\n", path, file.format, fmt::join(file.notes, "; "));
    for (const DeclaredTensor& input : model.inputs) printOut("input    {}: {}\n", input.name, input.text());
    for (const DeclaredTensor& output : model.declaredOutputs)
        printOut("output   {}{}\n", output.name, output.dtype ? ": " + output.text() : "");
    if (!stepOps.empty()) printOut("ops      {}\n", fmt::join(stepOps, ", "));
    if (!networkOps.empty()) printOut("no step  {}\n", fmt::join(networkOps, ", "));
    for (const auto& [key, value] : model.metadata) {
        const std::string excerpt = jsonExcerpt(value);
        printOut("metadata {}: {}{}\n", key, excerpt, excerpt == jsonString(value) ? "" : "…");
    }
}

} // namespace

ExitStatus infoVerb(Command& command) {
    std::string path;
    Words options;
    bool json = false;
    command.positional("FILE", path, "A model, an image, an array or a file of boxes.");
    command.repeated("--option", "KEY=VALUE", options, "How to read it: " + listed(fileOptionNames()) + ".");
    command.flag("--json", json, "Print JSON.");
    command.parse();
    try {
        const LoadedFile file = loadFile(path, parseFileOptions(options));
        file.model ? printModel(path, file, json) : (json ? printJson : printFile)(path, file);
        return Fine;
    } catch (const AmbiguousFile& doubt) {
        printMessage(doubt.what());
        if (json) {
            printOut(R"({{"file": {}, "error": {}, "readings": {}}})"
                     "\n",
                     jsonString(path), jsonString(doubt.what()), readingsJson(doubt.readings));
        } else {
            printAside("{}", readingsText(doubt.readings));
        }
        return Failed;
    }
}

} // namespace loupe
