#include "engine/setting.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace loupe {

std::optional<double> numberIn(const Setting& setting) {
    if (const auto* integer = std::get_if<std::int64_t>(&setting)) return static_cast<double>(*integer);
    if (const auto* number = std::get_if<double>(&setting)) return *number;
    return std::nullopt;
}

std::string settingText(const Setting& setting) {
    return std::visit(
        []<class T>(const T& value) {
            if constexpr (std::is_same_v<T, std::vector<double>>) {
                return fmt::format("[{}]", fmt::join(value, ", "));
            } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
                return nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
            } else {
                return fmt::format("{}", value);
            }
        },
        setting);
}

} // namespace loupe
