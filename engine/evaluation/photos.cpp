#include "engine/evaluation/photos.h"

#include <set>

#include "engine/io/images/folder.h"
#include "engine/io/paths.h"

namespace loupe::evaluation {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> usualPhotoFolders(const fs::path& truth) {
    std::error_code unreadable;
    const fs::path whole = tidyPath(truth / "").parent_path(), parent = whole.parent_path();
    if (fs::is_directory(whole, unreadable))
        return {whole, parent / "images", parent / "JPEGImages",
                parent.parent_path() / "images" / whole.filename(), parent};
    // COCO keeps the photos of annotations/instances_val2017.json in val2017.
    const std::string stem = whole.stem().string(), split = stem.substr(stem.rfind('_') + 1);
    return {parent,
            parent / "images",
            parent / split,
            parent / "data",
            parent.parent_path() / split,
            parent.parent_path() / "images" / split,
            parent.parent_path() / "images"};
}

} // namespace

PairedFiles pairFiles(const Truth& truth, const fs::path& folder, const Words& endings) {
    PairedFiles paired{tidyPath(folder)};
    const std::vector<fs::path> files =
        endings.empty() ? imagesInFolder(paired.folder) : filesEndingIn(paired.folder, endings);
    std::vector<ImageName> names;
    names.reserve(files.size());
    for (const fs::path& file : files)
        names.push_back({file.stem().string(), endings.empty() ? file.filename().string() : ""});
    std::vector<bool> isUsed(files.size());
    for (const std::optional<std::size_t> place : pairImages(truth.set.imageNames(), names)) {
        const fs::path named = truth.nameOf(paired.files.size()).shown();
        std::error_code unreadable;
        const bool isInSubfolder = endings.empty() && named.has_parent_path() && named.is_relative() &&
                                   fs::is_regular_file(paired.folder / named, unreadable);
        paired.files.push_back(isInSubfolder ? tidyPath(paired.folder / named) : place ? files[*place] : "");
        if (place) isUsed[*place] = true;
    }
    for (std::size_t i = 0; i < files.size(); ++i) {
        if (!isUsed[i]) paired.others.push_back(files[i].filename().string());
    }
    return paired;
}

PairedFiles findPhotos(const Truth& truth, const DatasetSource& source, const fs::path& alsoTried) {
    if (!source.photos.empty()) return pairFiles(truth, source.photos);
    PairedFiles best{.files = std::vector<fs::path>(truth.size())};
    std::vector<fs::path> folders = usualPhotoFolders(source.truth);
    folders.push_back(alsoTried);
    const auto lackingIn = [](const PairedFiles& paired) {
        return std::ranges::count(paired.files, fs::path());
    };
    for (const fs::path& folder : folders) {
        if (lackingIn(best) == 0) break;
        try {
            if (PairedFiles paired = pairFiles(truth, folder.empty() ? source.truth : folder);
                lackingIn(paired) < lackingIn(best))
                best = std::move(paired);
        } catch (const Error&) {
            // Most of these folders are not there.
        }
    }
    return best;
}

} // namespace loupe::evaluation
