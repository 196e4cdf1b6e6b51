#include "engine/words.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace loupe {
namespace {

/// Edits between two words, ignoring case. Swapping two neighbours is one edit.
std::size_t editDistance(std::string_view a, std::string_view b) {
    constexpr std::size_t longest = 64;
    a = a.substr(0, longest);
    b = b.substr(0, longest);
    const auto same = [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); };
    std::size_t cost[longest + 1][longest + 1];
    for (std::size_t i = 0; i <= a.size(); ++i) {
        for (std::size_t j = 0; j <= b.size(); ++j) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                                   cost[i - 1][j - 1] + (same(a[i - 1], b[j - 1]) ? 0 : 1)});
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1])) {
                cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
            }
        }
    }
    return cost[a.size()][b.size()];
}

Words byNearness(std::string_view word, Words valid) {
    std::ranges::stable_sort(valid, {}, [&](const std::string& other) { return editDistance(word, other); });
    return valid;
}

} // namespace

std::string listed(const Words& words, std::string_view conjunction) {
    std::string text;
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (i > 0) text += i + 1 < words.size() ? ", " : fmt::format(" {} ", conjunction);
        text += words[i];
    }
    return text;
}

std::string grouped(std::int64_t number) {
    std::string text = std::to_string(number);
    const std::ptrdiff_t firstDigit = number < 0 ? 1 : 0;
    for (std::ptrdiff_t at = std::ssize(text) - 3; at > firstDigit; at -= 3) text.insert(at, 1, ',');
    return text;
}

std::string counted(std::int64_t number, std::string_view one, std::string_view many) {
    if (number == 1) return fmt::format("1 {}", one);
    return many.empty() ? fmt::format("{} {}s", grouped(number), one)
                        : fmt::format("{} {}", grouped(number), many);
}

std::string printable(std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char c) { return c < ' '; }, '?');
    return text;
}

std::optional<std::string> likelyMeant(std::string_view word, const Words& valid) {
    if (valid.empty()) return std::nullopt;
    const std::string nearest = byNearness(word, valid).front();
    if (editDistance(word, nearest) > std::max<std::size_t>(1, nearest.size() / 3)) return std::nullopt;
    return nearest;
}

std::string unknownWord(std::string_view kind, std::string_view word, const Words& valid) {
    const std::string unknown = fmt::format("unknown {} \"{}\"", kind, word);
    if (valid.empty()) return unknown + "; there are none";
    if (const auto meant = likelyMeant(word, valid))
        return fmt::format("{}; did you mean \"{}\"?", unknown, *meant);

    constexpr std::size_t mostListed = 8;
    if (valid.size() <= mostListed) return fmt::format("{}; expected {}", unknown, listed(valid));
    Words nearest = byNearness(word, valid);
    std::ranges::stable_partition(nearest, [&](const std::string& other) { return other.starts_with(word); });
    nearest.resize(3);
    return fmt::format("{}; the nearest are {}", unknown, listed(nearest, "and"));
}

} // namespace loupe
