#include "engine/edit/recipes.h"

#include <cmath>

#include "engine/edit/edits.h"
#include "engine/edit/filter_presets.h"
#include "engine/edit/known_tensors.h"
#include "engine/op_api/op.h"
#include "engine/tensor/statistics.h"
#include "kernels/scalar.h"

namespace loupe {
namespace {

/// Padded so, an erosion undoes the shift of a dilation by the same even filter.
Step erosion(const std::string& name, const Reference& x) {
    return {name, "erosion2d", {{"x", x}}, {{"same_padding", "half_span_first"}}};
}

Step dilation(const std::string& name, const Reference& x) {
    return {name, "dilation2d", {{"x", x}}};
}

std::string addPair(Experiment& experiment, const Reference& x, bool opens) {
    const std::string first = addStep(experiment, opens ? erosion("shrunk", x) : dilation("grown", x));
    wireLiteral(experiment, first, "filter", presetFilter("square", 3));
    Step second = opens ? dilation("opened", {first}) : erosion("closed", {first});
    second.inputs["filter"] = experiment.findStep(first)->inputs.at("filter");
    return addStep(experiment, second);
}

std::string addThreshold(Experiment& experiment, Reference x, const Tensor& values) {
    const double level = otsuThreshold(values);
    if (values.rank() >= 3 && (values.shape().back() == 3 || values.shape().back() == 4)) {
        x = {addStep(experiment, {"grey", "grayscale", {{"x", x}}})};
    }
    const std::string mask = addStep(experiment, {"mask", "greater", {{"x", x}}});
    wireLiteral(
        experiment, mask, "y",
        {.literal = Tensor::scalar(values.dtype(), isFloat(values.dtype()) ? level : std::floor(level))});
    return mask;
}

std::string addInversion(Experiment& experiment, const Reference& x, const Tensor& values) {
    if (values.dtype() == DType::Bool) return addStep(experiment, {"inverted", "logical_not", {{"x", x}}});
    const double highest = sampledStatistics(values).highest;
    const double white = sizeOf(values.dtype()) <= 2 && isInteger(values.dtype())
                             ? static_cast<double>(highestOf(values.dtype()))
                         : highest <= 1 ? 1
                                        : std::max(255.0, highest);
    const std::string inverted = addStep(experiment, {"inverted", "subtract", {{"y", x}}});
    wireLiteral(experiment, inverted, "x", {.literal = Tensor::scalar(values.dtype(), white)});
    return inverted;
}

} // namespace

const std::vector<Recipe>& allRecipes() {
    static const std::vector<Recipe> recipes{
        {"opening", "Opening", "Erosion, then dilation: removes bright specks."},
        {"closing", "Closing", "Dilation, then erosion: fills dark specks."},
        {"top_hat", "Top-hat", "The image less its opening: the bright specks alone."},
        {"black_hat", "Black-hat", "The closing less the image: the dark specks alone."},
        {"threshold", "Threshold", "A mask of the brighter part, at the level that Otsu's method finds."},
        {"invert", "Invert", "Swaps dark and bright."},
    };
    return recipes;
}

std::string addRecipe(Experiment& experiment, std::string_view recipe, const std::string& selected,
                      const RunResult& known) {
    const Reference x{selected};
    const Tensor* values = knownTensor(experiment, x, known);
    if (!values || !isReal(values->dtype())) fail("select an image or an array of real numbers first");
    if (recipe == "opening" || recipe == "closing") return addPair(experiment, x, recipe == "opening");
    if (recipe == "top_hat")
        return addStep(experiment,
                       {"top_hat", "subtract", {{"x", x}, {"y", {addPair(experiment, x, true)}}}});
    if (recipe == "black_hat")
        return addStep(experiment,
                       {"black_hat", "subtract", {{"x", {addPair(experiment, x, false)}}, {"y", x}}});
    if (recipe == "threshold") return addThreshold(experiment, x, *values);
    if (recipe == "invert") return addInversion(experiment, x, *values);
    throw Error(unknownWord("recipe", recipe, namesOf(allRecipes())));
}

} // namespace loupe
