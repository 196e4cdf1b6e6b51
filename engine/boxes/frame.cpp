#include "engine/boxes/frame.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "engine/boxes/decisions.h"
#include "engine/graph/steps.h"
#include "engine/tensor/layout.h"

namespace loupe {
namespace {

/// Returns the size of the picture that a view makes of a tensor of rank 2 or more.
ImageSize pictureSizeOf(const Shape& shape) {
    const auto rows = shape.end() - (shape.size() == 2 || looksChannelsFirst(shape) ? 2 : 3);
    return {static_cast<double>(rows[1]), static_cast<double>(rows[0])};
}

/// Returns the input that a tensor comes from, along the main source of each step.
const Input* inputBehind(const Experiment& experiment, std::string name) {
    while (const Step* step = experiment.findStep(name)) {
        const std::optional<Reference> source = mainSource(*step);
        if (!source) return nullptr;
        name = source->name;
    }
    return experiment.findInput(name);
}

bool looksLikePicture(const Experiment& experiment, const Input& input, const LoadedFile& file) {
    constexpr double smallestSide = 17;
    const Tensor& array = file.tensor;
    if (file.kind != FileKind::Array || array.rank() < 2 || array.size() == 0 ||
        std::ranges::min(pictureSizeOf(array.shape())) < smallestSide)
        return false;
    // Scores for 80 classes of 8,400 boxes have the shape of a picture too.
    return std::ranges::none_of(experiment.steps, [&](const Step& step) {
        return keepsBoxes(step) && step.inputs.contains("scores") &&
               step.inputs.at("scores").name == input.name;
    });
}

std::optional<ImageSize> sizeOptionOf(const Source& source) {
    const auto option = source.options.find("size");
    const auto* size =
        option == source.options.end() ? nullptr : std::get_if<std::vector<double>>(&option->second);
    if (!size || size->size() != 2 || !(size->front() > 0)) return std::nullopt;
    return ImageSize{size->front(), size->back()};
}

bool everyImageHasSize(const Experiment& experiment, const RunResult& result, const ImageSize& size) {
    return std::ranges::all_of(experiment.inputs, [&](const Input& input) {
        const LoadedFile* file = result.fileOf(input.name);
        return !file || imageSizeOf(*file).value_or(size) == size;
    });
}

/// Returns the file whose units the boxes are still in. A step that moves its boxes has left them behind.
const LoadedFile* fileOfUnits(const Experiment& experiment, const RunResult& result,
                              const Reference& reference) {
    const Step* step = experiment.findStep(reference.name);
    if (!hasRole(step, OpRole::KeepsBoxes)) return boxFileBehind(experiment, result, reference, "boxes");
    if (transformOf(*step).changesRead()) return nullptr;
    return boxFileBehind(experiment, result, step->inputs.at("boxes"), "boxes");
}

BoxFrame frameThrough(const Step& fit, const Experiment& experiment, const RunResult& result,
                      const Reference& reference, bool lookNormalised) {
    BoxFrame frame;
    if (const Input* photo = inputBehind(experiment, fit.name)) frame.image = photo->name;
    const Tensor* placed = result.find({fit.name, "placement"});
    if (!placed) return frame;
    frame.imageSize = PhotoPlacement::read(*placed).photoSize;
    if (hasRole(experiment.findStep(reference.name), OpRole::ListsBoxes)) return frame;
    frame.placement = PhotoPlacement::read(*placed);
    frame.normalised = lookNormalised;
    return frame;
}

} // namespace

bool looksNormalised(const Corners& corners) {
    return std::ranges::all_of(
        corners, [](double value) { return value <= largestFraction || !std::isfinite(value); });
}

Corners BoxFrame::toPixels(Corners corners) const {
    if (placement) return placement->toPhoto(corners, normalised);
    if (normalised && !imageSize) return corners;
    for (std::size_t i = 0; i < corners.size(); ++i) {
        const double padding = i % 2 == 0 ? letterbox.padX : letterbox.padY;
        if (normalised) corners[i] *= (*imageSize)[i % 2] * letterbox.gain + 2 * padding;
        corners[i] = (corners[i] - padding) / letterbox.gain;
    }
    return corners;
}

Outline BoxFrame::outlineInPixels(const Outline& o) const {
    const Corners first = toPixels({o[0], o[1], o[2], o[3]}), last = toPixels({o[4], o[5], o[6], o[7]});
    return {first[0], first[1], first[2], first[3], last[0], last[1], last[2], last[3]};
}

std::optional<ImageSize> imageSizeOf(const LoadedFile& file) {
    if (file.kind != FileKind::Image) return std::nullopt;
    const Shape& shape = file.tensor.shape();
    return ImageSize{static_cast<double>(shape[1]), static_cast<double>(shape[0])};
}

const Input* imageFor(const Experiment& experiment, const RunResult& result, std::string_view boxInput) {
    const Input* image = nullptr;
    const Input* array = nullptr;
    const Input* boxes = experiment.findInput(boxInput);
    bool passed = !boxes;
    for (const Input& input : experiment.inputs) {
        passed |= input.name == boxInput;
        const LoadedFile* file = result.fileOf(input.name);
        if (!file || input.name == boxInput) continue;
        if (boxes && input.source.file == boxes->source.file && file->kind == FileKind::Array &&
            looksLikePicture(experiment, input, *file))
            return &input;
        if (file->kind == FileKind::Image && (!image || !passed)) image = &input;
        if ((!array || !passed) && looksLikePicture(experiment, input, *file)) array = &input;
    }
    return image ? image : array;
}

const LoadedFile* boxFileBehind(const Experiment& experiment, const RunResult& result, Reference tensor,
                                std::string_view output) {
    while (const Step* step = experiment.findStep(tensor.name)) {
        if (!tensor.output.empty() || !passesValuesThrough(*step) || !mainSource(*step)) return nullptr;
        tensor = *mainSource(*step);
    }
    const LoadedFile* file = result.fileOf(tensor.name);
    const bool isThatOutput = tensor.output == output ||
                              ((tensor.output.empty() || tensor.output == "turned") && output == "boxes");
    return file && file->kind == FileKind::Boxes && isThatOutput ? file : nullptr;
}

const Step* fitBehind(const Experiment& experiment, const std::string& name) {
    std::set<std::string_view> behind{name};
    for (const Step& step : experiment.steps | std::views::reverse) {
        if (!behind.contains(step.name)) continue;
        if (hasRole(&step, OpRole::FitsPhoto)) return &step;
        for (const auto& [port, source] : step.inputs) behind.insert(source.name);
    }
    return nullptr;
}

BoxFrame frameOf(const Experiment& experiment, const RunResult& result, const Reference& reference,
                 bool lookNormalised) {
    if (const Step* fit = fitBehind(experiment, reference.name))
        return frameThrough(*fit, experiment, result, reference, lookNormalised);
    const LoadedFile* file = fileOfUnits(experiment, result, reference);
    BoxFrame frame{.normalised = file ? file->normalised : lookNormalised};
    const Input* origin = inputBehind(experiment, reference.name);
    if (origin) {
        frame.letterbox = origin->source.letterbox.value_or(Letterbox{});
        frame.imageSize = sizeOptionOf(origin->source);
    }
    const Input* image = imageFor(experiment, result, origin ? origin->name : "");
    if (!image) return frame;
    frame.image = image->name;
    const LoadedFile& picture = *result.fileOf(image->name);
    if (const std::optional<ImageSize> size = imageSizeOf(picture)) {
        frame.imageSize = size;
        frame.sizeIsCertain = everyImageHasSize(experiment, result, *size);
    } else if (!frame.imageSize) {
        frame.imageSize = pictureSizeOf(picture.tensor.shape());
    }
    return frame;
}

} // namespace loupe
