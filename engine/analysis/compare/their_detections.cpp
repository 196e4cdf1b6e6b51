#include "engine/analysis/compare/their_detections.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/analysis/compare/result_file.h"
#include "engine/graph/steps.h"
#include "engine/io/loader/load_file.h"
#include "engine/io/text/cells.h"
#include "engine/tensor/statistics.h"

namespace loupe {
namespace {

bool readsBoxes(const Reading& reading) {
    return reading.options.contains("box_format") || reading.options.contains("columns");
}

/// Takes rows of six numbers, or one such row, as corners, a score and a class.
std::optional<LoadedFile> asRowsOfSix(const LoadedFile& array) {
    const Shape shape = squeezed(array.tensor.shape());
    if (shape.empty() || shape.size() > 2 || shape.back() != 6 || !isReal(array.tensor.dtype()))
        return std::nullopt;
    const Index count = array.tensor.size() / 6;
    std::vector<double> corners(4 * count), scores(count), classes(count);
    for (Index row = 0; row < count; ++row)
        readNumbers(array.tensor, 6 * row, 1, std::span(corners).subspan(4 * row, 4));
    readNumbers(array.tensor, 4, 6, scores);
    readNumbers(array.tensor, 5, 6, classes);
    if (!std::ranges::all_of(classes, isWhole)) return std::nullopt;
    return LoadedFile{.kind = FileKind::Boxes,
                      .tensor = Tensor::ofNumbers(DType::Float32, {count, 4}, corners),
                      .scores = Tensor::ofNumbers(DType::Float32, {count}, scores),
                      .classes = Tensor::ofNumbers(DType::Int64, {count}, classes),
                      .hasScores = true,
                      .hasClasses = true,
                      .printed = array.printed};
}

/// Returns each way to read the columns of an array or a bare table. The box is taken as corners, since
/// another format is one of the mistakes that are looked for. Where there are several, each has its label as
/// its one note.
std::vector<LoadedFile> boxReadingsOf(const Source& source, const std::stop_token& stop) {
    LoadedFile given;
    std::vector<Reading> ways;
    try {
        given = loadResult(source, stop);
        if (given.kind == FileKind::Boxes || given.tensor.size() == 0) return {given};
        // A result may have been taken as a table, which hides the ways to read it as boxes.
        if (!source.literal) ways = loadFile(source.file, source.options, {stop}).alternatives;
    } catch (const AmbiguousFile& doubt) {
        ways = doubt.readings;
    }
    std::set<Settings> layouts;
    std::vector<LoadedFile> files;
    for (Reading& way : ways) {
        if (!readsBoxes(way)) continue;
        way.options["box_format"] = "xyxy";
        if (!layouts.insert(way.options).second) continue;
        LoadedFile& file = files.emplace_back(loadFile(source.file, way.options, {stop}));
        file.notes = {way.options.contains("columns") ? settingText(way.options.at("columns")) : way.label};
    }
    if (const auto rows = files.empty() ? asRowsOfSix(given) : std::nullopt) files.push_back(*rows);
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
            std::max({theirs.scoreSlack, tolerance.atol + tolerance.rtol * std::abs(box.score),
                      file.printed.at(box.score)});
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
    const std::vector<LoadedFile> readings = boxReadingsOf(source, stop);
    for (const LoadedFile& file : readings) {
        RelatedBoxes theirs = asDetections(file, listing, ours, tolerance);
        const Index shared = std::ssize(compareDetections(own, theirs).both);
        // A box or two overlap by chance under any reading.
        if (best && (shared <= mostShared || 2 * shared < theirs.set.size())) continue;
        mostShared = shared;
        bestNotes.clear();
        if (readings.size() > 1)
            bestNotes.push_back(fmt::format(
                "Its columns were read as {}. The option columns chooses otherwise.", file.notes.front()));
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
