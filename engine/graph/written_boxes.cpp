#include "engine/graph/written_boxes.h"

#include <algorithm>
#include <cmath>

namespace loupe {

bool holdsWrittenBoxes(const Source& source) {
    const auto format = source.options.find("format");
    return source.literal && format != source.options.end() && format->second == Setting("boxes");
}

bool holdsTurnedBoxes(const Source& source) {
    const auto format = source.options.find("box_format");
    return format != source.options.end() && format->second == Setting("cxcywha");
}

LoadedFile readWrittenBoxes(const Source& source) {
    const Tensor& rows = source.literal.value();
    const bool areTurned = holdsTurnedBoxes(source);
    const Index score = areTurned ? 5 : 4;
    if (!isReal(rows.dtype()) || rows.rank() != 2 || rows.shape()[1] < score || rows.shape()[1] > score + 2)
        fail("boxes must be written as numbers of shape [N,{}], [N,{}] or [N,{}], got {}", score, score + 1,
             score + 2, specText(rows.spec()));
    const Index count = rows.shape()[0];
    const Index width = rows.shape()[1];
    LoadedFile file{.kind = FileKind::Boxes,
                    .format = "written boxes",
                    .hasScores = width > score,
                    .hasClasses = width > score + 1,
                    .notes = {areTurned ? "cx cy w h angle" : "x1 y1 x2 y2"}};
    std::vector<double> given, bounds, scores;
    std::vector<Index> classes;
    for (Index row = 0; row < count; ++row) {
        const auto cell = [&](Index column) { return rows.number(row * width + column); };
        for (Index column = 0; column < score; ++column) given.push_back(cell(column));
        if (areTurned) {
            file.outlines.push_back(TurnedBox{cell(0), cell(1), cell(2), cell(3), cell(4)}.outline());
            std::ranges::copy(boundsOf(file.outlines.back()), std::back_inserter(bounds));
        }
        scores.push_back(file.hasScores ? cell(score) : 1);
        const double classId = file.hasClasses ? cell(score + 1) : 0;
        if (classId != std::trunc(classId) || std::fabs(classId) > 0x1p62)
            fail("the class of box {} must be a whole number, got {}", row, classId);
        classes.push_back(static_cast<Index>(classId));
    }
    file.tensor = Tensor::ofNumbers(DType::Float32, {count, 4}, areTurned ? bounds : given);
    file.scores = Tensor::ofNumbers(DType::Float32, {count}, scores);
    file.classes = {DType::Int64, {count}, Buffer::copyOf(classes)};
    if (areTurned) file.turned = Tensor::ofNumbers(DType::Float32, {count, 5}, given);
    return file;
}

Source writtenBoxes(const LoadedFile& file) {
    const Tensor& boxes = file.turned ? *file.turned : file.tensor;
    const Index score = boxes.shape()[1], width = score + (file.hasClasses ? 2 : file.hasScores ? 1 : 0);
    const auto classes = file.classes.values<Index>();
    std::vector<double> rows;
    for (Index box = 0; box < std::ssize(classes); ++box) {
        for (const float number : boxes.values<float>().subspan(score * box, score)) rows.push_back(number);
        if (width > score) rows.push_back(file.scores.values<float>()[box]);
        if (width > score + 1) rows.push_back(static_cast<double>(classes[box]));
    }
    Settings options{{"format", "boxes"}};
    if (file.turned) options["box_format"] = "cxcywha";
    const bool fitsFloat32 =
        std::ranges::all_of(classes, [](Index id) { return id > -(1 << 24) && id < 1 << 24; });
    return {.options = options,
            .literal = Tensor::ofNumbers(fitsFloat32 ? DType::Float32 : DType::Float64,
                                         {std::ssize(classes), width}, rows)};
}

} // namespace loupe
