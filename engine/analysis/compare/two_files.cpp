#include <algorithm>

#include "engine/analysis/compare/compare.h"
#include "engine/analysis/compare/result_file.h"

namespace loupe {
namespace {

KeptBoxes boxesIn(const LoadedFile& file) {
    KeptBoxes boxes;
    for (const BoxRecord& box : boxesOfFile(file).boxes)
        boxes.push_back({std::ssize(boxes), box.corners, box.score});
    return boxes;
}

} // namespace

Comparison compareFiles(const Source& here, const Source& there, const Tolerance& tolerance,
                        const WorkControl& control) {
    const LoadedFile ours = loadResult(here, control.stop);
    control.advance(0.4);
    const LoadedFile theirs = loadResult(there, control.stop);
    control.advance(0.8);

    StepComparison step{
        .reference = {here.file.filename().string()}, .here = ours.tensor, .there = theirs.tensor};
    step.values = differenceOf(ours.tensor, theirs.tensor, tolerance, control.stop);
    step.differs = step.values.differs();
    step.summary = step.values.summary();
    if (ours.kind == FileKind::Boxes && theirs.kind == FileKind::Boxes) {
        const KeptBoxes a = boxesIn(ours), b = boxesIn(theirs);
        double largest = 0;
        for (const float corner : theirs.tensor.values<float>())
            largest = std::isfinite(corner) ? std::max<double>(largest, std::fabs(corner)) : largest;
        step.boxes = matchByCoordinates(
            a, b, tolerance.box.value_or(tolerance.atol + std::max(tolerance.rtol, 1e-6) * largest));
        step.differs = !step.boxes->sameBoxes();
        step.summary = step.boxes->summary();

        const std::vector<Index> partners = partnersAmong(a, b, *step.boxes->tolerance);
        Index relabelled = 0;
        for (Index i = 0; i < std::ssize(b); ++i) {
            if (partners[i] < 0) continue;
            const auto className = [](const LoadedFile& file, Index box) {
                const Index id = file.classes.values<Index>()[box];
                return file.classNames.contains(id) ? file.classNames.at(id) : std::to_string(id);
            };
            const bool rescored = ours.hasScores && theirs.hasScores &&
                                  std::fabs(a[partners[i]].score - b[i].score) >
                                      tolerance.atol + tolerance.rtol * std::fabs(b[i].score);
            const bool classesCompare =
                ours.hasClasses && theirs.hasClasses && ours.classNames.empty() == theirs.classNames.empty();
            if (rescored || (classesCompare && className(ours, partners[i]) != className(theirs, i)))
                ++relabelled;
        }
        if (relabelled > 0)
            step.summary += fmt::format(" {} another score or class.",
                                        counted(relabelled, "shared box has", "shared boxes have"));
        step.differs = step.differs || relabelled > 0;
    }
    Comparison result{.with = there.file.filename().string(), .steps = {step}, .differs = step.differs};
    if (step.differs) result.firstStep = 0;
    if (step.differs && !(step.boxes && step.boxes->sameBoxes())) result.first = divergenceIn(step, {});
    return result;
}

} // namespace loupe
