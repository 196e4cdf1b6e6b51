#pragma once

#include <nlohmann/json.hpp>

#include "engine/analysis/explain/explanation.h"
#include "engine/io/json.h"

// These help an op to write its facts as JSON.
namespace loupe {

/// JSON has no NaN or infinity, so those are written as words.
Json jsonNumber(double value);
Json jsonTextOrNull(const std::string& text);
Json jsonLinks(const std::vector<Link>& links);

} // namespace loupe
