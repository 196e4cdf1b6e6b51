#pragma once

#include "ui/export/report.h"
#include "ui/scene/view_needs.h"

// These functions write the parts of a report that are numbers and names.
namespace loupe::report {

/// Returns what the step reads, and its attributes in force, less the rare ones that are at their defaults.
Facts parametersOf(const Experiment& experiment, const Step& step);
Facts statisticsFor(const Step& step, const Tensor& tensor, const std::stop_token& stop);

/// Each adds a section.
void addInputs(Contents& contents, const Snapshot& snapshot);
void addTimings(Contents& contents, const Snapshot& snapshot);
void addProvenance(Contents& contents, const Request& request,
                   const std::vector<std::filesystem::path>& files, const std::stop_token& stop);

/// Adds nothing where the boxes cannot be grouped, or no object was removed whole.
void addRemovedObjects(Contents& contents, const Snapshot& snapshot, const std::string& step,
                       const std::stop_token& stop);
void addScorecard(Contents& contents, const Executor& executor, const Tensor& tensor,
                  const std::stop_token& stop);

} // namespace loupe::report
