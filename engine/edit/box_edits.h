#pragma once

#include <array>

#include "engine/boxes/corners.h"
#include "engine/runtime/run_result.h"

namespace loupe {

/// Changes the boxes that an nms step reads. The first change copies them into typed inputs of the step's
/// own, so a file is never written to and the experiment holds the edits. Everything throws Error.
class BoxEditor {
public:
    /// `known` is a run that has the step's inputs. Of a batch, `group` is the image and class to edit.
    BoxEditor(Experiment& experiment, std::string step, const RunResult& known, Index group = 0);

    void place(Index box, const Corners& corners);
    /// The step must take turned boxes.
    void placeTurned(Index box, const TurnedBox& turned);
    void rescore(Index box, double score);
    /// Returns its index, which is the last. A batch's other groups get it with the lowest score there is.
    Index add(const Corners& corners, double score, Index classId);
    /// Later boxes move down one. A batch keeps its shape, so there it gets the lowest score instead.
    void remove(Index box);

private:
    const Step& step() const { return *experiment_.findStep(step_); }
    const Tensor& tensorAt(const std::string& port) const;
    /// Replaces `removed` rows from `row` on with one row of `numbers`, if any. Rows count within the group.
    void splice(const std::string& port, Index row, Index removed, const std::vector<double>& numbers);
    void addToBatch(const std::vector<double>& numbers, double score);
    bool isBatch() const { return tensorAt("boxes").rank() == 3; }
    /// Gives the step a score threshold if it has none, since even the lowest score is kept without one.
    double scoreOfNoBox();
    void store(const std::string& port, const Tensor& values);
    std::vector<double> inStepFormat(const Corners& corners) const;
    std::optional<EditOf> recordOfEdit(const std::string& port) const;
    void keepPresentation(const std::string& port, const std::string& origin);

    Experiment& experiment_;
    std::string step_;
    const RunResult& known_;
    Index group_;
};

/// Has each step read the files that its edited boxes were copied from. The edits stay in the experiment.
void setEditsAside(Experiment& experiment);
/// Has each step read the edits that were made on the files that the inputs name now, and no others.
void followEdits(Experiment& experiment);

} // namespace loupe
