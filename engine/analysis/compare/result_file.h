#pragma once

#include "engine/graph/experiment.h"
#include "engine/io/load.h"

// These load what the user's own code saved.
namespace loupe {

/// Loads a file or a literal that stands for a result. A table that could be boxes or numbers is taken as
/// numbers, and an empty list as an empty tensor. Throws Error and Cancelled.
LoadedFile loadResult(const Source& source, const std::stop_token& stop = {});

/// Returns the same file as a table, if it is one: a line of numbers can pass for a label file.
std::optional<Tensor> asTable(const Source& source, const std::stop_token& stop);

/// Returns the kept boxes, if it is an exported table with a row and a fate for every candidate.
std::optional<Tensor> keptRowsOf(const Source& source, const std::stop_token& stop);

/// Returns the advice for a file whose boxes run from 0 to 1, where the other side's are in pixels.
std::string normalisedBoxesNote(const Source& source);

/// Returns the sentence that says to what precision a print was compared.
std::string printedPrecisionNote(const Precision& printed);

} // namespace loupe
