#include "engine/boxes/resolve.h"

#include <algorithm>
#include <utility>

#include "engine/graph/steps.h"
#include "engine/graph/written_boxes.h"
#include "engine/tensor/statistics.h"

namespace loupe {
namespace {

/// Returns the step that keeps the boxes at `reference`, or that reads them as typed candidates.
const Step* keeperOf(const Experiment& experiment, const Reference& reference) {
    if (const Step* step = experiment.findStep(reference.name))
        return keepsBoxes(*step) && (reference.output.empty() || reference.output == "boxes") ? step
                                                                                              : nullptr;
    const Input* input = experiment.findInput(reference.name);
    if (!input || !input->source.literal || holdsWrittenBoxes(input->source)) return nullptr;
    const auto reader = std::ranges::find_if(experiment.steps, [&](const Step& step) {
        return keepsBoxes(step) && mainSource(step) == reference;
    });
    return reader == experiment.steps.end() ? nullptr : &*reader;
}

std::vector<Reference> referencesOfKeeper(const Step& step) {
    std::vector<Reference> references;
    for (const char* output : {"", "count", "fate", "suppressor", "overlap"})
        references.push_back({step.name, output});
    for (const auto& [port, source] : step.inputs) references.push_back(source);
    return references;
}

std::vector<double> numbersIn(const Tensor& tensor, Index first, Index count) {
    std::vector<double> numbers(count);
    readNumbers(tensor, first, 1, numbers);
    return numbers;
}

/// Reads one group of a step that ran.
class KeptBoxesReader {
public:
    KeptBoxesReader(const Experiment& experiment, const RunResult& result, const Step& step, Index group)
        : experiment_(experiment),
          result_(result),
          step_(step),
          shape_(input("scores").shape()),
          count_(input("scores").size() == 0 ? 0 : shape_.back()),
          groups_(count_ == 0 ? 1 : elementCount(shape_) / count_),
          group_(std::clamp<Index>(group, 0, groups_ - 1)) {}

    ResolvedBoxes candidates() const {
        const bool batched = shape_.size() == 3;
        const Index classCount = batched ? std::max<Index>(shape_[1], 1) : 1;
        ResolvedBoxes resolved{.source = BoxSource::TypedCandidates,
                               .set = {.hasScores = true, .hasClasses = batched},
                               .groups = groups_,
                               .images = batched ? shape_[0] : 1,
                               .image = group_ / classCount};
        const BoxTransform transform = transformOf(step_);
        const std::vector<BoxNumbers> numbers =
            boxNumbersIn(input("boxes"), resolved.image * count_, count_, transform.quarterTurn);
        const std::vector<double> scores = numbersIn(input("scores"), group_ * count_, count_);
        resolved.set.boxes.resize(count_);
        for (Index i = 0; i < count_; ++i) {
            resolved.set.boxes[i] = {cornersOf(transform.read(numbers[i]), transform.format), scores[i],
                                     group_ % classCount};
        }
        for (Index i = 0; i < count_ && transform.isTurned(); ++i)
            resolved.set.outlines.push_back(
                turnedBoxIn(input("boxes"), resolved.image * count_ + i, transform.quarterTurn).outline());
        if (batched) resolved.set.classNames = step_.classNames;
        if (!batched) addClasses(resolved.set);
        return resolved;
    }

    Decisions decisions() const {
        Decisions decided{
            .rules = attributesOf(step_, [&](const Reference& source) { return *result_.find(source); }),
            .sawClasses = shape_.size() == 3 || step_.inputs.contains("classes")};
        const Index first = group_ * count_;
        const auto fates = output("fate").values<Fate>();
        const auto suppressors = output("suppressor").values<Index>();
        const auto overlaps = output("overlap").values<float>();
        decided.boxes.resize(count_);
        for (Index i = 0; i < count_; ++i) {
            decided.boxes[i] = {.fate = fates[first + i], .overlap = overlaps[first + i]};
            if (suppressors[first + i] >= 0) decided.boxes[i].suppressor = suppressors[first + i];
        }
        for (const Index place : places()) {
            if (place / count_ != group_) continue;
            decided.kept.push_back(place - first);
            decided.boxes[place - first].round = std::ssize(decided.kept);
        }
        return decided;
    }

