#include "engine/analysis/relations/chain_runner.h"

#include <algorithm>
#include <cmath>

#include "engine/analysis/relations/layouts.h"
#include "engine/tensor/statistics.h"

namespace loupe::relations {
namespace {

constexpr Index checkedAtOnce = 4096;

Reference writeAll(const Relations& links, StepWriter& writer, Reference x) {
    for (const Relation& link : links) x = link.write(writer, x);
    return x;
}

/// Returns the tensor with each value moved to one end of what it may stand for.
Tensor nudged(const Tensor& tensor, const Precision& by, double direction) {
    std::vector<double> values(tensor.size());
    readNumbers(tensor, 0, 1, values);
    for (double& value : values) value += std::isfinite(value) ? direction * by.at(value) : 0;
    return Tensor::ofNumbers(tensor.dtype() == DType::Float64 ? DType::Float64 : DType::Float32,
                             tensor.shape(), values);
}

} // namespace

StepRecipe ChainRunner::recipeOf(const Relations& links) const {
    const Shape given = source_.shape(), plain = squeezed(given), wanted = targetShape_;
    const bool keepsShape = given == wanted && std::equal(plain.rbegin(), plain.rend(), given.rbegin()) &&
                            std::ranges::all_of(links, &Relation::keepsShape);
    const bool relabels = std::ranges::count(links, "relabelled", &Relation::kind) > 0;
    return [=](StepWriter& writer, Reference x) {
        if (!keepsShape && given != plain) x = writer.apply("reshape", x, {{"shape", asNumbers(plain)}});
        x = writeAll(links, writer, x);
        if (keepsShape || (wanted == squeezed(wanted) && !relabels)) return x;
        return writer.apply("reshape", x, {{"shape", asNumbers(wanted)}});
    };
}

std::optional<Tensor> ChainRunner::run(const StepRecipe& recipe, const Tensor& source) const {
    RunRequest request{.experiment = {.inputs = {{"source", {.literal = source}}}}};
    StepWriter writer(request.experiment, {});
    request.wanted = {recipe(writer, {"source"})};
    const RunResult result = executor_.run(request, stop_);
    const Tensor* made = result.find(request.wanted.front());
    return made ? std::optional(*made) : std::nullopt;
}

std::optional<Tensor> ChainRunner::partialResult(const Relations& links) const {
    return run(std::bind_front(writeAll, links), source_.reshaped(squeezed(source_.shape())));
}

bool ChainRunner::liesBetween(const Tensor& one, const Tensor& other, double slack) const {
    if (squeezed(one.shape()) != target_.tensor.shape()) return false;
    std::vector<double> wanted, first, second;
    for (Index begin = 0; begin < one.size(); begin += checkedAtOnce) {
        throwIfCancelled(stop_);
        for (const auto& [tensor, values] :
             {std::pair(&target_.tensor, &wanted), {&one, &first}, {&other, &second}}) {
            values->resize(std::min(checkedAtOnce, one.size() - begin));
            readNumbers(*tensor, begin, 1, *values);
        }
        for (std::size_t i = 0; i < wanted.size(); ++i) {
            double low = first[i], high = second[i];
            if (wanted[i] == low || wanted[i] == high) continue;
            if (std::isnan(low) && std::isnan(high)) {
                if (std::isnan(wanted[i])) continue;
                return false;
            }
            // A nudge past the end of a logarithm's domain stands for its limit there.
            if (std::isnan(low)) low = -INFINITY;
            if (std::isnan(high)) high = INFINITY;
            const double allowed = std::isfinite(wanted[i]) ? 2 * target_.precision.at(wanted[i]) + slack : 0;
            if (!(wanted[i] >= std::min(low, high) - allowed && wanted[i] <= std::max(low, high) + allowed))
                return false;
        }
    }
    return true;
}

bool ChainRunner::confirms(const Relations& links) const {
    const StepRecipe recipe = recipeOf(links);
    Precision doubt{2 * target_.sourcePrecision.absolute, 2 * target_.sourcePrecision.relative};
    double slack = 0;
    for (const Relation& link : links) {
        doubt.absolute += link.inputSlack;
        slack += link.outputSlack * target_.largest;
    }
    const std::optional<Tensor> made = run(recipe, source_);
    if (!made) return false;
    if (liesBetween(*made, *made, slack)) return true;
    if (doubt.isExact()) return false;
    const std::optional<Tensor> low = run(recipe, nudged(source_, doubt, -1)),
                                high = run(recipe, nudged(source_, doubt, 1));
    return low && high && liesBetween(*low, *high, slack);
}

} // namespace loupe::relations
