#pragma once

#include <QPointer>
#include <QUndoStack>

#include "ui/document/runner.h"

namespace loupe {

/// Why an edit was refused; empty if it was made.
using Refusal = QString;

/// The experiment being edited, its history, and the part of it in view. Every change starts a run.
class Document : public QObject {
    Q_OBJECT

public:
    explicit Document(RunnerOptions options = {});

    const Experiment& experiment() const { return experiment_; }
    bool isEmpty() const { return experiment_.inputs.empty() && experiment_.steps.empty(); }
    Runner& runner() { return runner_; }
    const Runner& runner() const { return runner_; }
    QUndoStack& history() { return history_; }

    /// Starts again with no history. `path` is empty for an experiment that has no file yet.
    void reset(Experiment experiment, std::filesystem::path path);
    const std::filesystem::path& path() const { return path_; }
    bool isModified() const { return !history_.isClean(); }
    /// Counts every change, undoing included.
    quint64 revision() const { return revision_; }
    void markSaved(std::filesystem::path path, quint64 revision);

    /// Changes a copy, which becomes the experiment unless `change` throws Error.
    /// `change` may set its second argument to the name to select.
    Refusal edit(const QString& label, const std::function<void(Experiment&, std::string& selected)>& change);
    /// An edit that has no place of its own to show a refusal, and so announces it.
    void command(const QString& label, const std::function<void(Experiment&, std::string& selected)>& change);
    void applySettings(const QString& label, const SettingChanges& changes);
    Refusal renameSelected(const std::string& name);
    /// By so many cards.
    void moveSelected(int places);
    /// An edit of the selected step, refused if the step could run before and cannot after.
    Refusal tuneStep(const QString& label, const std::function<void(Experiment&, Step&)>& change);
    /// The edits in between are undone as one. The drag also ends if the widget that holds it goes.
    void beginDrag(QObject* holder) {
        dragHolder_ = holder;
        ++dragsBegun_;
    }
    void endDrag() { dragHolder_.clear(); }

    const ViewRequest& view() const { return view_; }
    void setView(ViewRequest view);
    void select(const std::string& name);
    /// Turns to the Difference view. See `targetIn`.
    void compareWith(const std::string& against);
    const std::string& selected() const { return view_.subject.name; }
    const Step* selectedStep() const { return experiment_.findStep(selected()); }
    const Input* selectedInput() const { return experiment_.findInput(selected()); }

signals:
    void experimentChanged();
    void viewChanged();
    void refused(const QString& why);
    /// Its path, or whether it is modified.
    void fileStateChanged();

private:
    class Edit;
    void selectFailedInput();
    void adopt(Experiment experiment, const std::string& selected);

    Experiment experiment_;
    ViewRequest view_;
    std::filesystem::path path_;
    quint64 revision_ = 0;
    /// The revision at which this experiment was opened.
    quint64 resetAt_ = 0;
    bool awaitsFirstRun_ = false;
    QPointer<QObject> dragHolder_;
    int dragsBegun_ = 0;
    QUndoStack history_;
    Runner runner_;
};

/// A typed number or filter is edited in the form of the step that reads it, and has no card.
bool hasCard(const Experiment& experiment, const Input& input);

} // namespace loupe
