#include "engine/io/file_options.h"

#include <algorithm>
#include <cmath>

#include "engine/io/box_format.h"

namespace loupe::io {
namespace {

enum class ValueKind { Flag, Text, Choice, Count, CountOrAll, Extents, Size };

struct Option {
    std::string name;
    ValueKind kind;
    Words choices;
};

Words dtypeNames() {
    Words names;
    for (const DTypeInfo& info : allDTypes) names.emplace_back(info.name);
    return names;
}

const std::vector<Option>& allOptions() {
    static const std::vector<Option> options{
        {"format",
         ValueKind::Choice,
         {"table", "raw", "boxes", "yolo", "yolo_polygons", "yolo_pose", "yolo_obb", "mot", "kitti",
          "visdrone", "yolov5", "yolov8", "yolov8_obb"}},
        {"exif", ValueKind::Flag},
        {"expand_palette", ValueKind::Flag},
        {"page", ValueKind::CountOrAll},
        {"key", ValueKind::Text},
        {"dtype", ValueKind::Choice, dtypeNames()},
        {"shape", ValueKind::Extents},
        {"offset", ValueKind::Count},
        {"byte_order", ValueKind::Choice, {"little", "big"}},
        {"image", ValueKind::Text},
        {"box_format", ValueKind::Choice, boxFormatNames()},
        {"size", ValueKind::Size},
        {"angle_unit", ValueKind::Choice, {"degrees", "radians"}},
        {"angle_direction", ValueKind::Choice, {"clockwise", "anticlockwise"}},
        {"normalised", ValueKind::Flag},
        {"columns", ValueKind::Text},
        {"class_names", ValueKind::Flag},
        {"class_count", ValueKind::Count},
        {"transposed", ValueKind::Flag},
        {"header", ValueKind::Flag},
        {"decimal", ValueKind::Choice, {"point", "comma"}},
    };
    return options;
}

bool isWholeFrom(double lowest, double number) {
    return number >= lowest && number < 0x1p53 && number == std::trunc(number);
}

std::vector<double> numbersIn(const Setting& value) {
    if (const auto* list = std::get_if<std::vector<double>>(&value)) return *list;
    return {numberIn(value).value_or(NAN)};
}

void check(const Option& option, const Setting& value) {
    const auto require = [&](bool holds, std::string_view what) {
        if (!holds) fail("\"{}\" must be {}, got {}", option.name, what, settingText(value));
    };
    const std::vector<double> numbers = numbersIn(value);
    const auto isExtent = [](double number) { return isWholeFrom(-1, number); };
    const auto isLength = [](double number) { return number > 0 && std::isfinite(number); };
    switch (option.kind) {
        case ValueKind::Flag: return require(std::holds_alternative<bool>(value), "true or false");
        case ValueKind::Text:
            return require(!std::holds_alternative<std::vector<double>>(value), "a word or a number");
        case ValueKind::Count:
            return require(isWholeFrom(0, numberIn(value).value_or(-1)), "a whole number from 0 up");
        case ValueKind::CountOrAll:
            return require(value == Setting("all") || isWholeFrom(0, numberIn(value).value_or(-1)),
                           "a whole number from 0 up, or all");
        case ValueKind::Extents:
            return require(std::ranges::all_of(numbers, isExtent) && std::ranges::count(numbers, -1) <= 1,
                           "a list of whole numbers such as [2, 3], of which one may be -1");
        case ValueKind::Size:
            return require(numbers.size() == 2 && std::ranges::all_of(numbers, isLength),
                           "[width, height], both over 0");
        case ValueKind::Choice:
            if (std::ranges::count(option.choices, settingText(value)) == 0) {
                throw Error(unknownWord(option.name, settingText(value), option.choices));
            }
    }
}

} // namespace

FileOptions::FileOptions(Settings settings) : settings_(std::move(settings)) {
    for (const auto& [name, value] : settings_) {
        const auto option = std::ranges::find(allOptions(), name, &Option::name);
        if (option == allOptions().end()) throw Error(unknownWord("option", name, fileOptionNames()));
        check(*option, value);
    }
}

FileOptions FileOptions::withValues(Settings settings) const {
    FileOptions changed(std::move(settings));
    changed.used_ = used_;
    return changed;
}

const Setting* FileOptions::use(std::string_view name) {
    used_.emplace(name);
    const auto found = settings_.find(name);
    return found == settings_.end() ? nullptr : &found->second;
}

bool FileOptions::is(std::string_view name, std::string_view value) const {
    const auto found = settings_.find(name);
    return found != settings_.end() && settingText(found->second) == value;
}

bool FileOptions::useIfEquals(std::string_view name, std::string_view value) {
    return is(name, value) && use(name) != nullptr;
}

std::optional<bool> FileOptions::flag(std::string_view name) {
    const Setting* value = use(name);
    return value ? std::optional(std::get<bool>(*value)) : std::nullopt;
}

std::optional<std::string> FileOptions::word(std::string_view name) {
    const Setting* value = use(name);
    return value ? std::optional(settingText(*value)) : std::nullopt;
}

std::optional<Index> FileOptions::count(std::string_view name) {
    const Setting* value = use(name);
    return value ? std::optional(static_cast<Index>(*numberIn(*value))) : std::nullopt;
}

std::optional<DType> FileOptions::dtype() {
    return dtypeNamed(word("dtype").value_or(""));
}

std::optional<Shape> FileOptions::shape() {
    const Setting* value = use("shape");
    if (!value) return std::nullopt;
    const std::vector<double> numbers = numbersIn(*value);
    return Shape(numbers.begin(), numbers.end());
}

std::optional<std::array<double, 2>> FileOptions::size() {
    const Setting* value = use("size");
    if (!value) return std::nullopt;
    const std::vector<double> numbers = numbersIn(*value);
    return std::array{numbers[0], numbers[1]};
}

Reading FileOptions::reading(std::string label, Settings changes) const {
    changes.insert(settings_.begin(), settings_.end());
    return {std::move(label), std::move(changes)};
}

void FileOptions::rejectUnused(std::string_view format) const {
    for (const auto& [name, value] : settings_) {
        if (used_.contains(name)) continue;
        const Words usable(used_.begin(), used_.end());
        const std::string message =
            fmt::format("the option {}={} does not apply to this {} file, which takes {}", name,
                        settingText(value), format, usable.empty() ? "none" : listed(usable, "and"));
        if (name == "image") throw AbsentImage(message);
        throw Error(message);
    }
}

} // namespace loupe::io

const loupe::Words& loupe::fileOptionNames() {
    static const Words names = [] {
        Words all;
        for (const io::Option& option : io::allOptions()) all.push_back(option.name);
        return all;
    }();
    return names;
}
