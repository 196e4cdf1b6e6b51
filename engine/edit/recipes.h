#pragma once

#include "engine/runtime/run_result.h"

namespace loupe {

/// A recipe is a few ordinary steps that are usually wanted together.
struct Recipe {
    std::string name;
    std::string title;
    std::string summary;
};

const std::vector<Recipe>& allRecipes();

/// Adds the steps after `selected`, and returns the last one's name. `known` is the latest run. Throws Error.
std::string addRecipe(Experiment& experiment, std::string_view recipe, const std::string& selected,
                      const RunResult& known);

} // namespace loupe