    /// Leaves only the kept boxes. The step may have lowered their scores or merged them, so its outputs say.
    void dropRemoved(ResolvedBoxes& resolved) const {
        const std::vector<BoxRecord> all = std::exchange(resolved.set.boxes, {});
        const std::vector<Outline> outlines = std::exchange(resolved.set.outlines, {});
        const bool areMerged = opOf(step_).boxes.merges(step_);
        Decisions& decided = *resolved.decisions;
        const std::vector<BoxDecision> onAll = std::exchange(decided.boxes, {});
        resolved.candidateNumbers = std::exchange(decided.kept, {});
        const std::vector<Index> chosen = places();
        for (Index row = 0; row < std::ssize(chosen); ++row) {
            if (chosen[row] / count_ != group_) continue;
            const Index box = chosen[row] % count_;
            decided.kept.push_back(resolved.set.size());
            decided.boxes.push_back(onAll[box]);
            if (!outlines.empty()) resolved.set.outlines.push_back(outlines[box]);
            const Corners corners =
                areMerged ? cornersOf(boxNumbersIn(output("boxes"), row, 1)[0], transformOf(step_).keptFormat)
                          : all[box].corners;
            resolved.set.boxes.push_back({corners, output("scores").number(row), all[box].classId});
        }
    }

private:
    const Tensor& input(const std::string& port) const { return *result_.find(step_.inputs.at(port)); }
    const Tensor& output(const std::string& name) const { return *result_.find({step_.name, name}); }
    std::vector<Index> places() const {
        return chosenPlaces(output(""), shape_, output("count").values<Index>()[0]);
    }

    void addClasses(BoxSet& set) const {
        const bool wired = step_.inputs.contains("classes");
        const LoadedFile* file =
            wired ? boxFileBehind(experiment_, result_, step_.inputs.at("classes"), "classes")
                  : boxFileBehind(experiment_, result_, step_.inputs.at("boxes"), "boxes");
        // A step that ignores the file's classes does not make the boxes lose them.
        if (!wired && !(file && file->hasClasses)) return;
        set.hasClasses = true;
        if (file) {
            set.classNames = file->classNames;
        } else if (!result_.fileOf(step_.inputs.at("classes").name)) {
            set.classNames = step_.classNames;
        }
        const Tensor& classes = wired ? input("classes") : file->classes;
        if (classes.dtype() == DType::Int64) {
            const auto ids = classes.values<Index>();
            for (Index i = 0; i < count_; ++i) set.boxes[i].classId = ids[i];
            return;
        }
        const std::vector<double> ids = numbersIn(classes, 0, count_);
        for (Index i = 0; i < count_; ++i) set.boxes[i].classId = static_cast<Index>(ids[i]);
    }

