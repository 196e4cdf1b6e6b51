#include "ui/document/folder_pages.h"

#include "engine/analysis/result_words.h"
#include "engine/analysis/runs.h"
#include "engine/edit/box_edits.h"
#include "engine/edit/edits.h"
#include "engine/io/images/folder.h"
#include "ui/common/text.h"
#include "ui/render/renderer.h"
#include "ui/scene/scene_builder.h"

namespace loupe {

FolderPages::FolderPages(Document& document) : document_(document) {
    delay_.setSingleShot(true);
    delay_.setInterval(250);
    connect(&delay_, &QTimer::timeout, this, &FolderPages::runNext);
    connect(&document.runner(), &Runner::snapshotChanged, this, &FolderPages::follow);
    connect(&listing_, &BackgroundWorker::failed, this, [this] { showFolder({}, {}); });
}

QVariant FolderPages::data(const QModelIndex& cell, int role) const {
    const std::filesystem::path& image = images_.at(cell.row());
    const Page page = pages_.contains(image) ? pages_.at(image) : Page{};
    const bool isCurrent = page.generation == generation_;
    if (role == Qt::DisplayRole) return fileNameOf(image);
    if (role == Qt::DecorationRole) return page.picture;
    if (role == Qt::ToolTipRole) return plainTip(fileNameOf(image) + (isCurrent ? '\n' + page.words : ""));
    return role == countRole ? isCurrent ? page.count : "…" : QVariant();
}

void FolderPages::want(int first, int last) {
    firstWanted_ = first;
    lastWanted_ = last;
    if (!delay_.isActive()) delay_.start();
}

void FolderPages::follow() {
    const auto& snapshot = document_.runner().snapshot();
    const auto paged = snapshot ? pagedInputsOf(snapshot->experiment, snapshot->result) : std::nullopt;
    const std::filesystem::path image = paged ? paged->image.source.file : "";
    const bool hasTurned = std::exchange(image_, image) != image;
    const bool wasEdited = std::exchange(revision_, document_.revision()) != document_.revision();
    const bool wasReloaded = snapshot && std::exchange(stamp_, snapshot->stamp) != snapshot->stamp;
    // Turning the page changes no other page's result.
    if (!hasTurned && (wasEdited || wasReloaded)) {
        ++generation_;
        if (!images_.empty()) emit dataChanged(index(0), index(rowCount() - 1));
    }
    delay_.start();
    if (!hasTurned) return;
    listing_.cancel();
    if (image.empty()) return showFolder({}, {});
    listing_.submit(
        [image](const std::stop_token&) { return imagesInFolder(image.parent_path()); },
        [this, image](std::vector<std::filesystem::path> images) { showFolder(std::move(images), image); });
}

void FolderPages::showFolder(std::vector<std::filesystem::path> images, const std::filesystem::path& image) {
    if (images != images_) {
        beginResetModel();
        images_ = std::move(images);
        pages_.clear();
        ++generation_;
        endResetModel();
    }
    const auto place = std::ranges::find(images_, image);
    current_ = place == images_.end() ? -1 : static_cast<int>(place - images_.begin());
    emit currentChanged();
}

FolderPages::Page FolderPages::pageFor(const Snapshot& snapshot, const std::filesystem::path& image,
                                       const std::stop_token& stop) try {
    Experiment experiment = snapshot.experiment;
    const PagedInputs paged = pagedInputsOf(experiment, snapshot.result).value();
    if (image != paged.image.source.file) {
        for (const FileRequest& request :
             requestsForPage(paged, image, snapshot.executor.session().files(), stop))
            replaceInput(experiment, request.destination.input, request.source);
        followEdits(experiment);
    }
    const ViewState view{{experiment.steps.empty() ? paged.image.name : experiment.steps.back().name},
                         ViewKind::Output};
    const Snapshot own =
        snapshotFor(snapshot.executor.forTrials(), snapshot.settings, experiment, view, stop);
    requireTensor(experiment, own.result, view.subject);
    const ResultWords words = resultInWords(experiment, own.result, view.subject.name);
    Scene scene = SceneBuilder(512).build(own, view, stop);
    if (!scene.subject()->picture())
        scene = SceneBuilder(512).build(own, ViewState{{paged.image.name}, ViewKind::Output}, stop);
    return {thumbnailOf(*scene.subject(), pictureSize), qt(words.count), qt(words.whole)};
} catch (const std::exception& error) {
    return {{}, "failed", qt(error.what())};
}

void FolderPages::runNext() {
    constexpr std::size_t mostPagesKept = 400;
    const Runner& runner = document_.runner();
    if (!runner.snapshot() || running_.isBusy() || image_.empty() || lastWanted_ < firstWanted_) return;
    if (runner.isBusy() || runner.isInspecting()) return delay_.start();
    if (pages_.size() > mostPagesKept) pages_.clear();
    for (int row = std::max(firstWanted_, 0); row <= std::min(lastWanted_, rowCount() - 1); ++row) {
        const std::filesystem::path image = images_[row];
        if (pages_[image].generation == generation_) continue;
        return running_.submit([snapshot = runner.snapshot(), image](
                                   const std::stop_token& stop) { return pageFor(*snapshot, image, stop); },
                               [this, image, generation = generation_](Page page) {
                                   page.generation = generation;
                                   pages_[image] = std::move(page);
                                   if (!images_.empty()) emit dataChanged(index(0), index(rowCount() - 1));
                                   runNext();
                               });
    }
}

} // namespace loupe
