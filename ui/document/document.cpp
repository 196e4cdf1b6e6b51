#include "ui/document/document.h"

#include "engine/edit/arrangement.h"
#include "engine/edit/box_edits.h"
#include "engine/edit/edits.h"
#include "engine/edit/known_tensors.h"
#include "engine/edit/stored_version.h"
#include "engine/evaluation/image_inputs.h"
#include "engine/op_api/op.h"
#include "engine/runtime/file_cache.h"
#include "ui/common/actions.h"
#include "ui/common/text.h"
#include "ui/scene/view_request.h"

namespace loupe {

class Document::Edit : public QUndoCommand {
public:
    Edit(Document& document, const QString& label, Experiment experiment, std::string selected)
        : QUndoCommand(plainLabel(label)),
          document_(document),
          drag_(document.dragHolder_ ? std::optional(document.dragsBegun_) : std::nullopt),
          before_{StoredVersion(document.experiment()), document.selected()},
          after_{StoredVersion(std::move(experiment)), std::move(selected)} {}

    void undo() override { turnTo(before_); }
    void redo() override { turnTo(after_); }
    /// Drops what the two sides have in common. No later edit merges with it then.
    void compact() const {
        if (std::exchange(isCompact_, true)) return;
        const Experiment before = before_.version.whole({}), after = after_.version.whole({});
        before_.version.compactAgainst(after);
        after_.version.compactAgainst(before);
    }
    int id() const override { return drag_ && !isCompact_ ? *drag_ : QUndoCommand::id(); }
    bool mergeWith(const QUndoCommand* later) override {
        after_ = static_cast<const Edit*>(later)->after_;
        return true;
    }

private:
    struct State {
        StoredVersion version;
        std::string selected;
    };
    void turnTo(const State& state) {
        document_.adopt(state.version.whole(document_.experiment()), state.selected);
    }