    const Experiment& experiment_;
    const RunResult& result_;
    const Step& step_;
    const Shape shape_;
    const Index count_;
    const Index groups_;
    const Index group_;
};

/// A network's raw candidates include a few wild ones, so for those it is enough that most do.
bool lookNormalised(const BoxSet& set, bool areRaw = false) {
    const Index count =
        std::ranges::count_if(set.boxes, [](const BoxRecord& box) { return looksNormalised(box.corners); });
    return areRaw ? 2 * count > set.size() : count == set.size();
}

bool listsBoxes(const Experiment& experiment, const Reference& reference) {
    return hasRole(experiment.findStep(reference.name), OpRole::ListsBoxes) &&
           (reference.output.empty() || reference.output == "boxes");
}

ResolvedBoxes boxesListedBy(const Experiment& experiment, const RunResult& result, const Step& step) {
    const auto output = [&](const char* name) { return *result.find({step.name, name}); };
    ResolvedBoxes resolved{BoxSource::Listed,
                           {listedBoxes(output(""), output("scores"), output("classes")), true,
                            step.inputs.contains("classes") || !step.classNames.empty(), step.classNames,
                            frameOf(experiment, result, {step.name}, false)}};
    for (Index box = 0; box < resolved.set.size() && listsTurnedBoxes(step); ++box)
        resolved.set.outlines.push_back(turnedBoxIn(output("turned"), box, 90).outline());
    return resolved;
}

std::optional<ResolvedBoxes> boxesOfTensor(const Tensor* corners) {
    if (!corners || corners->rank() != 2 || corners->shape()[1] != 4 || !isReal(corners->dtype()))
        return std::nullopt;
    ResolvedBoxes resolved;
    for (const Corners& box : boxNumbersIn(*corners, 0, corners->shape()[0]))
        resolved.set.boxes.push_back({box});
    return resolved;
}

} // namespace

bool listsTurnedBoxes(const Step& step) {
    const auto format = step.attrs.find("box_format");
    return format != step.attrs.end() && format->second == Setting("cxcywha");
}

BoxSource boxSourceOf(const Experiment& experiment, const RunResult& result, const Reference& reference) {
    if (listsBoxes(experiment, reference)) return BoxSource::Listed;
    const bool isStep = experiment.findStep(reference.name) != nullptr;
    const Step* keeper = keeperOf(experiment, reference);
    if (isStep)
        return !keeper                    ? BoxSource::Tensor
               : reference.output.empty() ? BoxSource::Step
                                          : BoxSource::KeptBoxes;
    if (boxFileBehind(experiment, result, reference, "boxes")) return BoxSource::File;
    // Only a reader that ran shows that the array has the shape of boxes.
    return keeper && result.find({keeper->name}) ? BoxSource::TypedCandidates : BoxSource::Tensor;
}

std::vector<Reference> boxReferences(const Experiment& experiment, const Reference& reference) {
    const Step* keeper = keeperOf(experiment, reference);
    if (!keeper && !listsBoxes(experiment, reference)) return {reference};
    const std::string& name = keeper ? keeper->name : reference.name;
    std::vector<Reference> references =
        keeper ? referencesOfKeeper(*keeper) : std::vector<Reference>{{name}, {name, "classes"}};
    if (!keeper || reference.output == "boxes") references.push_back({name, "scores"});
    if (keeper && reference.output == "boxes") references.push_back(reference);
    if (!keeper && listsTurnedBoxes(*experiment.findStep(name))) references.push_back({name, "turned"});
    if (const Step* fit = fitBehind(experiment, name)) references.push_back({fit->name, "placement"});
    return references;
}

std::optional<ResolvedBoxes> resolveBoxes(const Experiment& experiment, const RunResult& result,
                                          const Reference& reference, Index group) {
    const BoxSource source = boxSourceOf(experiment, result, reference);
    if (source == BoxSource::File || source == BoxSource::Tensor) {
        std::optional<ResolvedBoxes> resolved =
            source == BoxSource::File ? ResolvedBoxes{source, boxesOfFile(*result.fileOf(reference.name))}
                                      : boxesOfTensor(result.find(reference));
        if (resolved)
            resolved->set.frame = frameOf(experiment, result, reference, lookNormalised(resolved->set));
        return resolved;
    }

    const auto isThere = [&](const Reference& each) { return result.find(each) != nullptr; };
    if (!std::ranges::all_of(boxReferences(experiment, reference), isThere)) return std::nullopt;
    if (source == BoxSource::Listed)
        return boxesListedBy(experiment, result, *experiment.findStep(reference.name));
    const Step& keeper = *keeperOf(experiment, reference);
    const KeptBoxesReader reader(experiment, result, keeper, group);
    ResolvedBoxes resolved = reader.candidates();
    resolved.source = source;
    resolved.set.frame = frameOf(experiment, result, {keeper.name},
                                 lookNormalised(resolved.set, fitBehind(experiment, keeper.name) != nullptr));
    if (source != BoxSource::TypedCandidates) resolved.decisions = reader.decisions();
    if (source == BoxSource::KeptBoxes) reader.dropRemoved(resolved);
    return resolved;
}

} // namespace loupe
