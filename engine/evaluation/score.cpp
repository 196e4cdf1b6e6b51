#include "engine/evaluation/score.h"

#include "engine/runtime/in_parallel.h"

namespace loupe::evaluation {
namespace {

void gatherMatches(Score& score, std::vector<ImageMatch> matches, std::vector<ClassBoxes>& byClass) {
    std::vector<std::size_t> boxCounts(byClass.size());
    std::size_t spuriousCount = 0;
    for (const ImageMatch& match : matches) {
        for (const RankedBox& box : match.ranked) ++boxCounts[box.classPlace];
        spuriousCount += match.spurious.size();
    }
    for (std::size_t place = 0; place < byClass.size(); ++place)
        byClass[place].boxes.reserve(boxCounts[place]);
    score.spurious.reserve(spuriousCount);

    for (ImageMatch& each : matches) {
        const ImageMatch match = std::move(each);
        for (const CountedObject& object : match.counted) {
            for (int range = 0; range < sizeRanges; ++range)
                byClass[object.classPlace].objects[range] += object.ranges >> range & 1;
        }
        for (const RankedBox& box : match.ranked) {
            byClass[box.classPlace].boxes.push_back(box);
            if (box.kind) ++score.kinds[static_cast<std::size_t>(*box.kind)].count;
            score.byClass[box.classPlace].counts.spurious += box.kind.has_value();
        }
        score.missed.insert(score.missed.end(), match.missed.begin(), match.missed.end());
        score.spurious.insert(score.spurious.end(), match.spurious.begin(), match.spurious.end());
    }
    for (std::size_t place = 0; place < byClass.size(); ++place)
        score.byClass[place].counts.objects = score.byClass[place].counts.found = byClass[place].objects[0];
    for (const Miss& miss : score.missed) {
        const int place = score.classes.placeOfLabel(miss.object.classId);
        const auto cause = static_cast<std::size_t>(miss.cause);
        ++score.causes[cause].count;
        --score.byClass[place].counts.found;
        byClass[place].mended[cause].push_back(miss.candidate ? miss.candidate->score : INFINITY);
    }
}

void countConfusion(Score& score) {
    std::vector<Index> unlabelled(score.byClass.size());
    for (const Spurious& box : score.spurious) {
        if (const auto cell = score.confusionOf(box)) ++unlabelled[cell->detected.value()];
    }
    for (const Miss& miss : score.missed) ++score.confusion[score.confusionOf(miss)];
    for (int place = 0; place < std::ssize(score.byClass); ++place) {
        const Counts& counts = score.byClass[place].counts;
        if (counts.found > 0) score.confusion[{place, place}] = counts.found;
        if (unlabelled[place] > 0) score.confusion[{std::nullopt, place}] = unlabelled[place];
        score.counts.objects += counts.objects;
        score.counts.found += counts.found;
        score.counts.spurious += counts.spurious;
    }
}

void averageClasses(Score& score, const std::vector<ClassPrecision>& precisions,
                    const std::vector<std::array<Index, sizeRanges>>& objects) {
    const auto mean = [&](int range, const auto& valueOf) {
        double sum = 0, count = 0;
        for (std::size_t place = 0; place < precisions.size(); ++place) {
            if (objects[place][range] == 0) continue;
            sum += valueOf(precisions[place]);
            ++count;
        }
        return count == 0 ? -1 : sum / count;
    };
    using Each = const ClassPrecision&;
    auto& values = score.coco.values;
    for (int range = 0; range < sizeRanges; ++range) {
        values[range == 0 ? 0 : 2 + range] = mean(range, [&](Each each) { return each.precision[range]; });
        values[8 + range] = mean(range, [&](Each each) { return each.recall[range]; });
    }
    values[1] = mean(0, [](Each each) { return meanOf(each.curves[0]); });
    values[2] = mean(0, [](Each each) { return meanOf(each.curves[5]); });
    values[6] = mean(0, [](Each each) { return each.recallOfOne; });
    values[7] = mean(0, [](Each each) { return each.recallOfTen; });
    for (std::size_t i = 0; i < score.causes.size(); ++i)
        score.causes[i].gain = mean(0, [&](Each each) { return each.withoutCause[i]; }) - values[1];
    for (std::size_t i = 0; i < score.kinds.size(); ++i)
        score.kinds[i].gain = mean(0, [&](Each each) { return each.withoutKind[i]; }) - values[1];

    for (std::size_t drawn = 0; drawn < drawnLevels.size(); ++drawn) {
        for (std::size_t point = 0; point < score.curves[drawn].size(); ++point)
            score.curves[drawn][point] =
                std::max(0.0, mean(0, [&](Each each) { return each.curves[drawnLevels[drawn]][point]; }));
        for (std::size_t place = 0; place < precisions.size(); ++place)
            score.byClass[place].curves[drawn] = precisions[place].curves[drawnLevels[drawn]];
    }
    for (std::size_t place = 0; place < precisions.size(); ++place) {
        if (objects[place][0] == 0) continue;
        score.byClass[place].ap = precisions[place].precision[0];
        score.byClass[place].ap50 = meanOf(precisions[place].curves[0]);
    }
}

void inspectImages(Score& score) {
    Words otherSize, notFinite;
    bool lacksSizes = false;
    for (std::size_t image = 0; image < score.truth->size(); ++image) {
        const ImageOutput* output = score.outputs.images[image].get();
        if (!output) continue;
        const LabelledImage& labels = score.truth->set.images[image];
        ++score.images;
        if (!output->error.empty()) score.failed.push_back(image);
        if (labels.size && !labels.normalised && output->size != labels.size && output->size)
            otherSize.push_back(labels.name.shown());
        if (output->notFinite > 0) notFinite.push_back(labels.name.shown());
        lacksSizes |= labels.normalised && !output->size && !labels.boxes.empty();
    }
    Remarks& remarks = score.outputs.remarks;
    if (!otherSize.empty())
        remarks.findings.push_back(
            {"photo-size-differs", fmt::format("{} another size than the truth says, as when one was resized "
                                               "or turned after it was labelled: {}.",
                                               counted(std::ssize(otherSize), "photo has", "photos have"),
                                               io::firstFew(otherSize, otherSize.size()))});
    if (!notFinite.empty())
        remarks.findings.push_back({"detection-not-finite",
                                    fmt::format("{} detections with NaN or infinity, which are left out: {}.",
                                                counted(std::ssize(notFinite), "image has", "images have"),
                                                io::firstFew(notFinite, notFinite.size()))});
    if (!lacksSizes) return;
    for (const std::size_t bySize : {3, 4, 5, 9, 10, 11}) score.coco.values[bySize] = -1;
    remarks.notes.emplace_back(
        "The labels are fractions, and the size of some photos is not known, so nothing is scored by size.");
}

} // namespace

Confusion Score::confusionOf(const Miss& miss) const {
    return {classes.placeOfLabel(miss.object.classId),
            miss.takenFor ? classes.placeOfDetected(*miss.takenFor) : std::nullopt};
}

std::optional<Confusion> Score::confusionOf(const Spurious& box) const {
    if (box.isMistaken) return std::nullopt;
    return Confusion{std::nullopt, classes.placeOfDetected(boxOf(box).classId)};
}

Score scoreOf(std::shared_ptr<const Truth> truth, Outputs outputs, ClassMatch classes, int threads,
              const std::stop_token& stop) {
    Score score{std::move(truth), std::move(outputs), std::move(classes)};
    std::vector<ImageMatch> matches(score.truth->size());
    inParallel(matches.size(), threads, [&](int, std::size_t image) {
        throwIfCancelled(stop);
        if (const auto& output = score.outputs.images[image])
            matches[image] = matchImage(image, score.objectsOf(image), *output, score.classes);
    });
    std::vector<ClassBoxes> byClass(score.classes.table.size());
    score.byClass.resize(byClass.size());
    gatherMatches(score, std::move(matches), byClass);
    countConfusion(score);

    std::vector<ClassPrecision> precisions(byClass.size());
    std::vector<std::array<Index, sizeRanges>> objects(byClass.size());
    inParallel(byClass.size(), threads, [&](int, std::size_t place) {
        throwIfCancelled(stop);
        objects[place] = byClass[place].objects;
        precisions[place] = precisionOf(std::move(byClass[place]));
    });
    averageClasses(score, precisions, objects);
    inspectImages(score);
    return score;
}

} // namespace loupe::evaluation
