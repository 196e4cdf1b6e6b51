#pragma once

#include "ui/scene/view_request.h"

// A run is asked only for the tensors that a view shows, so that a long experiment fits in memory.
namespace loupe {

/// Returns the dtype and shape of a tensor that the run brought back, or of any main output that it reported.
std::optional<TensorSpec> specOf(const RunResult& result, const Reference& reference);

/// Returns the image that a mask was made from: the first tensor behind it that is no mask, if it has the
/// same shape. The search stops early at an extra output that the run has not been asked for.
Reference imageBehindMask(const Experiment& experiment, const RunResult& result, Reference mask);
/// Returns the tensor whose colour scale another one takes. A conversion between floats keeps the scale of
/// its source beside Before, since it should look like what it is, the same values. The search stops as
/// above.
Reference colourScaleSource(const Experiment& experiment, const RunResult& result, const ViewState& view,
                            Reference tensor);

/// Asks for the tensors that the view is sure to show, and for a report on every input.
RunRequest requestFor(const Experiment& experiment, const ViewState& view, const RunSettings& settings);
/// Also asks for what the cards and the form need: a report on every step, the inputs, and what the selected
/// step reads.
RunRequest requestForWindow(const Experiment& experiment, const ViewState& view, const RunSettings& settings);

/// Runs one of those requests, and then fetches whatever else the dtypes that it reports make the view need.
/// It blocks, and throws Cancelled.
RunResult runForView(const Executor& executor, const Experiment& experiment, RunRequest request,
                     const ViewState& view, const std::stop_token& stop);
/// Runs an experiment for nothing but one view of it.
Snapshot snapshotFor(const Executor& executor, const RunSettings& settings, const Experiment& experiment,
                     const ViewState& view, const std::stop_token& stop);

/// Returns the tensors that the view needs and the run was not asked for.
std::vector<Reference> unmetNeeds(const Experiment& experiment, const RunResult& result,
                                  const ViewState& view);
/// Returns whether the run has the view's subject, and was asked for all that the view needs.
bool canShow(const Snapshot& snapshot, const ViewState& view);

} // namespace loupe
