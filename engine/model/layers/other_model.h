#pragma once

#include "engine/io/models/model_graph.h"
#include "engine/runtime/executor.h"

namespace loupe {

/// This is an experiment with another model in place of its own.
struct SwappedModel {
    Experiment experiment;
    /// It maps each inner tensor that the network step shows to the other model's.
    std::map<Reference, Reference> counterparts;
    Words notes;
};

/// Runs the other model whole on the same inputs, and gives its outputs the names of ours. The steps that
/// were made from our graph go. Throws Error and Cancelled.
SwappedModel withOtherModel(const Executor& executor, const Experiment& experiment, const Source& other,
                            const std::stop_token& stop);

/// Has the network step show one inner tensor, in place of any others, and returns where. Throws Error.
Reference showInnerTensor(Experiment& experiment, const std::string& tensor);
/// Returns the model's name for an output of the network step, or nothing for any other reference.
std::string innerTensorAt(const Experiment& experiment, const Reference& reference);

/// Returns the model in a file. Throws Error unless a runtime can take it.
std::shared_ptr<const ModelGraph> runnableModel(const Executor& executor, const Source& source,
                                                const std::stop_token& stop);

/// Returns the other model's name for one of our inputs, or nothing if it has none such.
std::optional<std::string> inputCounterpart(const ModelGraph& ours, const ModelGraph& theirs,
                                            const std::string& tensor);

} // namespace loupe
