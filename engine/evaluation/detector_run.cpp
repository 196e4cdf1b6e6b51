#include "engine/evaluation/detector_run.h"

#include "engine/analysis/runs.h"
#include "engine/analysis/setting_changes.h"
#include "engine/boxes/photo_mapping.h"
#include "engine/export/box_table.h"
#include "engine/tensor/statistics.h"

namespace loupe::evaluation {
namespace {

std::vector<ScoredBox> detectionsIn(const RunResult& run, const std::string& step) {
    std::vector<ScoredBox> boxes;
    for (const BoxRecord& box :
         listedBoxes(*run.find({step}), *run.find({step, "scores"}), *run.find({step, "classes"})))
        boxes.push_back({Rect::between(box.corners), box.score, box.classId});
    return boxes;
}

std::vector<double> allNumbers(const Tensor& tensor) {
    std::vector<double> numbers(tensor.size());
    readNumbers(tensor, 0, 1, numbers);
    return numbers;
}

/// Reads a step whose role is ListsBoxes.
class ListedReader {
public:
    ListedReader(const DetectorRun& request, const Step& step)
        : request_(request),
          step_(step),
          keeper_(request.tracesCandidates ? keeperFeeding(request.experiment, step) : nullptr) {}

    DetectorRun::Outcome read() {
        std::vector<Reference> wanted = outputs();
        wanted.insert(wanted.end(), request_.alsoWanted.begin(), request_.alsoWanted.end());
        const auto placed = step_.inputs.find("placement");
        if (placed != step_.inputs.end()) wanted.push_back(placed->second);
        if (keeper_) {
            wanted.insert(wanted.end(), {{keeper_->name}, {keeper_->name, "fate"}, {step_.name, "rows"}});
            for (const auto& [port, source] : keeper_->inputs) wanted.push_back(source);
        }
        run_ = request_.executor.run({request_.experiment, request_.settings, wanted}, request_.stop);
        for (const Reference& each : wanted) requireTensor(request_.experiment, run_, each);

        ImageOutput output{detectionsIn(run_, step_.name)};
        if (placed != step_.inputs.end()) placement_ = PhotoPlacement::read(*run_.find(placed->second));
        const LabelledImage& labels = request_.truth.set.images[request_.image];
        if (placement_) output.size = placement_->photoSize;
        if (!output.size && !labels.size && labels.normalised && request_.measurePhoto)
            output.size = request_.measurePhoto();
        output.settleUnits(false, labels);
        const std::vector<Object> objects = request_.truth.objectsOf(request_.image, output.size);
        if (request_.tracesCandidates && !objects.empty()) {
            const bool isPlain = keeper_ && run_.find({keeper_->name})->rank() == 1;
            isPlain ? output.keepRelevant(lostByKeeper(), objects) : findLostByGates(output, objects);
        }
        return {std::move(output),
                step_.classNames,
                step_.inputs.contains("classes") || !step_.classNames.empty(),
                {},
                std::move(run_)};
    }

private:
    std::vector<Reference> outputs() const {
        return {{step_.name}, {step_.name, "scores"}, {step_.name, "classes"}};
    }

    std::vector<Candidate> lostByKeeper() const {
        const auto input = [&](const char* port) { return *run_.find(keeper_->inputs.at(port)); };
        const std::vector<double> scores = allNumbers(input("scores"));
        const auto fates = run_.find({keeper_->name, "fate"})->values<Fate>();
        const auto kept = run_.find({keeper_->name})->values<Index>();
        std::vector<bool> isListed(scores.size());
        for (const Index row : run_.find({step_.name, "rows"})->values<Index>()) {
            if (kept[row] < std::ssize(scores)) isListed[kept[row]] = true;
        }
        const bool hasClasses = keeper_->inputs.contains("classes") && step_.inputs.contains("classes");
        const Tensor boxes = input("boxes"), classes = hasClasses ? input("classes") : Tensor();
        const BoxTransform transform = transformOf(*keeper_);
        const PhotoMapping toPhoto(attributesOf(step_), placement_);
        std::vector<Candidate> lost;
        for (Index i = 0; i < std::ssize(scores); ++i) {
            if (!(scores[i] >= lowestCandidateScore) || isListed[i]) continue;
            const Corners corners =
                toPhoto(transform.kept(boxNumbersIn(boxes, i, 1, transform.quarterTurn).front()));
            // A box that the NMS kept has met the listing step's own threshold.
            lost.push_back(
                {{Rect::between(corners), scores[i], hasClasses ? static_cast<Index>(classes.number(i)) : 0},
                 fates[i] == Fate::Kept ? Fate::BelowScoreThreshold : fates[i],
                 i});
        }
        return lost;
    }

    /// Returns nothing if the pipeline fails with the gates of these kinds open.
    std::optional<std::vector<ScoredBox>> detectionsOpening(std::initializer_list<Gate::Kind> kinds) const {
        SettingChanges changes;
        for (const Gate& gate : gatesBehindNetwork(request_.experiment)) {
            const double open =
                gate.kind == Gate::Kind::Score ? std::nextafter(lowestCandidateScore, 0.0F) : gate.open;
            if (std::ranges::count(kinds, gate.kind) > 0 &&
                (gate.kind == Gate::Kind::Score ? open < gate.value : open > gate.value))
                changes.push_back({gate.target, settingText(open)});
        }
        const RunResult run = request_.executor.run(
            {withSettings(request_.experiment, changes), request_.settings, outputs()}, request_.stop);
        return run.missing.empty() ? std::optional(detectionsIn(run, step_.name)) : std::nullopt;
    }

