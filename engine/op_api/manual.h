#pragma once

#include "engine/op_api/op.h"

// These write out the ops' declarations.
namespace loupe {

/// Returns one op's section of the manual, in Markdown.
std::string opManual(const Op& op);
/// Returns all of docs/ops.md.
std::string opsManual();
/// Returns one line for each op.
std::string opsSummary();
/// Returns a JSON object for scripts.
std::string opJson(const Op& op);

} // namespace loupe
