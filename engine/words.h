#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Pieces of messages.
namespace loupe {

using Words = std::vector<std::string>;

/// "a, b or c".
std::string listed(const Words& words, std::string_view conjunction = "or");

/// "1,712".
std::string grouped(std::int64_t number);

/// "1 box", "1,712 boxes". The plural defaults to adding an s.
std::string counted(std::int64_t number, std::string_view one, std::string_view many = {});

/// A file's name may hold anything, which must not steer the terminal.
std::string printable(std::string text);

/// The valid word that `word` looks like a slip for, if any.
std::optional<std::string> likelyMeant(std::string_view word, const Words& valid);

/// `unknown op "nsm"; did you mean "nms"?`, or the valid words when none is close.
std::string unknownWord(std::string_view kind, std::string_view word, const Words& valid);

} // namespace loupe
