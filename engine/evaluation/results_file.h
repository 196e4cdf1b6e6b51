#pragma once

#include "engine/evaluation/image_output.h"
#include "engine/evaluation/photos.h"

namespace loupe::evaluation {

/// Reads detections that were saved, as one file or a folder. A photo is opened only if its size is needed.
/// Throws Error and Cancelled.
Outputs readResults(const FileInput& results, const Truth& truth, const PairedFiles& photos, int threads,
                    const std::stop_token& stop = {});

/// Returns the finding on results for images that the truth lacks. Throws Error if none at all is for one of
/// its.
DatasetFinding strayResults(const std::filesystem::path& file, const Words& strays, bool anyIsPaired,
                            const Truth& truth);

} // namespace loupe::evaluation
