#include "engine/edit/box_edits.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/boxes/decisions.h"
#include "engine/edit/edits.h"
#include "engine/edit/known_tensors.h"
#include "engine/op_api/op.h"

namespace loupe {
namespace {

/// Folders are left out, so that an experiment can be moved with its files.
std::string identityOf(const Source& source) {
    const auto image = source.options.find("image");
    return source.file.filename().string() +
           (image == source.options.end() ? "" : '/' + settingText(image->second));
}

void swapWire(Experiment& experiment, const EditOf& edit, const Reference& from, const Reference& to) {
    Step* step = experiment.findStep(edit.step);
    if (step && step->inputs.contains(edit.port) && step->inputs.at(edit.port) == from &&
        (experiment.findInput(to.name) || experiment.findStep(to.name)))
        step->inputs[edit.port] = to;
}

} // namespace

void setEditsAside(Experiment& experiment) {
    for (const auto& [name, source] : experiment.inputs) {
        if (source.editOf) swapWire(experiment, *source.editOf, {name}, source.editOf->standsFor);
    }
}

void followEdits(Experiment& experiment) {
    setEditsAside(experiment);
    const auto isStillRead = [&](const auto& file) {
        const Input* input = experiment.findInput(file.first);
        return !input || identityOf(input->source) == file.second;
    };
    for (const auto& [name, source] : experiment.inputs) {
        if (source.editOf && std::ranges::all_of(source.editOf->files, isStillRead))
            swapWire(experiment, *source.editOf, source.editOf->standsFor, {name});
    }
}

std::optional<EditOf> BoxEditor::recordOfEdit(const std::string& port) const {
    const Reference& origin = step().inputs.at(port);
    const Input* typed = experiment_.findInput(origin.name);
    if (typed && typed->source.literal) return typed->source.editOf;
    EditOf edit{step_, port, origin};
    const Input* image = imageFor(experiment_, known_, origin.name);
    for (const Input& input : experiment_.inputs) {
        if (!input.source.literal && (&input == image || !readersOf(experiment_, input.name).empty()))
            edit.files[input.name] = identityOf(input.source);
    }
    return edit;
}

BoxEditor::BoxEditor(Experiment& experiment, std::string step, const RunResult& known, Index group)
    : experiment_(experiment), step_(std::move(step)), known_(known), group_(group) {
    if (!hasRole(experiment.findStep(step_), OpRole::KeepsBoxes)) fail("{} is not an nms step", step_);
    const Shape& scores = tensorAt("scores").shape();
    if (isBatch() && (scores.size() != 3 || scores[0] * scores[1] == 0))
        fail("{} has no scores to edit", step_);
    group_ = isBatch() ? std::clamp<Index>(group, 0, scores[0] * scores[1] - 1) : 0;
}

const Tensor& BoxEditor::tensorAt(const std::string& port) const {
    const Tensor* tensor =
        step().inputs.contains(port) ? knownTensor(experiment_, step().inputs.at(port), known_) : nullptr;
    if (!tensor || tensor->rank() == 0 || !isReal(tensor->dtype())) fail("{} has no {} to edit", step_, port);
    return *tensor;
}

void BoxEditor::place(Index box, const Corners& corners) {
    splice("boxes", box, 1, inStepFormat(corners));
}

void BoxEditor::placeTurned(Index box, const TurnedBox& turned) {
    splice("boxes", box, 1,
           {turned.x, turned.y, turned.width, turned.height,
            turned.degrees * (transformOf(step()).quarterTurn / 90)});
}

void BoxEditor::rescore(Index box, double score) {
    splice("scores", box, 1, {score});
}

Index BoxEditor::add(const Corners& corners, double score, Index classId) {
    const Index box = tensorAt("scores").shape().back();
    if (isBatch()) {
        addToBatch(inStepFormat(corners), score);
        return box;
    }
    splice("boxes", box, 0, inStepFormat(corners));
    splice("scores", box, 0, {score});
    if (step().inputs.contains("classes")) splice("classes", box, 0, {static_cast<double>(classId)});
    return box;
}

void BoxEditor::addToBatch(const std::vector<double>& numbers, double score) {
    for (const std::string port : {"boxes", "scores"}) {
        const Tensor former = tensorAt(port);
        const bool areBoxes = port == "boxes";
        Shape shape = former.shape();
        const Index length = elementCount(shape, areBoxes ? 1 : 2),
                    lists = areBoxes ? shape[0] : shape[0] * shape[1];
        std::vector<double> values;
        for (Index list = 0; list < lists; ++list) {
            for (Index i = 0; i < length; ++i) values.push_back(former.number(list * length + i));
            std::ranges::copy(areBoxes ? numbers : std::vector{list == group_ ? score : scoreOfNoBox()},
                              std::back_inserter(values));
        }
        ++shape[areBoxes ? 1 : 2];
        store(port, Tensor::ofNumbers(former.dtype(), shape, values));
    }
}

double BoxEditor::scoreOfNoBox() {
    const bool isSigned = isFloat(tensorAt("scores").dtype());
    if (!attributesOf(step()).has("score_threshold") && !step().inputs.contains("score_threshold"))
        experiment_.findStep(step_)->attrs["score_threshold"] = isSigned ? -1e30 : 0.0;
    return isSigned ? -HUGE_VAL : 0;
}

void BoxEditor::remove(Index box) {
    if (isBatch()) return rescore(box, scoreOfNoBox());
    for (const char* port : {"boxes", "scores", "classes"}) {
        if (step().inputs.contains(port)) splice(port, box, 1, {});
    }
}

void BoxEditor::splice(const std::string& port, Index row, Index removed,
                       const std::vector<double>& numbers) {
    const Tensor former = tensorAt(port);
    Shape shape = former.shape();
    const Shape& scores = tensorAt("scores").shape();
    const Index width = !isBatch() ? elementCount(shape, 1) : port == "boxes" ? shape.back() : 1;
    if (row < 0 || row + removed > (isBatch() ? scores[2] : shape[0])) fail("there is no box {}", row);
    if (isBatch()) row += scores[2] * (port == "boxes" ? group_ / scores[1] : group_);
    if (!numbers.empty() && std::ssize(numbers) != width)
        fail("{} has the wrong shape for {}: {}", step_, port, shapeText(shape));
    const Tensor added = Tensor::ofNumbers(former.dtype(), {std::ssize(numbers)}, numbers);
    shape[0] += (numbers.empty() ? 0 : 1) - removed;

    const Buffer values = allocateFor(former.dtype(), shape);
    const auto bytes = former.values<std::byte>();
    const std::size_t rowBytes = width * sizeOf(former.dtype());
    auto* end = std::ranges::copy(bytes.first(row * rowBytes), static_cast<std::byte*>(values.data())).out;
    end = std::ranges::copy(added.values<std::byte>(), end).out;
    std::ranges::copy(bytes.subspan((row + removed) * rowBytes), end);
    store(port, {former.dtype(), shape, values});
}

void BoxEditor::store(const std::string& port, const Tensor& values) {
    const std::string origin = step().inputs.at(port).name;
    const Input* input = experiment_.findInput(origin);
    Source edited = input ? input->source : Source{};
    edited.file.clear();
    edited.options.clear();
    edited.pairedByHand.reset();
    edited.editOf = recordOfEdit(port);
    edited.literal = values;
    wireLiteral(experiment_, step_, port, std::move(edited));
    if (step().inputs.at(port).name == origin) return;
    renameNode(experiment_, step().inputs.at(port).name, unusedName(experiment_, "edited_" + port));
    keepPresentation(port, origin);
}

std::vector<double> BoxEditor::inStepFormat(const Corners& corners) const {
    const BoxTransform transform = transformOf(step());
    if (transform.changesRead())
        fail("boxes cannot be placed while {} scales, shifts or rewrites their coordinates", step_);
    const BoxNumbers numbers = writtenAs(corners, transform.format);
    std::vector<double> row(numbers.begin(), numbers.end());
    row.resize(transform.isTurned() ? 5 : 4);
    return row;
}

/// The copy goes beside its origin, so that it is drawn on the same image, and its classes keep their names.
void BoxEditor::keepPresentation(const std::string& port, const std::string& origin) {
    auto& inputs = experiment_.inputs;
    const auto place = std::ranges::find(inputs, origin, &Input::name);
    if (place != inputs.end()) std::rotate(place + 1, inputs.end() - 1, inputs.end());
    const LoadedFile* file = known_.fileOf(origin);
    if (port == "classes" && file && !file->classNames.empty())
        experiment_.findStep(step_)->classNames = file->classNames;
}

} // namespace loupe
