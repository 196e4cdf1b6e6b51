#include "engine/evaluation/side_run.h"

#include "engine/evaluation/detector_run.h"
#include "engine/graph/experiment_file.h"
#include "engine/runtime/session.h"

namespace loupe::evaluation {

std::string SideRun::keyOf(Experiment experiment) const {
    const RunSettings& settings = task_.settings;
    std::string key = fmt::format("{} {} {} {} {}\n", settings.backend, settings.device, settings.forward,
                                  task_.precision ? task_.precision->name : "", runtimeLibrary().string());
    for (auto& [name, source] : experiment.inputs) {
        if (source.literal && !inputs_->varies(name)) continue;
        if (inputs_->varies(name)) {
            source.file.clear();
            source.options.erase("image");
        }
        const Letterbox fit = source.letterbox.value_or(Letterbox{});
        key += fmt::format("{} {} {} {}\n", FileCache::stampOf(source.file, source.options), fit.gain,
                           fit.padX, fit.padY);
        source = {.literal = Tensor()};
    }
    return key + experimentText({{}, std::move(experiment.inputs), std::move(experiment.steps)}, "/");
}

void SideRun::turnTo(Task task, std::shared_ptr<const Truth> truth,
                     std::shared_ptr<const ImageInputs> inputs) {
    const bool isSameSet = inputs == inputs_;
    task_ = std::move(task);
    task_.experiment = leadingTo(task_.experiment, task_.result.name);
    truth_ = std::move(truth);
    inputs_ = std::move(inputs);
    networkRuns_ = 0;
    tail_ = task_.roomForCheckpoints > 0 && !task_.precision ? Tail::of(task_.experiment, task_.result)
                                                             : std::nullopt;

    std::string headKey;
    if (tail_) {
        headKey = keyOf(tail_->head()) + (tail_->isTrimmed() ? "trimmed" : "whole");
        for (const Reference& reference : tail_->frontier()) headKey += '\n' + reference.text();
    }
    if (std::exchange(headKey_, headKey) != headKey || !isSameSet) {
        checkpoints_.assign(truth_->size(), nullptr);
        checkpointBytes_ = 0;
        places_.clear();
    }
    const std::string key = keyOf(task_.experiment);
    if (std::exchange(key_, key) == key && isSameSet) return;
    outputs_ = {.images = std::vector<std::shared_ptr<const ImageOutput>>(truth_->size())};
    classes_ = {};
}

bool SideRun::isDone(std::size_t image) const {
    const std::lock_guard lock(mutex_);
    return outputs_.images[image] != nullptr;
}

bool SideRun::canResume(std::size_t image) const {
    const std::lock_guard lock(mutex_);
    return tail_ && tail_->canResume() && checkpoints_[image];
}

void SideRun::run(std::size_t image, const Executor& executor, int threads, const std::stop_token& stop) {
    ImageOutput output{.error = truth_->set.images[image].error};
    try {
        if (output.error.empty()) output = outputFor(image, executor, threads, stop);
    } catch (const std::bad_alloc&) {
        output.error = "out of memory";
    } catch (const std::exception& error) {
        output.error = error.what();
    }
    const std::lock_guard lock(mutex_);
    outputs_.images[image] = std::make_shared<const ImageOutput>(std::move(output));
}

ImageOutput SideRun::outputFor(std::size_t image, const Executor& executor, int threads,
                               const std::stop_token& stop) {
    RunSettings settings = task_.settings;
    settings.threads = threads;
    // Only this thread touches this image's checkpoint.
    const bool resumes = canResume(image), captures = tail_ && !checkpoints_[image];
    Experiment experiment = resumes ? tail_->resumedFrom(*checkpoints_[image]) : task_.experiment;
    if (!resumes) inputs_->prepare(image, experiment, executor.session().files());
    if (task_.precision)
        experiment = sideOf(executor, experiment, settings, *task_.precision, stop).experiment;

    const auto measurePhoto = [&]() -> std::optional<ImageSize> {
        const std::filesystem::path& photo = inputs_->photos().files[image];
        return photo.empty() ? std::nullopt
                             : imageSizeOf(*executor.session().files().load(photo, {}, {stop}).file);
    };
    DetectorRun::Outcome outcome =
        DetectorRun{executor,     experiment,
                    settings,     task_.result,
                    *truth_,      image,
                    stop,         task_.tracesCandidates,
                    measurePhoto, captures ? tail_->frontier() : std::vector<Reference>{}}();
    const Checkpoint checkpoint = captures ? tail_->checkpointIn(outcome.run) : Checkpoint{};

    const std::lock_guard lock(mutex_);
    if (captures && checkpointBytes_ + bytesIn(checkpoint) <= task_.roomForCheckpoints) {
        checkpointBytes_ += bytesIn(checkpoint);
        checkpoints_[image] = std::make_shared<const Checkpoint>(checkpoint);
    }
    noteWhereItRan(experiment, outcome.run);
    outputs_.hasClasses |= outcome.hasClasses;
    if (outputs_.names.empty()) outputs_.names = outcome.names;
    if (outcome.names != outputs_.names) {
        classes_.adopt(outputs_.names, {});
        outcome.output.renumber(outcome.names, classes_);
        outputs_.names = classes_.names();
    }
    return std::move(outcome.output);
}

void SideRun::noteWhereItRan(const Experiment& experiment, const RunResult& run) {
    for (const Step& step : experiment.steps) {
        const auto found = run.reports.find(step.name);
        if (found == run.reports.end()) continue;
        const Report& report = found->second;
        if (hasRole(&step, OpRole::RunsNetwork)) {
            networkRuns_ += !report.cached;
            places_.insert(fmt::format("The network ran in {}.", report.note));
        } else if (keepsBoxes(step) && report.backend != task_.settings.backend && !report.note.empty()) {
            places_.insert(
                fmt::format("For some images, {} ran on {}: {}.", step.name, report.backend, report.note));
        }
    }
}

Outputs SideRun::outputs() const {
    const std::lock_guard lock(mutex_);
    Outputs outputs = outputs_;
    outputs.remarks.notes.assign(places_.begin(), places_.end());
    return outputs;
}

} // namespace loupe::evaluation
