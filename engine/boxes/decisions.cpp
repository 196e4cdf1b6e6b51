#include "engine/boxes/decisions.h"

#include <algorithm>

#include "engine/graph/steps.h"

namespace loupe {

std::string_view fateName(Fate fate) {
    constexpr std::array<std::string_view, 4> names{"kept", "suppressed", "low score", "not reached"};
    return names.at(static_cast<std::size_t>(fate));
}

std::vector<Index> Decisions::removedBy(const BoxSet& set, Index box) const {
    std::vector<Index> removed;
    for (Index i = 0; i < std::ssize(boxes); ++i) {
        if (boxes[i].suppressor == box) removed.push_back(i);
    }
    std::ranges::stable_sort(removed, std::greater{}, [&](Index i) { return set.boxes[i].score; });
    return removed;
}

BoxTransform transformOf(const Step& step) {
    return opOf(step).boxes.transform(attributesOf(step));
}

std::vector<Index> chosenPlaces(const Tensor& chosen, const Shape& scoresShape, Index count) {
    const auto rows = chosen.values<Index>();
    if (chosen.rank() == 1) return {rows.begin(), rows.begin() + count};
    std::vector<Index> places(count);
    for (Index i = 0; i < count; ++i)
        places[i] = (rows[3 * i] * scoresShape[1] + rows[3 * i + 1]) * scoresShape[2] + rows[3 * i + 2];
    return places;
}

Index boxAtPlace(const Shape& scoresShape, Index place) {
    if (scoresShape.size() < 3) return place;
    const Index count = scoresShape[2];
    return place / (count * scoresShape[1]) * count + place % count;
}

} // namespace loupe
