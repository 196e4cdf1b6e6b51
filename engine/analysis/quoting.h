#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "engine/io/json.h"
#include "engine/words.h"

// These quote users' text for a shell or a script.
namespace loupe {

/// Returns the text as one word of a command.
inline std::string quotedForShell(const std::string& word) {
    const auto isPlain = [](unsigned char c) {
        return std::isalnum(c) != 0 ||
               std::string_view("._-=+,%/:@").find(static_cast<char>(c)) != std::string_view::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, isPlain)) return word;
    std::string quoted = "'";
    for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
    return quoted + '\'';
}

/// Returns a JSON list of strings, on one line.
inline std::string textsJson(Words texts) {
    for (std::string& text : texts) text = jsonString(text);
    return fmt::format("[{}]", fmt::join(texts, ", "));
}

} // namespace loupe
