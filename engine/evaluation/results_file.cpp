#include "engine/evaluation/results_file.h"

#include "engine/runtime/in_parallel.h"

namespace loupe::evaluation {
namespace {

ImageOutput savedOutput(LabelledImage results, const LabelledImage& labels,
                        const std::filesystem::path& photo, const std::stop_token& stop) try {
    if (!results.error.empty()) return {.error = results.error};
    ImageOutput output{.detections = std::move(results.boxes),
                       .size = labels.size ? labels.size : results.size};
    if (!output.size && (results.normalised || labels.normalised) && !photo.empty())
        output.size = imageSizeOf(loadFile(photo, {}, {stop}));
    output.settleUnits(results.normalised, labels);
    return output;
} catch (const Error& error) {
    return {.error = error.what()};
}

} // namespace

DatasetFinding strayResults(const std::filesystem::path& file, const Words& strays, bool anyIsPaired,
                            const Truth& truth) {
    if (!anyIsPaired) {
        Words known;
        for (std::size_t image = 0; image < std::min<std::size_t>(truth.size(), 3); ++image)
            known.push_back(truth.nameOf(image).id);
        fail("{}: none of its images is in the truth: it has {}, and the truth has {}", file.string(),
             io::firstFew(strays, strays.size()), io::firstFew(known, truth.size()));
    }
    return {"results-without-truth",
            fmt::format("{} has results for {} that the truth lacks, which are left out: {}.",
                        file.filename().string(), counted(std::ssize(strays), "image"),
                        io::firstFew(strays, strays.size()))};
}

Outputs readResults(const FileInput& results, const Truth& truth, const PairedFiles& photos, int threads,
                    const std::stop_token& stop) {
    // A list of classes that lies near the results is the truth's, and may not be theirs.
    LabelSet set = readLabelSet(results, std::nullopt, {stop});
    Outputs outputs{.names = set.names, .hasClasses = set.hasClasses, .remarks = {.notes = set.notes}};
    if (set.isAnonymous && set.images[0].boxes.empty()) set.images.clear();
    std::vector<std::optional<std::size_t>> places = pairImages(truth.set.imageNames(), set.imageNames());
    if (set.isAnonymous && truth.size() == 1 && !set.images.empty()) places = {0};

    std::vector<bool> isUsed(set.images.size());
    for (const std::optional<std::size_t> place : places) {
        if (place) isUsed[*place] = true;
    }
    Words strays;
    for (std::size_t i = 0; i < set.images.size(); ++i) {
        if (!isUsed[i]) strays.push_back(set.images[i].name.id);
    }
    if (!strays.empty())
        outputs.remarks.findings.push_back(
            strayResults(results.path, strays, strays.size() < set.images.size(), truth));
    const bool isEmpty =
        std::ranges::all_of(set.images, [](const LabelledImage& image) { return image.boxes.empty(); });
    if (isEmpty) {
        outputs.hasClasses = true;
        outputs.remarks.findings.push_back(
            {"no-results", fmt::format("{} has no boxes.", results.path.filename().string())});
    } else if (!set.hasScores) {
        outputs.remarks.findings.push_back(
            {"results-without-scores",
             fmt::format("{} has no scores, so all are 1, and the order of the boxes decides AP.",
                         results.path.filename().string())});
    }

    outputs.images.resize(truth.size());
    inParallel(truth.size(), threads, [&](int, std::size_t image) {
        throwIfCancelled(stop);
        const LabelledImage& labels = truth.set.images[image];
        outputs.images[image] = std::make_shared<const ImageOutput>(
            !labels.error.empty()
                ? ImageOutput{.error = labels.error}
                : savedOutput(places[image] ? std::move(set.images[*places[image]]) : LabelledImage{}, labels,
                              photos.files[image], stop));
    });
    return outputs;
}

} // namespace loupe::evaluation
