#pragma once

#include "engine/io/models/model_graph.h"
#include "engine/model/recipes.h"

namespace loupe {

/// This is a pipeline up to the model's own outputs, with the steps `rgb`, `fitted` and `fed` in front.
struct OpenGraph {
    Tracer tracer;
    const ModelGraph& model;
    /// There is one for each of the model's outputs.
    std::vector<Reference> outputs;
    const Settings& options;
    Index namedClasses = 0;
};

/// This is the same pipeline under one recipe, with its head decoded if one fits.
struct DecodedPipeline {
    PhotoRecipe recipe;
    Experiment experiment;
    /// It is null if no head fits.
    const heads::Head* head = nullptr;
    heads::Decoding decoding;

    bool detects() const { return decoding.boxes.has_value(); }
    /// Returns the settings that read the boxes in this format.
    std::map<std::string, std::string> formatSettings(const std::string& format) const;
};

/// Runs the graph under a recipe, and adds the steps of its head, `kept` and `detections`. Throws Error and
/// Cancelled.
DecodedPipeline decodedUnder(const OpenGraph& graph, const PhotoRecipe& recipe);

Experiment withAssignments(Experiment experiment, const std::map<std::string, std::string>& settings);

} // namespace loupe
