#pragma once

#include "engine/analysis/compare/user_result.h"

namespace loupe {

/// Two resizes of one picture are not made from each other, so only an experiment can relate them. This tries
/// the last resize before the reference in each known way, and then relates what remains. Throws Cancelled.
RelationChain relateByOtherResize(const Executor& executor, const Experiment& experiment,
                                  const RunSettings& settings, const Reference& reference,
                                  const UserResult& theirs, const std::stop_token& stop);

} // namespace loupe
