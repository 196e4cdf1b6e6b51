#pragma once

#include "engine/graph/reference.h"
#include "engine/io/json.h"
#include "engine/tensor/tensor.h"
#include "engine/words.h"

namespace loupe {

/// This is one way to prepare the photo, and what came of it when the model was opened.
struct TriedRecipe {
    std::string label;
    std::string evidence;
    /// Each is a target of `--set`, with its value.
    std::map<std::string, std::string> settings;
};

/// This records how an experiment was made from a model. None of it changes what runs.
struct OpenedModel {
    /// It names the input that holds the model.
    std::string input = "model";
    /// These pair the model's tensors with the experiment's, or with the values that were written into its
    /// steps.
    std::vector<std::pair<std::string, Reference>> inputs;
    std::vector<std::pair<std::string, Tensor>> constants;
    std::vector<std::pair<std::string, Reference>> outputs;
    /// It tells whether the steps in between are still the graph's own.
    std::string digest;
    /// It names the last step, which holds the answer.
    std::string result;

    /// `head` is as the option spells it. Both are empty where no photo is prepared.
    std::string head;
    std::string headTitle;
    /// The chosen one is first, and `reason` says why.
    std::vector<TriedRecipe> recipes;
    std::string reason;
    /// These settings give the values that the model is taken to want. They are empty if nothing says.
    std::map<std::string, std::string> expectedValues;
    /// These sentences say what else was taken for granted.
    Words assumptions;
};

/// Returns nothing for a value that is not such a record.
std::optional<OpenedModel> openedModelIn(const Json& value);
Json openedModelJson(const OpenedModel& model);

} // namespace loupe
