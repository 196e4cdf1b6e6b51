#include <algorithm>

#include "engine/analysis/compare/compare.h"
#include "engine/analysis/compare/result_file.h"
#include "engine/analysis/relations/box_relations.h"
#include "engine/analysis/relations/tensor_relations.h"
#include "engine/tensor/statistics.h"

namespace loupe {
namespace {

KeptBoxList allAsKept(const BoxSet& set) {
    KeptBoxList boxes;
    for (const BoxRecord& box : set.boxes) boxes.push_back({std::ssize(boxes), box.corners, box.score});
    return boxes;
}

/// Scores and classes count only where both files have them, and classes only as two names or two numbers.
bool isRelabelled(const BoxSet& ours, Index ourBox, const BoxSet& theirs, Index theirBox,
                  const Tolerance& tolerance) {
    if (ours.hasScores && theirs.hasScores &&
        !tolerance.admits(ours.boxes[ourBox].score, theirs.boxes[theirBox].score))
        return true;
    return ours.hasClasses && theirs.hasClasses && ours.classNames.empty() == theirs.classNames.empty() &&
           ours.className(ourBox) != theirs.className(theirBox);
}

void compareBoxes(StepComparison& step, const BoxSet& ours, const BoxSet& theirs,
                  const Tolerance& tolerance) {
    const Statistics corners = statisticsOf(step.there);
    const double largest = std::max(corners.highest, -corners.lowest);
    const double allowed = tolerance.box.value_or(tolerance.atol + std::max(tolerance.rtol, 1e-6) * largest);
    const KeptBoxList here = allAsKept(ours), there = allAsKept(theirs);
    step.boxes = matchByCoordinates(here, there, allowed);

    const std::vector<Index> partners = partnersAmong(here, there, allowed);
    Index relabelled = 0;
    for (Index i = 0; i < std::ssize(there); ++i) {
        if (partners[i] >= 0 && isRelabelled(ours, partners[i], theirs, i, tolerance)) ++relabelled;
    }
    step.differs = !step.boxes->sameBoxes() || relabelled > 0;
    step.summary = step.boxes->summary();
    if (relabelled > 0)
        step.summary += fmt::format(" {} another score or class.",
                                    counted(relabelled, "shared box has", "shared boxes have"));
}

RelationChain relateFilesOfBoxes(const LoadedFile& ours, const LoadedFile& theirs,
                                 const Tolerance& tolerance) {
    RelatedBoxes wanted = asRounded(boxesOfFile(theirs));
    wanted.boxSlack = std::max(wanted.boxSlack, tolerance.box.value_or(tolerance.atol));
    wanted.scoreSlack += tolerance.atol;
    // The numbers of named classes are only the order in which their file mentions them.
    wanted.set.hasClasses &= ours.classNames.empty() == theirs.classNames.empty();
    return relateBoxes(asRounded(boxesOfFile(ours)), wanted);
}

} // namespace

Comparison compareFiles(const Source& here, const Source& there, const Tolerance& given,
                        const JobControl& control) {
    const LoadedFile ours = loadResult(here, control.stop);
    reportFraction(control, 0.4);
    const LoadedFile theirs = loadResult(there, control.stop);
    reportFraction(control, 0.6);
    const Precision printed{ours.printed.absolute + theirs.printed.absolute,
                            ours.printed.relative + theirs.printed.relative};
    const bool allowsForPrinting = !printed.isExact() && given.atol == 0 && given.rtol == 0;
    const Tolerance tolerance =
        allowsForPrinting ? Tolerance{printed.absolute, printed.relative, given.box} : given;

    StepComparison step{
        .reference = {here.file.filename().string()}, .here = ours.tensor, .there = theirs.tensor};
    step.values = differenceOf(ours.tensor, theirs.tensor, tolerance, control.stop);
    step.differs = step.values.differs();
    step.summary = step.values.summary();
    const bool areBoxes = ours.kind == FileKind::Boxes && theirs.kind == FileKind::Boxes;
    if (areBoxes) compareBoxes(step, boxesOfFile(ours), boxesOfFile(theirs), tolerance);
    Comparison result{.with = there.file.filename().string(),
                      .steps = {step},
                      .differs = step.differs,
                      .isOfTwoFiles = true};
    if (areBoxes && step.differs && ours.normalised != theirs.normalised && step.boxes->both.empty() &&
        ours.scores.size() > 0 && theirs.scores.size() > 0)
        result.notes.push_back(normalisedBoxesNote(ours.normalised ? here : there));
    if (allowsForPrinting) result.notes.push_back(printedPrecisionNote(printed));
    if (!step.differs) return result;
    result.firstStep = 0;
    if (!(step.boxes && step.boxes->sameBoxes())) result.first = divergenceIn(step, {});
    result.relations =
        areBoxes
            ? relateFilesOfBoxes(ours, theirs, given)
            : relateTensors(Executor(), {ours.tensor, ours.printed},
                            {theirs.tensor,
                             {given.atol + theirs.printed.absolute, given.rtol + theirs.printed.relative}},
                            control.stop);
    return result;
}

} // namespace loupe
