#include "engine/export/box_table.h"

#include <algorithm>

#include "engine/analysis/trials.h"
#include "engine/io/json.h"
#include "engine/ops/nms/box_transform.h"

namespace loupe {
namespace {

const Step* nmsOf(const Experiment& experiment, const Reference& subject) {
    const Step* step = experiment.findStep(subject.name);
    return step && step->op == "nms" && (subject.output.empty() || subject.output == "boxes") ? step
                                                                                              : nullptr;
}

const LoadedFile* boxFileOf(const RunResult& result, const Reference& reference) {
    const LoadedFile* file = result.fileOf(reference.name);
    const bool isBoxes = reference.output.empty() || reference.output == "boxes";
    return file && file->kind == FileKind::Boxes && isBoxes ? file : nullptr;
}

void addRows(BoxTable& table, const BoxSet& set, Index image) {
    for (Index i = 0; i < std::ssize(set.boxes); ++i) table.rows.push_back({set.boxes[i], i, image});
}

BoxTable tableOfStep(const Experiment& experiment, const Step& nms, const RunResult& result, bool keptOnly) {
    requireTensor(experiment, result, {nms.name, ""});
    const Shape& scores = requireTensor(experiment, result, nms.inputs.at("scores")).shape();
    const bool batched = scores.size() == 3;
    BoxTable table{.hasScores = true, .hasFates = !keptOnly, .images = batched ? scores[0] : 1};
    for (Index group = 0, groups = 1; group < groups; ++group) {
        const BoxSet set = boxesOfStep(nms, result, group).value();
        groups = set.groups;
        table.hasClasses = set.hasClasses;
        table.classNames = set.classNames;
        const Index image = batched && scores[1] > 0 ? group / scores[1] : 0;
        if (!keptOnly) addRows(table, set, image);
        for (const Index box : keptOnly ? set.kept : Shape{})
            table.rows.push_back({set.boxes[box], box, image});
    }
    // Soft-NMS has lowered the scores of those that it keeps.
    if (keptOnly) {
        const Tensor& decayed = requireTensor(experiment, result, {nms.name, "scores"});
        for (Index i = 0; i < std::ssize(table.rows); ++i) table.rows[i].box.score = decayed.number(i);
    }
    // A step that ignores the file's classes does not make the boxes lose them.
    const LoadedFile* file = boxFileOf(result, nms.inputs.at("boxes"));
    if (!table.hasClasses && file && file->hasClasses) {
        table.hasClasses = true;
        table.classNames = file->classNames;
        for (BoxRow& row : table.rows) row.box.classId = file->classes.values<std::int64_t>()[row.index];
    }
    return table;
}

BoxTable tableOfTensor(const Tensor& corners, const Reference& subject) {
    if (corners.rank() != 2 || corners.shape()[1] != 4 || !isReal(corners.dtype())) {
        fail("{} is {}, but boxes come from an nms step, a box file or an N×4 tensor", subject.text(),
             specText(corners.spec()));
    }
    BoxTable table;
    for (Index i = 0; i < corners.shape()[0]; ++i) {
        BoxRow& row = table.rows.emplace_back(BoxRow{.index = i});
        for (int k = 0; k < 4; ++k) row.box.corners[k] = corners.number(4 * i + k);
    }
    return table;
}

/// The input that the boxes came from, through any steps on the way.
const Input* originOf(const Experiment& experiment, std::string name) {
    while (const Step* step = experiment.findStep(name)) {
        const auto port = step->inputs.find(step->op == "nms" ? "boxes" : "x");
        if (port == step->inputs.end()) return nullptr;
        name = port->second.name;
    }
    return experiment.findInput(name);
}

template <std::size_t count>
std::optional<std::array<double, count>> positiveList(const Setting& setting) {
    const auto* numbers = std::get_if<std::vector<double>>(&setting);
    if (!numbers || numbers->size() != count || !(numbers->front() > 0)) return std::nullopt;
    std::array<double, count> list{};
    std::ranges::copy(*numbers, list.begin());
    return list;
}

/// As in the window, the image is the last one above the boxes, or else the first.
void findImage(BoxTable& table, const Experiment& experiment, const RunResult& result, const Input* origin) {
    bool passed = !origin;
    for (const Input& input : experiment.inputs) {
        passed = passed || &input == origin;
        const LoadedFile* file = result.fileOf(input.name);
        if (!file || file->kind != FileKind::Image || (passed && table.imageSize)) continue;
        const Shape& shape = file->tensor.shape();
        table.imageName = input.source.file.filename().string();
        table.imageSize = ImageSize{static_cast<double>(shape[1]), static_cast<double>(shape[0])};
    }
    if (!origin) return;
    const Source& source = origin->source;
    if (!table.imageSize && source.options.contains("size"))
        table.imageSize = positiveList<2>(source.options.at("size"));
    if (const auto& fit = source.letterbox) table.letterbox = {fit->gain, fit->padX, fit->padY};
}

} // namespace

std::vector<Reference> boxTableReferences(const Experiment& experiment, const Reference& subject) {
    const Step* nms = nmsOf(experiment, subject);
    if (!nms) return {subject};
    std::vector<Reference> references = boxFactReferences(*nms);
    references.insert(references.end(), {{nms->name, ""}, {nms->name, "scores"}});
    for (const auto& [port, source] : nms->inputs) references.push_back(source);
    return references;
}

BoxTable boxTableOf(const Experiment& experiment, const RunResult& result, const Reference& subject) {
    const Step* nms = nmsOf(experiment, subject);
    BoxTable table;
    if (nms) {
        table = tableOfStep(experiment, *nms, result, !subject.output.empty());
    } else if (const LoadedFile* file = boxFileOf(result, subject)) {
        table = {
            .hasScores = file->hasScores, .hasClasses = file->hasClasses, .classNames = file->classNames};
        addRows(table, boxesOfFile(*file), 0);
    } else {
        table = tableOfTensor(requireTensor(experiment, result, subject), subject);
    }

    // A step that moves its boxes has left the file's units behind.
    const bool moved = nms && nms::BoxTransform(attributesOf(*nms)).changesRead();
    const LoadedFile* read = moved ? nullptr : boxFileOf(result, nms ? nms->inputs.at("boxes") : subject);
    const auto isFraction = [](const BoxRow& row) {
        return std::ranges::max(row.box.corners) <= largestFraction;
    };
    table.normalised = read ? read->normalised : std::ranges::all_of(table.rows, isFraction);
    findImage(table, experiment, result, originOf(experiment, subject.name));
    return table;
}

} // namespace loupe
