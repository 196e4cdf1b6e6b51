#include "ui/charts/focus.h"

#include "ui/common/text.h"

namespace loupe::charts {

using namespace evaluation;

const Score& sideOf(const Evaluation& evaluation, const Focus& focus) {
    return focus.group == Focus::Group::Lost && evaluation.there ? *evaluation.there : evaluation.here;
}

std::vector<std::size_t> errorsIn(const Evaluation& evaluation, const Focus& focus) {
    const Score& score = sideOf(evaluation, focus);
    const auto isInFocus = [&](auto reason, std::optional<int> classPlace, std::optional<Confusion> cell) {
        return (!focus.reason || focus.reason == static_cast<std::size_t>(reason)) &&
               (!focus.classPlace || focus.classPlace == classPlace) && (!focus.cell || focus.cell == cell);
    };
    std::vector<std::pair<double, std::size_t>> ranked;
    const auto addMiss = [&](std::size_t place) {
        const Miss& miss = score.missed[place];
        if (isInFocus(miss.cause, score.classes.placeOfLabel(miss.object.classId), score.confusionOf(miss)))
            ranked.emplace_back(-miss.object.rect.area(), place);
    };
    if (focus.group == Focus::Group::Spurious) {
        for (std::size_t place = 0; place < score.spurious.size(); ++place) {
            const Spurious& box = score.spurious[place];
            if (isInFocus(box.kind, score.classes.placeOfDetected(score.boxOf(box).classId),
                          score.confusionOf(box)))
                ranked.emplace_back(-score.boxOf(box).score, place);
        }
    } else if (focus.group == Focus::Group::Missed) {
        for (std::size_t place = 0; place < score.missed.size(); ++place) addMiss(place);
    } else {
        std::ranges::for_each(focus.group == Focus::Group::Lost ? evaluation.lost : evaluation.gained,
                              addMiss);
    }
    std::ranges::sort(ranked);
    std::vector<std::size_t> places;
    places.reserve(ranked.size());
    for (const auto& [rank, place] : ranked) places.push_back(place);
    return places;
}

QString titleOf(const Evaluation& evaluation, const Focus& focus) {
    const auto nameAt = [&table = evaluation.here.classes.table](int place) {
        return place < std::ssize(table) ? qt(table[place].name) : QString();
    };
    const bool isSpurious = focus.group == Focus::Group::Spurious;
    QStringList parts{isSpurious ? "Spurious boxes"
                      : focus.group == Focus::Group::Missed
                          ? "Missed objects"
                          : (focus.group == Focus::Group::Lost ? "Lost with " : "Gained with ") +
                                qt(evaluation.thereTitle)};
    if (focus.reason)
        parts << qt((isSpurious ? spuriousWords[*focus.reason] : causeWords[*focus.reason]).title);
    if (focus.classPlace) parts << nameAt(*focus.classPlace);
    if (const auto& cell = focus.cell)
        parts << (cell->labelled && cell->detected
                      ? nameAt(*cell->labelled) + " taken for " + nameAt(*cell->detected)
                      : nameAt(cell->labelled.value_or(cell->detected.value_or(0))));
    return parts.join(" · ");
}

} // namespace loupe::charts
