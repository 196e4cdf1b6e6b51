#pragma once

#include "engine/boxes/box_set.h"
#include "engine/io/models/model_graph.h"

namespace loupe {

/// Returns the names in a model's metadata, which may be none.
ClassNames classNamesIn(const ModelGraph& model);
/// Reads a text file with a name on each line, from class 0. Throws Error.
ClassNames classNamesInFile(const std::filesystem::path& path);

struct UsualClasses {
    /// It names the dataset, such as "COCO".
    std::string source;
    ClassNames names;
};
/// Returns the names of the well-known dataset that has so many class numbers, if there is one.
std::optional<UsualClasses> usualClasses(Index count);

} // namespace loupe
