#include "engine/dataset/dataset.h"

#include <algorithm>

#include "engine/io/read_file.h"
#include "engine/io/text/cells.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

/// Judges a file that does not load, since a folder of images may hold other tables too.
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

} // namespace

std::optional<FileInput> Dataset::labelsOf(std::size_t image, const std::optional<ImageSize>& size,
                                           const std::stop_token& stop) {
    const fs::path& path = images_.at(image);
    const FileInput& example = search_.example;
    Words extensions = boxExtensions();
    if (example.path.has_extension()) extensions.insert(extensions.begin(), example.path.extension());
    for (const fs::path& folder :
         search_.folder ? std::vector{*search_.folder} : foldersOfLabels(path.parent_path())) {
        const auto file = namesake(path, folder, extensions);
        if (!file) continue;
        // An image with no objects has an empty label file.
        if (fs::is_empty(*file)) return std::nullopt;
        FileInput labels = inPlaceOf(example, *file);
        labels.options.erase("image");
        // Boxes in pixels are left alone by a size, and normalised ones get this image's.
        if (size && example.options.contains("size"))
            labels.options["size"] = std::vector{(*size)[0], (*size)[1]};
        return labels;
    }
    return labelsInSharedFile(path, size, stop);
}

std::optional<FileInput> Dataset::labelsInSharedFile(const fs::path& image,
                                                     const std::optional<ImageSize>& size,
                                                     const std::stop_token& stop) {
    std::vector<FileInput> files;
    for (const fs::path& file : search_.sharedFiles) files.push_back(inPlaceOf(search_.example, file));
    if (!search_.folder) files.push_back(search_.example);
    std::string problem;
    for (const FileInput& file : files) {
        std::string failure;
        if (auto found = boxesForImage(file, image, size, {stop}, &failure, &parsed_)) return found;
        if (problem.empty() && !failure.empty() && mayHoldBoxes(file.path)) problem = failure;
    }
    if (!problem.empty()) fail("its boxes may be in a file that cannot be read: {}", problem);
    return std::nullopt;
}

LoadedFile Dataset::load(const FileInput& labels, const std::stop_token& stop) {
    // A file of one image is read only once anyway, so there is no point in keeping it.
    return labels.options.contains("image") ? parsed_.load(labels.path, labels.options, {stop})
                                            : loadFile(labels.path, labels.options, {stop});
}

} // namespace loupe
