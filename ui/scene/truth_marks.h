#pragma once

#include "ui/scene/view_request.h"

namespace loupe {

/// Adds the labels of the image in view, matched with the pane's boxes as they are now. It adds nothing
/// unless the pane shows what the dataset scores, on one of its images. It blocks, and throws Cancelled.
void addTruth(Pane& pane, const Snapshot& snapshot, const evaluation::Evaluation& evaluation,
              const std::stop_token& stop);

} // namespace loupe
