#pragma once

#include "engine/analysis/diagnose/diagnose.h"

namespace loupe {

/// Searches a detector's whole pipeline for the user's final boxes: the preparation, the decoding, NMS and
/// the way back to the photo. Returns nothing unless the reference is a detector's answer and their file
/// holds boxes. Throws Error and Cancelled.
std::optional<Diagnosis> diagnoseDetections(const Executor& executor, const DiagnoseRequest& request,
                                            const JobControl& control);

} // namespace loupe
