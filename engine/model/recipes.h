#pragma once

#include "engine/model/heads/head.h"

// A recipe is a way to prepare a photo. It has the keys channels, scale, mean, std, fit and fill.
namespace loupe {

using PhotoRecipe = Settings;

PhotoRecipe recipeOf(heads::Habit habit);
/// Returns the usual ways to turn pixels into numbers, each with the fit and fill of `like`.
std::vector<PhotoRecipe> usualRecipes(const PhotoRecipe& like);
PhotoRecipe withOtherChannels(PhotoRecipe recipe);

/// Returns the recipe with what the user's options say in place of its own, as far as it suits that dtype and
/// so many channels.
PhotoRecipe constrained(PhotoRecipe recipe, const Settings& options, DType dtype, Index channels);

/// Returns the recipe as `--set` would give it to the steps `fitted` and `fed`.
std::map<std::string, std::string> settingsOf(const PhotoRecipe& recipe);
/// Returns what those two steps do now, or nothing if they are gone or invalid.
std::optional<PhotoRecipe> recipeIn(const Experiment& experiment);

/// Returns the part of `settingsOf` that decides the range of the values.
std::map<std::string, std::string> valueSettingsOf(const PhotoRecipe& recipe);
/// Returns the lowest and highest value that such settings give, or nothing if they are incomplete.
std::optional<std::pair<double, double>> rangeUnder(const std::map<std::string, std::string>& valueSettings);

/// Returns text such as "RGB, 0 to 1, letterboxed".
std::string recipeText(const PhotoRecipe& recipe);

} // namespace loupe
