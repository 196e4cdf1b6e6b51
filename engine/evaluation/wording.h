#pragma once

#include "engine/evaluation/evaluation.h"

// These put an evaluation in words, for the terminal, the window and the report alike.
namespace loupe::evaluation {

/// Returns "0.370", or a dash for COCO's −1.
std::string scoreText(double value);
/// Returns "+0.041".
std::string gainText(double value);

/// Says in a sentence or two why the object was missed.
std::string missText(const Miss& miss, const ClassMatch& classes);
std::string spuriousText(const Spurious& spurious, const std::vector<Object>& objects,
                         const ClassMatch& classes);

/// Returns a sentence such as "The detector finds 71 of 122 objects in 20 images, with 23 spurious boxes."
std::string headlineOf(const Score& score);
/// These are empty unless there is another side, or a sweep.
std::string comparisonText(const Evaluation& evaluation);
std::string sweepText(const Evaluation& evaluation);
/// Returns "NAME: cause" for each image that failed, on either side.
Words failuresText(const Evaluation& evaluation);

/// Returns what `tensorloupe evaluate` prints.
std::string evaluationText(const Evaluation& evaluation);

} // namespace loupe::evaluation
