#include "engine/boxes/box_set.h"

namespace loupe {

std::string BoxSet::className(Index box) const {
    const auto named = classNames.find(boxes[box].classId);
    return named == classNames.end() ? std::to_string(boxes[box].classId) : named->second;
}

std::vector<BoxRecord> listedBoxes(const Tensor& boxes, const Tensor& scores, const Tensor& classes) {
    std::vector<BoxRecord> records;
    for (const Corners& corners : boxNumbersIn(boxes, 0, scores.size()))
        records.push_back(
            {corners, scores.number(std::ssize(records)), classes.values<Index>()[records.size()]});
    return records;
}

BoxSet boxesOfFile(const LoadedFile& file) {
    BoxSet set{
        {}, file.hasScores, file.hasClasses, file.classNames, {.normalised = file.normalised}, file.outlines};
    const auto corners = file.tensor.values<float>();
    const auto scores = file.scores.values<float>();
    const auto classes = file.classes.values<std::int64_t>();
    set.boxes.resize(file.scores.size());
    for (Index i = 0; i < set.size(); ++i) {
        const auto own = corners.subspan(4 * i, 4);
        set.boxes[i] = {{own[0], own[1], own[2], own[3]}, scores[i], classes[i]};
    }
    return set;
}

} // namespace loupe
