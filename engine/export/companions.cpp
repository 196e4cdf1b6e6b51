#include "engine/export/companions.h"

#include <algorithm>
#include <set>

#include "engine/graph/written_boxes.h"
#include "engine/io/images/folder.h"
#include "engine/io/loader/boxes_for_image.h"
#include "engine/io/read_file.h"
#include "engine/io/text/cells.h"
#include "engine/op_api/op.h"
#include "engine/runtime/file_cache.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

const Words& boxExtensions() {
    static const Words extensions{".csv", ".tsv", ".txt", ".xml", ".json"};
    return extensions;
}

/// By how the steps read it, since its own file may be gone.
bool holdsBoxes(const Experiment& experiment, const Input& input) {
    return !input.source.literal && std::ranges::any_of(experiment.steps, [&](const Step& step) {
        return std::ranges::any_of(step.inputs, [&](const auto& port) {
            return port.second.name == input.name && (!port.second.output.empty() || port.first == "boxes");
        });
    });
}

std::vector<fs::path> filesEndingIn(const fs::path& folder, const Words& extensions) {
    std::vector<fs::path> files;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
        std::error_code brokenLink;
        if (!entry->path().filename().string().starts_with('.') && entry->is_regular_file(brokenLink) &&
            std::ranges::count(extensions, extensionOf(entry->path())) > 0)
            files.push_back(entry->path());
    }
    if (error) fail("{}: cannot list the folder: {}", folder.string(), error.message());
    std::ranges::sort(files, naturallyBefore, [](const fs::path& path) { return path.filename().string(); });
    return files;
}

/// a.txt, or a.jpg.txt.
std::optional<fs::path> namesake(const fs::path& file, const fs::path& folder, const Words& extensions) {
    for (const std::string& extension : extensions) {
        for (const fs::path& stem : {file.stem(), file.filename()}) {
            const fs::path path = folder / (stem.string() + extension);
            std::error_code unreadable;
            if (fs::is_regular_file(path, unreadable)) return path;
        }
    }
    return std::nullopt;
}

/// How to read a file carries over only to another of its kind.
Source inPlaceOf(const Source& former, const fs::path& file) {
    const bool alike = extensionOf(former.file) == extensionOf(file) ||
                       (hasImageExtension(former.file.string()) && hasImageExtension(file.string()));
    return {fs::absolute(file), alike ? former.options : Settings{}};
}

/// For a file that does not load. A folder of images may hold other tables too, which are none of our
/// business.
bool mayHoldBoxes(const fs::path& path) {
    try {
        const std::string head = lowered(InputFile(path).head(std::size_t{64} << 10));
        return std::ranges::any_of(
            std::array{"box", "x1", "xmin", "x_min", "left", "center", "annotations", "\"images\""},
            [&](const char* word) { return head.find(word) != head.npos; });
    } catch (const Error&) {
        return fs::exists(path);
    }
}

/// Where YOLO keeps them: images/val/a.jpg has labels/val/a.txt.
std::vector<fs::path> foldersOfLabels(const fs::path& given) {
    const fs::path folder = fs::weakly_canonical(fs::absolute(given));
    std::vector<fs::path> folders{folder, folder.parent_path() / "labels"};
    if (folder.parent_path().filename() == "images")
        folders.push_back(folder.parent_path().parent_path() / "labels" / folder.filename());
    return folders;
}

Source noBoxes() {
    return writtenBoxes(readWrittenBoxes(Tensor::zeros(DType::Float32, {0, 5})));
}

} // namespace

Companions::Companions(const BatchRequest& request, FileCache& files) : request_(request), files_(files) {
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
                sharedTables_.size() < mostTried)
                sharedTables_.push_back(fs::absolute(table));
        }
    }
}

std::vector<fs::path> Companions::filesToRun() const {
    const auto& [name, folder] = request_.each[0];
    const Input& input = *request_.experiment.findInput(name);
    const fs::path& own = input.source.file;
    const bool boxes = holdsBoxes(request_.experiment, input);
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

std::vector<fs::path> Companions::foldersSearched() const {
    std::vector<fs::path> folders = foldersOfLabels(request_.each[0].folder);
    for (const BatchFolder& each : request_.each) folders.push_back(each.folder);
    return folders;
}

std::optional<Source> Companions::boxesFor(const Input& input, const fs::path& image,
                                           std::optional<std::array<double, 2>> size,
                                           const std::stop_token& stop) const {
    const auto given = std::ranges::find(request_.each, input.name, &BatchFolder::input);
    const bool told = given != request_.each.end();
    Words extensions = boxExtensions();
    if (input.source.file.has_extension())
        extensions.insert(extensions.begin(), input.source.file.extension());
    for (const fs::path& folder : told ? std::vector{given->folder} : foldersOfLabels(image.parent_path())) {
        const auto file = namesake(image, folder, extensions);
        if (!file) continue;
        // An image with no objects has an empty label file.
        if (fs::is_empty(*file)) return std::nullopt;
        Source source = inPlaceOf(input.source, *file);
        source.options.erase("image");
        // Boxes in pixels are left alone by a size, and normalised ones get this image's.
        if (size && input.source.options.contains("size"))
            source.options["size"] = std::vector{(*size)[0], (*size)[1]};
        return source;
    }

    std::vector<FileInput> others;
    for (const fs::path& table : sharedTables_)
        others.push_back({table, inPlaceOf(input.source, table).options});
    if (!told) others.push_back({input.source.file, input.source.options});
    std::string problem;
    for (const FileInput& other : others) {
        std::string damage;
        if (const auto found = boxesForImage(other, image, size, {stop}, &damage))
            return Source{found->path, found->options};
        if (problem.empty() && !damage.empty() && mayHoldBoxes(other.path)) problem = damage;
    }
    if (!problem.empty()) fail("its boxes may be in a file that cannot be read: {}", problem);
    return std::nullopt;
}

Experiment Companions::experimentFor(BatchItem& item, const std::stop_token& stop) const {
    Experiment experiment = request_.experiment;
    Input& first = *experiment.findInput(request_.each[0].input);
    first.source = inPlaceOf(first.source, item.file);
    const bool overBoxes = holdsBoxes(experiment, first);
    std::optional<std::array<double, 2>> size;
    if (overBoxes && fs::is_empty(item.file)) {
        first.source = noBoxes();
    } else if (const auto loaded = files_.load(first.source.file, first.source.options, {stop}).file;
               loaded->kind == FileKind::Image) {
        const Shape& shape = loaded->tensor.shape();
        size = {static_cast<double>(shape[1]), static_cast<double>(shape[0])};
    }

    for (Input& input : experiment.inputs) {
        const auto given = std::ranges::find(request_.each, input.name, &BatchFolder::input);
        const bool told = given != request_.each.end();
        if (&input == &first) continue;
        if (holdsBoxes(experiment, input) && (told || !overBoxes)) {
            const std::optional<Source> boxes = boxesFor(input, item.file, size, stop);
            if (boxes) item.companions.push_back(boxes->file);
            input.source = boxes ? *boxes : noBoxes();
        } else if (told) {
            const auto file =
                namesake(item.file, given->folder,
                         {input.source.file.extension(), ".png", ".jpg", ".jpeg", ".tif", ".npy"});
            if (!file)
                fail("{} has no file of this name for input \"{}\"", given->folder.string(), input.name);
            input.source = inPlaceOf(input.source, *file);
            item.companions.push_back(*file);
        }
    }
    return experiment;
}

} // namespace loupe
