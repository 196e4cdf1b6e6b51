#include "engine/io/json.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "kernels/error.h"

namespace loupe {
namespace {

/// This first pass builds nothing. It catches what the library would let through or word poorly.
class JsonChecker : public Json::json_sax_t {
public:
    bool null() override { return true; }
    bool boolean(bool) override { return true; }
    bool number_integer(number_integer_t) override { return true; }
    bool number_unsigned(number_unsigned_t) override { return true; }
    bool number_float(number_float_t, const string_t&) override { return true; }
    bool string(string_t&) override { return true; }
    bool binary(binary_t&) override { return true; }
    bool start_object(std::size_t) override { return enter(); }
    bool start_array(std::size_t) override { return enter(); }
    bool end_object() override { return leave(); }
    bool end_array() override { return leave(); }

    bool key(string_t& name) override {
        if (!keysByDepth_.back().insert(name).second) fail("the key \"{}\" appears twice", name);
        return true;
    }

    bool parse_error(std::size_t, const std::string&, const nlohmann::detail::exception& error) override {
        // The message starts with a tag such as "[json.exception.parse_error.101] ", which is dropped.
        const std::string_view message = error.what();
        fail("not valid JSON: {}", message.substr(message.find("] ") + 2, 300));
    }

private:
    bool enter() {
        if (std::ssize(keysByDepth_) == deepestNesting)
            fail("nesting is over the limit of {}", deepestNesting);
        keysByDepth_.emplace_back();
        return true;
    }
    bool leave() {
        keysByDepth_.pop_back();
        return true;
    }

    std::vector<std::set<std::string>> keysByDepth_;
};

} // namespace

Json parseJson(std::string_view text) {
    JsonChecker checker;
    Json::sax_parse(text, &checker);
    return Json::parse(text);
}

std::string jsonText(const Json& value) {
    return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string jsonString(std::string_view text) {
    return jsonText(Json(text));
}

std::string jsonExcerpt(const Json& value) {
    const std::string text = jsonText(value);
    std::size_t length = std::min<std::size_t>(text.size(), 60);
    while (length < text.size() && (text[length] & 0xC0) == 0x80) --length;
    return text.substr(0, length);
}

std::string jsonMemberText(std::string_view object, const char* key) {
    const Json value = Json::parse(object, nullptr, false);
    return value.contains(key) && value[key].is_string() ? value[key].get<std::string>() : "";
}

Setting settingFromJson(const Json& value) {
    if (value.is_boolean()) return value.get<bool>();
    if (value.is_string()) return value.get<std::string>();
    const bool pastInt64 = value.is_number_unsigned() && value.get<std::uint64_t>() > INT64_MAX;
    if (value.is_number_integer() && !pastInt64) return value.get<std::int64_t>();
    if (value.is_number()) return value.get<double>();
    if (value.is_array() && std::ranges::all_of(value, &Json::is_number)) {
        auto numbers = value.get<std::vector<double>>();
        std::ranges::replace(numbers, -0.0, 0.0); // Lists hold indices and sizes, for which -0 is 0.
        return numbers;
    }
    if (value.is_array() && std::ranges::all_of(value, &Json::is_string))
        return value.get<std::vector<std::string>>();
    fail("expected a number, a word, true, false or a list of numbers, got {}", jsonExcerpt(value));
}

std::string settingJson(const Setting& setting) {
    const auto number = numberIn(setting);
    if (number && *number == 0 && std::signbit(*number)) return "-0.0"; // "-0" would read back as an integer.
    const bool quoted = std::holds_alternative<std::string>(setting) || (number && !std::isfinite(*number));
    return quoted ? jsonString(settingText(setting)) : settingText(setting);
}

Setting parseSetting(std::string_view text) {
    return Json::accept(text) ? settingFromJson(parseJson(text)) : Setting(std::string(text));
}

} // namespace loupe
