#include "engine/evaluation/evaluator.h"

#include <sys/resource.h>
#include <unistd.h>

#include <ranges>

#include "engine/edit/box_edits.h"
#include "engine/evaluation/detector_run.h"
#include "engine/evaluation/results_file.h"
#include "engine/evaluation/twin_collapse.h"
#include "engine/runtime/devices.h"
#include "engine/runtime/in_parallel.h"
#include "engine/runtime/session.h"

namespace loupe::evaluation {
namespace {

namespace fs = std::filesystem;

/// Each worker loads the network again, so further cores become threads within them.
constexpr int mostWorkers = 8;

std::string stampOfLabels(const DatasetSource& source, const Truth* known) {
    std::string stamp = FileCache::stampOf(source.truth, source.options) + source.classList.string();
    for (const fs::path& file : known ? known->set.files : std::vector<fs::path>{})
        stamp += FileCache::stampOf(file, {});
    return stamp;
}

void noteThresholds(Evaluation& evaluation, const Experiment& experiment) {
    double strictest = 0;
    for (const Gate& gate : gatesBehindNetwork(experiment)) {
        evaluation.thresholds.push_back({gate.target, settingText(gate.value)});
        if (gate.kind == Gate::Kind::Score) strictest = std::max(strictest, gate.value);
    }
    if (strictest > 0.05)
        evaluation.remarks.notes.push_back(fmt::format(
            "The score threshold is {}. Published AP is measured at 0.05 or less, where AP is higher.",
            strictest));
}

/// On Linux this holds for one thread, and for the helper processes that it starts.
void giveWayToOtherThreads() {
    setpriority(PRIO_PROCESS, gettid(), 5);
}

} // namespace

void Evaluator::loadDataset(const EvaluationRequest& request, const std::stop_token& stop) {
    const DatasetSource& source = request.dataset;
    checkClassRule(source.classRule);
    if (!truth_ || stampOfLabels(source, truth_.get()) != truthKey_) {
        truth_ = std::make_shared<const Truth>(loadTruth(source, {stop}));
        truthKey_ = stampOfLabels(source, truth_.get());
        photos_.reset();
    }
    if (truth_->size() == 0) fail("{}: the truth has no images", source.truth.string());
    const Input* photo = photoInputOf(request.experiment);
    const fs::path photoFolder = photo ? photo->source.file.parent_path() : "";
    const std::string key = FileCache::stampOf(source.photos.empty() ? photoFolder : source.photos, {}) +
                            ImageInputs::keyOf(request.experiment);
    if (photos_ && key == inputsKey_) return;
    inputs_.reset();
    here_.savedKey = there_.savedKey = inputsKey_ = "";
    photos_ = std::make_shared<const PairedFiles>(findPhotos(*truth_, source, photoFolder));
    inputsKey_ = key;
}

void Evaluator::readSaved(ScoredSide& side, const FileInput& results, int threads,
                          const std::stop_token& stop) {
    side.isRun = false;
    const std::string key = FileCache::stampOf(results.path, results.options);
    if (key != side.savedKey) side.saved = readResults(results, *truth_, *photos_, threads, stop);
    side.savedKey = key;
}

void Evaluator::planRuns(const EvaluationRequest& request, Evaluation& evaluation,
                         const std::stop_token& stop) {
    const Experiment& experiment = request.experiment;
    const std::optional<Reference> result = request.result ? request.result : detectorResultOf(experiment);
    if (!result) fail("the experiment has no detections and no nms step to score");
    validate(experiment, *result);
    if (!inputs_)
        inputs_ =
            std::make_shared<const ImageInputs>(experiment, *result, request.each, truth_, *photos_, stop);
    evaluation.inputs = inputs_;
    evaluation.result = *result;
    evaluation.remarks.add(inputs_->remarks());
    const Input* model = experiment.model ? experiment.findInput(experiment.model->input) : nullptr;
    const Input* file = model ? model : experiment.findInput(result->name);
    evaluation.subject = file && !file->source.literal ? file->source.file.filename().string() : result->name;
    if (!model && file && inputs_->isSharedFile(file->name) && !request.sweep)
        return readSaved(here_, {file->source.file, file->source.options}, threadsFor(request.settings),
                         stop);

    const Step* step = experiment.findStep(result->name);
    evaluation.hasCandidates = hasRole(step, OpRole::ListsBoxes) || hasRole(step, OpRole::KeepsBoxes);
    here_.isRun = true;
    here_.run.turnTo({.experiment = experiment,
                      .settings = request.settings,
                      .result = *result,
                      .roomForCheckpoints = use_ == Use::Interactive ? memoryBudget() / 16 : 0},
                     truth_, inputs_);
    noteThresholds(evaluation, here_.run.task().experiment);
    if (!request.sweep) return;
    evaluation.sweptSetting = request.sweep->target;
    const std::string swept = Reference::parse(request.sweep->target).name;
    for (const double value : request.sweep->values) {
        within("--sweep", [&] {
            const Experiment changed =
                withSettings(experiment, {{request.sweep->target, fmt::format("{}", value)}});
            if (const Step* target = changed.findStep(swept); target) attributesOf(*target);
            swept_.emplace_back().turnTo({.experiment = changed,
                                          .settings = request.settings,
                                          .result = *result,
                                          .tracesCandidates = false},
                                         truth_, inputs_);
        });
        evaluation.sweep.push_back({value});
    }
    if (const Experiment& needed = here_.run.task().experiment;
        !needed.findStep(swept) && !needed.findInput(swept))
        fail("--sweep: {} does not depend on {}", result->name, swept);
}

void Evaluator::planOtherSide(const EvaluationRequest& request, Evaluation& evaluation,
                              const std::stop_token& stop) {
    const CompareTarget against = CompareTarget::parse(request.dataset.with);
    evaluation.thereTitle = against.title();
    if (against.kind == CompareTarget::Kind::File)
        return readSaved(there_, {against.file.file, request.results ? request.results->options : Settings{}},
                         threadsFor(request.settings), stop);
    if (!here_.isRun)
        fail("saved results cannot be run again, so they can be compared only with other results");
    SideRun::Task task = here_.run.task();
    if (against.kind == CompareTarget::Kind::Precision) {
        task.precision = against;
        evaluation.remarks.notes.push_back(fmt::format(
            "There, the tensors between the steps are held in {}, and a network's own layers are not.",
            against.name));
    } else {
        Side side = sideOf(workers_.front(), request.experiment, request.settings, against, stop);
        task.experiment = std::move(side.experiment);
        task.settings = side.settings;
        evaluation.remarks.add({.notes = side.notes});
    }
    there_.isRun = true;
    there_.run.turnTo(std::move(task), truth_, inputs_);
}

void Evaluator::shareFixedFiles(const std::vector<SideRun*>& sides, int workers,
                                const std::stop_token& stop) {
    workers_.resize(workers);
    std::vector<FileCache::Entry> held;
    for (const SideRun* side : sides) {
        for (const auto& [name, source] : side->task().experiment.inputs) {
            if (source.literal || inputs_->varies(name)) continue;
            const FileCache::Entry first = within(fmt::format("input \"{}\"", name), [&, &file = source] {
                return workers_.front().session().files().load(file.file, file.options, {stop});
            });
            if (std::ranges::count(held, first.stamp, &FileCache::Entry::stamp) > 0) continue;
            held.push_back(first);
            for (const Executor& worker : workers_ | std::views::drop(1))
                held.push_back(worker.session().files().store(source.file, source.options, *first.file));
        }
    }
    fixedFiles_ = std::move(held);
    for (const Executor& worker : workers_) worker.session().networks().forgetFailures();
}

void Evaluator::runImages(const Evaluation& blank, int threads, const EvaluationControl& control) {
    std::vector<SideRun*> sides;
    if (here_.isRun) sides.push_back(&here_.run);
    for (SideRun& side : swept_) sides.push_back(&side);
    if (there_.isRun) sides.push_back(&there_.run);
    std::vector<std::size_t> waiting;
    bool isSlow = false;
    for (std::size_t image = 0; image < truth_->size(); ++image) {
        if (std::ranges::all_of(sides, [&](const SideRun* side) { return side->isDone(image); })) continue;
        waiting.push_back(image);
        for (const SideRun* side : sides) isSlow |= !side->isDone(image) && !side->canResume(image);
    }
    if (waiting.empty()) return;
    if (isSlow) twinCollapse_.reset();
    const int workers =
        std::min(threads, static_cast<int>(std::min<std::size_t>(truth_->size(), mostWorkers)));
    shareFixedFiles(sides, workers, control.stop);

    std::mutex progressTurn, partialTurn;
    auto done = static_cast<Index>(truth_->size() - waiting.size());
    constexpr std::chrono::milliseconds shortestPause{300};
    Clock::time_point nextPartial = Clock::now() + shortestPause;
    inParallel(waiting.size(), workers, [&](int worker, std::size_t item) {
        if (use_ == Use::Interactive) giveWayToOtherThreads();
        throwIfCancelled(control.stop);
        const Executor& executor = workers_[worker];
        for (SideRun* side : sides) {
            if (!side->isDone(waiting[item]))
                side->run(waiting[item], executor, (threads + worker) / workers, control.stop);
        }
        executor.session().results().clear();
        executor.session().files().dropUnused();
        if (const std::lock_guard lock(progressTurn); control.onProgress)
            control.onProgress(++done, static_cast<Index>(truth_->size()));

        const std::unique_lock turn(partialTurn, std::try_to_lock);
        const Clock::time_point start = Clock::now();
        if (!turn || !isSlow || !control.onPartial || start < nextPartial) return;
        control.onPartial(std::make_shared<const Evaluation>(scored(blank, 1, control.stop)));
        nextPartial = Clock::now() + std::max<Clock::duration>(shortestPause, 10 * (Clock::now() - start));
    });
}

Evaluation Evaluator::scored(Evaluation evaluation, int threads, const std::stop_token& stop) const {
    const auto score = [&](Outputs outputs) {
        ClassMatch classes = matchClasses(*truth_, outputs, evaluation.dataset.classRule);
        return scoreOf(truth_, std::move(outputs), std::move(classes), threads, stop);
    };
    evaluation.here = score(here_.outputs());
    Remarks remarks = evaluation.here.classes.remarks;
    remarks.add(evaluation.here.outputs.remarks);
    remarks.add(evaluation.remarks);
    if (!evaluation.thereTitle.empty()) {
        const Score& there = evaluation.there.emplace(score(there_.outputs()));
        for (const Remarks* more : {&there.classes.remarks, &there.outputs.remarks}) {
            for (const DatasetFinding& finding : more->findings) {
                if (std::ranges::count(remarks.findings, finding.message, &DatasetFinding::message) == 0)
                    remarks.findings.push_back(
                        {finding.code, fmt::format("With {}: {}", evaluation.thereTitle, finding.message)});
            }
            for (const std::string& note : more->notes) {
                if (std::ranges::count(remarks.notes, note) == 0)
                    remarks.notes.push_back(fmt::format("With {}: {}", evaluation.thereTitle, note));
            }
        }
        evaluation.findDifferences();
    }
    evaluation.remarks = std::move(remarks);
    for (std::size_t i = 0; i < swept_.size(); ++i) {
        const Score point = score(swept_[i].outputs());
        evaluation.sweep[i] = {evaluation.sweep[i].value, point.coco, point.counts, std::ssize(point.failed)};
    }
    return evaluation;
}

void Evaluator::explainTwin(Evaluation& evaluation, const EvaluationControl& control) {
    if (evaluation.lost.empty()) return;
    const CompareTarget against = CompareTarget::parse(evaluation.dataset.with);
    if (against.kind != CompareTarget::Kind::Model) return;
    if (!twinCollapse_) {
        if (control.onPartial) control.onPartial(std::make_shared<const Evaluation>(evaluation));
        twinCollapse_ = collapseOf(evaluation, here_.run.task(), against.file, control.stop);
    }
    evaluation.remarks.add(*twinCollapse_);
}

std::shared_ptr<const Evaluation> Evaluator::evaluate(EvaluationRequest request,
                                                      const EvaluationControl& control) {
    // Boxes that were edited on one photo would otherwise stand for every photo's.
    setEditsAside(request.experiment);
    const int threads = threadsFor(request.settings);
    loadDataset(request, control.stop);
    Evaluation evaluation{.dataset = request.dataset, .photos = photos_, .remarks = truth_->remarks};
    swept_.clear();
    there_.isRun = false;
    if (request.results) {
        if (request.sweep) fail("--sweep changes a step, so it needs an experiment in place of --results");
        evaluation.subject = request.results->path.filename().string();
        readSaved(here_, *request.results, threads, control.stop);
    } else {
        planRuns(request, evaluation, control.stop);
    }
    if (!request.dataset.with.empty()) planOtherSide(request, evaluation, control.stop);

    Words& notes = evaluation.remarks.notes;
    if (!evaluation.hasCandidates)
        notes.emplace_back(
            "Saved results have only the boxes that were kept, so an object that a threshold or NMS lost "
            "counts as \"no candidate\" or \"poorly placed\".");
    if (here_.isRun && photos_->hasAny() && request.dataset.photos.empty())
        notes.push_back(fmt::format("The photos are those in {}.", photos_->folder.string()));
    if (const Words& others = photos_->others; here_.isRun && !others.empty() && truth_->size() > 1)
        notes.push_back(fmt::format("{} not in the truth, and not scored: {}.",
                                    counted(std::ssize(others), "photo is", "photos are"),
                                    io::firstFew(others, others.size())));

    runImages(evaluation, threads, control);
    if (here_.isRun) evaluation.networkRuns += here_.run.networkRuns();
    if (there_.isRun) evaluation.networkRuns += there_.run.networkRuns();
    for (const SideRun& side : swept_) evaluation.networkRuns += side.networkRuns();
    evaluation = scored(std::move(evaluation), threads, control.stop);
    explainTwin(evaluation, control);
    return std::make_shared<const Evaluation>(std::move(evaluation));
}

} // namespace loupe::evaluation
