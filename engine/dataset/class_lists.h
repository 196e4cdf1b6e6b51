#pragma once

#include <filesystem>

#include "engine/boxes/box_set.h"

// These give names to classes that a file only numbers.
namespace loupe {

/// Reads a name from each line, from class 0, or else the `names` of a .yaml file. Throws Error.
ClassNames classNamesInFile(const std::filesystem::path& path);

/// Returns whether the name is one that lists of classes go by, such as classes.txt or obj.names.
bool isClassListName(const std::filesystem::path& path);
/// Returns the nearest such list or data.yaml in the folder, or up to two folders above it.
std::optional<std::filesystem::path> classListNear(const std::filesystem::path& folder);

struct UsualClasses {
    /// It names the dataset, such as "COCO".
    std::string source;
    ClassNames names;
};
/// Returns the names of the well-known dataset that has so many class numbers, if there is one.
std::optional<UsualClasses> usualClasses(Index count);

/// Returns the category id of each of COCO's 80 classes.
const std::vector<Index>& cocoCategoryIds();

} // namespace loupe
