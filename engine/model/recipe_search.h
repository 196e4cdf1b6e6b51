#pragma once

#include "engine/model/decoded_pipeline.h"

namespace loupe {

struct RecipeSearch {
    const Executor& executor;
    const RunSettings& settings;
    const JobControl& control;
    /// These are what the network takes.
    DType dtype = DType::Float32;
    Index channels = 3;
    /// Without a photo nothing can be tried, and the family's habit stands.
    bool hasPhoto = true;
};

struct FoundRecipe {
    DecodedPipeline pipeline;
    /// The chosen one is first, and the runners-up follow.
    std::vector<TriedRecipe> tried;
    /// It says why that one was chosen.
    std::string reason;
    /// OpenedModel says what these are.
    std::map<std::string, std::string> expectedValues;
};

/// Tries the recipes that the options leave open, and takes the one whose detections best survive mirroring
/// and shifting the photo. Throws Error and Cancelled.
FoundRecipe findRecipe(const OpenGraph& graph, const RecipeSearch& search);

} // namespace loupe
