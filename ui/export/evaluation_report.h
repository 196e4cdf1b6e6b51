#pragma once

#include "engine/evaluation/evaluation.h"
#include "ui/export/report.h"

namespace loupe::report {

/// Words an evaluation, with its plots and a sheet of the worst cases of each cause. It blocks, and throws
/// Cancelled.
Contents contentsOf(const evaluation::Evaluation& evaluation, const std::stop_token& stop);

/// Writes the report as HTML and PDF, and the other evidence, into a folder that is there.
void saveEvaluation(const std::filesystem::path& folder, const evaluation::Evaluation& evaluation,
                    const JobControl& control);

} // namespace loupe::report
