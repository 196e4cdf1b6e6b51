#pragma once

#include <functional>

#include "engine/graph/experiment.h"
#include "engine/io/json.h"

// The keys of the experiment file that do not change what runs: views, pins, figures, groups and the like.
// A bad value under one of them never stops the file from opening, and is saved again as it came.

namespace loupe {

/// These fill the typed fields from `keys`, and keep the rest as annotations.
void readWindowKeys(Json keys, Source& source);
void readWindowKeys(Json keys, Step& step);
void readWindowKeys(Json keys, Experiment& experiment, const std::filesystem::path& folder);

/// These return the typed fields together with the annotations, as JSON text by key.
Annotations windowKeysOf(const Source& source);
Annotations windowKeysOf(const Step& step);
Annotations windowKeysOf(const Experiment& experiment, const std::filesystem::path& folder);

using PathChange = std::function<std::filesystem::path(const std::filesystem::path&)>;

/// Changes the paths that can still be told in unreadable pins, so that a release which can read them finds
/// their files.
Unreadable withPathsChanged(Unreadable pins, const PathChange& change);

} // namespace loupe
