#include "engine/analysis/diagnose/box_rewriting.h"

#include <algorithm>

namespace loupe {

BoxRewriting fromFormatTo(const std::string& from, const std::string& to) {
    return [=](const BoxNumbers& numbers) { return writtenAs(cornersOf(numbers, from), to); };
}

StepRecipe stepsOfRewriting(const BoxRewriting& rewriting) {
    struct Term {
        std::vector<double> columns{0, 1, 2, 3}, weights{0, 0, 0, 0};
    };
    std::array<Term, 2> terms;
    for (std::size_t from = 0; from < 4; ++from) {
        BoxNumbers unit{};
        unit[from] = 1;
        const BoxNumbers shares = rewriting(unit);
        for (std::size_t to = 0; to < 4; ++to) {
            if (shares[to] == 0) continue;
            Term& term = terms[terms[0].weights[to] == 0 ? 0 : 1];
            term.columns[to] = static_cast<double>(from);
            term.weights[to] = shares[to];
        }
    }
    return [terms](StepWriter& writer, const Reference& boxes) {
        const auto written = [&](const Term& term) {
            const Reference columns =
                writer.literal("columns", Tensor::ofNumbers(DType::Int64, {4}, term.columns));
            return writer.combine("multiply",
                                  writer.add("gather", {{"x", boxes}, {"y", columns}}, {{"axis", Index{1}}}),
                                  Tensor::ofNumbers(DType::Float32, {4}, term.weights));
        };
        const Reference first = written(terms[0]);
        return std::ranges::count(terms[1].weights, 0) == 4
                   ? first
                   : writer.add("add", {{"x", first}, {"y", written(terms[1])}});
    };
}

} // namespace loupe
