#pragma once

#include <array>

#include "engine/boxes/corners.h"
#include "engine/runtime/run_result.h"

namespace loupe {

/// Changes the boxes that an nms step reads. The first change copies them into typed inputs of the step's
/// own, so a file is never written to and the experiment holds the edits. Everything throws Error.
class BoxEditor {
public:
    /// `known` is a run that has the step's inputs.
    BoxEditor(Experiment& experiment, std::string step, const RunResult& known);

    void place(Index box, const Corners& corners);
    /// The step must take turned boxes.
    void placeTurned(Index box, const TurnedBox& turned);
    void rescore(Index box, double score);
    /// Returns its index, which is the last.
    Index add(const Corners& corners, double score, Index classId);
    /// Later boxes move down one.
    void remove(Index box);

private:
    const Step& step() const { return *experiment_.findStep(step_); }
    const Tensor& tensorAt(const std::string& port) const;
    /// Replaces `removed` rows from `row` on with one row of `numbers`, if any.
    void splice(const std::string& port, Index row, Index removed, const std::vector<double>& numbers);
    std::vector<double> inStepFormat(const Corners& corners) const;
    std::optional<EditOf> recordOfEdit(const std::string& port) const;
    void keepPresentation(const std::string& port, const std::string& origin);

    Experiment& experiment_;
    std::string step_;
    const RunResult& known_;
};

/// Has each step read the files that its edited boxes were copied from. The edits stay in the experiment.
void setEditsAside(Experiment& experiment);
/// Has each step read the edits that were made on the files that the inputs name now, and no others.
void followEdits(Experiment& experiment);

} // namespace loupe
