#include "ui/document/dataset_drop.h"

#include <ranges>

#include "engine/analysis/compare/compare_target.h"
#include "engine/dataset/class_lists.h"
#include "engine/evaluation/photos.h"
#include "engine/export/open_experiment.h"
#include "engine/graph/steps.h"
#include "engine/io/images/folder.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

/// Returns the first of the folders that is there and has some.
template <class Lister>
fs::path firstFolderWith(Lister filesIn, const std::vector<fs::path>& folders) {
    for (const fs::path& folder : folders) {
        std::error_code unreadable;
        if (fs::is_directory(folder, unreadable) && !filesIn(folder).empty()) return folder;
    }
    return {};
}

/// A model's recipe is guessed on one photo, and a few large objects make the best test.
fs::path plainestPhoto(const evaluation::Truth& truth, const evaluation::PairedFiles& photos) {
    const auto meritOf = [&](std::size_t image) {
        const LabelledImage& labels = truth.set.images[image];
        const ImageSize size =
            labels.normalised ? ImageSize{1, 1} : labels.size.value_or(ImageSize{640, 480});
        const Index large = std::ranges::count_if(
            labels.boxes, [&](const ScoredBox& box) { return box.rect.area() > size[0] * size[1] / 40; });
        return std::tuple(!photos.files[image].empty(), std::min<Index>(large, 3), !labels.boxes.empty(),
                          large - std::ssize(labels.boxes));
    };
    return photos.files[std::ranges::max(std::views::iota(std::size_t{0}, truth.size()), {}, meritOf)];
}

class DropSorter {
public:
    DropSorter(bool isExpected, const std::stop_token& stop) : isExpected_(isExpected), stop_(stop) {}

    void add(const fs::path& path) {
        std::error_code unreadable;
        if (fs::is_directory(path, unreadable)) return addFolder(path);
        if (isClassListName(path)) {
            dataset.classList = path;
        } else if (std::ranges::count(boxExtensions(), extensionOf(path)) == 0 ||
                   !takeAsLabels(path, isExpected_)) {
            others.push_back(path);
        }
    }

    /// A folder of photos often holds its labels, or has them where YOLO or Pascal VOC would.
    void lookForLabels() {
        if (dataset.photos.empty() || !dataset.truth.empty()) return;
        std::vector<fs::path> folders = foldersOfLabels(dataset.photos);
        folders.push_back(dataset.photos.parent_path() / "Annotations");
        for (const fs::path& folder : folders) {
            std::error_code unreadable;
            const std::vector<fs::path> files =
                fs::is_directory(folder, unreadable) ? labelFilesIn(folder) : std::vector<fs::path>{};
            if (!files.empty() && takeAsLabels(files.size() == 1 ? files.front() : folder, false)) return;
        }
    }

    DatasetSource dataset;
    std::vector<fs::path> others;
    bool bringsResults = false;

private:
    void addFolder(const fs::path& folder) {
        const fs::path photos = firstFolderWith(
            imagesInFolder, {folder, folder / "images", folder / "JPEGImages", folder / "images" / "val"});
        if (!photos.empty()) {
            dataset.photos = photos;
        } else if (!takeAsLabels(folder, isExpected_)) {
            others.push_back(folder);
        }
    }

    /// Labels have no scores, and results do.
    bool takeAsLabels(const fs::path& path, bool reportsFailure) {
        try {
            if (readLabelSet({path}, std::nullopt, {stop_}).hasScores) {
                bringsResults = true;
                return false;
            }
        } catch (const Error&) {
            if (reportsFailure) throw;
            return false;
        }
        dataset.truth = path;
        return true;
    }

    const bool isExpected_;
    const std::stop_token& stop_;
};

} // namespace

std::optional<DatasetDrop> datasetAmong(const std::vector<fs::path>& paths, const Experiment& experiment,
                                        bool isExpected, const std::stop_token& stop) {
    const bool bringsModel = std::ranges::any_of(paths, CompareTarget::isModel);
    const bool hasModel =
        bringsModel || (experiment.model && std::ranges::any_of(experiment.steps, [](const Step& step) {
                            return hasRole(&step, OpRole::ListsBoxes);
                        }));
    const auto mayHoldLabels = [](const fs::path& path) {
        return !hasImageExtension(path.string()) && !CompareTarget::isModel(path);
    };
    const bool mayBeTwoFiles = experiment.inputs.empty() && std::ranges::count_if(paths, mayHoldLabels) >= 2;
    if ((!isExpected && !hasModel && !mayBeTwoFiles) || std::ranges::any_of(paths, isExperimentFile))
        return std::nullopt;

    DropSorter sorter(isExpected, stop);
    for (const fs::path& path : paths) sorter.add(path);
    DatasetSource& dataset = sorter.dataset;
    const std::optional<DatasetSource>& present = experiment.dataset;
    const bool addsToPresent = isExpected && present && dataset.truth.empty();
    sorter.lookForLabels();
    if (addsToPresent && dataset.truth.empty()) {
        DatasetSource changed = *present;
        if (!dataset.photos.empty()) changed.photos = dataset.photos;
        if (!dataset.classList.empty()) changed.classList = dataset.classList;
        if (sorter.bringsResults)
            changed.with = comparedWithText(WithFile{std::exchange(sorter.others, {}).back()});
        return changed == *present ? std::nullopt : std::optional(DatasetDrop{changed, sorter.others});
    }
    if (dataset.truth.empty()) return std::nullopt;

    const evaluation::Truth truth = evaluation::loadTruth(dataset, {stop});
    if (!isExpected && !hasModel && (!sorter.bringsResults || truth.size() < 2)) return std::nullopt;
    const Input* shown = experiment.findInput("photo");
    const evaluation::PairedFiles photos =
        evaluation::findPhotos(truth, dataset, shown ? shown->source.file.parent_path() : "");
    dataset.photos = photos.folder;
    // A new experiment needs a photo to start from, and another needs one only if it is to be seen with its
    // labels.
    const bool needsPhoto =
        hasModel ? bringsModel || !shown || std::ranges::count(photos.files, shown->source.file) == 0
                 : experiment.inputs.empty();
    const bool bringsPhoto = std::ranges::any_of(
        sorter.others, [](const fs::path& path) { return hasImageExtension(path.string()); });
    if (needsPhoto && !bringsPhoto && photos.hasAny()) sorter.others.push_back(plainestPhoto(truth, photos));
    return DatasetDrop{dataset, sorter.others};
}

} // namespace loupe
