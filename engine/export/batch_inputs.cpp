#include "engine/export/batch_inputs.h"

#include <algorithm>
#include <set>

#include "engine/edit/box_edits.h"
#include "engine/graph/written_boxes.h"
#include "engine/io/images/folder.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

bool holdsBoxes(const Experiment& experiment, const Input& input) {
    return !input.source.literal && readsAsBoxes(experiment, input.name);
}

Source noBoxes() {
    return writtenBoxes(readWrittenBoxes({.literal = Tensor::zeros(DType::Float32, {0, 5})}));
}

Source sourceInPlaceOf(const Source& former, const fs::path& file) {
    const FileInput next = inPlaceOf({former.file, former.options}, file);
    return {next.path, next.options};
}

std::optional<fs::path> folderGivenFor(const BatchRequest& request, const std::string& input) {
    const auto given = std::ranges::find(request.each, input, &BatchFolder::input);
    return given == request.each.end() ? std::nullopt : std::optional(given->folder);
}

/// Returns the tables in the folders that may hold the boxes of many images. Throws Error for a wrong input.
std::vector<fs::path> sharedTablesOf(const BatchRequest& request) {
    std::vector<fs::path> tables;
    if (request.each.empty()) fail("there is no folder to go through");
    std::set<fs::path> stems;
    for (const fs::path& image : imagesInFolder(request.each[0].folder))
        stems.insert({image.stem(), image.filename()});
    for (const auto& [input, folder] : request.each) {
        if (!request.experiment.findInput(input))
            throw Error(unknownWord("input", input, namesOf(request.experiment.inputs)));
        if (std::ranges::count(request.each, input, &BatchFolder::input) > 1)
            fail("input \"{}\" is given two folders", input);
        for (const fs::path& table : filesEndingIn(folder, {".csv", ".json"})) {
            constexpr std::size_t mostTried = 4;
            if (!stems.contains(table.stem()) && !table.string().ends_with(".loupe.json") &&
                tables.size() < mostTried)
                tables.push_back(fs::absolute(table));
        }
    }
    return tables;
}

std::vector<fs::path> filesToRun(const BatchRequest& request) {
    const auto& [name, folder] = request.each[0];
    const Input& input = *request.experiment.findInput(name);
    const fs::path& own = input.source.file;
    const bool boxes = holdsBoxes(request.experiment, input);
    const bool images = own.empty() || hasImageExtension(own.string());
    std::vector<fs::path> files = images ? imagesInFolder(folder) : filesEndingIn(folder, {extensionOf(own)});
    if (files.empty())
        files = boxes    ? filesEndingIn(folder, boxExtensions())
                : images ? filesEndingIn(folder, {".npy"})
                         : imagesInFolder(folder);
    if (files.empty())
        fail("{}: there are no {} in this folder", folder.string(), boxes ? "box files" : "images");
    return files;
}

} // namespace

bool readsAsBoxes(const Experiment& experiment, const std::string& input) {
    return std::ranges::any_of(experiment.steps, [&](const Step& step) {
        return std::ranges::any_of(step.inputs, [&](const auto& port) {
            return port.second.name == input && (!port.second.output.empty() || port.first == "boxes");
        });
    });
}

BatchInputs::BatchInputs(const BatchRequest& request, FileCache& cache) : request_(request), cache_(cache) {
    const std::vector<fs::path> sharedTables = sharedTablesOf(request);
    files_ = filesToRun(request);
    const Experiment& experiment = request.experiment;
    const Input& first = *experiment.findInput(request.each[0].input);
    // When the batch goes through box files, any others stay as they are unless they have a folder too.
    const bool overBoxes = readsAsBoxes(experiment, first.name);
    for (const Input& input : experiment.inputs) {
        const std::optional<fs::path> folder = folderGivenFor(request, input.name);
        if (&input != &first && holdsBoxes(experiment, input) && (folder || !overBoxes))
            datasets_.try_emplace(
                input.name, files_,
                LabelSearch{{input.source.file, input.source.options}, folder, sharedTables});
    }
}

std::vector<fs::path> BatchInputs::foldersSearched() const {
    std::vector<fs::path> folders = foldersOfLabels(request_.each[0].folder);
    for (const BatchFolder& each : request_.each) folders.push_back(each.folder);
    return folders;
}

Experiment BatchInputs::experimentFor(std::size_t file, BatchItem& item, const std::stop_token& stop) {
    Experiment experiment = request_.experiment;
    const fs::path& path = files_[file];
    Input& first = *experiment.findInput(request_.each[0].input);
    first.source = sourceInPlaceOf(first.source, path);
    std::optional<ImageSize> size;
    if (holdsBoxes(experiment, first) && fs::is_empty(path)) {
        first.source = noBoxes();
    } else {
        size = imageSizeOf(*cache_.load(first.source.file, first.source.options, {stop}).file);
    }

    for (Input& input : experiment.inputs) {
        const std::optional<fs::path> folder = folderGivenFor(request_, input.name);
        if (const auto dataset = datasets_.find(input.name); dataset != datasets_.end()) {
            const std::optional<FileInput> labels = dataset->second.labelsOf(file, size, stop);
            input.source = labels ? Source{labels->path, labels->options} : noBoxes();
            if (labels) item.companions.push_back(labels->path);
            // The run would otherwise parse a shared file again for each image.
            if (labels && labels->options.contains("image"))
                cache_.store(labels->path, labels->options, dataset->second.load(*labels, stop));
        } else if (folder && &input != &first) {
            const auto other = namesake(
                path, *folder, {input.source.file.extension(), ".png", ".jpg", ".jpeg", ".tif", ".npy"});
            if (!other) fail("{} has no file of this name for input \"{}\"", folder->string(), input.name);
            input.source = sourceInPlaceOf(input.source, *other);
            item.companions.push_back(*other);
        }
    }
    followEdits(experiment);
    return experiment;
}

} // namespace loupe
