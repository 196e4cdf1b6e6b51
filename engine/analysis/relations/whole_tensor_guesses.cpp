#include "engine/analysis/relations/whole_tensor_guesses.h"

#include <cmath>

#include "engine/analysis/relations/layouts.h"
#include "engine/tensor/statistics.h"

namespace loupe::relations {
namespace {

/// Values that sum to 1 along an axis have the inverse of its extent as their mean.
void addSoftmaxes(Relations& guesses, const Tensor& source, const Tensor& target) {
    if (source.size() != target.size() || !isFloat(target.dtype())) return;
    const Statistics values = statisticsOf(target);
    for (Index axis = -1; axis >= -source.rank() && values.lowest >= 0; --axis) {
        if (std::abs(values.mean * static_cast<double>(source.shape().end()[axis]) - 1) > 0.02) continue;
        guesses.push_back({"sigmoid",
                           fmt::format("after a softmax along axis {}", axis),
                           "One side holds logits: an export often stops before the softmax, or the code "
                           "applies a second one.",
                           {{"function", "softmax"}, {"axis", axis}},
                           [axis](StepWriter& writer, const Reference& x) {
                               return writer.apply("softmax", x, {{"axis", axis}});
                           }});
    }
}

/// Each wide integer becomes its parts, the lowest first.
void addNarrowerReading(Relations& guesses, const Tensor& source, const Tensor& target) {
    const Index parts = sizeOf(source.dtype()) / sizeOf(target.dtype());
    const bool isWhole = target.size() == parts * source.size();
    if (!isInteger(source.dtype()) || !isInteger(target.dtype()) || parts < 2 ||
        (!isWhole && target.size() != source.size()))
        return;
    const std::string type(nameOf(target.dtype()));
    std::vector<double> weights;
    for (Index part = 0; part < parts; ++part)
        weights.push_back(std::ldexp(1, 8 * sizeOf(target.dtype()) * static_cast<int>(part)));
    const Tensor divisors = Tensor::ofNumbers(DType::Int64, {parts}, weights);
    guesses.push_back(
        {.kind = "wrapped",
         .phrase = "with its bytes read as " + type,
         .because = fmt::format("A buffer of {} was read as {}, so each number falls into {} parts.",
                                nameOf(source.dtype()), type, parts),
         .numbers = {{"dtype", type}},
         .write =
             [=, shape = target.shape()](StepWriter& writer, const Reference& x) {
                 const Reference column = writer.apply("reshape", writer.apply("cast", x, {{"to", "int64"}}),
                                                       {{"shape", asNumbers({-1, 1})}});
                 const Reference shifted =
                     writer.add("quotient", {{"x", column}, {"y", writer.literal("weights", divisors)}},
                                {{"rounding", "down"}});
                 Reference bytes = writer.apply("reshape", writer.apply("cast", shifted, {{"to", type}}));
                 if (!isWhole) bytes = writer.apply("slice", bytes, {{"end", elementCount(shape)}});
                 return writer.apply("reshape", bytes, {{"shape", asNumbers(shape)}});
             },
         .keepsShape = false});
}

} // namespace

Relations wholeTensorGuesses(const Tensor& source, const Tensor& target) {
    Relations guesses;
    addSoftmaxes(guesses, source, target);
    addNarrowerReading(guesses, source, target);
    return guesses;
}

} // namespace loupe::relations
