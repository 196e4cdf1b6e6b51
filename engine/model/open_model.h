#pragma once

#include "engine/io/models/model_graph.h"
#include "engine/runtime/executor.h"

namespace loupe {

struct ModelRequest {
    Source model;
    std::optional<Source> photo;
    /// Each is named after an input of the graph, or an inner tensor at which it is cut.
    std::vector<Input> feeds;
    Settings options;
};

const Words& modelOptionNames();

/// Returns the input that a photo goes to, or null.
const DeclaredTensor* imageInputOf(const ModelGraph& model);
/// Returns the inputs that take neither a photo nor a size or a threshold, and so need a file.
std::vector<DeclaredTensor> tensorInputsOf(const ModelGraph& model);

/// Builds the experiment that runs a model, from its photo to its detections. `Experiment::model` says what
/// was assumed. It runs the network several times, so it belongs on a worker. Throws Error and Cancelled.
Experiment openModel(const Executor& executor, const ModelRequest& request, const RunSettings& settings = {},
                     const JobControl& control = {});

} // namespace loupe
