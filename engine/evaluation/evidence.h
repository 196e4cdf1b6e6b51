#pragma once

#include <functional>

#include "engine/evaluation/evaluation.h"

// These write an evaluation for other programs. Boxes are x, y, width and height in the photo's pixels.
namespace loupe::evaluation {

/// Passes the JSON on in pieces, since it has a line for each of perhaps millions of boxes.
void writeEvaluationJson(const Evaluation& evaluation, const std::function<void(std::string_view)>& write);

std::string missesCsv(const Evaluation& evaluation);
/// Returns the detections as pycocotools' loadRes takes them, under the truth's ids for images and classes.
std::string cocoResults(const Score& score);
/// Returns the truth as COCO annotations, for results to be loaded against.
std::string cocoTruth(const Score& score);

} // namespace loupe::evaluation
