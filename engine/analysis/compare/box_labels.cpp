#include "engine/analysis/compare/box_labels.h"

#include <algorithm>
#include <cmath>

#include "engine/analysis/relations/decimals.h"
#include "engine/io/text/cells.h"
#include "engine/tensor/statistics.h"

namespace loupe {

BoxLabels BoxLabels::inColumns(const Tensor& rows, Index first, Index count) {
    const Index width = squeezed(rows.shape()).back();
    BoxLabels labels;
    for (Index column = 0; column < width; ++column) {
        if (column >= first && column < first + count) continue;
        std::vector<double> values(rows.size() / width);
        readNumbers(rows, column, width, values);
        (std::ranges::all_of(values, isWhole) ? labels.classes : labels.scores).push_back(std::move(values));
    }
    // Without scores, a whole number beside a box is as likely its index or its image.
    if (labels.scores.empty()) labels.classes.clear();
    // YOLOX lists objectness and the class's score apart.
    if (labels.scores.size() == 2) {
        std::vector<double> product = labels.scores[0];
        std::ranges::transform(product, labels.scores[1], product.begin(), std::multiplies{});
        labels.scores.push_back(std::move(product));
    }
    return labels;
}

void BoxLabels::compare(BoxComparison& comparison, const KeptBoxList& ours, const Tensor& ourScores,
                        const Tensor* ourClasses, const Tolerance& tolerance) const {
    const auto fewestWrong = [&](const std::vector<std::vector<double>>& readings, auto agrees) {
        std::optional<Index> fewest;
        for (const std::vector<double>& values : readings) {
            const double step = decimalStepOf(values);
            Index wrong = 0;
            for (std::size_t i = 0; i < comparison.partners.size(); ++i)
                wrong +=
                    comparison.partners[i] >= 0 && !agrees(comparison.partners[i], values[i], step) ? 1 : 0;
            fewest = std::min(fewest.value_or(wrong), wrong);
        }
        return fewest.value_or(0);
    };
    comparison.rescored = fewestWrong(scores, [&](Index our, double score, double step) {
        const Tolerance allowed{tolerance.atol + (step < 1 ? step / 2 : 0), std::max(tolerance.rtol, 1e-4)};
        return allowed.admits(ourScores.number(our), score) ||
               (ourScores.number(our) < ours[our].score && allowed.admits(ours[our].score, score));
    });
    if (ourClasses)
        comparison.reclassed =
            fewestWrong(classes, [&](Index our, double id, double) { return ourClasses->number(our) == id; });
}

} // namespace loupe
