#include "ui/document/file_requests.h"

#include <algorithm>

#include "engine/boxes/frame.h"
#include "engine/io/images/folder.h"
#include "engine/io/loader/boxes_for_image.h"
#include "ui/scene/no_boxes.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

/// Looks beside the image, or in the "labels" folder where YOLO keeps them.
std::optional<fs::path> boxFileOf(const fs::path& image) {
    for (const fs::path& folder : {image.parent_path(), image.parent_path().parent_path() / "labels"}) {
        for (const char* extension : {".csv", ".tsv", ".txt", ".xml", ".json"}) {
            std::error_code unreadable;
            const fs::path path = folder / image.filename().replace_extension(extension);
            if (fs::is_regular_file(path, unreadable)) return path;
        }
    }
    return std::nullopt;
}

/// Returns a file in the folder that holds the boxes of many images, this one among them.
std::optional<Source> sharedBoxesOf(const fs::path& image) {
    constexpr int mostTried = 4;
    int tried = 0;
    std::error_code error;
    for (fs::directory_iterator entry(image.parent_path(), error), end; !error && entry != end;
         entry.increment(error)) {
        const fs::path& path = entry->path();
        if (path.extension() != ".csv" && path.extension() != ".json") continue;
        if (++tried > mostTried) break;
        if (const auto found = boxesForImage({path}, image)) return Source{found->path, found->options};
    }
    return std::nullopt;
}

/// Returns the stem that stands to `next` as that of `boxes` does to `current`: a.txt or a.jpg.txt for a.jpg.
std::optional<std::string> stemLike(const fs::path& boxes, const fs::path& current, const fs::path& next) {
    if (boxes.stem() == current.stem()) return next.stem().string();
    if (boxes.stem() == current.filename()) return next.filename().string();
    return std::nullopt;
}

bool canRead(const Source& source, FileCache& files, const std::stop_token& stop) {
    try {
        files.load(source.file, source.options, {stop});
        return true;
    } catch (const Error&) {
        return false;
    }
}

} // namespace

std::vector<FileRequest> requestsForPaths(const std::vector<fs::path>& paths,
                                          const Destination& destination) {
    std::vector<FileRequest> requests;
    for (const fs::path& path : paths) {
        std::error_code unreadable;
        if (!fs::is_directory(path, unreadable)) {
            requests.push_back({{path}});
            continue;
        }
        const std::vector<fs::path> images = imagesInFolder(path);
        if (images.empty()) fail("{}: there are no images in this folder", path.filename().string());
        requests.push_back({{images.front()}});
        if (!destination.isNewInput()) continue;
        if (const auto boxes = boxFileOf(images.front())) {
            requests.push_back({{*boxes}});
        } else if (const auto shared = paths.size() == 1 ? sharedBoxesOf(images.front()) : std::nullopt) {
            requests.push_back({*shared});
        }
    }
    if (!requests.empty()) requests.front().destination = destination;
    // Images go first, since their names choose among the boxes of a file that covers many.
    std::ranges::stable_partition(
        requests, [](const FileRequest& request) { return hasImageExtension(request.source.file.string()); });
    return requests;
}

std::optional<PagedInputs> pagedInputsOf(const Experiment& experiment, const RunResult& known) {
    const Input* image = imageFor(experiment, known, {});
    // Paging must get past an image that does not load.
    for (const Input& input : experiment.inputs) {
        if (!image && hasImageExtension(input.source.file.string())) image = &input;
    }
    if (!image || image->source.literal) return std::nullopt;
    PagedInputs paged{*image};
    for (const Input& input : experiment.inputs) {
        const LoadedFile* file = known.fileOf(input.name);
        if (!input.source.literal && !input.source.baselineOf && &input != image &&
            (!file || file->kind == FileKind::Boxes))
            paged.boxes.push_back(input);
    }
    return paged;
}

fs::path imageBeside(const fs::path& current, int pages) {
    const std::vector<fs::path> images = imagesInFolder(current.parent_path());
    if (images.empty()) fail("{} has no images beside it", current.filename().string());
    const Index count = std::ssize(images);
    const Index place = std::ranges::find(images, current.filename(), &fs::path::filename) - images.begin();
    return images[((place + pages) % count + count) % count];
}

std::vector<FileRequest> requestsForPage(const PagedInputs& inputs, const fs::path& next, FileCache& files,
                                         const std::stop_token& stop) {
    const auto& [image, boxes] = inputs;
    const fs::path& current = image.source.file;
    std::vector<FileRequest> requests{{{next}, Destination::replacing(image.name), true}};
    std::optional<std::array<double, 2>> size;
    try {
        const Shape shape = files.load(next, {}, {stop}).file->tensor.shape();
        size = {static_cast<double>(shape.at(1)), static_cast<double>(shape.at(0))};
    } catch (const Error&) {
        // Paging must get past a bad image, whose card will say what is wrong with it.
        requests.front().unreadable = true;
    }
    for (const Input& input : boxes) {
        FileRequest request{input.source, Destination::replacing(input.name), true};
        Source& source = request.source;
        source.noBoxesFor.reset();
        if (!input.source.noBoxesFor && !source.options.contains("image") &&
            !stemLike(source.file, current, next))
            source.pairedByHand = {current.filename(), source.file.filename()};
        std::string damage;
        if (source.pairedByHand && source.pairedByHand->first == next.filename()) {
            source.file.replace_filename(source.pairedByHand->second);
            source.options.erase("image");
        } else if (const auto found =
                       boxesForImage({source.file, source.options}, next, size, {stop}, &damage)) {
            source.file = found->path;
            source.options = found->options;
        } else if (source.options.contains("image")) {
            source.options["image"] = next.filename().string();
            if (damage.empty()) markAsNoBoxes(source, next);
        } else {
            const std::string stem = stemLike(source.file, current, next).value_or(next.stem());
            source.file.replace_filename(stem + source.file.extension().string());
            markAsNoBoxes(source, next);
        }
        request.unreadable = !canRead(source, files, stop);
        requests.push_back(request);
    }
    return requests;
}

} // namespace loupe
