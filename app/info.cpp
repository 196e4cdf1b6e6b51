#include <fmt/format.h>

#include "app/run_options.h"
#include "app/verbs.h"
#include "engine/analysis/quoting.h"
#include "engine/io/json.h"
#include "engine/io/loader/load_file.h"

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
    fmt::print(
        R"({{"file": {}, "format": {}, "kind": "{}", "dtype": "{}", "shape": [{}],{} "notes": {}, "alternatives": {}}})"
        "\n",
        jsonString(path), jsonString(file.format), kindName(file.kind), nameOf(file.tensor.dtype()),
        fmt::join(file.tensor.shape(), ", "), file.kind == FileKind::Boxes ? boxMembers : "",
        textsJson(file.notes), readingsJson(file.alternatives));
}

void printText(const std::string& path, const LoadedFile& file) {
    fmt::print("{}\nformat   {}\n{:<9}{}\n", path, file.format, kindName(file.kind),
               specText(file.tensor.spec()));
    if (file.hasScores) fmt::print("scores   {}\n", specText(file.scores.spec()));
    if (file.hasClasses) {
        Words names;
        for (const auto& [number, name] : file.classNames) {
            if (names.size() < mostListed) names.push_back(fmt::format("; {} {}", number, jsonString(name)));
        }
        fmt::print("classes  {}{}{}\n", specText(file.classes.spec()), fmt::join(names, ""),
                   file.classNames.size() > mostListed ? "; ..." : "");
    }
    if (!file.notes.empty()) fmt::print("read as  {}\n", fmt::join(file.notes, "\n         "));
    if (!file.alternatives.empty()) fmt::print("\nOther readings:\n{}", readingsText(file.alternatives));
}

} // namespace

ExitStatus infoVerb(Command& command) {
    std::string path;
    Words options;
    bool json = false;
    command.positional("FILE", path, "An image, an array or a file of boxes.");
    command.repeated("--option", "KEY=VALUE", options, "How to read it: " + listed(fileOptionNames()) + ".");
    command.flag("--json", json, "Print JSON.");
    command.parse();
    try {
        (json ? printJson : printText)(path, loadFile(path, parseFileOptions(options)));
        return Fine;
    } catch (const AmbiguousFile& doubt) {
        printMessage(doubt.what());
        if (json) {
            fmt::print(R"({{"file": {}, "error": {}, "readings": {}}})"
                       "\n",
                       jsonString(path), jsonString(doubt.what()), readingsJson(doubt.readings));
        } else {
            fmt::print(stderr, "{}", readingsText(doubt.readings));
        }
        return Failed;
    }
}

} // namespace loupe
