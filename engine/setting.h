#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace loupe {

/// The value of a step's attribute or of a file's option.
using Setting =
    std::variant<bool, std::int64_t, double, std::string, std::vector<double>, std::vector<std::string>>;
using Settings = std::map<std::string, Setting, std::less<>>;

/// An integer or a float, as a double.
std::optional<double> numberIn(const Setting& setting);

/// As a user would type it: 0.5, [1, 2], same.
std::string settingText(const Setting& setting);

} // namespace loupe
