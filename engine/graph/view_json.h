#pragma once

#include "engine/graph/figure.h"
#include "engine/graph/view_state.h"
#include "engine/io/json.h"

// Views and figures in the experiment file. Whatever has its default is not written.

namespace loupe {

/// Whatever is missing or out of range takes its default. Paths are relative to `folder`.
ViewState viewIn(Json object, const std::filesystem::path& folder);
Json viewJson(const ViewState& view, const std::filesystem::path& folder);

/// Never throws: a bad figure comes back as unreadable, so that the rest of the experiment still opens.
Figure figureIn(const std::string& name, const Json& saved);
Json figureJson(const Figure& figure);

} // namespace loupe
