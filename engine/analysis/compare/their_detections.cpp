#include "engine/analysis/compare/their_detections.h"

#include <algorithm>
#include <cmath>

#include "engine/analysis/compare/result_file.h"
#include "engine/graph/steps.h"
#include "engine/io/loader/load_file.h"

namespace loupe {
namespace {

bool readsBoxes(const Reading& reading) {
    return reading.options.contains("box_format") || reading.options.contains("columns");
}

/// An array or a bare table can be read as boxes in a few ways, and none is ruled out.
std::vector<LoadedFile> boxReadingsOf(const Source& source, const std::stop_token& stop) {
    std::vector<Reading> ways;
    try {
        const bool needsNoFile = source.literal || loadResult(source, stop).tensor.size() == 0;
        LoadedFile file =
            needsNoFile ? loadResult(source, stop) : loadFile(source.file, source.options, {stop});
        if (file.kind == FileKind::Boxes || file.tensor.size() == 0) return {file};
        ways = file.alternatives;
        if (ways.empty() && !source.literal && squeezed(file.tensor.shape()).size() == 2 &&
            file.tensor.shape().back() == 6)
            ways.push_back({"x1 y1 x2 y2 score class", {{"columns", "x1,y1,x2,y2,score,class"}}});
    } catch (const AmbiguousFile& doubt) {
        ways = doubt.readings;
    }
    std::vector<LoadedFile> files;
    for (const Reading& way : ways) {
        if (!readsBoxes(way)) continue;
        LoadedFile& file = files.emplace_back(loadFile(source.file, way.options, {stop}));
        file.notes = {way.label};
        file.alternatives = ways;
    }
    return files;
}

/// Fractions are what this format holds. In any other they may be the very mistake.
bool holdsFractions(const LoadedFile& file) {
    return file.normalised && file.format.starts_with("YOLO");
}

void numberClassesLike(BoxSet& theirs, const ClassNames& ours) {
    if (theirs.classNames.empty()) return;
    if (ours.empty()) theirs.hasClasses = false;
    for (Index box = 0; box < theirs.size(); ++box) {
        const auto named =
            std::ranges::find(ours, theirs.className(box), [](const auto& entry) { return entry.second; });
        theirs.boxes[box].classId = named == ours.end() ? -1 : named->first;
    }
    theirs.classNames = ours;
}

RelatedBoxes asDetections(const LoadedFile& file, const Step& listing, const RunResult& ours,
                          const Tolerance& tolerance) {
    RelatedBoxes theirs = asRounded(file.tensor.size() == 0 ? BoxSet{} : boxesOfFile(file));
    const auto placement = listing.inputs.find("placement");
    if (holdsFractions(file) && placement != listing.inputs.end()) {
        const ImageSize size = PhotoPlacement::read(ours.tensors.at(placement->second)).photoSize;
        for (BoxRecord& box : theirs.set.boxes) {
            for (std::size_t i = 0; i < box.corners.size(); ++i) box.corners[i] *= size[i % 2];
        }
        theirs.boxSlack *= std::ranges::max(size);
    }
    for (const BoxRecord& box : theirs.set.boxes) {
        const double farthest = std::ranges::max(box.corners);
        theirs.boxSlack = std::max(
            {theirs.boxSlack, tolerance.atol + tolerance.rtol * farthest, file.printed.at(farthest)});
        theirs.scoreSlack =
            std::max(theirs.scoreSlack, tolerance.atol + tolerance.rtol * std::abs(box.score));
    }
    theirs.boxSlack = tolerance.box.value_or(theirs.boxSlack);
    numberClassesLike(theirs.set, listing.classNames);
    // A fixed number of rows is filled up with empty boxes.
    std::erase_if(theirs.set.boxes,
                  [](const BoxRecord& box) { return box.corners == Corners{} && !(box.score > 0); });
    std::ranges::stable_sort(theirs.set.boxes, std::greater{}, [](const BoxRecord& box) {
        return std::isnan(box.score) ? -INFINITY : box.score;
    });
    return theirs;
}

KeptBoxList asKept(const BoxSet& set, bool areOurs) {
    KeptBoxList kept;
    for (const BoxRecord& box : set.boxes)
        kept.push_back({areOurs ? std::ssize(kept) : -1, box.corners, set.hasScores ? box.score : NAN});
    return kept;
}

} // namespace

const Step* listingStep(const Experiment& experiment, const Reference& reference) {
    const Step* step = experiment.findStep(reference.name);
    return hasRole(step, OpRole::ListsBoxes) && (reference.output.empty() || reference.output == "boxes")
               ? step
               : nullptr;
}

std::vector<Reference> detectionReferences(const Step& listing) {
    std::vector<Reference> references{
        {listing.name}, {listing.name, "boxes"}, {listing.name, "scores"}, {listing.name, "classes"}};
    if (listing.inputs.contains("placement")) references.push_back(listing.inputs.at("placement"));
    return references;
}

RelatedBoxes detectionsOf(const Step& listing, const RunResult& result) {
    const auto outputOf = [&](const char* output) { return result.tensors.at({listing.name, output}); };
    return asRounded(
        {listedBoxes(outputOf(""), outputOf("scores"), outputOf("classes")), true, true, listing.classNames});
}

std::optional<RelatedBoxes> readDetections(const Source& source, const Step& listing, const RunResult& ours,
                                           const Tolerance& tolerance, Words& notes,
                                           const std::stop_token& stop) {
    const BoxSet own = detectionsOf(listing, ours).set;
    std::optional<RelatedBoxes> best;
    Index mostShared = -1;
    Words bestNotes;
    for (const LoadedFile& file : boxReadingsOf(source, stop)) {
        RelatedBoxes theirs = asDetections(file, listing, ours, tolerance);
        const Index shared = std::ssize(compareDetections(own, theirs).both);
        if (shared <= mostShared) continue;
        mostShared = shared;
        bestNotes.clear();
        if (file.alternatives.size() > 1)
            bestNotes.push_back(fmt::format(
                "Its columns were read as {}. The options columns and box_format choose otherwise.",
                file.notes.front()));
        if (holdsFractions(file))
            bestNotes.emplace_back("Its coordinates were taken as fractions of the photo.");
        if (!theirs.set.boxes.empty() && (!theirs.set.hasScores || !theirs.set.hasClasses))
            bestNotes.push_back(
                fmt::format("It holds no {} to compare.", theirs.set.hasScores    ? "class numbers"
                                                          : theirs.set.hasClasses ? "scores"
                                                                                  : "scores or classes"));
        best = std::move(theirs);
    }
    std::ranges::copy(bestNotes, std::back_inserter(notes));
    return best;
}

BoxComparison compareDetections(const BoxSet& ours, const RelatedBoxes& theirs) {
    const KeptBoxList here = asKept(ours, true), there = asKept(theirs.set, false);
    const std::vector<Index> equals = partnersAmong(here, there, theirs.boxSlack);
    std::vector<Index> partners = equals;
    std::vector<bool> taken(here.size());
    const auto agrees = [&](Index our, std::size_t their) {
        return std::pair(
            !theirs.set.hasScores || std::abs(here[our].score - there[their].score) <= theirs.scoreSlack,
            !theirs.set.hasClasses || ours.boxes[our].classId == theirs.set.boxes[their].classId);
    };
    for (const Index partner : equals) {
        if (partner >= 0) taken[partner] = true;
    }
    for (std::size_t their = 0; their < there.size(); ++their) {
        std::pair best(false, 0.5);
        for (Index our = 0; equals[their] < 0 && our < std::ssize(here); ++our) {
            const std::pair merit(agrees(our, their).second,
                                  taken[our] ? 0 : overlapOf(here[our].corners, there[their].corners));
            if (merit.second > 0.5 && merit > best) std::tie(best, partners[their]) = std::pair(merit, our);
        }
        if (partners[their] >= 0) taken[partners[their]] = true;
    }
    BoxComparison result = comparisonOf(here, there, partners);
    result.byOverlap = true;
    result.tolerance = theirs.boxSlack;
    // Both lists were sorted by score, so their order is nobody's choice.
    result.sameOrder = result.sameBoxes();
    for (std::size_t their = 0; their < there.size(); ++their) {
        if (partners[their] < 0) continue;
        const auto [sameScore, sameClass] = agrees(partners[their], their);
        result.moved += equals[their] < 0 ? 1 : 0;
        result.rescored += sameScore ? 0 : 1;
        result.reclassed += sameClass ? 0 : 1;
    }
    return result;
}

} // namespace loupe