    Document& document_;
    /// The edits of one drag merge.
    std::optional<int> drag_;
    mutable State before_;
    mutable State after_;
    mutable bool isCompact_ = false;
};

Document::Document(RunnerOptions options) : runner_(executor_, std::move(options)) {
    connect(&history_, &QUndoStack::cleanChanged, this, &Document::fileStateChanged);
    connect(&runner_, &Runner::snapshotChanged, this, &Document::selectFailedInput);
}

/// An experiment that opens with a file missing starts at that input, whose form can locate it.
void Document::selectFailedInput() {
    if (!runner_.snapshot() || !std::exchange(awaitsFirstRun_, false)) return;
    for (const Input& input : experiment_.inputs) {
        if (runner_.known().missing.contains({input.name, ""})) return select(input.name);
    }
}

ViewState Document::wholeView() const {
    ViewState view = canvasState ? canvasState(view_) : ViewState(view_);
    view.onPhoto = experiment_.dataset && !view_.showsDataset;
    view.unfoldedGroups = experiment_.view.unfoldedGroups;
    view.annotations = experiment_.view.annotations;
    return view;
}

void Document::rememberPlace() {
    if (!path_.empty() && !isModified()) lastPlaces[path_] = {stampOnDisk_, wholeView()};
}

void Document::reset(Experiment experiment, std::filesystem::path path) {
    rememberPlace();
    path_ = std::move(path);
    stampOnDisk_ = FileCache::stampOf(path_, {});
    history_.clear();
    runner_.forget();
    unfolded_ = experiment.view.unfoldedGroups;
    if (const auto place = lastPlaces.find(path_);
        place != lastPlaces.end() && place->second.stamp == stampOnDisk_)
        experiment.view = place->second.view;
    view_ = experiment.view;
    if (const std::string subject = openingSubject(experiment); subject != view_.subject.name)
        view_ = view_.withSubject(subject);
    view_.showsDataset = experiment.dataset && !experiment.view.onPhoto;
    adopt(std::move(experiment), view_.subject.name);
    emit opened(view_);
    resetAt_ = revision_;
    awaitsFirstRun_ = true;
    emit fileStateChanged();
}

void Document::markSaved(std::filesystem::path path, quint64 revision) {
    if (revision < resetAt_) return;
    path_ = std::move(path);
    stampOnDisk_ = FileCache::stampOf(path_, {});
    revision == revision_ ? history_.setClean() : history_.resetClean();
    emit fileStateChanged();
}

bool Document::hasChangedOnDisk() const {
    std::error_code absent;
    return exists(path_, absent) && FileCache::stampOf(path_, {}) != stampOnDisk_;
}

Refusal Document::edit(const QString& label, const std::function<void(Experiment&, std::string&)>& change) {
    Experiment changed = experiment_;
    std::string name = selected();
    try {
        change(changed, name);
        followEdits(changed);
        validate(changed); // Or it would be saved, and not open again.
    } catch (const Error& error) {
        return qt(error.what());
    }
    history_.push(new Edit(*this, label, std::move(changed), std::move(name)));
    if (history_.index() > 1) static_cast<const Edit*>(history_.command(history_.index() - 2))->compact();
    return {};
}

void Document::command(const QString& label, const std::function<void(Experiment&, std::string&)>& change) {
    if (const Refusal refusal = edit(label, change); !refusal.isEmpty()) emit refused(refusal);
}

void Document::applySettings(const QString& label, const SettingChanges& changes) {
    amend(label, {changes});
}

void Document::amend(const QString& label, const Amendment& amendment) {
    command(label,
            [&](Experiment& experiment, std::string&) { experiment = amended(experiment, amendment); });
}

Refusal Document::renameSelected(const std::string& name) {
    return edit("Rename", [&](Experiment& experiment, std::string& selected) {
        renameNode(experiment, selected, name);
        selected = name;
    });
}

void Document::moveSelected(int places, const std::optional<std::string>& group) {
    command("Move " + qt(selected()), [&](Experiment& experiment, const std::string& selected) {
        const int direction = places > 0 ? 1 : -1;
        for (int passed = 0; passed < std::abs(places);) {
            moveNode(experiment, selected, direction);
            const Input* input = experiment.findInput(selected);
            if (!input || hasCard(experiment, *(input - direction))) ++passed;
        }
        if (Step* step = experiment.findStep(selected); step && group) step->group = *group;
    });
    unfoldAround(selected());
}

Refusal Document::editStep(const QString& label, const std::function<void(Experiment&, Step&)>& change) {
    return edit(label, [&](Experiment& changed, const std::string& name) {
        if (!selectedStep()) fail("no step is selected");
        change(changed, *changed.findStep(name));
        dropLostWires(changed, name);
        const auto objection = objectionTo(changed, *changed.findStep(name), runner_.known());
        if (objection && !objectionTo(experiment_, *selectedStep(), runner_.known())) throw Error(*objection);
    });
}

void Document::adopt(Experiment experiment, const std::string& selected) {
    experiment_ = std::move(experiment);
    ++revision_;
    view_.highlighted.clear();
    view_.showsDataset &= canBeScored();
    std::string name = selected;
    if (!experiment_.findInput(name) && !experiment_.findStep(name)) name = openingSubject(experiment_);
    if (name != view_.subject.name) {
        view_ = view_.withSubject(name);
        if (selectedStep()) unfolded_.insert(selectedStep()->group);
    }
    // An attribute may have taken away the output that was in view.
    if (selectedStep() && !signatureOf(*selectedStep()).hasOutput(view_.subject.output))
        view_.subject.output.clear();
    recordFolding();
    runner_.run(experiment_, view_);
    emit experimentChanged();
    emit viewChanged();
}

void Document::showView(ViewRequest view) {
    view_ = std::move(view);
    runner_.follow(view_);
    emit viewChanged();
}

void Document::setView(ViewRequest view) {
    const bool selectsAnother = view.subject.name != selected();
    showView(std::move(view));
    if (selectsAnother) unfoldAround(selected());
}

void Document::select(const std::string& name) {
    selectWithoutUnfolding(name);
    unfoldAround(selected());
}

void Document::selectWithoutUnfolding(const std::string& name) {
    if (name != selected()) showView(view_.withSubject(name));
}

void Document::setFolded(const std::string& group, bool folded) {
    if (folded == isFolded(group)) return;
    folded ? void(unfolded_.erase(group)) : void(unfolded_.insert(group));
    recordFolding();
    emit foldingChanged();
}

void Document::unfoldAround(const std::string& step) {
    const Step* found = experiment_.findStep(step);
    if (found && !found->group.empty()) setFolded(found->group, false);
}

void Document::recordFolding() {
    experiment_.view.unfoldedGroups.clear();
    for (const Step& step : experiment_.steps) {
        if (!step.group.empty() && !isFolded(step.group)) experiment_.view.unfoldedGroups.insert(step.group);
    }
}

void Document::compareWith(ComparedWith with) {
    const bool canBeRun =
        std::holds_alternative<WithFile>(with) || std::holds_alternative<WithVariation>(with);
    if (view_.showsDataset && experiment_.dataset && canBeRun)
        return editDataset("Compare on the dataset",
                           [&](DatasetSource& dataset) { dataset.with = comparedWithText(with); });
    ViewRequest view = view_;
    view.showsDataset = false;
    view.kind = ViewKind::Difference;
    view.difference.with = std::move(with);
    setView(view);
}

bool Document::canBeScored() const {
    return experiment_.dataset || evaluation::detectorResultOf(experiment_);
}

void Document::showDataset() {
    ViewRequest view = view_;
    view.showsDataset = true;
    setView(view);
}

void Document::editDataset(const QString& label, const std::function<void(DatasetSource&)>& change) {
    command(label, [&](Experiment& experiment, std::string&) {
        if (!experiment.dataset) fail("there are no labels yet");
        change(*experiment.dataset);
    });
}

bool hasCard(const Experiment& experiment, const Input& input) {
    if (!input.source.literal) return true;
    if (input.source.baselineOf) return true;
    if (input.source.editOf) return !readersOf(experiment, input.name).empty();
    for (const Step& step : experiment.steps) {
        for (const auto& [port, source] : step.inputs) {
            if (source.name != input.name) continue;
            // A model's graph has a constant for every few steps.
            if (experiment.model && !step.group.empty() && input.name != "photo") return false;
            if (input.source.literal->rank() == 0 ||
                signatureOf(step).findPort(port)->role == PortRole::Filter)
                return false;
        }
    }
    return true;
}

QAction* enableWhileOpen(QAction* action, const Document& document) {
    return enableWhen(action, document, &Document::experimentChanged,
                      [&document] { return !document.isEmpty(); });
}

} // namespace loupe
