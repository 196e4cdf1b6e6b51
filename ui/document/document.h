#pragma once

#include <QPointer>
#include <QUndoStack>

#include <set>

#include "engine/analysis/amendment.h"
#include "ui/document/runner.h"

class QAction;

namespace loupe {

/// A refusal says why an edit was not made, and is empty if it was.
using Refusal = QString;

/// Holds the experiment being edited, its history, and the part of it in view. Every change starts a run.
class Document : public QObject {
    Q_OBJECT

public:
    explicit Document(RunnerOptions options = {});

    const Experiment& experiment() const { return experiment_; }
    bool isEmpty() const { return experiment_.inputs.empty() && experiment_.steps.empty(); }
    /// Every worker of the window runs in this one session, and so shares its caches.
    const Executor& executor() const { return executor_; }
    Session& session() const { return executor_.session(); }
    Runner& runner() { return runner_; }
    const Runner& runner() const { return runner_; }
    QUndoStack& history() { return history_; }

    /// Starts again with no history. `path` is empty for an experiment that has no file yet.
    void reset(Experiment experiment, std::filesystem::path path);
    const std::filesystem::path& path() const { return path_; }
    bool isModified() const { return !history_.isClean(); }
    /// Returns whether something else has written its file since it was opened or saved here.
    bool hasChangedOnDisk() const;
    /// Counts every change, undoing included.
    quint64 revision() const { return revision_; }
    void markSaved(std::filesystem::path path, quint64 revision);

    /// Changes a copy, which becomes the experiment unless `change` throws Error.
    /// `change` may set its second argument to the name to select.
    Refusal edit(const QString& label, const std::function<void(Experiment&, std::string& selected)>& change);
    /// Makes an edit that has no place of its own to show a refusal, and so emits `refused`.
    void command(const QString& label, const std::function<void(Experiment&, std::string& selected)>& change);
    void applySettings(const QString& label, const SettingChanges& changes);
    void amend(const QString& label, const Amendment& amendment);
    Refusal renameSelected(const std::string& name);
    /// Moves the selection past so many cards, downwards if the number is positive.
    /// A step ends up in `group` if one is given, which may be empty for none.
    void moveSelected(int places, const std::optional<std::string>& group = std::nullopt);
    /// Edits the selected step, but refuses if the step could run before and cannot after.
    Refusal editStep(const QString& label, const std::function<void(Experiment&, Step&)>& change);
    /// The edits in between are undone as one. The drag also ends if the widget that holds it goes.
    void beginDrag(QObject* holder) {
        dragHolder_ = holder;
        ++dragsBegun_;
    }
    void endDrag() { dragHolder_.clear(); }

    const ViewRequest& view() const { return view_; }
    void setView(ViewRequest view);
    /// Returns the view as it is saved, with the crop, zoom and pick that `canvasState` adds.
    ViewState wholeView() const;
    std::function<ViewState(ViewState)> canvasState;
    /// It has where the user was in each file, so that one opens there again even if that was not saved.
    struct Place {
        std::string stamp;
        ViewState view;
    };
    std::map<std::filesystem::path, Place> lastPlaces;
    void rememberPlace();
    /// Selects an input or a step, and unfolds the group that holds it.
    void select(const std::string& name);
    /// Selects a step and leaves its group as it is.
    void selectWithoutUnfolding(const std::string& name);

    bool isFolded(const std::string& group) const { return !unfolded_.contains(group); }
    /// Folding is saved with the experiment, but is no edit: it cannot be undone, and leaves nothing unsaved.
    void setFolded(const std::string& group, bool folded);
    void unfoldAround(const std::string& step);
    /// Turns to the Difference view. In the Dataset view, it scores the other side too.
    void compareWith(ComparedWith with);
    /// Returns whether the Dataset view has anything to offer.
    bool canBeScored() const;
    void showDataset();
    void editDataset(const QString& label, const std::function<void(DatasetSource&)>& change);
    const std::string& selected() const { return view_.subject.name; }
    const Step* selectedStep() const { return experiment_.findStep(selected()); }
    const Input* selectedInput() const { return experiment_.findInput(selected()); }

signals:
    /// Is emitted once another experiment is in place, with the view that it opens on.
    void opened(const loupe::ViewState& view);
    void experimentChanged();
    void viewChanged();
    void foldingChanged();
    void refused(const QString& why);
    /// Is emitted when the path changes, or whether there are unsaved changes.
    void fileStateChanged();

private:
    class Edit;
    void selectFailedInput();
    void showView(ViewRequest view);
    void recordFolding();
    void adopt(Experiment experiment, const std::string& selected);

    const Executor executor_;
    Experiment experiment_;
    ViewRequest view_;
    /// It keeps the names of groups that are gone, since undoing may bring them back.
    std::set<std::string> unfolded_;
    std::filesystem::path path_;
    std::string stampOnDisk_;
    quint64 revision_ = 0;
    /// This experiment was opened at this revision.
    quint64 resetAt_ = 0;
    bool awaitsFirstRun_ = false;
    QPointer<QObject> dragHolder_;
    int dragsBegun_ = 0;
    QUndoStack history_;
    Runner runner_;
};

/// A typed number or filter is edited in the form of the step that reads it, and has no card.
bool hasCard(const Experiment& experiment, const Input& input);

/// Keeps an action disabled while the document is empty, and returns it.
QAction* enableWhileOpen(QAction* action, const Document& document);

} // namespace loupe
