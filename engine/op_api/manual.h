#pragma once

#include "engine/op_api/op.h"

// The ops' declarations, written out.
namespace loupe {

/// One op's section of the manual, in Markdown.
std::string opManual(const Op& op);
/// All of docs/ops.md.
std::string opsManual();
/// One line for each op.
std::string opsSummary();
/// A JSON object for scripts.
std::string opJson(const Op& op);

} // namespace loupe
