#include "engine/model/recipes.h"

#include <algorithm>
#include <cmath>

#include "engine/graph/steps.h"
#include "engine/io/json.h"
#include "kernels/error.h"

namespace loupe {
namespace {

using Numbers = std::vector<double>;

constexpr std::array recipeKeys{"channels", "scale", "mean", "std", "fit", "fill"};
constexpr std::array valueKeys{"scale", "mean", "std"};
constexpr double perLevel = 1.0 / 255;

const char* stepTaking(std::string_view key) {
    return key == "fit" || key == "fill" ? "fitted" : "fed";
}

PhotoRecipe pixelsAs(const char* channels, double scale, Setting mean = 0.0, Setting deviation = 1.0) {
    return {
        {"channels", channels}, {"scale", scale}, {"mean", std::move(mean)}, {"std", std::move(deviation)}};
}

PhotoRecipe fittedBy(PhotoRecipe recipe, Setting fit, Setting fill = 0.0) {
    recipe["fit"] = std::move(fit);
    recipe["fill"] = std::move(fill);
    return recipe;
}

PhotoRecipe imageNet() {
    return pixelsAs("rgb", perLevel, Numbers{0.485, 0.456, 0.406}, Numbers{0.229, 0.224, 0.225});
}

Numbers numbersOf(const Setting& setting) {
    const auto* list = std::get_if<Numbers>(&setting);
    return list ? *list : Numbers{numberIn(setting).value_or(NAN)};
}

std::string rangeText(const PhotoRecipe& recipe) {
    const double scale = numbersOf(recipe.at("scale")).front();
    const Numbers mean = numbersOf(recipe.at("mean")), deviation = numbersOf(recipe.at("std"));
    const auto isEven = [](const Numbers& numbers) {
        return std::ranges::min(numbers) == std::ranges::max(numbers);
    };
    if (!isEven(mean) || !isEven(deviation)) {
        const double level = (mean.front() + mean.back()) / scale;
        if (isEven(deviation) && deviation.front() == scale) return "0 to 255 less a mean";
        return std::abs(level - (0.485 + 0.406) * 255) < 0.5 ? "ImageNet's mean" : "standardised";
    }
    const auto fedAt = [&](double pixel) {
        const double fed = (pixel * scale - mean.front()) / deviation.front();
        return fmt::format("{}{}", fed < 0 ? "−" : "",
                           std::abs(fed) < 0.1 ? std::abs(fed) : std::round(std::abs(fed) * 10) / 10);
    };
    return fedAt(0) + " to " + fedAt(255);
}

} // namespace

PhotoRecipe recipeOf(heads::Habit habit) {
    using enum heads::Habit;
    switch (habit) {
        case Ultralytics: return fittedBy(pixelsAs("rgb", perLevel), "letterbox", 114.0);
        case Yolox: return fittedBy(pixelsAs("bgr", 1), "letterbox-top-left", 114.0);
        case RawBgr: return fittedBy(pixelsAs("bgr", 1), "letterbox-top-left");
        case RawRgb: return fittedBy(pixelsAs("rgb", 1), "stretch");
        case Signed: return fittedBy(pixelsAs("rgb", 1, 127.5, 127.5), "stretch");
        case Unit: return fittedBy(pixelsAs("rgb", perLevel), "stretch");
        case ImageNet: return fittedBy(imageNet(), "stretch");
        case Caffe: return fittedBy(pixelsAs("bgr", 1, Numbers{104, 117, 123}), "letterbox-top-left");
        case NanoDet:
            return fittedBy(
                pixelsAs("bgr", 1, Numbers{103.53, 116.28, 123.675}, Numbers{57.375, 57.12, 58.395}),
                "stretch");
        case CenterNet:
            return fittedBy(
                pixelsAs("bgr", perLevel, Numbers{0.408, 0.447, 0.47}, Numbers{0.289, 0.274, 0.278}),
                "letterbox");
        case Scrfd: return fittedBy(pixelsAs("rgb", 1, 127.5, 128.0), "letterbox-top-left");
        case Classifier: break;
    }
    return fittedBy(imageNet(), "crop");
}

std::vector<PhotoRecipe> usualRecipes(const PhotoRecipe& like) {
    using enum heads::Habit;
    std::vector<PhotoRecipe> recipes;
    for (const heads::Habit habit : {Unit, RawBgr, Signed, ImageNet, Caffe})
        recipes.push_back(fittedBy(recipeOf(habit), like.at("fit"), like.at("fill")));
    return recipes;
}

PhotoRecipe withOtherChannels(PhotoRecipe recipe) {
    recipe["channels"] = recipe["channels"] == Setting("rgb") ? "bgr" : "rgb";
    for (const char* key : {"mean", "std"}) {
        if (auto* numbers = std::get_if<Numbers>(&recipe[key])) std::ranges::reverse(*numbers);
    }
    return recipe;
}

PhotoRecipe constrained(PhotoRecipe recipe, const Settings& options, DType dtype, Index channels) {
    const auto setPlain = [&](double scale, double mean) {
        recipe["scale"] = scale;
        recipe["mean"] = mean;
        recipe["std"] = 1.0;
    };
    if (!isFloat(dtype)) setPlain(1, dtype == DType::Int8 ? 128 : 0);
    if (options.contains("channels") && options.at("channels") != recipe["channels"])
        recipe = withOtherChannels(recipe);
    if (channels == 1) {
        recipe["channels"] = "grey";
        for (const char* key : {"mean", "std"}) recipe[key] = numbersOf(recipe[key]).front();
    }
    // A mean belongs to its scale, so neither is guessed apart from the other.
    if (options.contains("mean") || options.contains("std")) {
        const double typical = numbersOf(options.at(options.contains("mean") ? "mean" : "std")).front();
        setPlain(typical > 1                  ? 1
                 : typical > 0 && typical < 1 ? perLevel
                                              : numbersOf(recipe["scale"]).front(),
                 0);
    } else if (options.contains("scale") && numbersOf(options.at("scale")) != numbersOf(recipe["scale"])) {
        setPlain(1, 0);
    }
    for (const char* key : recipeKeys) {
        if (options.contains(key)) recipe[key] = options.at(key);
    }
    return recipe;
}

std::map<std::string, std::string> settingsOf(const PhotoRecipe& recipe) {
    std::map<std::string, std::string> settings;
    for (const char* key : recipeKeys)
        settings[fmt::format("{}.{}", stepTaking(key), key)] = settingText(recipe.at(key));
    return settings;
}

std::map<std::string, std::string> valueSettingsOf(const PhotoRecipe& recipe) {
    std::map<std::string, std::string> settings;
    for (const char* key : valueKeys) settings[fmt::format("fed.{}", key)] = settingText(recipe.at(key));
    return settings;
}

std::optional<std::pair<double, double>> rangeUnder(const std::map<std::string, std::string>& valueSettings) {
    std::map<std::string, Numbers> numbers;
    for (const char* key : valueKeys) {
        const auto found = valueSettings.find(fmt::format("fed.{}", key));
        if (found != valueSettings.end()) numbers[key] = numbersOf(parseSetting(found->second));
        if (numbers[key].empty()) return std::nullopt;
    }
    Numbers ends;
    for (std::size_t channel = 0; channel < 3; ++channel) {
        const auto numberOf = [&](const char* key) { return numbers[key][channel % numbers[key].size()]; };
        for (const double pixel : {0, 255})
            ends.push_back((pixel * numberOf("scale") - numberOf("mean")) / numberOf("std"));
    }
    return std::pair(std::ranges::min(ends), std::ranges::max(ends));
}

std::optional<PhotoRecipe> recipeIn(const Experiment& experiment) try {
    PhotoRecipe recipe;
    for (const char* key : recipeKeys) {
        const Step* step = experiment.findStep(stepTaking(key));
        if (!step || !opOf(*step).findAttribute(key)) return std::nullopt;
        recipe[key] = attributesOf(*step).at(key);
    }
    return recipe;
} catch (const Error&) {
    return std::nullopt;
}

std::string recipeText(const PhotoRecipe& recipe) {
    static const std::map<std::string, std::string> words{{"rgb", "RGB"},
                                                          {"bgr", "BGR"},
                                                          {"grey", "Grey"},
                                                          {"stretch", "stretched"},
                                                          {"letterbox", "letterboxed"},
                                                          {"letterbox-top-left", "padded from the top left"},
                                                          {"crop", "cropped"}};
    return fmt::format("{}, {}, {}", words.at(settingText(recipe.at("channels"))), rangeText(recipe),
                       words.at(settingText(recipe.at("fit"))));
}

} // namespace loupe