    /// An export's own steps may do anything around its NMS, so a fate is the kind of gate that brings the
    /// box back.
    void findLostByGates(ImageOutput& output, const std::vector<Object>& objects) const {
        using enum Gate::Kind;
        const auto isAmong = [](const ScoredBox& box, const std::vector<ScoredBox>& others) {
            return std::ranges::any_of(others, [&](const ScoredBox& other) {
                return other.score == box.score && other.classId == box.classId &&
                       overlapOf(box.rect, other.rect) > foundOverlap;
            });
        };
        // An export may have fixed a shape that a limit decides, and then that limit cannot move.
        std::optional<std::vector<ScoredBox>> all = detectionsOpening({Score, Overlap, Limit});
        const bool limitsMove = all.has_value();
        if (!limitsMove) all = detectionsOpening({Score, Overlap});
        std::vector<Candidate> lost;
        for (const ScoredBox& box : all.value_or(std::vector<ScoredBox>{})) {
            if (box.score >= lowestCandidateScore && !isAmong(box, output.detections)) lost.push_back({box});
        }
        output.keepRelevant(lost, objects);
        if (output.lost.empty()) return;
        const auto unlimited = limitsMove ? detectionsOpening({Limit}) : std::nullopt;
        const auto unsuppressed =
            limitsMove ? detectionsOpening({Overlap, Limit}) : detectionsOpening({Overlap});
        for (Candidate& box : output.lost) {
            box.fate = unlimited && isAmong(box, *unlimited)         ? Fate::NotReached
                       : unsuppressed && isAmong(box, *unsuppressed) ? Fate::Suppressed
                                                                     : Fate::BelowScoreThreshold;
        }
    }

    const DetectorRun& request_;
    const Step& step_;
    const Step* keeper_;
    RunResult run_;
    std::optional<PhotoPlacement> placement_;
};

/// Reads a step that keeps boxes, or a file of them.
DetectorRun::Outcome readKept(const DetectorRun& request) {
    const Experiment& experiment = request.experiment;
    const bool isKeeper = hasRole(experiment.findStep(request.result.name), OpRole::KeepsBoxes);
    const Reference kept = isKeeper ? Reference{request.result.name, "boxes"} : request.result;
    DetectorRun::Outcome outcome{
        .run = request.executor.run(
            {experiment, request.settings, boxReferences(experiment, kept), AlsoReport::EveryInput},
            request.stop)};
    const BoxTable table = boxTableOf(experiment, outcome.run, kept);
    if (table.images > 1)
        fail("{} holds the boxes of {} images, and not of one", request.result.name, table.images);
    const LabelledImage& labels = request.truth.set.images[request.image];
    BoxFrame frame = table.set.frame;
    if (!frame.placement && !frame.sizeIsCertain) {
        // The size in a file's options is that of the photo which the experiment was made with.
        const bool needsSize = frame.normalised || labels.normalised;
        const auto size = labels.size                         ? labels.size
                          : needsSize && request.measurePhoto ? request.measurePhoto()
                                                              : std::nullopt;
        if (size) frame.imageSize = size;
    }
    const auto inPixels = [&](const BoxRecord& box) {
        return ScoredBox{Rect::between(frame.toPixels(box.corners)), box.score, box.classId};
    };

    ImageOutput& output = outcome.output;
    output.size = frame.imageSize;
    for (const BoxRecord& box : table.set.boxes) output.detections.push_back(inPixels(box));
    output.settleUnits(frame.normalised && !frame.imageSize, labels);
    outcome.names = table.set.classNames;
    outcome.hasClasses = table.set.hasClasses;
    if (!isKeeper || !request.tracesCandidates) return outcome;

    const BoxTable all = boxTableOf(experiment, outcome.run, {request.result.name});
    std::vector<Candidate> lost;
    for (Index i = 0; i < all.set.size(); ++i) {
        const Fate fate = all.rows[i].decision.fate;
        if (fate != Fate::Kept && all.set.boxes[i].score >= lowestCandidateScore)
            lost.push_back({inPixels(all.set.boxes[i]), fate, i});
    }
    output.keepRelevant(lost, request.truth.objectsOf(request.image, output.size));
    for (std::size_t i = 0; i < table.rows.size() && output.notFinite == 0; ++i) {
        const Index perClass =
            outcome.run.find(experiment.findStep(kept.name)->inputs.at("scores"))->shape().back();
        outcome.places.push_back(table.rows[i].index +
                                 (all.set.size() > perClass ? table.set.boxes[i].classId * perClass : 0));
    }
    return outcome;
}

} // namespace

std::vector<Gate> gatesBehindNetwork(const Experiment& experiment) {
    std::vector<Gate> gates;
    for (const Step& step : experiment.steps) {
        if (hasRole(&step, OpRole::RunsNetwork)) gates.clear();
        if (const auto list = opOf(step).gates.list)
            std::ranges::move(list(experiment, step), std::back_inserter(gates));
    }
    return gates;
}

const Step* keeperFeeding(const Experiment& experiment, const Step& result) {
    const auto boxes = result.inputs.find("boxes");
    const Step* keeper = boxes == result.inputs.end() ? nullptr : experiment.findStep(boxes->second.name);
    if (!hasRole(keeper, OpRole::KeepsBoxes)) return nullptr;
    const bool readsOnlyIt = std::ranges::all_of(result.inputs, [&](const auto& input) {
        return input.first == "placement" || input.second == Reference{keeper->name, input.first};
    });
    return readsOnlyIt ? keeper : nullptr;
}

DetectorRun::Outcome DetectorRun::operator()() const {
    const Step* step = experiment.findStep(result.name);
    return hasRole(step, OpRole::ListsBoxes) ? ListedReader(*this, *step).read() : readKept(*this);
}

} // namespace loupe::evaluation
