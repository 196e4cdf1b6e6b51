#include "engine/graph/written_boxes.h"

#include <algorithm>
#include <cmath>

namespace loupe {

bool holdsWrittenBoxes(const Source& source) {
    const auto format = source.options.find("format");
    return source.literal && format != source.options.end() && format->second == Setting("boxes");
}

LoadedFile readWrittenBoxes(const Tensor& rows) {
    if (!isReal(rows.dtype()) || rows.rank() != 2 || rows.shape()[1] < 4 || rows.shape()[1] > 6)
        fail("boxes must be written as numbers of shape [N,4], [N,5] or [N,6], got {}",
             specText(rows.spec()));
    const Index count = rows.shape()[0];
    const Index width = rows.shape()[1];
    std::vector<float> boxes, scores;
    std::vector<Index> classes;
    for (Index row = 0; row < count; ++row) {
        const auto cell = [&](Index column) { return rows.number(row * width + column); };
        for (Index column = 0; column < 4; ++column) boxes.push_back(static_cast<float>(cell(column)));
        scores.push_back(width > 4 ? static_cast<float>(cell(4)) : 1);
        const double classId = width > 5 ? cell(5) : 0;
        if (classId != std::trunc(classId) || std::fabs(classId) > 0x1p62)
            fail("the class of box {} must be a whole number, got {}", row, classId);
        classes.push_back(static_cast<Index>(classId));
    }
    return {.kind = FileKind::Boxes,
            .format = "written boxes",
            .tensor = {DType::Float32, {count, 4}, Buffer::copyOf(boxes)},
            .scores = {DType::Float32, {count}, Buffer::copyOf(scores)},
            .classes = {DType::Int64, {count}, Buffer::copyOf(classes)},
            .hasScores = width > 4,
            .hasClasses = width > 5,
            .notes = {"x1 y1 x2 y2"}};
}

Source writtenBoxes(const LoadedFile& file) {
    const Index width = file.hasClasses ? 6 : file.hasScores ? 5 : 4;
    const auto classes = file.classes.values<Index>();
    std::vector<double> rows;
    for (Index box = 0; box < std::ssize(classes); ++box) {
        for (const float corner : file.tensor.values<float>().subspan(4 * box, 4)) rows.push_back(corner);
        if (width > 4) rows.push_back(file.scores.values<float>()[box]);
        if (width > 5) rows.push_back(static_cast<double>(classes[box]));
    }
    const bool fitsFloat32 =
        std::ranges::all_of(classes, [](Index id) { return id > -(1 << 24) && id < 1 << 24; });
    return {.options = {{"format", "boxes"}},
            .literal = Tensor::ofNumbers(fitsFloat32 ? DType::Float32 : DType::Float64,
                                         {std::ssize(classes), width}, rows)};
}

} // namespace loupe
