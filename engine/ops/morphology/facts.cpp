#include "engine/ops/morphology/facts.h"

#include <nlohmann/json.hpp>

#include "engine/analysis/explain/facts_json.h"
#include "engine/io/json.h"

namespace loupe::ops::morphology {
namespace {

constexpr std::array tapStateNames{"lost", "won", "tied", "outside", "masked"};

std::string cellOf(const TapFact& tap, bool erodes) {
    if (tap.state == TapState::Outside) return "outside ";
    if (tap.state == TapState::Masked) return ". ";
    const std::string sum =
        tap.weight.empty() ? tap.sum
                           : fmt::format("{} {} {} = {}", tap.pixel, erodes ? '-' : '+', tap.weight, tap.sum);
    return sum + (tap.state == TapState::Won ? '*' : tap.state == TapState::Tied ? '=' : ' ');
}

} // namespace

Json WindowFacts::json() const {
    Json list = Json::array();
    for (const TapFact& tap : taps) {
        list.push_back({{"state", tapStateNames.at(static_cast<std::size_t>(tap.state))},
                        {"row", tap.row},
                        {"column", tap.column},
                        {"pixel", jsonTextOrNull(tap.pixel)},
                        {"weight", jsonTextOrNull(tap.weight)},
                        {"sum", jsonTextOrNull(tap.sum)}});
    }
    return {{"rows", rows}, {"columns", columns}, {"taps", list}};
}

std::string WindowFacts::picture() const {
    Words cells;
    std::size_t width = 0;
    for (const TapFact& tap : taps) width = std::max(width, cells.emplace_back(cellOf(tap, erodes)).size());
    std::string text = "\n";
    for (Index i = 0; i < std::ssize(cells); ++i)
        text += fmt::format("  {:>{}}{}", cells[i], width, (i + 1) % columns == 0 ? "\n" : "");
    return text + "  (* wins, = ties)\n";
}

} // namespace loupe::ops::morphology
