#include "ui/document/difference_search.h"

#include "engine/analysis/shrink/shrink.h"
#include "engine/graph/experiment_file.h"
#include "engine/model/whole_model.h"
#include "ui/common/text.h"
#include "ui/scene/difference.h"
#include "ui/scene/view_request.h"

namespace loupe {
namespace {

/// A stored result can be diagnosed, but not run again on a smaller input.
bool isStoredResult(const std::optional<ComparedWith>& with) {
    const auto* file = with ? std::get_if<WithFile>(&*with) : nullptr;
    return file ? !CompareTarget::isModel(file->path) : with && std::holds_alternative<WithInput>(*with);
}

} // namespace

DifferenceSearch::DifferenceSearch(Document& document, Presenter& presenter)
    : document_(document), presenter_(presenter) {
    connect(&presenter, &Presenter::sceneChanged, this, &DifferenceSearch::followScene);
    connect(&background_, &BackgroundWorker::failed, this, [this](const QString& message) {
        problem_ = capitalised(message);
        setActivity(Activity::Idle);
    });
}

void DifferenceSearch::setActivity(Activity activity) {
    activity_ = activity;
    progress_ = 0;
    cancelled_ = false;
    if (activity != Activity::Idle) problem_.clear();
    emit changed();
}

JobControl DifferenceSearch::controlFor(const std::stop_token& stop) {
    return {stop, [this, reported = std::make_shared<int>(0)](double fraction) {
                if (std::exchange(*reported, qRound(fraction * 100)) == qRound(fraction * 100)) return;
                QMetaObject::invokeMethod(this, [this, fraction] {
                    progress_ = fraction;
                    emit changed();
                });
            }};
}

void DifferenceSearch::followScene() {
    const auto& snapshot = document_.runner().snapshot();
    const bool compares = snapshot && document_.view().kind == ViewKind::Difference;
    if (compares && !presenter_.isCurrent()) return;
    const auto subject = compares ? std::optional(comparisonKey(*snapshot, document_.view())) : std::nullopt;
    if (std::exchange(subject_, subject) == subject) return;
    background_.cancel();
    diagnosis_.reset();
    problem_.clear();
    setActivity(Activity::Idle);
    const auto& comparison = presenter_.scene()->comparison;
    // The user knows what they changed since a baseline.
    if (compares && !(comparison && (!comparison->differs || comparison->isOfBaseline))) diagnoseAgain();
}

void DifferenceSearch::diagnoseAgain() {
    const ViewRequest& view = document_.view();
    if (!isStoredResult(view.difference.with)) return;
    setActivity(Activity::Diagnosing);
    background_.submit(
        [this, view, snapshot = document_.runner().snapshot()](const std::stop_token& stop) {
            const Source theirs = targetIn(snapshot->experiment, view.difference.with.value()).file;
            return std::make_shared<const Diagnosis>(
                diagnose(snapshot->executor,
                         {snapshot->experiment, {}, view.subject, theirs, toleranceOf(view.difference)},
                         controlFor(stop)));
        },
        [this](std::shared_ptr<const Diagnosis> diagnosis) {
            diagnosis_ = std::move(diagnosis);
            setActivity(Activity::Idle);
        });
}

bool DifferenceSearch::canShrink() const {
    const auto& comparison = presenter_.scene()->comparison;
    // A network takes its input whole.
    return comparison && comparison->differs && !networkStepOf(document_.experiment()) &&
           !isStoredResult(document_.view().difference.with);
}

void DifferenceSearch::shrinkInto(const std::filesystem::path& path) {
    if (!canShrink()) return;
    setActivity(Activity::Shrinking);
    background_.submit(
        [this, path, view = document_.view(),
         snapshot = document_.runner().snapshot()](const std::stop_token& stop) {
            const CompareTarget target = targetIn(snapshot->experiment, view.difference.with.value());
            Shrunk small = shrink(snapshot->executor,
                                  {snapshot->experiment, snapshot->settings, view.subject, target,
                                   toleranceOf(view.difference)},
                                  controlFor(stop));
            small.experiment.view = {
                .subject = view.subject, .kind = view.kind, .difference = view.difference};
            saveExperiment(small.experiment, path);
            return small.headline();
        },
        [this, path](const std::string& headline) {
            setActivity(Activity::Idle);
            emit shrunk(qt(path.string()), qt(headline));
        });
}

void DifferenceSearch::cancel() {
    background_.cancel();
    activity_ = Activity::Idle;
    cancelled_ = true;
    emit changed();
}

} // namespace loupe
