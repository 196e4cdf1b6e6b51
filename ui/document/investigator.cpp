#include "ui/document/investigator.h"

#include "engine/analysis/shrink/shrink.h"
#include "engine/graph/experiment_file.h"
#include "ui/render/difference.h"
#include "ui/render/viewpoint.h"
#include "ui/text.h"

namespace loupe {
namespace {

/// Such another side can be diagnosed, but not run again on a smaller input.
bool isStoredResult(const std::string& against) {
    return against.starts_with(inputTargetMark) || against.starts_with("file:");
}

} // namespace

Investigator::Investigator(Document& document, Presenter& presenter)
    : document_(document), presenter_(presenter) {
    connect(&presenter, &Presenter::sceneChanged, this, &Investigator::followScene);
    connect(&background_, &Background::failed, this, [this](const QString& message) {
        problem_ = capitalised(message);
        setActivity({});
    });
}

void Investigator::setActivity(const QString& activity) {
    activity_ = activity;
    progress_ = 0;
    cancelled_ = false;
    if (!activity.isEmpty()) problem_.clear();
    emit changed();
}

WorkControl Investigator::controlFor(const std::stop_token& stop) {
    return {stop, [this, reported = std::make_shared<int>(0)](double fraction) {
                if (std::exchange(*reported, qRound(fraction * 100)) == qRound(fraction * 100)) return;
                QMetaObject::invokeMethod(this, [this, fraction] {
                    progress_ = fraction;
                    emit changed();
                });
            }};
}

void Investigator::followScene() {
    const auto& snapshot = document_.runner().snapshot();
    const bool compares = snapshot && document_.view().kind == ViewKind::Difference;
    if (compares && !presenter_.isCurrent()) return;
    const std::string subject = compares ? comparisonKey(*snapshot, document_.view()) : "";
    if (std::exchange(subject_, subject) == subject) return;
    background_.cancel();
    diagnosis_.reset();
    problem_.clear();
    setActivity({});
    const auto& comparison = presenter_.scene()->comparison;
    if (compares && !(comparison && !comparison->differs)) diagnoseAgain();
}

void Investigator::diagnoseAgain() {
    const ViewRequest& view = document_.view();
    if (!isStoredResult(view.difference.against)) return;
    setActivity("Diagnosing");
    background_.submit(
        [this, view, snapshot = document_.runner().snapshot()](const std::stop_token& stop) {
            const Source theirs = targetIn(snapshot->experiment, view.difference.against).file;
            return std::make_shared<const Diagnosis>(
                diagnose({snapshot->experiment, {}, view.subject, theirs, view.difference.tolerance},
                         controlFor(stop)));
        },
        [this](std::shared_ptr<const Diagnosis> diagnosis) {
            diagnosis_ = std::move(diagnosis);
            setActivity({});
        });
}

bool Investigator::canShrink() const {
    const auto& comparison = presenter_.scene()->comparison;
    return comparison && comparison->differs && !isStoredResult(document_.view().difference.against);
}

void Investigator::shrinkInto(const std::filesystem::path& path) {
    if (!canShrink()) return;
    setActivity("Shrinking");
    background_.submit(
        [this, path, view = document_.view(),
         snapshot = document_.runner().snapshot()](const std::stop_token& stop) {
            const CompareTarget against = targetIn(snapshot->experiment, view.difference.against);
            Shrunk small = shrink(
                {snapshot->experiment, snapshot->settings, view.subject, against, view.difference.tolerance},
                controlFor(stop));
            small.experiment.annotations["view"] =
                Viewpoint{{.subject = view.subject, .kind = view.kind, .difference = view.difference}}.json();
            saveExperiment(small.experiment, path);
            return small.headline();
        },
        [this, path](const std::string& headline) {
            setActivity({});
            emit shrunk(qt(path.string()), qt(headline));
        });
}

void Investigator::cancel() {
    background_.cancel();
    activity_.clear();
    cancelled_ = true;
    emit changed();
}

} // namespace loupe
