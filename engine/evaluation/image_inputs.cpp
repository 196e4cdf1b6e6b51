#include "engine/evaluation/image_inputs.h"

#include <ranges>

#include "engine/analysis/runs.h"
#include "engine/evaluation/results_file.h"
#include "engine/export/batch_inputs.h"
#include "engine/graph/written_boxes.h"
#include "engine/io/boxes/parsed_boxes.h"
#include "engine/io/images/folder.h"

namespace loupe::evaluation {
namespace {

namespace fs = std::filesystem;

bool mayVaryAsBoxes(const Experiment& experiment, const Input& input) {
    const bool isSavedResult = experiment.dataset && experiment.steps.empty() &&
                               std::ranges::count(boxExtensions(), extensionOf(input.source.file)) > 0;
    return !input.source.literal &&
           (input.source.options.contains("image") || isSavedResult || readsAsBoxes(experiment, input.name));
}

Settings withoutImage(Settings options) {
    options.erase("image");
    return options;
}

Source emptyBoxes() {
    return writtenBoxes(readWrittenBoxes({.literal = Tensor::zeros(DType::Float32, {0, 5})}));
}

} // namespace

std::optional<Reference> detectorResultOf(const Experiment& experiment) {
    for (const OpRole role : {OpRole::ListsBoxes, OpRole::KeepsBoxes}) {
        for (const Step& step : experiment.steps | std::views::reverse) {
            if (hasRole(&step, role)) return Reference{step.name};
        }
    }
    for (const Input& input : experiment.inputs | std::views::reverse) {
        if (experiment.steps.empty() && mayVaryAsBoxes(experiment, input)) return Reference{input.name};
    }
    return std::nullopt;
}

const Input* photoInputOf(const Experiment& experiment) {
    if (const Input* photo = experiment.model ? experiment.findInput("photo") : nullptr) return photo;
    const auto found = std::ranges::find_if(
        experiment.inputs, [](const Input& input) { return hasImageExtension(input.source.file.string()); });
    return found == experiment.inputs.end() ? nullptr : &*found;
}

ImageInputs::ImageInputs(const Experiment& experiment, const Reference& result,
                         const std::vector<BatchFolder>& each, std::shared_ptr<const Truth> truth,
                         PairedFiles photos, const std::stop_token& stop)
    : truth_(std::move(truth)), photos_(std::move(photos)) {
    if (const Input* photo = photoInputOf(experiment)) photoInput_ = photo->name;
    const Experiment needed = leadingTo(experiment, result.name);
    if (needed.findInput(photoInput_) && !photos_.hasAny())
        fail("no photo of the truth, such as {}, is {}; name the folder that holds them",
             io::excerpt(truth_->nameOf(0).shown()),
             photos_.folder.empty() ? "near it" : "in " + photos_.folder.string());
    for (const Input& input : needed.inputs) {
        const auto given = std::ranges::find(each, input.name, &BatchFolder::input);
        if (input.name == photoInput_) continue;
        if (mayVaryAsBoxes(experiment, input)) {
            addBoxInput(input, given == each.end() ? "" : given->folder, stop);
        } else if (given != each.end()) {
            const bool isImage = hasImageExtension(input.source.file.string());
            const std::string ending = input.source.literal ? ".npy" : extensionOf(input.source.file);
            files_[input.name] = {pairFiles(*truth_, given->folder, isImage ? Words{} : Words{ending})};
        }
    }
    if (truth_->size() > 1 &&
        std::ranges::none_of(needed.inputs, [&](const Input& input) { return varies(input.name); }))
        fail("no input of {} changes from image to image; name a folder for one, as in --each NAME=FOLDER",
             result.name);
}

void ImageInputs::addBoxInput(const Input& input, const fs::path& given, const std::stop_token& stop) {
    const Source& source = input.source;
    if (!given.empty() || !source.options.contains("image")) {
        PairedFiles paired =
            pairFiles(*truth_, given.empty() ? source.file.parent_path() : given, {extensionOf(source.file)});
        if (!given.empty() && !paired.hasAny())
            fail("{}: no {} file in it is named after an image of the truth", given.string(),
                 extensionOf(source.file));
        if (!given.empty() || source.noBoxesFor || std::ranges::count(paired.files, source.file) > 0) {
            files_[input.name] = {std::move(paired), true};
            return;
        }
    }
    // Anchors and typed candidates are read as boxes too, and are the same for every image.
    if (std::ranges::count(boxExtensions(), extensionOf(source.file)) == 0) return;
    const auto parsed = parseBoxFile(source.file, source.options, {stop});
    if (!parsed || !parsed->namesImages()) return;
    const io::ImageList& images = parsed->list().images;
    std::vector<ImageName> names;
    for (std::uint32_t i = 0; i < images.size(); ++i) names.push_back({images[i].id, images[i].fileName});
    const SharedFile& shared = boxes_[input.name] = {parsed, pairImages(truth_->set.imageNames(), names)};
    for (const std::optional<std::size_t> place : shared.places) {
        if (place) names[*place].id.clear();
    }
    Words strays;
    for (const ImageName& name : names) {
        if (!name.id.empty()) strays.push_back(name.id);
    }
    if (!strays.empty())
        remarks_.findings.push_back(strayResults(source.file, strays, strays.size() < names.size(), *truth_));
}

std::string ImageInputs::keyOf(const Experiment& experiment) {
    std::string key = detectorResultOf(experiment).value_or(Reference{}).name;
    for (const Input& input : experiment.inputs) {
        const Source& source = input.source;
        key += '\n' + input.name + '\n';
        if (!mayVaryAsBoxes(experiment, input)) continue;
        key += FileCache::stampOf(source.options.contains("image") ? source.file : source.file.parent_path(),
                                  withoutImage(source.options)) +
               extensionOf(source.file);
    }
    return key;
}

void ImageInputs::turnTo(std::size_t image, Experiment& experiment) const {
    const std::string& name = truth_->nameOf(image).shown();
    for (Input& input : experiment.inputs) {
        Source& source = input.source;
        if (input.name == photoInput_ && !photos_.files[image].empty()) {
            source.file = photos_.files[image];
            source.literal.reset();
        } else if (const auto shared = boxes_.find(input.name); shared != boxes_.end()) {
            const std::optional<std::size_t> place = shared->second.places[image];
            source.options["image"] =
                place ? shared->second.parsed->list().images.option(*place) : Setting(name);
            source.noBoxesFor = place ? std::nullopt : std::optional(name);
        } else if (const auto own = files_.find(input.name); own != files_.end()) {
            const PairedFiles& paired = own->second.paired;
            const bool isAbsent = paired.files[image].empty();
            source.file = isAbsent
                              ? paired.folder / (fs::path(name).stem().string() + extensionOf(source.file))
                              : paired.files[image];
            source.literal.reset();
            source.options.erase("image");
            source.noBoxesFor = isAbsent && own->second.holdBoxes ? std::optional(name) : std::nullopt;
        }
    }
}

void ImageInputs::prepare(std::size_t image, Experiment& experiment, FileCache& cache) const {
    if (experiment.findInput(photoInput_) && photos_.files[image].empty())
        fail("its photo is not in {}", photos_.folder.string());
    turnTo(image, experiment);
    for (auto& [name, source] : experiment.inputs) {
        const auto own = files_.find(name);
        const auto shared = boxes_.find(name);
        std::error_code unreadable;
        const bool isBlank =
            own != files_.end() && own->second.holdBoxes && fs::file_size(source.file, unreadable) == 0;
        if (varies(name) && (source.noBoxesFor || isBlank)) {
            source = emptyBoxes();
        } else if (shared != boxes_.end()) {
            io::FileOptions options(source.options);
            cache.store(source.file, source.options, shared->second.parsed->pick(options));
        }
    }
}

std::optional<std::size_t> ImageInputs::imageIn(const Experiment& experiment) const {
    const auto placeIn = [](const auto& range, const auto& value) -> std::optional<std::size_t> {
        const auto found = std::find(range.begin(), range.end(), value);
        return found == range.end() ? std::nullopt : std::optional(found - range.begin());
    };
    const Input* photo = experiment.findInput(photoInput_);
    if (photo && photos_.hasAny())
        return photo->source.literal ? std::nullopt : placeIn(photos_.files, photo->source.file);
    for (const auto& [name, source] : experiment.inputs) {
        if (const auto own = files_.find(name); own != files_.end())
            return placeIn(own->second.paired.files, source.file);
        const auto shared = boxes_.find(name);
        if (shared == boxes_.end() || source.noBoxesFor) continue;
        io::FileOptions options(source.options);
        const std::optional<std::size_t> place = shared->second.parsed->list().images.choose(options);
        return place ? placeIn(shared->second.places, place) : std::nullopt;
    }
    return std::nullopt;
}

} // namespace loupe::evaluation
