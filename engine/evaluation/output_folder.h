#pragma once

#include "engine/evaluation/evaluator.h"

namespace loupe::evaluation {

/// Makes the folder. Throws Error if it cannot, or if the evidence would overwrite a file that the request
/// reads.
void prepareOutputFolder(const std::filesystem::path& folder, const EvaluationRequest& request,
                         const std::filesystem::path& experimentFile);

/// Makes a folder of this name, or with "-2" and so on after it if that is taken. Throws Error.
std::filesystem::path makeNewFolder(const std::filesystem::path& parent, const std::string& name);

/// Writes the two reports, misses.csv, results.json, coco-truth.json and evaluation.json. If one cannot be
/// written, every earlier file stays as it was. Throws Error and Cancelled.
void saveEvidence(const std::filesystem::path& folder, const Evaluation& evaluation, std::string_view html,
                  std::string_view pdf, const std::stop_token& stop = {});

} // namespace loupe::evaluation
