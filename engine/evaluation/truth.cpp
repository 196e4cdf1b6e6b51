#include "engine/evaluation/truth.h"

#include <set>
#include <unordered_set>

#include "engine/io/text/cells.h"

namespace loupe::evaluation {
namespace {

/// Python cannot sort numbers among texts, so one id that is text makes them all text.
void sortImages(std::vector<LabelledImage>& images) {
    const bool areText = std::ranges::any_of(images, [](const LabelledImage& image) {
        return image.idIsQuoted || std::to_string(integerIn(image.name.id).value_or(0)) != image.name.id;
    });
    for (LabelledImage& image : images) image.idIsQuoted = areText;
    std::vector<std::tuple<Index, std::string_view, std::size_t>> order;
    for (const LabelledImage& image : images)
        order.emplace_back(areText ? 0 : integerIn(image.name.id).value(), image.name.id, order.size());
    std::ranges::sort(order);
    std::vector<LabelledImage> sorted;
    sorted.reserve(images.size());
    for (const auto& [number, text, place] : order) sorted.push_back(std::move(images[place]));
    images = std::move(sorted);
}

void dropUndeclaredImages(Truth& truth) {
    Words ids;
    for (const LabelledImage& image : truth.set.images) {
        if (image.isUndeclared) ids.push_back(image.name.id);
    }
    if (std::erase_if(truth.set.images, [](const LabelledImage& image) { return image.isUndeclared; }) == 0)
        return;
    truth.remarks.findings.push_back(
        {"labels-without-image",
         fmt::format("The truth has labels for {} that its \"images\" lack, which are left out: {}.",
                     counted(std::ssize(ids), "image"), io::firstFew(ids, ids.size()))});
}

/// Gives each box an id, and drops those that cannot be scored.
void checkBoxes(Truth& truth) {
    LabelSet& set = truth.set;
    std::set<Index> unnamed;
    std::unordered_set<Index> ids;
    Words notFinite;
    Index count = 0, unnamedBoxes = 0, repeatedIds = 0;
    for (LabelledImage& image : set.images) {
        image.annotations.resize(image.boxes.size());
        std::size_t kept = 0;
        for (std::size_t i = 0; i < image.boxes.size(); ++i) {
            const ScoredBox& box = image.boxes[i];
            ++count;
            if (!image.annotations[i].id) image.annotations[i].id = count;
            repeatedIds += !ids.insert(*image.annotations[i].id).second;
            const bool isUnnamed = !set.names.empty() && !set.names.contains(box.classId);
            if (isUnnamed) unnamed.insert(box.classId);
            unnamedBoxes += isUnnamed;
            if (!box.rect.isFinite()) notFinite.push_back(image.name.shown());
            if ((isUnnamed && set.declaresClasses) || !box.rect.isFinite()) continue;
            image.annotations[kept] = image.annotations[i];
            image.boxes[kept++] = box;
        }
        image.boxes.resize(kept);
        image.annotations.resize(kept);
    }

    std::vector<DatasetFinding>& findings = truth.remarks.findings;
    Words numbers;
    for (const Index id : unnamed) numbers.push_back(std::to_string(id));
    if (!unnamed.empty())
        findings.push_back(
            {"unknown-class", fmt::format("{} a class that the truth's list of classes lacks, and {}: {}.",
                                          counted(unnamedBoxes, "label has", "labels have"),
                                          set.declaresClasses ? "no part in the score" : "only its number",
                                          io::firstFew(numbers, numbers.size()))});
    if (!notFinite.empty())
        findings.push_back(
            {"label-not-finite", fmt::format("{} NaN or infinity, and no part in the score. See {}.",
                                             counted(std::ssize(notFinite), "label has", "labels have"),
                                             io::firstFew(notFinite, notFinite.size()))});
    if (ids.contains(0))
        findings.push_back(
            {"label-id-zero",
             "A label has the id 0, and pycocotools counts a box that finds it as a false one. AP and "
             "AR here do so too, to agree with it. Number the labels from 1."});
    if (repeatedIds > 0)
        findings.push_back(
            {"label-ids-repeat",
             fmt::format("{} the id of another. Each counts here, but pycocotools would read the last "
                         "in place of the others, and give other numbers.",
                         counted(repeatedIds, "label has", "labels have"))});
}

} // namespace

std::vector<Object> Truth::objectsOf(std::size_t image, const std::optional<ImageSize>& size) const {
    const LabelledImage& labels = set.images[image];
    std::vector<Object> objects;
    objects.reserve(labels.boxes.size());
    for (std::size_t i = 0; i < labels.boxes.size(); ++i) {
        const io::Annotation& more = labels.annotations[i];
        const Rect rect =
            labels.normalised && size ? labels.boxes[i].rect.scaled(*size) : labels.boxes[i].rect;
        objects.push_back({rect, labels.boxes[i].classId, more.id.value(),
                           more.area && !labels.normalised ? *more.area : rect.area(), more.isCrowd});
    }
    return objects;
}

std::string Truth::idJson(std::size_t image) const {
    return set.images[image].idIsQuoted ? jsonString(nameOf(image).id) : nameOf(image).id;
}

Truth loadTruth(const DatasetSource& source, const JobControl& control) {
    Truth truth{readLabelSet({source.truth, source.options}, source.classList, control)};
    LabelSet& set = truth.set;
    truth.remarks.notes = set.notes;
    if (set.isAnonymous && !set.blankFiles.empty()) fail("{}: the truth is empty", source.truth.string());
    if (!set.blankFiles.empty())
        truth.remarks.notes.push_back(
            fmt::format("{} empty, which means a photo with no objects: {}.",
                        counted(std::ssize(set.blankFiles), "label file is", "label files are"),
                        io::firstFew(set.blankFiles, set.blankFiles.size())));
    if (set.hasScores)
        truth.remarks.notes.emplace_back("The truth has scores, as results do. They are not used.");
    dropUndeclaredImages(truth);
    sortImages(set.images);
    checkBoxes(truth);
    return truth;
}

} // namespace loupe::evaluation
